//! Kernel partial least squares, refitted without each row in turn.
//!
//! Each component is the score vector `t = K Y q`, where `q` is the leading eigenvector of `YᵀKY`,
//! and `K` and `Y` are then deflated by it. Deflating by a constant first centres both.
//!
//! No fold copies or deflates `K`: it zeroes its own row of `Y`, and keeps `KY` up to date. That
//! leaves one product `Kt` for each component, which many folds make together.

use ids_core::{FitError, ensure_memory};
use ids_linalg::{Matrix, SymmetricEigen, Update, add_scaled, dot, multiply, product, vectorised};
use rayon::prelude::*;

/// Folds that share a product.
const FOLDS_A_TASK: usize = 48;
/// A score vector this short, for each row, is rounding error: the kernel has no more to give.
const SHORTEST_SCORE: f64 = 1e-10;

/// `y − ŷ` for each row and target, row after row, with `ŷ` fitted on the other rows.
pub(super) fn left_out_residuals(
    kernel: &Matrix<f64>,
    targets: &Matrix<f64>,
    components: usize,
) -> Result<Vec<f64>, FitError> {
    let (rows, classes) = (targets.rows(), targets.cols());
    let components = components.min(rows);
    let folds = (FOLDS_A_TASK * rayon::current_num_threads()) as f64;
    let fold_bytes = 8.0 * rows as f64 * (2 * classes + components + 3) as f64;
    ensure_memory(folds * fold_bytes, "lower components or sample")?;
    let by_class = targets.view().transposed().to_matrix();
    let images = product(by_class.view(), kernel.view());

    let mut residuals = targets.values().to_vec();
    let tasks = residuals.par_chunks_mut(FOLDS_A_TASK * classes).enumerate();
    tasks.try_for_each(|(task, misses)| {
        let fold =
            |(at, miss)| Fold::new(task * FOLDS_A_TASK + at, miss, kernel, &by_class, &images);
        let mut folds: Vec<Fold<'_>> = misses.chunks_mut(classes).enumerate().map(fold).collect();
        let mut scores = Matrix::from_fn(folds.len(), rows, |_, _| 1.0);
        let mut score_images = scores.clone();
        for component in 0..=components {
            for (at, fold) in folds.iter_mut().enumerate() {
                let score = scores.row_mut(at);
                if component > 0 {
                    fold.next_score(score_images.row(at), score)?;
                }
                fold.deflate(score);
            }
            if component < components {
                multiply(score_images.view_mut(), Update::Replace, scores.view(), kernel.view());
            }
        }
        Ok::<(), FitError>(())
    })?;
    Ok(residuals)
}

/// The fit that leaves one row out.
struct Fold<'a> {
    left_out: usize,
    /// What the fit so far misses that row's targets by.
    miss: &'a mut [f64],
    /// The deflated `Y`, a row for each class, with zero for the row left out.
    targets: Matrix<f64>,
    /// `KY`, likewise, from before the last deflation.
    images: Matrix<f64>,
    /// How much of the last score vector each class lost.
    loadings: Vec<f64>,
    /// The unit score vectors so far, each with the score of the row left out.
    scores: Vec<(Vec<f64>, f64)>,
}

impl<'a> Fold<'a> {
    fn new(
        left_out: usize,
        miss: &'a mut [f64],
        kernel: &Matrix<f64>,
        targets: &Matrix<f64>,
        images: &Matrix<f64>,
    ) -> Self {
        let (mut targets, mut images) = (targets.clone(), images.clone());
        for class in 0..targets.rows() {
            let target = std::mem::take(&mut targets[(class, left_out)]);
            add_scaled(images.row_mut(class), -target, kernel.row(left_out));
        }
        let loadings = vec![0.0; targets.rows()];
        Self { left_out, miss, targets, images, loadings, scores: Vec::new() }
    }

    /// Writes `K Y q` to `score`, given `Kt` of the last score vector.
    fn next_score(&mut self, last_image: &[f64], score: &mut [f64]) -> Result<(), FitError> {
        let (targets, images, classes) = (&self.targets, &mut self.images, self.loadings.len());
        let mut covariance = Matrix::zeros(classes, classes);
        vectorised(
            #[inline(always)]
            || {
                for (class, loading) in self.loadings.iter().enumerate() {
                    add_scaled(images.row_mut(class), -loading, last_image);
                    for other in 0..=class {
                        covariance[(other, class)] = dot(targets.row(other), images.row(class));
                    }
                }
            },
        );
        let eigen = SymmetricEigen::new(&covariance).map_err(FitError::numerical)?;
        score.fill(0.0);
        for (class, &share) in eigen.vectors.row(classes - 1).iter().enumerate() {
            add_scaled(score, share, images.row(class));
        }
        Ok(())
    }

    /// Makes `score` a unit vector at right angles to the earlier ones, and fits the targets to it.
    fn deflate(&mut self, score: &mut [f64]) {
        let mut own = std::mem::take(&mut score[self.left_out]);
        vectorised(
            #[inline(always)]
            || {
                for (earlier, earlier_own) in &self.scores {
                    let overlap = dot(score, earlier);
                    add_scaled(score, -overlap, earlier);
                    own -= overlap * earlier_own;
                }
                let length = dot(score, score).sqrt();
                let is_noise = length < SHORTEST_SCORE * score.len() as f64;
                let scale = if is_noise { 0.0 } else { length.recip() };
                score.iter_mut().for_each(|entry| *entry *= scale);
                own *= scale;
                for (class, loading) in self.loadings.iter_mut().enumerate() {
                    *loading = dot(self.targets.row(class), score);
                    add_scaled(self.targets.row_mut(class), -*loading, score);
                    self.miss[class] -= *loading * own;
                }
            },
        );
        self.scores.push((score.to_vec(), own));
    }
}
