//! A table's categories and labels without its rows, and its rows column by column.

use super::Table;
use crate::{DataError, Recipe};

/// Each value of a text column, and the rows that hold it.
pub(crate) type Counts = Vec<(String, usize)>;

/// All the cells of a table, in the order of its recipe.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    /// The numeric features, column after column, with NaN where a number is missing.
    pub numbers: Vec<f32>,
    /// The categorical features and then the label: the distinct values of each, and each row's
    /// place among them. A missing value is the empty text.
    pub texts: Vec<(Vec<String>, Vec<u32>)>,
}

impl Table {
    /// A copy of all its cells.
    pub fn contents(&self) -> Result<Contents, DataError> {
        let (numeric, textual) = (self.recipe.numbers.len(), self.dictionaries.len());
        let mut numbers = vec![0.0; numeric * self.rows];
        let mut texts: Vec<(Vec<String>, Vec<u32>)> = (self.dictionaries.iter())
            .map(|values| (values.keys().cloned().collect(), Vec::with_capacity(self.rows)))
            .collect();
        for (start, run) in &self.runs {
            let cells = self.load(run)?;
            for (at, column) in numbers.chunks_mut(self.rows.max(1)).enumerate() {
                let found = cells.numbers.iter().skip(at).step_by(numeric);
                column[*start..].iter_mut().zip(found).for_each(|(out, &x)| *out = x);
            }
            for (at, (_, codes)) in texts.iter_mut().enumerate() {
                codes.extend(cells.codes.iter().skip(at).step_by(textual));
            }
        }
        Ok(Contents { numbers, texts })
    }

    /// The counts of each categorical feature, and then of the label.
    pub(crate) fn counts(&self) -> Vec<Counts> {
        self.dictionaries.iter().map(|values| values.clone().into_iter().collect()).collect()
    }

    /// A table that holds no rows, and yet has `counts`. Those of one value are added up.
    pub(crate) fn counted(
        name: &str,
        recipe: &Recipe,
        counts: impl IntoIterator<Item = Vec<Counts>>,
    ) -> Result<Self, DataError> {
        let mut table = Self::empty(recipe.clone(), "memory");
        table.files.push(name.to_owned());
        for columns in counts {
            if columns.len() != table.dictionaries.len() {
                return Err(DataError::OtherColumns);
            }
            for (column, counts) in columns.into_iter().enumerate() {
                let (values, rows): (Vec<_>, Vec<_>) = counts.into_iter().unzip();
                for (code, rows) in table.enter(column, values)?.into_iter().zip(rows) {
                    table.dictionaries[column][code as usize] += rows;
                }
            }
        }
        Ok(table)
    }
}
