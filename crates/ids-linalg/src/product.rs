use faer::Accum;
use rayon::prelude::*;

use crate::real::private::Kernels;
use crate::{Matrix, Real, View, ViewMut};

/// Rows of a threaded product that one task computes.
const STRIP_ROWS: usize = 256;

/// What a product does to its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `out = left * right`
    Replace,
    /// `out += left * right`
    Add,
    /// `out -= left * right`
    Subtract,
}

/// Updates `out` with `left * right`, on this thread.
pub fn multiply<T: Real>(out: ViewMut<'_, T>, how: Update, left: View<'_, T>, right: View<'_, T>) {
    update(out, false, how, left, right);
}

/// As [`multiply`], for the upper triangle of a square `out` alone, at half the cost.
pub fn multiply_upper<T: Real>(
    out: ViewMut<'_, T>,
    how: Update,
    left: View<'_, T>,
    right: View<'_, T>,
) {
    update(out, true, how, left, right);
}

/// `left * right`, on all threads.
pub fn product<T: Real>(left: View<'_, T>, right: View<'_, T>) -> Matrix<T> {
    let cols = right.0.ncols();
    let mut out = Matrix::zeros(left.0.nrows(), cols);
    out.values_mut().par_chunks_mut(STRIP_ROWS * cols.max(1)).enumerate().for_each(
        |(at, strip)| {
            let (start, rows) = (at * STRIP_ROWS, strip.len() / cols);
            let strip = ViewMut::new(strip, rows, cols);
            multiply(strip, Update::Replace, left.rows(start..start + rows), right);
        },
    );
    out
}

fn update<T: Real>(
    out: ViewMut<'_, T>,
    upper_only: bool,
    how: Update,
    left: View<'_, T>,
    right: View<'_, T>,
) {
    let accum = if how == Update::Replace { Accum::Replace } else { Accum::Add };
    let scale = if how == Update::Subtract { -T::one() } else { T::one() };
    // faer is column-major at heart, so it gets the transposed problem.
    let (left, right) = (right.0.transpose(), left.0.transpose());
    <T as Kernels>::product(out.0.transpose_mut(), upper_only, accum, left, right, scale);
}
