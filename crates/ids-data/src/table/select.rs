use std::borrow::Cow;

use super::{Cells, Table};
use crate::DataError;

impl Table {
    /// All rows, a run at a time.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Result<Cow<'_, Cells>, DataError>> {
        self.runs.iter().map(|(_, run)| self.load(run))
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
        let mut table = Self::new(recipe, self.format.clone(), Vec::new());
        table.files.clone_from(&self.files);
        table.dictionaries = kept(&self.dictionaries, &texts);
        table
            .dictionaries
            .iter_mut()
            .flat_map(|values| values.values_mut())
            .for_each(|rows| *rows = 0);
        for cells in self.runs() {
            let cells = cells?;
            let (numbers, codes) = (kept(&cells.numbers, numbers), kept(&cells.codes, &texts));
            let cells = Cells { rows: cells.rows, numbers, codes, times: cells.times.clone() };
            table.missing_cells += cells.missing();
            table.push(cells)?;
        }
        Ok(table)
    }
}

/// The marked columns of `cells`, which are laid out row after row.
fn kept<T: Clone>(cells: &[T], is_kept: &[bool]) -> Vec<T> {
    let marked = cells.iter().zip(is_kept.iter().cycle());
    marked.filter(|&(_, &is_kept)| is_kept).map(|(cell, _)| cell.clone()).collect()
}
