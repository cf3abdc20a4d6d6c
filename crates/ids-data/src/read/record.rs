//! Splits delimited text into records, with quotes as RFC 4180 has them.
//!
//! Flow exports rarely quote, so a line without quotes is split in place by a branchless scan,
//! which is several times as fast as a general CSV state machine.

use std::borrow::Cow;

use memchr::{memchr_iter, memchr3};

use crate::Problem;

/// The fields of one record.
pub(super) struct Record<'a> {
    /// The fields, with one byte between neighbours.
    text: &'a [u8],
    /// Where each field starts, and where one more would.
    starts: &'a [u32],
}

impl<'a> Record<'a> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Its length as text, near enough.
    pub fn bytes(&self) -> usize {
        self.text.len() + 1
    }

    #[inline]
    pub fn field(&self, at: usize) -> &'a [u8] {
        &self.text[self.starts[at] as usize..self.starts[at + 1] as usize - 1]
    }

    /// One field as text, without its padding.
    pub fn text(&self, at: usize) -> Cow<'a, str> {
        String::from_utf8_lossy(self.field(at).trim_ascii())
    }

    /// How many fields there are, not counting empty ones at the end.
    pub fn filled_len(&self) -> usize {
        (0..self.len()).rfind(|&at| !self.field(at).trim_ascii().is_empty()).map_or(0, |at| at + 1)
    }
}

/// Walks over the records of some text.
pub(super) struct Splitter<'a> {
    text: &'a [u8],
    separator: u8,
    offset: usize,
    starts: Vec<u32>,
    unquoted: Vec<u8>,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Self { text, separator, offset: 0, starts: Vec::new(), unquoted: Vec::new() }
    }

    /// Where the next record starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>, Problem> {
        let rest = &self.text[self.offset..];
        if rest.is_empty() {
            return Ok(None);
        }
        let end = memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
        if rest.get(end) == Some(&b'"') {
            let end = self.unquote(rest)?;
            self.step_over(end);
            return Ok(Some(Record { text: &self.unquoted, starts: &self.starts }));
        }
        self.step_over(end);
        if self.starts.len() < end + 2 {
            self.starts.resize(end + 2, 0);
        }
        let mut fields = 1;
        for (after, &byte) in (1..).zip(&rest[..end]) {
            self.starts[fields] = after;
            fields += usize::from(byte == self.separator);
        }
        self.starts[fields] = end as u32 + 1;
        Ok(Some(Record { text: &rest[..end], starts: &self.starts[..=fields] }))
    }

    /// Moves past a record of `length` bytes and its line end.
    fn step_over(&mut self, length: usize) {
        let end = self.offset + length;
        let line_end = if self.text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        self.offset = self.text.len().min(end + line_end);
    }

    /// Copies the first record of `text` without its quotes, and returns its length.
    fn unquote(&mut self, text: &[u8]) -> Result<usize, Problem> {
        let separator = self.separator;
        let ends_field = |byte: u8| byte == separator || byte == b'\n' || byte == b'\r';
        let skip_spaces =
            |at: usize| at + text[at..].iter().take_while(|&&byte| byte == b' ').count();
        self.unquoted.clear();
        self.starts.clear();
        self.starts.push(0);
        let mut at = 0;
        loop {
            at = skip_spaces(at);
            if text.get(at) == Some(&b'"') {
                let open = || Problem::OpenQuote { column: self.starts.len() };
                loop {
                    let length =
                        text[at + 1..].iter().position(|&byte| byte == b'"').ok_or_else(open)?;
                    self.unquoted.extend_from_slice(&text[at + 1..][..length]);
                    at += length + 2;
                    if text.get(at) != Some(&b'"') {
                        break;
                    }
                    self.unquoted.push(b'"');
                }
                at = skip_spaces(at);
                if text.get(at).is_some_and(|&byte| !ends_field(byte)) {
                    return Err(open());
                }
            } else {
                let length = text[at..].iter().take_while(|&&byte| !ends_field(byte)).count();
                self.unquoted.extend_from_slice(&text[at..][..length]);
                at += length;
            }
            self.unquoted.push(separator);
            self.starts.push(self.unquoted.len() as u32);
            if text.get(at) != Some(&separator) {
                return Ok(at);
            }
            at += 1;
        }
    }
}

/// The length of the whole lines that `text` starts with.
pub(super) fn whole_lines(text: &[u8]) -> usize {
    // A final CR may be half of a CRLF.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)
}

/// The length of the whole records that `text` starts with. A quoted field may hold line ends.
pub(super) fn whole_records(text: &[u8], separator: u8) -> usize {
    let lines = &text[..whole_lines(text)];
    if memchr_iter(b'"', lines).count().is_multiple_of(2) {
        return lines.len();
    }
    let mut splitter = Splitter::new(lines, separator);
    while let Ok(Some(_)) = splitter.next_record() {}
    splitter.offset()
}

/// How many line ends `text` holds, be they LF, CRLF or CR.
pub(super) fn count_lines(text: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', text).count() + lone_returns.count()
}
