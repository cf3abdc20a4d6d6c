//! Random splits that keep the share of each class.

use ids_core::Seed;

use crate::MetricError;

/// Whether each row is held out: `share` of every class, to within one row. A class keeps at
/// least one row for training.
pub fn hold_out(labels: &[u32], share: f64, seed: Seed) -> Result<Vec<bool>, MetricError> {
    if !(share > 0.0 && share < 1.0) {
        return Err(MetricError::Share(share));
    }
    let mut is_held = vec![false; labels.len()];
    for class in shuffled_by_class(labels, seed).chunk_by(|&a, &b| labels[a] == labels[b]) {
        let held = ((class.len() as f64 * share).round() as usize).min(class.len() - 1);
        class[..held].iter().for_each(|&row| is_held[row] = true);
    }
    Ok(is_held)
}

/// The fold of each row. Folds differ by at most one row, in all and in every class.
pub fn folds(labels: &[u32], folds: usize, seed: Seed) -> Result<Vec<usize>, MetricError> {
    if folds < 2 || folds > labels.len() {
        return Err(MetricError::Folds { folds, rows: labels.len() });
    }
    let mut fold_of = vec![0; labels.len()];
    for (turn, row) in shuffled_by_class(labels, seed).into_iter().enumerate() {
        fold_of[row] = turn % folds;
    }
    Ok(fold_of)
}

fn shuffled_by_class(labels: &[u32], seed: Seed) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..labels.len()).collect();
    seed.stream("split").shuffle(&mut rows);
    rows.sort_by_key(|&row| labels[row]);
    rows
}
