use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::{LinalgError, Matrix, Update, View, ViewMut, multiply, multiply_upper};

/// The side of a tile: large enough for faer's full speed, small enough to share out.
const TILE: usize = 384;

/// The factor `U` of a positive definite `A = UᵀU`.
#[derive(Clone, Debug)]
pub struct Cholesky {
    factor: Matrix<f64>,
}

impl Cholesky {
    /// Factors `matrix` in place, on all threads.
    ///
    /// A pivot that is mere rounding error counts as a failure, since its solution would be too.
    pub fn new(mut matrix: Matrix<f64>) -> Result<Self, LinalgError> {
        let size = matrix.rows();
        let diagonal: Vec<f64> = (0..size).map(|at| matrix[(at, at)]).collect();
        // Our upper triangle is faer's lower one.
        factor_lower(matrix.view_mut().0.transpose_mut())?;
        let noise = size as f64 * f64::EPSILON;
        if (0..size).all(|at| matrix[(at, at)].powi(2) > noise * diagonal[at]) {
            Ok(Self { factor: matrix })
        } else {
            Err(LinalgError::NotPositiveDefinite)
        }
    }

    /// Solves `A x = right`.
    pub fn solve(&self, right: &Matrix<f64>) -> Matrix<f64> {
        let upper = self.factor.view().0;
        let mut solution = right.clone();
        for_each_strip(solution.view_mut().0, |mut columns| {
            solve_lower_triangular_in_place(upper.transpose(), columns.rb_mut(), Par::Seq);
            solve_upper_triangular_in_place(upper, columns, Par::Seq);
        });
        solution
    }

    /// `U⁻¹`, which whitens `A`: `U⁻ᵀ A U⁻¹ = I`.
    pub fn inverse_factor(&self) -> Matrix<f64> {
        let mut inverse = Matrix::identity(self.factor.rows());
        for_each_strip(inverse.view_mut().0, |columns| {
            solve_upper_triangular_in_place(self.factor.view().0, columns, Par::Seq);
        });
        inverse
    }
}

/// Right-looking and tiled, because faer's own threads are not repeatable.
pub(crate) fn factor_lower(mut rest: MatMut<'_, f64>) -> Result<(), LinalgError> {
    let scratch = cholesky_in_place_scratch::<f64>(TILE, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(scratch);
    while rest.nrows() > 0 {
        let side = TILE.min(rest.nrows());
        let (mut corner, _, mut panel, trailing) = rest.split_at_mut(side, side);
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(corner.rb_mut(), Default::default(), Par::Seq, stack, Default::default())
            .map_err(|_| LinalgError::NotPositiveDefinite)?;
        for_each_strip(panel.rb_mut().transpose_mut(), |strip| {
            solve_lower_triangular_in_place(corner.rb(), strip, Par::Seq);
        });
        rest = trailing;
        subtract_gram(rest.rb_mut(), panel.rb());
    }
    Ok(())
}

/// Subtracts `panel * panelᵀ` from the lower triangle of `out`.
fn subtract_gram(out: MatMut<'_, f64>, panel: MatRef<'_, f64>) {
    let size = out.nrows();
    // Strips shrink from first to last, so handing them out in order balances the threads.
    strips(out).into_iter().enumerate().par_bridge().for_each(|(at, strip)| {
        let (start, side) = (at * TILE, strip.ncols());
        let (corner, below) = strip.subrows_mut(start, size - start).split_at_row_mut(side);
        let (own, rest) = (View(panel).rows(start..start + side), start + side..size);
        multiply_upper(ViewMut(corner.transpose_mut()), Update::Subtract, own, own.transposed());
        let others = View(panel).rows(rest).transposed();
        multiply(ViewMut(below.transpose_mut()), Update::Subtract, own, others);
    });
}

fn for_each_strip(matrix: MatMut<'_, f64>, work: impl Fn(MatMut<'_, f64>) + Send + Sync) {
    strips(matrix).into_par_iter().for_each(work);
}

/// Runs of [`TILE`] columns.
fn strips(mut matrix: MatMut<'_, f64>) -> Vec<MatMut<'_, f64>> {
    let mut strips = Vec::new();
    while matrix.ncols() > 0 {
        let side = TILE.min(matrix.ncols());
        let (strip, rest) = matrix.split_at_col_mut(side);
        strips.push(strip);
        matrix = rest;
    }
    strips
}
