//! Text with a record a line, and a separator between fields.

use std::collections::BTreeMap;

use super::number::{DecimalMark, is_missing};
use super::record::{Record, Splitter, count_lines, whole_lines, whole_records};
use super::{Columns, looks_numeric};
use crate::names::column_key;
use crate::schema::Schema;
use crate::{Problem, limits};

/// The bytes that a file's format and column types are judged by.
pub(super) const HEAD_BYTES: usize = 1 << 20;
/// The records that its separator and header are judged by.
const SHAPE_RECORDS: usize = 50;
/// Values of each column that are kept from the head, spread evenly over it.
const FIRST_VALUES: usize = 200;
/// A tie goes to the last, since a comma is the likeliest to be part of a field.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// The dialect and the columns of one input.
pub(super) struct Delimited {
    separator: u8,
    decimal_mark: DecimalMark,
    columns: Columns,
    /// The header's keys, to know it again where files were joined. Empty if there is none.
    header: Vec<String>,
    first_header_field: Vec<u8>,
    body_start: usize,
    saw_a_row: bool,
}

/// A record from the head: where it starts and ends, and its fields up to the last filled one.
struct Line {
    start: usize,
    end: usize,
    fields: Vec<String>,
}

impl Delimited {
    /// Works the dialect out from the start of an input. An error comes with its line.
    pub fn sniff(
        head: &[u8],
        is_whole: bool,
        schemas: &[Schema],
    ) -> Result<Self, (usize, Problem)> {
        let untrimmed = head.len();
        if head.iter().take(256).filter(|&&byte| byte < b'\t').count() > 8 {
            return Err((1, Problem::NotText));
        }
        let head = if is_whole { head } else { &head[..whole_lines(head)] };
        let shapes = SEPARATORS.map(|separator| (separator, first_lines(head, separator)));
        let (separator, lines) =
            shapes.iter().max_by_key(|(_, lines)| usual_width(lines)).unwrap_or(&shapes[0]);
        let width = usual_width(lines);
        let first = lines.iter().find(|line| !line.is_title(width)).ok_or_else(|| match width {
            0 if untrimmed > limits::ROW_BYTES && head.is_empty() => (1, Problem::LongRow),
            0 if head.contains(&b'"') => (1, Problem::OpenQuote { column: 1 }),
            0 => (1, Problem::Empty),
            _ => (1, Problem::OneColumn),
        })?;
        let line = 1 + count_lines(&head[..first.start]);
        if first.fields.len().max(width) > limits::COLUMNS {
            return Err((line, Problem::TooManyColumns));
        }

        let has_header = !first.is_row();
        let names = if has_header {
            first.fields.clone()
        } else {
            let is_text = |at| {
                lines
                    .iter()
                    .any(|line| line.fields.get(at).is_some_and(|f: &String| !looks_numeric(f)))
            };
            let known = schemas.iter().find_map(|schema| schema.names_for(width, is_text));
            known.ok_or((line, Problem::NoHeader { columns: width }))?
        };
        let header = if has_header { &names[..] } else { &[] };
        let mut format = Self {
            separator: *separator,
            decimal_mark: DecimalMark::Unknown,
            columns: Columns::new(&names, line),
            header: header.iter().map(|name| column_key(name)).collect(),
            first_header_field: header.first().cloned().unwrap_or_default().into_bytes(),
            body_start: if has_header { first.end } else { first.start },
            saw_a_row: false,
        };
        format.sample(&head[format.body_start..]);
        Ok(format)
    }

    /// Takes the first values of each column, and the decimal mark, from the rows in the head.
    fn sample(&mut self, body: &[u8]) {
        // The same bytes whether they came from a file, a pipe or an archive.
        let enough = HEAD_BYTES.saturating_sub(self.body_start);
        let cut = whole_lines(&body[..body.len().min(enough)]);
        let body = if body.len() < enough || cut == 0 { body } else { &body[..cut] };
        let stride = 1 + count_lines(body) / FIRST_VALUES;
        let (mut values, mut rows) = (self.columns.first_values.clone(), 0);
        // A bad row ends the sample. It is reported when it is read in earnest.
        let outcome = self.for_each_row(body, |record| {
            for (at, values) in values.iter_mut().enumerate() {
                // A sparse column takes whatever values it can get.
                let is_due = rows % stride == 0 || values.len() < 10;
                if is_due && !is_missing(record.field(at)) {
                    values.push(record.text(at).into_owned());
                }
            }
            rows += 1;
            Ok(())
        });
        self.saw_a_row = rows > 0 || outcome.is_err();
        self.decimal_mark = DecimalMark::of(values.iter().flatten());
        self.columns.first_values = values;
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    pub fn decimal_mark(&self) -> DecimalMark {
        self.decimal_mark
    }

    /// Where the rows start, after any title and header.
    pub fn body_start(&self) -> usize {
        self.body_start
    }

    /// Whether the head went on past the header.
    pub fn saw_a_row(&self) -> bool {
        self.saw_a_row
    }

    /// The length of the whole rows that `text` starts with.
    pub fn whole_rows(&self, text: &[u8]) -> usize {
        whole_records(text, self.separator)
    }

    /// Calls `visit` with each row, which has a field for every column. An error comes with the
    /// offset of its row.
    #[inline]
    pub fn for_each_row(
        &self,
        text: &[u8],
        mut visit: impl FnMut(&Record<'_>) -> Result<(), Problem>,
    ) -> Result<(), (usize, Problem)> {
        let (names, mut splitter) = (&self.columns.names, Splitter::new(text, self.separator));
        loop {
            let offset = splitter.offset();
            let at = |problem| (offset, problem);
            let Some(record) = splitter.next_record().map_err(at)? else { return Ok(()) };
            let (found, filled, expected) = (record.len(), record.filled_len(), names.len());
            if filled == 0 || self.repeats_header(&record) {
                continue;
            }
            if found < expected {
                return Err(at(Problem::ShortRow {
                    column: names[found].clone(),
                    found,
                    expected,
                }));
            }
            if filled > expected {
                let column = names[expected - 1].clone();
                return Err(at(Problem::ExtraFields { column, found: filled, expected }));
            }
            visit(&record).map_err(at)?;
        }
    }

    #[inline]
    fn repeats_header(&self, record: &Record<'_>) -> bool {
        let first = record.field(0);
        let first = first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(first).trim_ascii();
        first.eq_ignore_ascii_case(&self.first_header_field)
            && record.filled_len() == self.header.len()
            && self.header.iter().enumerate().all(|(at, key)| column_key(&record.text(at)) == *key)
    }
}

impl Line {
    /// A title, a note on the export or a row of group names fills few of the `width` columns.
    fn is_title(&self, width: usize) -> bool {
        let filled = self.fields.iter().filter(|field| !field.is_empty()).count();
        let is_sparse = 2 * filled < width || self.fields.len() == 1;
        is_sparse && !self.fields[0].starts_with(|c: char| c.is_ascii_digit()) || width == 1
    }

    /// A header may name a column by a number, but not a third of them.
    fn is_row(&self) -> bool {
        3 * self.fields.iter().filter(|field| looks_numeric(field)).count() >= self.fields.len()
    }
}

fn first_lines(head: &[u8], separator: u8) -> Vec<Line> {
    let (mut splitter, mut lines) = (Splitter::new(head, separator), Vec::new());
    while lines.len() < SHAPE_RECORDS {
        let start = splitter.offset();
        let Ok(Some(record)) = splitter.next_record() else { break };
        let width = record.filled_len().min(limits::COLUMNS + 1);
        let fields: Vec<String> = (0..width).map(|at| record.text(at).into_owned()).collect();
        if !fields.is_empty() {
            lines.push(Line { start, end: splitter.offset(), fields });
        }
    }
    lines
}

/// The commonest number of fields among lines that have several; failing those, one or none.
fn usual_width(lines: &[Line]) -> usize {
    let mut counts = BTreeMap::new();
    lines.iter().for_each(|line| *counts.entry(line.fields.len()).or_insert(0) += 1);
    let several: usize = counts.range(2..).map(|(_, count)| count).sum();
    if 4 * several >= lines.len() && several > 0 {
        counts.remove(&1);
    }
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(0, |(width, _)| width)
}
