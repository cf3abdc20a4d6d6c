//! What a reader asks of a section: where its columns are, and its rows.

use super::formats::{Section, Sink};
use super::lines::{count_lines, first_line};
use super::number::DecimalMark;
use super::source::Chunk;
use crate::guards::Leak;
use crate::{DataError, Problem, label};

impl Section {
    /// The names of its columns.
    pub fn names(&self) -> &[String] {
        &self.columns.names
    }

    /// The place of a column that its header or its first rows name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns.find(name)
    }

    /// The same, but where rows name their own fields, any column may yet come.
    pub fn expect(&mut self, name: &str) -> Option<usize> {
        if self.columns.is_keyed { Some(self.columns.add(name)) } else { self.find(name) }
    }

    /// Some values of a column, from the first rows.
    pub fn first_values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.columns.sample.values(column)
    }

    /// Whether a comma is the decimal mark.
    pub fn has_decimal_commas(&self) -> bool {
        self.decimal_mark == DecimalMark::Comma
    }

    /// The column `named`, or else the one that looks like the label; and after it a coarser
    /// label that fills its gaps. There may be neither.
    pub fn label_columns(&self, named: Option<&str>) -> Result<Vec<usize>, Problem> {
        let label = match named {
            Some(name) => Some(self.columns.require(name)?),
            None => label::find(&self.columns, |_| true)?,
        };
        let coarser = label.and_then(|label| label::fallback(&self.columns, label, |_| true));
        Ok(label.into_iter().chain(coarser).collect())
    }

    /// Why a model must not learn from a column, if it would give the label away.
    pub fn leak(&self, column: usize) -> Option<&'static str> {
        Leak::of(&self.columns, column).map(Leak::reason)
    }

    /// `problem`, placed at the header.
    pub fn at_header(&self, problem: Problem) -> DataError {
        problem.at(&self.file, self.columns.line)
    }

    /// Hands the rows of `chunk` to `sink`. A bad one is an error, except in detection.
    pub fn read(&self, chunk: &Chunk, sink: &mut dyn Sink) -> Result<(), DataError> {
        if let Some(batch) = &chunk.batch {
            return batch.read(sink, &|problem, row, sink| {
                self.refuse(problem, chunk.first_line + row, sink)
            });
        }
        let (mut text, mut line) = (chunk.bytes(), chunk.first_line);
        while let Err((offset, problem)) = self.body.read(text, &self.columns, sink) {
            line += count_lines(&text[..offset]);
            self.refuse(problem, line, sink)?;
            (text, line) = (&text[offset + first_line(&text[offset..])..], line + 1);
            if text.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn refuse(&self, problem: Problem, line: usize, sink: &mut dyn Sink) -> Result<(), DataError> {
        let error = problem.at(&self.file, line);
        if !self.skips_bad_lines {
            return Err(error);
        }
        sink.bad_line(error);
        Ok(())
    }
}
