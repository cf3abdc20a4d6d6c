//! Finds the features that depend on others (Abirami, Pandita and Rustagi 2019).

use ids_core::Samples;
use ids_linalg::{Entries, GramSums, Grouping, Matrix, WeightedRow, add_scaled};

use super::{Encoded, TASK_ROWS};
use crate::DataError;

/// A variance this small beside the mean square is only the rounding of a constant.
const CONSTANT: f64 = 1e-10;

/// Whether each number of `encoded` is worth keeping: it varies, and the kept numbers before it
/// explain less than `max_dependence` of its variance by linear regression.
pub(super) fn independent(
    encoded: &Encoded<'_>,
    max_dependence: f64,
) -> Result<Vec<bool>, DataError> {
    let (width, count) = (encoded.layout().numbers(), encoded.len() as f64);
    let sums = sums(encoded)?;
    let (squares, totals) = (&sums.grams()[0], sums.column_sums().row(0));
    let scatter = |i: usize, j: usize| squares[(i, j)] - totals[i] * totals[j] / count;

    // Eliminating a kept feature leaves the scatter that it does not explain.
    let mut unexplained = Matrix::from_fn(width, width, scatter);
    let keep = |at: usize| {
        let pivot = unexplained.row(at).to_vec();
        let least = ((1.0 - max_dependence) * scatter(at, at)).max(CONSTANT * squares[(at, at)]);
        let is_kept = pivot[at] > least;
        for later in (at + 1..width).filter(|_| is_kept) {
            add_scaled(
                &mut unexplained.row_mut(later)[later..],
                -pivot[later] / pivot[at],
                &pivot[later..],
            );
        }
        is_kept
    };
    Ok((0..width).map(keep).collect())
}

fn sums(encoded: &Encoded<'_>) -> Result<GramSums, DataError> {
    const BLOCK_ROWS: usize = 16 * TASK_ROWS;
    let mut sums = GramSums::new(encoded.layout().numbers(), 1, Grouping::Pooled);
    for start in (0..encoded.len()).step_by(BLOCK_ROWS) {
        let block = encoded.features(start..encoded.len().min(start + BLOCK_ROWS))?;
        let rows =
            (0..block.rows().len()).map(|index| WeightedRow { index, class: 0, weight: 1.0 });
        let fill = |rows: &[WeightedRow], out: &mut [f64]| {
            let numbers = rows.iter().flat_map(|row| block.rows().numbers(row.index));
            out.iter_mut().zip(numbers).for_each(|(out, &x)| *out = x.into());
        };
        sums.add(rows.collect(), Entries::Exact, fill, |_| Ok::<_, DataError>(()))?;
    }
    Ok(sums)
}
