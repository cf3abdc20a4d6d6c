//! One row as every format hands it over: a field of text for each column.

use std::borrow::Cow;

use super::digits;
use super::number::is_missing;
use crate::Problem;

/// The fields of one row.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    text: &'a [u8],
    starts: &'a [u32],
    /// One past the end of each field, which in delimited text is the start of the next.
    stops: &'a [u32],
}

impl<'a> Record<'a> {
    /// Fields with one byte between neighbours. `starts` ends with where one more would start.
    pub(super) fn adjacent(text: &'a [u8], starts: &'a [u32]) -> Self {
        Self { text, starts: &starts[..starts.len() - 1], stops: &starts[1..] }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len()
    }

    /// One field without its padding, unless it stands for no value.
    #[inline(always)]
    pub fn value(&self, at: usize) -> Option<&'a [u8]> {
        let field = self.field(at).trim_ascii();
        if is_missing(field) { None } else { Some(field) }
    }

    /// A quick way to a field of up to eight digits. `None` says nothing about the field.
    #[inline(always)]
    pub fn short_whole(&self, at: usize) -> Option<u32> {
        digits::whole(self, at)
    }

    #[inline]
    pub(super) fn field(&self, at: usize) -> &'a [u8] {
        &self.text[self.starts[at] as usize..self.stops[at] as usize - 1]
    }

    /// The eight bytes from the start of a field, if the text has so many, and the field's length.
    #[inline(always)]
    pub(super) fn word(&self, at: usize) -> Option<(u64, usize)> {
        let start = *self.starts.get(at)? as usize;
        let word = self.text.get(start..start + 8)?.first_chunk()?;
        Some((u64::from_le_bytes(*word), self.stops[at] as usize - 1 - start))
    }

    /// One field as text, without its padding.
    pub fn text(&self, at: usize) -> Cow<'a, str> {
        String::from_utf8_lossy(self.field(at).trim_ascii())
    }

    /// How many fields there are, not counting empty ones at the end.
    #[inline]
    pub(super) fn filled_len(&self) -> usize {
        (0..self.len()).rfind(|&at| !self.field(at).trim_ascii().is_empty()).map_or(0, |at| at + 1)
    }

    /// Whether no field holds a value, as in an empty row or a row of dashes.
    #[inline]
    pub(super) fn is_blank(&self) -> bool {
        (0..self.len()).all(|at| is_missing(self.field(at)))
    }

    /// Checks that there is a field for each of `names`, and nothing after them.
    #[inline]
    pub(super) fn check_width(&self, names: &[String]) -> Result<(), Problem> {
        let (found, expected) = (self.len(), names.len());
        if found < expected {
            Err(Problem::ShortRow { column: names[found].clone(), found, expected })
        } else if found > expected && self.filled_len() > expected {
            let column = names.last().cloned().unwrap_or_default();
            Err(Problem::ExtraFields { column, found: self.filled_len(), expected })
        } else {
            Ok(())
        }
    }
}

/// A record that is put together field by field.
#[derive(Default)]
pub(super) struct Fields {
    text: Vec<u8>,
    starts: Vec<u32>,
    stops: Vec<u32>,
}

impl Fields {
    /// Starts again with `width` empty fields, and a copy of the `line` that they will be cut from.
    pub fn reset(&mut self, width: usize, line: &[u8]) {
        self.text.clear();
        self.text.extend_from_slice(line);
        self.starts.clear();
        self.starts.resize(width, 0);
        self.stops.clear();
        self.stops.resize(width, 1);
    }

    /// Sets a field to a part of the line.
    #[inline]
    pub fn cut(&mut self, at: usize, part: std::ops::Range<usize>) {
        (self.starts[at], self.stops[at]) = (part.start as u32, part.end as u32 + 1);
    }

    pub fn set(&mut self, at: usize, field: &[u8]) {
        self.text.extend_from_slice(field);
        self.cut(at, self.text.len() - field.len()..self.text.len());
    }

    pub fn push(&mut self, field: &[u8]) {
        self.starts.push(0);
        self.stops.push(1);
        self.set(self.starts.len() - 1, field);
    }

    /// How much text it holds.
    #[cfg(feature = "parquet")]
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn record(&self) -> Record<'_> {
        Record { text: &self.text, starts: &self.starts, stops: &self.stops }
    }
}
