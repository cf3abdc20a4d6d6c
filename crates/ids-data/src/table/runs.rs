//! Where a table's rows lie: in memory, in a temporary file, or with their owner.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Lent, Table};
use crate::DataError;

/// Past this many bytes all rows go to a private temporary file, which leaves the memory to the fit.
const RESIDENT_BYTES: usize = 128 << 20;

/// Some rows, each as its numbers (NaN where missing) and its dictionary codes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    pub rows: usize,
    pub numbers: Vec<f32>,
    pub codes: Vec<u32>,
    /// The time of each row; fewer than the rows if some have none.
    pub times: Vec<f64>,
}

impl Cells {
    pub fn missing(&self) -> usize {
        self.numbers.iter().filter(|number| number.is_nan()).count()
    }
}

#[derive(Debug)]
pub(super) enum Run {
    Resident(Cells),
    Spilled { rows: usize, times: usize, offset: u64 },
    Lent(Arc<Lent>, Range<usize>),
}

impl Table {
    /// The same table with all of its rows in the temporary file, and none in memory.
    pub fn spilled(mut self) -> Result<Self, DataError> {
        self.spill_from(0).map(|()| self)
    }

    fn spill_from(&mut self, first: usize) -> Result<(), DataError> {
        for (start, mut run) in self.runs.split_off(first) {
            if let Run::Resident(cells) = &run {
                run = self.write_out(cells).map_err(DataError::Spill)?;
            }
            self.runs.push((start, run));
        }
        Ok(())
    }

    /// All rows, a run at a time.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Result<Cow<'_, Cells>, DataError>> {
        self.runs.iter().map(|(_, run)| self.load(run))
    }

    pub(super) fn push(&mut self, cells: Cells) -> Result<(), DataError> {
        for row in cells.codes.chunks(self.dictionaries.len().max(1)) {
            self.dictionaries
                .iter_mut()
                .zip(row)
                .for_each(|(rows, &code)| rows[code as usize] += 1);
        }
        let (start, rows) = (self.rows, cells.rows);
        self.rows += rows;
        self.resident_bytes +=
            4 * (cells.numbers.len() + cells.codes.len() + 2 * cells.times.len());
        self.timed_rows += cells.times.len();
        let first_resident = if self.spill.is_some() { self.runs.len() } else { 0 };
        self.runs.push((start, Run::Resident(cells)));
        if self.resident_bytes > RESIDENT_BYTES { self.spill_from(first_resident) } else { Ok(()) }
    }

    fn write_out(&mut self, cells: &Cells) -> io::Result<Run> {
        let file = match &mut self.spill {
            Some(file) => file,
            empty => empty.insert(Mutex::new(tempfile::tempfile()?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytemuck::cast_slice(&cells.numbers))?;
        file.write_all(bytemuck::cast_slice(&cells.codes))?;
        file.write_all(bytemuck::cast_slice(&cells.times))?;
        Ok(Run::Spilled { rows: cells.rows, times: cells.times.len(), offset })
    }

    pub(super) fn load<'a>(&self, run: &'a Run) -> Result<Cow<'a, Cells>, DataError> {
        let (rows, mut times, offset) = match run {
            Run::Resident(cells) => return Ok(Cow::Borrowed(cells)),
            Run::Lent(lent, rows) => return Ok(Cow::Owned(lent.cells(rows.clone()))),
            Run::Spilled { rows, times, offset } => (*rows, vec![0.0; *times], *offset),
        };
        let mut numbers = vec![0.0; rows * self.recipe.numbers.len()];
        let mut codes = vec![0; rows * self.dictionaries.len()];
        if let Some(file) = &self.spill {
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            (file.seek(SeekFrom::Start(offset)))
                .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut numbers)))
                .and_then(|()| file.read_exact(bytemuck::cast_slice_mut(&mut codes)))
                .and_then(|()| file.read_exact(bytemuck::cast_slice_mut(&mut times)))
                .map_err(DataError::Spill)?;
        }
        Ok(Cow::Owned(Cells { rows, numbers, codes, times }))
    }

    /// A copy of the rows numbered `rows`.
    pub(crate) fn cells(&self, rows: Range<usize>) -> Result<Cells, DataError> {
        if let Some((_, Run::Lent(lent, _))) = self.runs.first() {
            return Ok(lent.cells(rows));
        }
        let numbers = Vec::with_capacity(rows.len() * self.recipe.numbers.len());
        let mut out = Cells { numbers, ..Cells::default() };
        self.visit(rows, |cells, wanted| self.copy_rows(cells, wanted, &mut out))?;
        Ok(out)
    }

    /// Calls `each` with every run that holds some of `rows`, and their places in it.
    pub(super) fn visit(
        &self,
        rows: Range<usize>,
        mut each: impl FnMut(&Cells, Range<usize>),
    ) -> Result<(), DataError> {
        let first = self.runs.partition_point(|(start, _)| *start <= rows.start).saturating_sub(1);
        for (start, run) in self.runs[first..].iter().take_while(|(start, _)| *start < rows.end) {
            let cells = self.load(run)?;
            each(&cells, rows.start.saturating_sub(*start)..cells.rows.min(rows.end - start));
        }
        Ok(())
    }

    pub(super) fn copy_rows(&self, from: &Cells, rows: Range<usize>, to: &mut Cells) {
        let (numbers, codes) = (self.recipe.numbers.len(), self.dictionaries.len());
        to.numbers.extend_from_slice(&from.numbers[rows.start * numbers..rows.end * numbers]);
        to.codes.extend_from_slice(&from.codes[rows.start * codes..rows.end * codes]);
        to.times.extend_from_slice(from.times.get(rows.clone()).unwrap_or_default());
        to.rows += rows.len();
    }
}
