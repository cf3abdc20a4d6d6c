//! Tables of some of another's rows, of some of its columns, or with other labels.

use super::{Cells, Dictionary, Table};
use crate::{DataError, Recipe};

impl Table {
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
        let mut table = self.without_rows(self.recipe.clone(), self.dictionaries.clone());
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

    /// The same rows with only the features that are marked in `is_kept`, and this list of the
    /// columns that are left out.
    pub(crate) fn select(
        mut self,
        is_kept: &[bool],
        ignored: Vec<(String, String)>,
    ) -> Result<Self, DataError> {
        self.recipe.ignored = ignored;
        if !is_kept.contains(&false) {
            return Ok(self);
        }
        let (numbers, categories) = is_kept.split_at(self.recipe.numbers.len());
        let mut texts = categories.to_vec();
        texts.resize(self.dictionaries.len(), true);

        let mut recipe = self.recipe.clone();
        recipe.numbers = kept(&recipe.numbers, numbers);
        recipe.categories = kept(&recipe.categories, categories);
        let optional = std::mem::take(&mut recipe.optional);
        recipe.optional =
            recipe.features().filter(|name| optional.contains(name)).cloned().collect();
        let mut table = self.without_rows(recipe, kept(&self.dictionaries, &texts));
        for cells in self.runs() {
            let cells = cells?;
            let (numbers, codes) = (kept(&cells.numbers, numbers), kept(&cells.codes, &texts));
            let cells = Cells { rows: cells.rows, numbers, codes, times: cells.times.clone() };
            table.missing_cells += cells.missing();
            table.push(cells)?;
        }
        Ok(table)
    }

    /// The same rows, each with what `rename` makes of its label.
    pub(crate) fn relabelled(&self, rename: impl Fn(&str) -> &str) -> Result<Self, DataError> {
        self.recipe.label.as_ref().ok_or(DataError::Unlabelled)?;
        let (width, label) = (self.dictionaries.len(), self.recipe.categories.len());
        let mut table = self.without_rows(self.recipe.clone(), self.dictionaries.clone());
        table.dictionaries[label].clear();
        let names = self.label_counts().map(|(name, _)| rename(name).to_owned()).collect();
        let codes = table.enter(label, names)?;
        for cells in self.runs() {
            let mut cells = cells?.into_owned();
            let labels = cells.codes.iter_mut().skip(label).step_by(width);
            labels.for_each(|code| *code = codes[*code as usize]);
            table.push(cells)?;
        }
        (table.notes, table.missing_cells) = (self.notes.clone(), self.missing_cells);
        match self.weights_of(0..self.rows) {
            Some(weights) => table.with_weights(weights.to_vec()),
            None => Ok(table),
        }
    }

    /// A table from the same files, whose values keep their codes.
    fn without_rows(&self, recipe: Recipe, mut dictionaries: Vec<Dictionary>) -> Self {
        dictionaries.iter_mut().flat_map(Dictionary::values_mut).for_each(|rows| *rows = 0);
        Self { files: self.files.clone(), dictionaries, ..Self::empty(recipe, &self.format) }
    }
}

/// The marked columns of `cells`, which are laid out row after row.
fn kept<T: Clone>(cells: &[T], is_kept: &[bool]) -> Vec<T> {
    let marked = cells.iter().zip(is_kept.iter().cycle());
    marked.filter(|&(_, &is_kept)| is_kept).map(|(cell, _)| cell.clone()).collect()
}
