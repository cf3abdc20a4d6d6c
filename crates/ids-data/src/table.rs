mod counts;
mod lent;
mod new_rows;
mod select;
mod weights;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;

pub use self::counts::Contents;
pub(crate) use self::counts::Counts;
pub(crate) use self::lent::Lent;
pub use self::lent::Numbers;
pub use self::new_rows::NewRows;
use self::weights::Weights;
use crate::read::Piece;
use crate::{DataError, Input, Purpose, ReadOptions, Reader, Recipe, limits};

/// Rows beyond this many bytes go to a private temporary file.
const RESIDENT_BYTES: usize = 128 << 20;

/// Each distinct value of a text column, and the rows that hold it. Its place is its code.
pub(crate) type Dictionary = IndexMap<String, usize, foldhash::fast::RandomState>;

/// Parsed rows, not yet encoded. It may be larger than memory.
#[derive(Debug)]
pub struct Table {
    recipe: Recipe,
    format: String,
    files: Vec<String>,
    notes: Vec<String>,
    /// One for each categorical feature, and then one for the label.
    dictionaries: Vec<Dictionary>,
    /// Each run of rows, after the number of its first row.
    runs: Vec<(usize, Run)>,
    rows: usize,
    missing_cells: usize,
    timed_rows: usize,
    resident_bytes: usize,
    spill: Option<Mutex<File>>,
    identifier_names: Vec<String>,
    identifier_text: String,
    identifier_ends: Vec<usize>,
    weights: Option<Weights>,
}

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
enum Run {
    Resident(Cells),
    Spilled { rows: usize, times: usize, offset: u64 },
    Lent(Arc<Lent>, Range<usize>),
}

impl Table {
    /// Reads labelled training data, working its columns out from the first input.
    pub fn read(inputs: &[Input], options: &ReadOptions) -> Result<Self, DataError> {
        Reader::new(inputs, Purpose::Train(options))?.read_all()
    }

    /// Reads labelled test data, taking the columns of `recipe`.
    pub fn read_like(inputs: &[Input], recipe: &Recipe) -> Result<Self, DataError> {
        Reader::new(inputs, Purpose::Evaluate(recipe))?.read_all()
    }

    pub(crate) fn new(recipe: Recipe, format: String, identifier_names: Vec<String>) -> Self {
        let text_columns = recipe.categories.len() + usize::from(recipe.label.is_some());
        Self {
            dictionaries: vec![Dictionary::default(); text_columns],
            recipe,
            format,
            files: Vec::new(),
            notes: Vec::new(),
            runs: Vec::new(),
            rows: 0,
            missing_cells: 0,
            timed_rows: 0,
            resident_bytes: 0,
            spill: None,
            identifier_names,
            identifier_text: String::new(),
            identifier_ends: Vec::new(),
            weights: None,
        }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Its columns.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The format of its first input.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// The files and lines that were passed over, as sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The same table, with these [notes](Table::notes).
    pub fn with_notes(self, notes: Vec<String>) -> Self {
        Self { notes, ..self }
    }

    /// How many cells of numeric features hold no number.
    pub fn missing_cells(&self) -> usize {
        self.missing_cells
    }

    /// Each label as the data spells it, and the rows that have it.
    pub fn label_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        let labels = self.dictionaries.get(self.recipe.categories.len());
        labels.into_iter().flatten().map(|(label, &rows)| (label.as_str(), rows))
    }

    /// The label of each row, as its place in [`Table::label_counts`].
    pub fn labels(&self) -> Result<Vec<u32>, DataError> {
        self.recipe.label.as_ref().ok_or(DataError::Unlabelled)?;
        let (width, mut labels) = (self.dictionaries.len(), Vec::with_capacity(self.rows));
        for (_, run) in &self.runs {
            labels.extend(self.load(run)?.codes.iter().skip(width - 1).step_by(width));
        }
        Ok(labels)
    }

    /// The time of each row, as [`parse_time`](crate::parse_time) gives it, if every row has one.
    /// A table read for [`Purpose::Detect`] has none.
    pub fn times(&self) -> Result<Option<Vec<f64>>, DataError> {
        self.times_of(0..self.rows)
    }

    /// As [`Table::times`], for the rows numbered `rows`.
    pub fn times_of(&self, rows: Range<usize>) -> Result<Option<Vec<f64>>, DataError> {
        if self.is_empty() || self.timed_rows < self.rows {
            return Ok(None);
        }
        let mut times = Vec::with_capacity(rows.len());
        self.visit(rows, |cells, wanted| times.extend_from_slice(&cells.times[wanted]))?;
        Ok(Some(times))
    }

    /// The columns that identify a connection, such as its time and addresses. Only a table read
    /// for [`Purpose::Detect`] has any.
    pub fn identifier_names(&self) -> &[String] {
        &self.identifier_names
    }

    /// One row's text in one of [`Table::identifier_names`].
    pub fn identifier(&self, row: usize, column: usize) -> &str {
        let at = row * self.identifier_names.len() + column;
        let start = at.checked_sub(1).map_or(0, |before| self.identifier_ends[before]);
        &self.identifier_text[start..self.identifier_ends[at]]
    }

    /// A table of the rows for which `wanted(row)` holds, without their identifiers.
    pub fn filter(&self, wanted: impl Fn(usize) -> bool) -> Result<Self, DataError> {
        self.filter_cells(|start, _, row| wanted(start + row))
    }

    /// The same by each row's label, as its place in [`Table::label_counts`].
    pub(crate) fn filter_by_label(
        &self,
        mut wanted: impl FnMut(usize) -> bool,
    ) -> Result<Self, DataError> {
        self.recipe.label.as_ref().ok_or(DataError::Unlabelled)?;
        let width = self.dictionaries.len();
        self.filter_cells(|_, cells, row| wanted(cells.codes[(row + 1) * width - 1] as usize))
    }

    /// `wanted` takes a run's first row, its cells, and a row's place in it.
    fn filter_cells(
        &self,
        mut wanted: impl FnMut(usize, &Cells, usize) -> bool,
    ) -> Result<Self, DataError> {
        let mut table = Self::new(self.recipe.clone(), self.format.clone(), Vec::new());
        table.files.clone_from(&self.files);
        table.dictionaries.clone_from(&self.dictionaries);
        table.dictionaries.iter_mut().flat_map(Dictionary::values_mut).for_each(|rows| *rows = 0);
        let mut weights = Vec::new();
        for (start, run) in &self.runs {
            let (cells, mut kept) = (self.load(run)?, Cells::default());
            for row in (0..cells.rows).filter(|&row| wanted(*start, &cells, row)) {
                self.copy_rows(&cells, row..row + 1, &mut kept);
                weights.extend(self.weights_of(start + row..start + row + 1).unwrap_or_default());
            }
            table.missing_cells += kept.missing();
            table.push(kept)?;
        }
        if self.weights.is_some() { table.with_weights(weights) } else { Ok(table) }
    }

    /// The same table with all of its rows in the temporary file, and none in memory.
    pub fn spilled(mut self) -> Result<Self, DataError> {
        for (start, mut run) in std::mem::take(&mut self.runs) {
            if let Run::Resident(cells) = &run {
                run = self.write_out(cells).map_err(DataError::Spill)?;
            }
            self.runs.push((start, run));
        }
        Ok(self)
    }

    pub(crate) fn files(&self) -> String {
        self.files.join(", ")
    }

    pub(crate) fn dictionaries(&self) -> &[Dictionary] {
        &self.dictionaries
    }

    pub(crate) fn extend(&mut self, file: &str, pieces: Vec<Piece>) -> Result<(), DataError> {
        pieces.into_iter().try_for_each(|piece| self.append(file, piece))
    }

    /// Adds parsed rows, turning the codes of their own dictionaries into the table's.
    fn append(&mut self, file: &str, mut piece: Piece) -> Result<(), DataError> {
        if self.files.last().is_none_or(|last| last != file) {
            self.files.push(file.to_owned());
        }
        let width = self.dictionaries.len();
        for (column, values) in piece.values.into_iter().enumerate() {
            let codes = self.enter(column, values)?;
            let cells = piece.cells.codes.iter_mut().skip(column).step_by(width);
            cells.for_each(|code| *code = codes[*code as usize]);
        }
        let before = self.identifier_text.len();
        self.identifier_ends.extend(piece.identifier_ends.iter().map(|end| before + end));
        self.identifier_text.push_str(&piece.identifier_text);
        self.missing_cells += piece.missing_cells;
        self.push(piece.cells)
    }

    /// The code of each of `values` in a text column, whose dictionary takes the new ones.
    fn enter(&mut self, column: usize, values: Vec<String>) -> Result<Vec<u32>, DataError> {
        let dictionary = &mut self.dictionaries[column];
        let code = |value| {
            let entry = dictionary.entry(value);
            let code = entry.index() as u32;
            entry.or_default();
            code
        };
        let codes = values.into_iter().map(code).collect();
        if dictionary.len() > limits::CATEGORIES {
            let mut names = self.recipe.categories.iter().chain(&self.recipe.label);
            let column = names.nth(column).cloned().unwrap_or_default();
            let (found, files) = (dictionary.len(), self.files());
            return Err(match self.recipe.label.as_ref() == Some(&column) {
                true => DataError::TooManyClasses { files, column, found },
                false => DataError::TooManyCategories { files, column },
            });
        }
        Ok(codes)
    }

    fn push(&mut self, cells: Cells) -> Result<(), DataError> {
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
        let run = if self.resident_bytes <= RESIDENT_BYTES {
            Run::Resident(cells)
        } else {
            self.write_out(&cells).map_err(DataError::Spill)?
        };
        self.runs.push((start, run));
        Ok(())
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

    fn load<'a>(&self, run: &'a Run) -> Result<Cow<'a, Cells>, DataError> {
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
    fn visit(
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

    fn copy_rows(&self, from: &Cells, rows: Range<usize>, to: &mut Cells) {
        let (numbers, codes) = (self.recipe.numbers.len(), self.dictionaries.len());
        to.numbers.extend_from_slice(&from.numbers[rows.start * numbers..rows.end * numbers]);
        to.codes.extend_from_slice(&from.codes[rows.start * codes..rows.end * codes]);
        to.times.extend_from_slice(from.times.get(rows.clone()).unwrap_or_default());
        to.rows += rows.len();
    }
}
