//! Lines that end in LF, CRLF or CR.

use memchr::{memchr_iter, memchr2, memrchr2};

/// The length of the whole lines that `text` starts with.
pub(super) fn whole_lines(text: &[u8]) -> usize {
    // A final CR may be half of a CRLF.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)
}

/// How many line ends `text` holds.
pub(super) fn count_lines(text: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', text).count() + lone_returns.count()
}

/// Where the line after the one that ends at `end` starts.
pub(super) fn next_line(text: &[u8], end: usize) -> usize {
    text.len().min(end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// The length of the first line of `text`, with its end.
pub(super) fn first_line(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).map_or(text.len(), |end| next_line(text, end))
}

/// A line that is not blank.
pub(super) struct Line<'a> {
    /// Without padding.
    pub text: &'a [u8],
    pub start: usize,
    /// Where the next line starts.
    pub end: usize,
}

/// The lines of `text` that are not blank.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let mut end = 0;
    let next = move || {
        let (start, rest) = (end, text.get(end..).filter(|rest| !rest.is_empty())?);
        let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        end = next_line(text, start + length);
        Some(Line { text: without_bom(&rest[..length]).trim_ascii(), start, end })
    };
    std::iter::from_fn(next).filter(|line| !line.text.is_empty())
}

/// Joining files leaves their byte-order marks at the start of a line.
pub(super) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
