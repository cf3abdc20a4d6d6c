//! The training rows as ranks, sorted once for all trees.

use ids_core::{Rows, UNKNOWN_CATEGORY};
use rayon::prelude::*;

use crate::points::coordinate;

/// One feature of all rows.
pub(super) struct Column {
    /// The coordinates that it takes: a number's in rising order, a category's by code and then
    /// the unknown one.
    pub values: Vec<f32>,
    /// Each row's place in `values`.
    pub ranks: Vec<u32>,
}

/// A column for each feature, the numbers first.
pub(super) fn columns(rows: Rows<'_>) -> Vec<Column> {
    let layout = rows.layout();
    let column = |feature: usize| match feature.checked_sub(layout.numbers()) {
        // Adding zero turns −0 into 0.
        None => ranked((0..rows.len()).map(|row| rows.numbers(row)[feature] + 0.0).collect()),
        Some(group) => {
            let known = layout.categories()[group];
            Column {
                values: (0..known).chain([UNKNOWN_CATEGORY]).map(coordinate).collect(),
                ranks: (0..rows.len()).map(|row| rows.codes(row)[group].min(known)).collect(),
            }
        }
    };
    (0..layout.features()).into_par_iter().map(column).collect()
}

fn ranked(numbers: Vec<f32>) -> Column {
    let mut values = numbers.clone();
    values.sort_unstable_by(f32::total_cmp);
    values.dedup();
    let ranks = numbers.iter().map(|x| values.partition_point(|value| value < x) as u32).collect();
    Column { values, ranks }
}
