//! The derivatives of the leave-one-out residuals `rᵢ = αᵢ / Bᵢᵢ`.
//!
//! A parameter that moves `K + λI` by `S` moves `B` by `−BSB` and `α` by `−BSα`, and so `rᵢ` by
//! `(rᵢ (BSB)ᵢᵢ − (BSα)ᵢ) / Bᵢᵢ`. For the log ridge `S = λI`. For a log width, `S` is `K` times the
//! squared distances in that feature, entry by entry, over `σ²`.

use ids_linalg::{Matrix, Update, View, ViewMut, add_scaled, dot, multiply, vectorised};
use rayon::prelude::*;

use super::Residuals;
use super::column::Column;

/// Rows of `S` made at a time.
const STRIP_ROWS: usize = 96;

/// What one parameter's `S` does.
struct Change {
    /// `Sα`.
    pushed: Matrix<f64>,
    /// The diagonal of `BSB`.
    diagonal: Vec<f64>,
}

/// A row for each of `columns`, then one for the ridge; a column for each residual.
pub(super) fn jacobian(columns: &[Column], at: &Residuals) -> Matrix<f64> {
    let (rows, classes) = (at.values.rows(), at.values.cols());
    let mut jacobian = Matrix::zeros(columns.len() + 1, rows * classes);
    let parameters = jacobian.values_mut().par_chunks_mut(rows * classes).enumerate();
    parameters.with_max_len(1).for_each(|(parameter, out)| {
        let Change { pushed, diagonal } = match columns.get(parameter) {
            Some(column) if column.uncommon == 0 => return,
            Some(column) => width_change(column, at.point.widths[parameter], at),
            None => ridge_change(at),
        };
        let moved = ViewMut::new(out, rows, classes);
        multiply(moved, Update::Subtract, at.inverse.view(), pushed.view());
        for (row, out) in out.chunks_exact_mut(classes).enumerate() {
            add_scaled(out, diagonal[row], at.values.row(row));
            out.iter_mut().for_each(|entry| *entry /= at.inverse[(row, row)]);
        }
    });
    jacobian
}

fn ridge_change(Residuals { point, inverse, alpha, .. }: &Residuals) -> Change {
    let pushed = Matrix::from_fn(alpha.rows(), alpha.cols(), |i, j| point.ridge * alpha[(i, j)]);
    let entry = |row| point.ridge * dot(inverse.row(row), inverse.row(row));
    Change { pushed, diagonal: (0..inverse.rows()).map(entry).collect() }
}

/// `S = U + Uᵀ` for its upper triangle `U`. In the column's order, only the rows of `U` for
/// uncommon values hold anything.
fn width_change(column: &Column, width: f64, at: &Residuals) -> Change {
    let (order, scale) = (&column.order, width.powi(-2));
    let (rows, classes) = (order.len(), at.alpha.cols());
    let (inverse, alpha) = (select(&at.inverse, order), select(&at.alpha, order));
    let (mut sorted, mut diagonal) = (Matrix::zeros(rows, classes), vec![0.0; rows]);
    for start in (0..column.uncommon).step_by(STRIP_ROWS) {
        let end = column.uncommon.min(start + STRIP_ROWS);
        let mut upper = Matrix::zeros(end - start, rows - start);
        for a in start..end {
            let (kernel, out) = (at.kernel.row(order[a]), upper.row_mut(a - start));
            for b in a + 1..rows {
                out[b - start] = scale * kernel[order[b]] * column.squared_distance(a, b);
            }
        }
        let mut push = |to: std::ops::Range<usize>, by: View<'_, f64>, from| {
            let out = &mut sorted.values_mut()[to.start * classes..to.end * classes];
            multiply(
                ViewMut::new(out, to.len(), classes),
                Update::Add,
                by,
                alpha.view().rows(from),
            );
        };
        push(start..end, upper.view(), start..rows);
        push(start..rows, upper.view().transposed(), start..end);

        let mut image = Matrix::zeros(end - start, rows);
        multiply(image.view_mut(), Update::Replace, upper.view(), inverse.view().rows(start..rows));
        vectorised(
            #[inline(always)]
            || {
                for a in start..end {
                    let pairs = inverse.row(a).iter().zip(image.row(a - start));
                    diagonal.iter_mut().zip(pairs).for_each(|(sum, (b, ub))| *sum += 2.0 * b * ub);
                }
            },
        );
    }
    let mut pushed = Matrix::zeros(rows, classes);
    (0..rows).for_each(|place| pushed.row_mut(order[place]).copy_from_slice(sorted.row(place)));
    Change { pushed, diagonal }
}

/// The rows of `matrix` in `order`.
fn select(matrix: &Matrix<f64>, order: &[usize]) -> Matrix<f64> {
    let rows: Vec<&[f64]> = order.iter().map(|&row| matrix.row(row)).collect();
    Matrix::from_vec(order.len(), matrix.cols(), rows.concat())
}
