//! Splits delimited text into records, with quotes as RFC 4180 has them.
//!
//! Flow exports rarely quote, so a line without quotes is split in place, 64 bytes at a time,
//! which is several times as fast as a general CSV state machine.

use ids_linalg::vectorised;
use memchr::{memchr_iter, memchr2, memchr3};

use super::lines::{next_line, whole_lines};
use super::record::Record;
use crate::Problem;

const BLOCK: usize = u64::BITS as usize;

/// Walks over the records of some text.
pub(super) struct Splitter<'a> {
    text: &'a [u8],
    separator: u8,
    has_quotes: bool,
    offset: usize,
    starts: Vec<u32>,
    unquoted: Vec<u8>,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Self { has_quotes: true, ..Self::without_quotes(text, separator) }
    }

    /// For a format in which a quote is a character like any other.
    pub fn without_quotes(text: &'a [u8], separator: u8) -> Self {
        let (starts, unquoted) = (Vec::new(), Vec::new());
        Self { text, separator, has_quotes: false, offset: 0, starts, unquoted }
    }

    /// Where the next record starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    // Returned through memory, a record stalls its reader for a tenth of the whole time.
    #[inline(always)]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>, Problem> {
        let rest = &self.text[self.offset..];
        if rest.is_empty() {
            return Ok(None);
        }
        let end = match self.has_quotes {
            true => memchr3(b'\n', b'\r', b'"', rest),
            false => memchr2(b'\n', b'\r', rest),
        };
        let end = end.unwrap_or(rest.len());
        if rest.get(end) == Some(&b'"') {
            self.offset = next_line(self.text, self.offset + self.unquote(rest)?);
            return Ok(Some(Record::adjacent(&self.unquoted, &self.starts)));
        }
        self.offset = next_line(self.text, self.offset + end);
        if self.starts.len() < end + 2 + BLOCK {
            self.starts.resize(end + 2 + BLOCK, 0);
        }
        let (starts, separator) = (&mut self.starts[..], self.separator);
        let fields = vectorised(
            #[inline(always)]
            || mark_starts(rest, end, separator, starts),
        );
        starts[fields] = end as u32 + 1;
        Ok(Some(Record::adjacent(rest, &starts[..=fields])))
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

/// Fills in where the fields of `text[..end]` start, after the first, and returns their number.
#[inline(always)]
fn mark_starts(text: &[u8], end: usize, separator: u8, starts: &mut [u32]) -> usize {
    let mut fields = 1;
    for start in (0..end).step_by(BLOCK) {
        let beyond = (start + BLOCK).saturating_sub(end);
        let mut found = places(&text[start..], separator) & (u64::MAX >> beyond);
        let count = found.count_ones() as usize;
        // Eight at a time, so that the loop's length is easy to predict. Spare ones are overwritten.
        for eight in starts[fields..][..count.next_multiple_of(8)].as_chunks_mut::<8>().0 {
            for field in eight {
                *field = start as u32 + found.trailing_zeros() + 1;
                found &= found.wrapping_sub(1);
            }
        }
        fields += count;
    }
    fields
}

/// A bit for each of the first 64 bytes of `text`, set where it is `wanted`.
#[inline(always)]
fn places(text: &[u8], wanted: u8) -> u64 {
    let Some(block) = text.first_chunk::<BLOCK>() else {
        return text.iter().rfold(0, |bits, &byte| bits << 1 | u64::from(byte == wanted));
    };
    // The compiler vectorises the comparison, and one product gathers eight of its results.
    let mut hits = [0; BLOCK];
    for at in 0..BLOCK {
        hits[at] = u8::from(block[at] == wanted);
    }
    let gather = |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    hits.as_chunks().0.iter().rfold(0, |bits, &eight| bits << 8 | gather(eight))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_any_length_split_as_the_standard_library_splits_them() {
        let mut random = ids_core::Seed(0).stream("lines");
        let mut line = |length| (0..length).map(|_| ['a', '7', ','][random.below(3)]).collect();
        let lines: Vec<String> = (0..200).chain(1..70).map(&mut line).collect();
        let text = lines.join("\r\n");
        let mut splitter = Splitter::new(text.as_bytes(), b',');
        for line in lines {
            let record = splitter.next_record().unwrap().unwrap();
            assert!((0..record.len()).map(|at| record.text(at)).eq(line.split(',')), "{line}");
        }
    }
}
