//! Tables whose numbers stay in their owner's memory, and are read there on every pass.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Cells, Run, Table};
use crate::read::usable;
use crate::{DataError, Recipe};

/// Rows that are loaded at a time.
const RUN_ROWS: usize = 4096;
/// Rows that each column gives in turn. Where columns are interleaved, they stay in the cache.
const TILE_ROWS: usize = 64;

/// A column of numbers that somebody else owns, such as one of a NumPy array.
pub trait Numbers: Any + Send + Sync {
    /// How many there are.
    fn rows(&self) -> usize;

    /// One of them. NaN or an infinity stands for none.
    fn at(&self, row: usize) -> f64;

    /// Writes the numbers from row `first` on to every `step`th place of `out`.
    fn write(&self, first: usize, out: &mut [f32], step: usize) {
        for (row, out) in (first..).zip(out.chunks_mut(step)) {
            out[0] = self.at(row) as f32;
        }
    }

    /// Fills `out` with whole rows of `columns`, of which it is the first, if it has a faster way
    /// than column by column, as where they lie side by side. It says whether it did.
    fn write_rows(&self, _columns: &[Arc<dyn Numbers>], _first: usize, _out: &mut [f32]) -> bool {
        false
    }
}

impl<T: Copy + Into<f64> + Send + Sync + 'static> Numbers for Vec<T> {
    fn rows(&self) -> usize {
        self.len()
    }

    fn at(&self, row: usize) -> f64 {
        self[row].into()
    }
}

/// The columns of a table, in the order of its recipe.
pub(crate) struct Lent {
    pub rows: usize,
    pub numbers: Vec<Arc<dyn Numbers>>,
    /// Of each categorical feature, and then of the label.
    pub codes: Vec<Vec<u32>>,
    /// Empty unless every row has one.
    pub times: Vec<f64>,
}

impl Lent {
    pub(super) fn cells(&self, rows: Range<usize>) -> Cells {
        let width = self.numbers.len();
        let mut numbers = vec![0.0; rows.len() * width];
        let is_written = (self.numbers.first())
            .is_some_and(|column| column.write_rows(&self.numbers, rows.start, &mut numbers));
        let tiles = numbers.chunks_mut(TILE_ROWS * width.max(1));
        for (first, tile) in rows.clone().step_by(TILE_ROWS).zip(tiles) {
            for (at, column) in self.numbers.iter().enumerate().filter(|_| !is_written) {
                column.write(first, &mut tile[at..], width);
            }
            tile.iter_mut().for_each(|x| *x = usable(*x));
        }
        let mut codes = Vec::with_capacity(rows.len() * self.codes.len());
        rows.clone().for_each(|row| codes.extend(self.codes.iter().map(|codes| codes[row])));
        let times = self.times.get(rows.clone()).unwrap_or_default().to_vec();
        Cells { rows: rows.len(), numbers, codes, times }
    }
}

impl fmt::Debug for Lent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lent").field("rows", &self.rows).finish_non_exhaustive()
    }
}

impl Table {
    /// A table of `lent`, whose codes are places in `values`. Messages call it `name`.
    pub(crate) fn lent(
        name: &str,
        recipe: Recipe,
        mut lent: Lent,
        values: Vec<Vec<String>>,
    ) -> Result<Self, DataError> {
        let mut table = Self::empty(recipe, "memory");
        table.files.push(name.to_owned());
        for (column, (values, codes)) in values.into_iter().zip(&mut lent.codes).enumerate() {
            let places = table.enter(column, values)?;
            let mut counts = vec![0; table.dictionaries[column].len()];
            for code in codes {
                *code = places[*code as usize];
                counts[*code as usize] += 1;
            }
            table.dictionaries[column].values_mut().zip(counts).for_each(|(rows, n)| *rows = n);
        }
        (table.rows, table.timed_rows) = (lent.rows, lent.times.len());
        let lent = Arc::new(lent);
        let run = |start| Run::Lent(Arc::clone(&lent), start..lent.rows.min(start + RUN_ROWS));
        table.runs = (0..lent.rows).step_by(RUN_ROWS).map(|start| (start, run(start))).collect();
        Ok(table)
    }
}
