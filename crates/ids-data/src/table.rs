mod counts;
mod lent;
mod new_rows;
mod runs;
mod select;
mod weights;

use std::fs::File;
use std::ops::Range;
use std::sync::Mutex;

use indexmap::IndexMap;

pub use self::counts::Contents;
pub(crate) use self::counts::Counts;
pub(crate) use self::lent::Lent;
pub use self::lent::Numbers;
pub use self::new_rows::NewRows;
pub(crate) use self::runs::Cells;
use self::runs::Run;
use self::weights::Weights;
use crate::read::Piece;
use crate::{DataError, Input, Purpose, ReadOptions, Reader, Recipe, limits};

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
        for cells in self.runs() {
            labels.extend(cells?.codes.iter().skip(width - 1).step_by(width));
        }
        Ok(labels)
    }

    /// Whether there are rows, and each has a time.
    pub fn has_times(&self) -> bool {
        !self.is_empty() && self.timed_rows >= self.rows
    }

    /// The time of each row, as [`parse_time`](crate::parse_time) gives it, if every row has one.
    /// A table read for [`Purpose::Detect`] has none.
    pub fn times(&self) -> Result<Option<Vec<f64>>, DataError> {
        self.times_of(0..self.rows)
    }

    /// As [`Table::times`], for the rows numbered `rows`.
    pub fn times_of(&self, rows: Range<usize>) -> Result<Option<Vec<f64>>, DataError> {
        if !self.has_times() {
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
}
