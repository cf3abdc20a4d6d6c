//! Some rows from the head of an input, which its columns are judged by.

use super::formats::Sink;
use super::number::is_missing;
use super::record::Record;
use crate::Problem;

/// Rows that are kept, spread evenly over the head.
const ROWS: usize = 200;
/// A row is also kept for a column that has fewer values than this.
const FEW_VALUES: usize = 10;
const MOST_CELLS: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    columns: Vec<Column>,
    stride: usize,
    /// The rows of the head, kept or not.
    rows: usize,
    kept: usize,
}

#[derive(Clone, Debug, Default)]
struct Column {
    /// Empty where a value is missing.
    cells: Vec<String>,
    values: usize,
    has_gaps: bool,
    /// Its last value, while each has been one more than the one before.
    count: Option<u64>,
}

impl Sample {
    /// An empty sample of a head with about this many `lines`.
    pub(super) fn new(width: usize, lines: usize) -> Self {
        let columns = vec![Column::default(); width];
        Self { columns, stride: 1 + lines / ROWS, rows: 0, kept: 0 }
    }

    /// The rows of the head.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// A column's cell in each kept row, empty where it is missing.
    pub fn cells(&self, at: usize) -> &[String] {
        self.columns.get(at).map_or(&[], |column| &column.cells)
    }

    /// Its cells that are not missing.
    pub fn values(&self, at: usize) -> impl Iterator<Item = &str> + Clone {
        self.cells(at).iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Whether over half of its values pass `test`.
    pub fn mostly(&self, at: usize, test: impl Fn(&str) -> bool) -> bool {
        2 * self.values(at).filter(|value| test(value)).count() > self.values(at).count()
    }

    pub fn has_gaps(&self, at: usize) -> bool {
        self.columns.get(at).is_none_or(|column| column.has_gaps)
    }

    /// Whether it goes up by one in every row of the head.
    pub fn counts_up(&self, at: usize) -> bool {
        self.columns.get(at).is_some_and(|column| column.count.is_some())
    }
}

impl Sink for Sample {
    fn row(&mut self, record: Record<'_>) -> Result<(), Problem> {
        let mut is_due = self.rows.is_multiple_of(self.stride);
        for (at, column) in self.columns.iter_mut().enumerate() {
            if column.values < FEW_VALUES || !column.has_gaps {
                let is_gap = is_missing(record.field(at));
                column.has_gaps |= is_gap;
                is_due |= !is_gap && column.values < FEW_VALUES;
            }
            if self.rows == 0 || column.count.is_some() {
                let follows =
                    |&now: &u64| column.count.is_none_or(|last| now.checked_sub(last) == Some(1));
                column.count = record.text(at).parse().ok().filter(follows);
            }
        }
        self.rows += 1;
        if is_due && self.kept * self.columns.len() < MOST_CELLS {
            self.kept += 1;
            for (at, column) in self.columns.iter_mut().enumerate() {
                let is_there = !is_missing(record.field(at));
                column.values += usize::from(is_there);
                column.cells.push(if is_there { record.text(at).into() } else { String::new() });
            }
        }
        Ok(())
    }
}
