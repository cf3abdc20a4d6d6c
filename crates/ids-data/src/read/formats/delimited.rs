//! Text with a record a line, and a separator between fields.

use std::collections::{BTreeMap, BTreeSet};

use super::{Body, Head, Located, Section, Sink};
use crate::names::column_key;
use crate::read::lines::{count_lines, without_bom};
use crate::read::number::DecimalMark;
use crate::read::record::Record;
use crate::read::split::{Splitter, whole_records};
use crate::read::{Columns, looks_numeric};
use crate::{Problem, limits};

/// The records that the separator and the header are judged by.
const SHAPE_RECORDS: usize = 50;
/// A tie goes to the last, since a comma is the likeliest to be part of a field.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum"];

struct Delimited {
    separator: u8,
    /// The header's keys, to know it again where files were joined. Empty if there is none.
    header: Vec<String>,
    first_header_field: Vec<u8>,
    /// Where a spreadsheet's user writes "Total", if not in the first column.
    first_text_column: usize,
}

/// A record from the head: where it starts and ends, and its fields up to the last filled one.
struct Line {
    start: usize,
    end: usize,
    fields: Vec<String>,
}

pub(super) fn recognise(head: &Head<'_>) -> Located<Section> {
    let shapes = SEPARATORS.map(|separator| (separator, first_lines(head.text, separator)));
    let (separator, lines) =
        shapes.iter().max_by_key(|(_, lines)| usual_width(lines)).unwrap_or(&shapes[0]);
    let width = usual_width(lines);
    let start = header_place(lines, width).ok_or_else(|| match width {
        0 if head.text.contains(&b'"') => (0, Problem::OpenQuote { column: 1 }),
        0 => (0, Problem::Empty),
        _ => (0, Problem::OneColumn),
    })?;
    let (first, rest) = (&lines[start], &lines[start + 1..]);
    if first.fields.len().max(width) > limits::COLUMNS {
        return Err((first.start, Problem::TooManyColumns));
    }

    let is_row = first.is_row() && !first.numbers_the_columns();
    let rows = if is_row { &lines[start..] } else { rest };
    let is_text = |at: usize| {
        let is_word = |field: &String| !field.is_empty() && !looks_numeric(field);
        2 * rows.iter().filter(|line| line.fields.get(at).is_some_and(is_word)).count() > rows.len()
    };
    let names = if first.is_row() {
        // What pandas writes for a table without names starts with its index.
        let index = usize::from(!is_row && first.fields[0].is_empty());
        let is_text = |at| is_text(at + index);
        let known = head.schemas.iter().find_map(|known| known.names_for(width - index, is_text));
        let known = known.ok_or((first.start, Problem::NoHeader { columns: width }))?;
        [vec![String::new(); index], known].concat()
    } else {
        first.fields.clone()
    };
    let header = if is_row { &[][..] } else { &first.fields };
    let body = Delimited {
        separator: *separator,
        header: header.iter().map(|name| column_key(name)).collect(),
        first_header_field: header.first().cloned().unwrap_or_default().into_bytes(),
        first_text_column: (0..names.len()).find(|&at| is_text(at)).unwrap_or(0),
    };
    let columns = Columns::new(&names, 1 + count_lines(&head.text[..first.start]));
    let section = Section::new("csv", columns, if is_row { first.start } else { first.end }, body);
    // Semicolons part fields where a point parts thousands.
    let decimal_mark =
        if *separator == b';' { DecimalMark::Unknown } else { DecimalMark::LikelyPoint };
    Ok(Section { decimal_mark, ..section })
}

impl Body for Delimited {
    fn read(&self, text: &[u8], columns: &Columns, sink: &mut dyn Sink) -> Located<()> {
        let mut splitter = Splitter::new(text, self.separator);
        loop {
            let offset = splitter.offset();
            let at = |problem| (offset, problem);
            let Some(record) = splitter.next_record().map_err(at)? else { return Ok(()) };
            if record.is_blank() || self.repeats_header(record) {
                continue;
            }
            if self.is_total(record) {
                sink.pass_over("rows of totals");
                continue;
            }
            let outcome = record.check_width(&columns.names).and_then(|()| sink.row(record));
            outcome.map_err(|problem| at(self.explain(record, problem)))?;
        }
    }

    fn whole_rows(&self, text: &[u8]) -> usize {
        whole_records(text, self.separator)
    }
}

impl Delimited {
    #[inline]
    fn repeats_header(&self, record: Record<'_>) -> bool {
        let first = without_bom(record.field(0)).trim_ascii();
        !self.header.is_empty()
            && first.eq_ignore_ascii_case(&self.first_header_field)
            && record.filled_len() == self.header.len()
            && self.header.iter().enumerate().all(|(at, key)| column_key(&record.text(at)) == *key)
    }

    /// A word such as "Total", and nothing else but numbers.
    #[inline]
    fn is_total(&self, record: Record<'_>) -> bool {
        let is_sum = |at| record.text(at).is_empty() || looks_numeric(&record.text(at));
        [0, self.first_text_column.min(record.len() - 1)].into_iter().any(|word| {
            let text = record.field(word).trim_ascii();
            let text = text.strip_suffix(b":").unwrap_or(text);
            TOTALS.iter().any(|total| text.eq_ignore_ascii_case(total.as_bytes()))
                && (0..record.len()).all(|at| at == word || is_sum(at))
        })
    }

    /// A bad row that is mostly column names is the header of a joined file.
    fn explain(&self, record: Record<'_>, problem: Problem) -> Problem {
        let header: BTreeSet<&String> = self.header.iter().collect();
        let names = (0..record.len()).filter(|&at| header.contains(&column_key(&record.text(at))));
        if 2 * names.count() > record.len() { Problem::OtherHeader } else { problem }
    }
}

/// The line that names the columns, or else the first row.
fn header_place(lines: &[Line], width: usize) -> Option<usize> {
    let first = lines.iter().position(|line| !line.is_title(width))?;
    // Notes and group names may fill half of a narrow table's columns, but not all of them.
    let above_rows = lines[first..].iter().take_while(|line| !line.is_row());
    let is_full = |line: &Line| {
        line.fields.len() >= width && line.fields[1..].iter().all(|field| !field.is_empty())
    };
    Some(
        first
            + above_rows
                .take(5)
                .position(is_full)
                .filter(|_| lines[first..].iter().any(Line::is_row))
                .unwrap_or(0),
    )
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

    /// `0,1,2,...`, as pandas heads a table that has no names.
    fn numbers_the_columns(&self) -> bool {
        let names = &self.fields[usize::from(self.fields[0].is_empty())..];
        names.len() > 3 && names.iter().zip(0..).all(|(name, at)| name.parse() == Ok(at))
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
