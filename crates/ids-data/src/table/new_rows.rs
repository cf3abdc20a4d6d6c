//! Tables of features that were worked out, and not read.

use indexmap::IndexSet;

use super::{Cells, Table};
use crate::names::Spelling;
use crate::read::Piece;
use crate::{DataError, Recipe};

/// Rows on their way into a table.
#[derive(Debug)]
pub struct NewRows {
    cells: Cells,
    values: Vec<IndexSet<String, foldhash::fast::RandomState>>,
}

impl NewRows {
    /// Adds a row: its time in seconds since 1970, each of the recipe's numbers (NaN where one is
    /// missing), and each of its categories and then its label.
    pub fn push<'a>(
        &mut self,
        time: f64,
        numbers: impl IntoIterator<Item = f32>,
        texts: impl IntoIterator<Item = &'a str>,
    ) {
        for (values, text) in self.values.iter_mut().zip(texts) {
            let code =
                values.get_index_of(text).unwrap_or_else(|| values.insert_full(text.into()).0);
            self.cells.codes.push(code as u32);
        }
        self.cells.numbers.extend(numbers);
        self.cells.times.push(time);
        self.cells.rows += 1;
    }
}

impl Table {
    /// A table with these columns, and no rows yet.
    pub fn empty(recipe: Recipe, format: &str) -> Self {
        Self::new(recipe, format.to_owned(), Vec::new())
    }

    /// Room for about this many `rows`, to be filled and then [added](Table::add).
    pub fn new_rows(&self, rows: usize) -> NewRows {
        let (numbers, texts) = (self.recipe.numbers.len(), self.dictionaries.len());
        let cells = Cells {
            rows: 0,
            numbers: Vec::with_capacity(rows * numbers),
            codes: Vec::with_capacity(rows * texts),
            times: Vec::with_capacity(rows),
        };
        NewRows { cells, values: vec![IndexSet::default(); texts] }
    }

    /// Adds `rows`, which messages will say came from `file`.
    pub fn add(&mut self, file: &str, rows: NewRows) -> Result<(), DataError> {
        let NewRows { cells, values } = rows;
        if cells.numbers.len() != cells.rows * self.recipe.numbers.len()
            || cells.codes.len() != cells.rows * self.dictionaries.len()
            || values.len() != self.dictionaries.len()
        {
            return Err(DataError::OtherColumns);
        }
        if cells.rows == 0 {
            return Ok(());
        }
        let mut values: Vec<Vec<String>> = values.into_iter().map(Vec::from_iter).collect();
        for (name, values) in self.recipe.categories.iter().zip(&mut values) {
            let spelling = Spelling::of(name, self.recipe.schema.as_ref());
            values.iter_mut().for_each(|value| *value = spelling.key(value));
        }
        let missing_cells = cells.missing();
        self.append(file, Piece { cells, values, missing_cells, ..Piece::default() })
    }
}
