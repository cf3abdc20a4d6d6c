//! Picking vectors that are far from linearly dependent, from their inner products alone.

use faer::Par;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;

use crate::{Matrix, Update, View, ViewMut, add_scaled, multiply_upper};

/// Candidates weighed at a time.
const BLOCK: usize = 128;

/// Goes through the vectors `0..candidates`, and keeps the first `limit` that have more than
/// `tolerance` of their squared length outside the span of those kept before.
///
/// `inner_products(left, right)` gives a row for each of `left`, which may be empty, and a column
/// for each of `right`. This is a Cholesky factorisation that skips small pivots, on this thread.
pub fn pick_independent<E>(
    candidates: usize,
    limit: usize,
    tolerance: f64,
    inner_products: impl Fn(&[usize], &[usize]) -> Result<Matrix<f64>, E>,
) -> Result<Vec<usize>, E> {
    let limit = limit.min(candidates);
    let (mut kept, mut lower) = (Vec::new(), Matrix::zeros(limit, limit));
    for start in (0..candidates).step_by(BLOCK) {
        let block: Vec<usize> = (start..candidates.min(start + BLOCK)).collect();
        let (rank, size) = (kept.len(), block.len());
        // The block in an orthonormal basis of the kept vectors: a row for each of those.
        let mut coordinates = inner_products(&kept, &block)?.values().to_vec();
        let factor = lower.view().rows(0..rank).cols(0..rank).0;
        solve_lower_triangular_in_place(
            factor,
            ViewMut::new(&mut coordinates, rank, size).0,
            Par::Seq,
        );
        let own = inner_products(&block, &block)?;
        let (mut outside, inside) = (own.clone(), View::new(&coordinates, rank, size));
        multiply_upper(outside.view_mut(), Update::Subtract, inside.transposed(), inside);

        for at in 0..size {
            if kept.len() == limit {
                return Ok(kept);
            }
            if outside[(at, at)] > tolerance * own[(at, at)] {
                let length = outside[(at, at)].sqrt();
                let along: Vec<f64> = outside.row(at).iter().map(|inner| inner / length).collect();
                for later in at + 1..size {
                    add_scaled(
                        &mut outside.row_mut(later)[later..],
                        -along[later],
                        &along[later..],
                    );
                }
                coordinates.extend(along);
                let column = coordinates[at..].iter().step_by(size);
                lower.row_mut(kept.len()).iter_mut().zip(column).for_each(|(to, &from)| *to = from);
                kept.push(block[at]);
            }
        }
    }
    Ok(kept)
}
