//! The one pass that every ELM is trained by: `HᵀWH` and each class's column sums, with `H`
//! made a block at a time and never held whole.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::rounded::{self, RoundedBlock};
use crate::{Matrix, Real, Update, View, add_scaled, multiply_upper, vectorised};

/// Rows made at a time: few enough to be still in the cache when they are scaled and summed.
const FILL_ROWS: usize = 96;
/// Rows in one triangular product.
const BLOCK_ROWS: usize = rounded::ROWS;
/// Rows that a task sums in its own precision before they join the `f64` totals. More would
/// lose digits in `f32`; fewer would spend the time on joining.
const TASK_ROWS: usize = 2048;

/// Which Gram matrices to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grouping {
    /// One for all rows.
    Pooled,
    /// One for each class, so that classes can be weighted after the pass.
    PerClass,
}

impl Grouping {
    /// The Gram matrix that a row of `class` adds to.
    pub fn group(self, class: usize) -> usize {
        if self == Self::Pooled { 0 } else { class }
    }

    /// How many Gram matrices `classes` classes need.
    pub fn groups(self, classes: usize) -> usize {
        if self == Self::Pooled { 1 } else { classes }
    }
}

/// What a pass may do to the entries of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entries {
    /// Nothing.
    Exact,
    /// They lie between -1 and 1, and may move by up to 1/4094 where that is faster.
    Roundable,
}

/// A row to add to [`GramSums`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedRow {
    /// The caller's number for the row.
    pub index: usize,
    /// Its class.
    pub class: usize,
    /// Its weight, which is not negative.
    pub weight: f64,
}

/// Weighted sums over the rows `h` of a tall matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GramSums {
    grouping: Grouping,
    #[serde(with = "crate::packed")]
    grams: Vec<Matrix<f64>>,
    column_sums: Matrix<f64>,
}

impl GramSums {
    /// Empty sums for rows of `width` entries.
    pub fn new(width: usize, classes: usize, grouping: Grouping) -> Self {
        let grams = (0..grouping.groups(classes)).map(|_| Matrix::zeros(width, width)).collect();
        Self { grouping, grams, column_sums: Matrix::zeros(classes, width) }
    }

    /// The most bytes that such sums, and a pass on all threads, hold.
    pub fn peak_bytes(width: usize, classes: usize, grouping: Grouping) -> f64 {
        let (width, tasks) = (width as f64, rayon::current_num_threads() as f64);
        8.0 * width
            * (grouping.groups(classes) as f64 * width + tasks * (width + BLOCK_ROWS as f64))
    }

    /// How the Gram matrices are grouped.
    pub fn grouping(&self) -> Grouping {
        self.grouping
    }

    /// `Σ weight · h hᵀ` for each group, as upper triangles.
    pub fn grams(&self) -> &[Matrix<f64>] {
        &self.grams
    }

    /// `Σ weight · h`, a row for each class.
    pub fn column_sums(&self) -> &Matrix<f64> {
        &self.column_sums
    }

    /// Whether its parts fit together, which those from a file need not.
    pub fn is_consistent(&self) -> bool {
        self.grams.len() == self.grouping.groups(self.column_sums.rows())
            && self.grams.iter().all(|gram| gram.rows() == self.column_sums.cols())
    }

    /// Adds `other`, which has the same width and grouping. `classes` gives each of its classes
    /// the class that it joins, and a factor. A pooled Gram matrix takes the first factor.
    pub fn absorb(&mut self, other: &Self, classes: &[(usize, f64)]) {
        let shape = |sums: &Self| (sums.grouping, sums.column_sums.cols());
        assert_eq!(shape(self), shape(other), "sums of one shape");
        for (gram, &(class, factor)) in other.grams.iter().zip(classes) {
            let total = &mut self.grams[self.grouping.group(class)];
            for at in 0..gram.rows() {
                add_scaled(&mut total.row_mut(at)[at..], factor, &gram.row(at)[at..]);
            }
        }
        for (from, &(class, factor)) in classes.iter().enumerate() {
            add_scaled(self.column_sums.row_mut(class), factor, other.column_sums.row(from));
        }
    }

    /// Adds `rows`, with products in `T`, on all threads.
    ///
    /// `fill(rows, out)` writes the `h` of a few rows. `done(count)` hears of finished rows, and
    /// stops the pass by failing.
    pub fn add<T: Real, E>(
        &mut self,
        mut rows: Vec<WeightedRow>,
        entries: Entries,
        fill: impl Fn(&[WeightedRow], &mut [T]) + Sync,
        mut done: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let grouping = self.grouping;
        let group = |row: &WeightedRow| grouping.group(row.class);
        // Heavy rows go last, so that light ones are not rounded away against them.
        rows.sort_by_key(|row| (group(row), row.weight.to_bits()));
        let groups = rows.chunk_by(|a, b| group(a) == group(b));
        let tasks: Vec<&[WeightedRow]> = groups.flat_map(|rows| rows.chunks(TASK_ROWS)).collect();

        let (classes, width) = (self.column_sums.rows(), self.column_sums.cols());
        let at_once = rayon::current_num_threads().min(tasks.len()).max(1);
        let mut partials: Vec<_> =
            (0..at_once).map(|_| Partial::new(width, classes, entries)).collect();
        for wave in tasks.chunks(at_once) {
            partials.par_iter_mut().zip(wave).for_each(|(partial, rows)| {
                partial.group = group(&rows[0]);
                partial.sum(rows, &fill);
            });
            self.join(&partials[..wave.len()]);
            done(wave.iter().map(|rows| rows.len()).sum())?;
        }
        Ok(())
    }

    /// Every entry takes its terms in task order, however many tasks ran at once.
    fn join<T: Real>(&mut self, partials: &[Partial<T>]) {
        let width = self.column_sums.cols().max(1);
        for partials in partials.chunk_by(|a, b| a.group == b.group) {
            let totals = self.grams[partials[0].group].values_mut().par_chunks_mut(width);
            totals.enumerate().with_min_len((1 << 16) / width).for_each(|(row, totals)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for partial in partials {
                            add_widened(&mut totals[row..], 1.0, &partial.gram.row(row)[row..]);
                        }
                    },
                );
            });
        }
        for partial in partials {
            add_scaled(self.column_sums.values_mut(), 1.0, partial.column_sums.values());
        }
    }
}

/// The sums of one task, and its working space.
struct Partial<T> {
    group: usize,
    gram: Matrix<T>,
    column_sums: Matrix<f64>,
    block: Vec<T>,
    rounded: Option<RoundedBlock>,
}

impl<T: Real> Partial<T> {
    fn new(width: usize, classes: usize, entries: Entries) -> Self {
        let (gram, column_sums) = (Matrix::zeros(width, width), Matrix::zeros(classes, width));
        let rounded = (entries == Entries::Roundable).then(|| RoundedBlock::new(width)).flatten();
        Self { group: 0, gram, column_sums, block: vec![T::zero(); BLOCK_ROWS * width], rounded }
    }

    /// `rows` are in order of weight.
    fn sum(&mut self, rows: &[WeightedRow], fill: &impl Fn(&[WeightedRow], &mut [T])) {
        let width = self.gram.cols();
        self.column_sums.values_mut().fill(0.0);
        for (at, rows) in rows.chunks(BLOCK_ROWS).enumerate() {
            let weight = rows[0].weight;
            // Scaled by unlike weights, the lighter rows would lose their digits to the rounding.
            let mut rounded =
                self.rounded.as_mut().filter(|_| rows[rows.len() - 1].weight == weight);
            for (few, start) in rows.chunks(FILL_ROWS).zip((0..).step_by(FILL_ROWS)) {
                let place = if rounded.is_some() { 0 } else { start * width };
                let out = &mut self.block[place..][..few.len() * width];
                fill(few, out);
                rounded.iter_mut().for_each(|block| block.put(start, out));
                sum_and_scale(few, out, rounded.is_none(), &mut self.column_sums);
            }
            let how = if at == 0 { Update::Replace } else { Update::Add };
            if let Some(block) = rounded {
                block.multiply(rows.len(), weight, how, self.gram.values_mut());
            } else {
                let block = View::new(&self.block[..rows.len() * width], rows.len(), width);
                multiply_upper(self.gram.view_mut(), how, block.transposed(), block);
            }
        }
    }
}

/// Adds each row to its class's sums. If it `scales`, a row's square then carries its weight.
fn sum_and_scale<T: Real>(
    rows: &[WeightedRow],
    block: &mut [T],
    scales: bool,
    column_sums: &mut Matrix<f64>,
) {
    vectorised(
        #[inline(always)]
        || {
            for (row, entries) in rows.iter().zip(block.chunks_exact_mut(column_sums.cols())) {
                add_widened(column_sums.row_mut(row.class), row.weight, entries);
                if scales && row.weight != 1.0 {
                    let root = T::from_f64(row.weight.sqrt());
                    entries.iter_mut().for_each(|entry| *entry *= root);
                }
            }
        },
    );
}

#[inline(always)]
fn add_widened<T: Real>(sum: &mut [f64], scale: f64, values: &[T]) {
    sum.iter_mut().zip(values).for_each(|(sum, &value)| *sum += scale * value.into());
}
