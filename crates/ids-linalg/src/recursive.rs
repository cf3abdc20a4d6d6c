//! Least squares a few rows at a time, by the matrix inversion lemma.

use faer::Par;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use rayon::prelude::*;

use crate::cholesky::factor_lower;
use crate::{
    Cholesky, LinalgError, Matrix, Update, View, ViewMut, add_scaled, multiply, multiply_upper,
    product, vectorised,
};

/// Rows of `P` that one task works on.
const STRIP: usize = 64;
/// The most rows in one step. More would spend the time on the step's own square system.
const STEP_ROWS: usize = 128;
/// Multiplications in a step below which waking a thread costs more than it gains.
const THREADED_WORK: usize = 1 << 20;

/// The solution `x` of `A x = b` and `P = A⁻¹`, kept up as rows `H` add `HᵀH` to `A` and `HᵀT` to
/// `b`:
///
/// ```text
/// P ← P − PHᵀ(I + HPHᵀ)⁻¹HP        x ← x + PHᵀ(T − Hx)
/// ```
///
/// What `P` loses is formed as `VVᵀ`, so rounding cannot pull its two halves apart.
#[derive(Clone, Debug)]
pub struct RecursiveLeastSquares {
    /// `P`. Each strip is kept up from its square on the diagonal rightwards.
    inverse: Matrix<f64>,
    solution: Matrix<f64>,
}

impl RecursiveLeastSquares {
    /// Starts from a positive definite `A` and its `b`.
    pub fn new(matrix: Matrix<f64>, right: &Matrix<f64>) -> Result<Self, LinalgError> {
        let factor = Cholesky::new(matrix)?;
        let root = factor.inverse_factor();
        let inverse = product(root.view(), root.view().transposed());
        Ok(Self { inverse, solution: factor.solve(right) })
    }

    /// `x`, for all the rows so far.
    pub fn solution(&self) -> &Matrix<f64> {
        &self.solution
    }

    /// Learns `rows` and their `targets`, on all threads. After an error it is of no more use.
    pub fn add(&mut self, rows: View<'_, f64>, targets: View<'_, f64>) -> Result<(), LinalgError> {
        let count = rows.0.nrows();
        for start in (0..count).step_by(STEP_ROWS) {
            let step = start..count.min(start + STEP_ROWS);
            self.step(rows.rows(step.clone()), targets.rows(step))?;
        }
        if self.solution.is_finite() { Ok(()) } else { Err(LinalgError::NotFinite) }
    }

    fn step(&mut self, rows: View<'_, f64>, targets: View<'_, f64>) -> Result<(), LinalgError> {
        let (size, count) = (self.inverse.rows(), rows.0.nrows());
        let strips_a_task = if size * size * count < THREADED_WORK { size } else { 1 };

        let mut gains = Matrix::zeros(size, count);
        let strips = gains.values_mut().par_chunks_mut(STRIP * count).enumerate();
        let spread = |(at, gains)| self.spread(at * STRIP, rows, gains);
        let shares: Vec<_> = strips.with_min_len(strips_a_task).map(spread).collect();
        let mut system = Matrix::identity(count);
        vectorised(
            #[inline(always)]
            || {
                for share in &shares {
                    add_scaled(system.values_mut(), 1.0, share.values());
                }
            },
        );

        // With `I + HPHᵀ = UᵀU` and `V = PHᵀU⁻¹`, `x` gains `VU⁻ᵀ(T − Hx)`.
        factor_lower(system.view_mut().0.transpose_mut())?;
        let lower = system.view().0.transpose();
        let mut misses = targets.to_matrix();
        multiply(misses.view_mut(), Update::Subtract, rows, self.solution.view());
        solve_lower_triangular_in_place(lower, misses.view_mut().0, Par::Seq);
        let strips = gains.values_mut().par_chunks_mut(STRIP * count);
        strips.with_min_len(strips_a_task).for_each(|strip| {
            let side = strip.len() / count;
            let strip = ViewMut::new(strip, side, count).0.transpose_mut();
            solve_lower_triangular_in_place(lower, strip, Par::Seq);
        });
        multiply(self.solution.view_mut(), Update::Add, gains.view(), misses.view());

        let strips = self.inverse.values_mut().par_chunks_mut(STRIP * size).enumerate();
        strips.with_min_len(strips_a_task).with_max_len(strips_a_task).for_each(|(at, strip)| {
            let (start, side) = (at * STRIP, strip.len() / size);
            let (own, rest) = (gains.view().rows(start..start + side), start..size);
            let out = ViewMut::new(strip, side, size).cols(rest.clone());
            multiply(out, Update::Subtract, own, gains.view().rows(rest).transposed());
        });
        Ok(())
    }

    /// Writes the strip of `PHᵀ` that begins at row `start`, and returns its share of `HPHᵀ`.
    fn spread(&self, start: usize, rows: View<'_, f64>, gains: &mut [f64]) -> Matrix<f64> {
        let (size, count) = (self.inverse.rows(), rows.0.nrows());
        let (inverse, columns) = (self.inverse.view(), rows.transposed());
        let own = start..start + gains.len() / count;
        // The part of the strip to the left of the diagonal is read from above it.
        let left = inverse.rows(0..start).cols(own.clone()).transposed();
        let right = inverse.rows(own.clone()).cols(start..size);
        for (part, span) in [(left, 0..start), (right, start..size)] {
            multiply(ViewMut::new(gains, own.len(), count), Update::Add, part, columns.rows(span));
        }
        let (mut share, gains) = (Matrix::zeros(count, count), View::new(gains, own.len(), count));
        multiply_upper(share.view_mut(), Update::Replace, rows.cols(own), gains);
        share
    }
}
