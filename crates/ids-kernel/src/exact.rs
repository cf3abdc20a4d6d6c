//! The exact form, for a positive semidefinite kernel: `(K + λW⁻¹) β = T` on all distinct rows.

use ids_core::{Dataset, FitError, Run, Samples, Weighting, ensure_memory, pick_distinct};
use ids_elm::{Ridge, Solution, leave_one_out_ridge, weighted_targets};
use ids_linalg::{Cholesky, Matrix, SymmetricEigen};
use rayon::prelude::*;

use crate::KernelLayer;
use crate::layer::scale_rows;

/// The most rows that a ridge is chosen on. Choosing costs some thirty solves of that size.
const RIDGE_ROWS: usize = 1200;
/// `N × N` matrices that an eigendecomposition holds at once.
const EIGEN_MATRICES: f64 = 6.0;

/// What to do when an exact fit is too large.
pub(crate) const ADVICE: &str = "set method=landmarks, with fewer landmarks than rows";

/// The output weights for a `layer` whose landmarks are the rows of `data`.
pub(crate) fn solve(
    layer: &KernelLayer,
    data: &Dataset,
    weighting: Weighting,
    ridge: Ridge,
    run: &Run,
) -> Result<Solution, FitError> {
    let matrix_bytes = 8.0 * (data.len() as f64).powi(2);
    ensure_memory(matrix_bytes, ADVICE)?;
    let stage = run.stage("solving the kernel system", 2);
    let ridge = match ridge {
        Ridge::Fixed(ridge) => ridge,
        Ridge::Auto => {
            let sample = pick_distinct(data, RIDGE_ROWS, run.seed().child("ridge"))?;
            let layer = KernelLayer::new(layer.function(), layer.widths(), sample.rows())?;
            let (roots, targets) = weighted_targets(&sample, weighting)?;
            let kernel = weighted_kernel(&layer, &roots);
            leave_one_out_ridge(&kernel, &targets, kernel.trace() / sample.len() as f64)?
        }
    };
    stage.advance(1)?;

    let (roots, targets) = weighted_targets(data, weighting)?;
    // Factored in place, and made again in the rare case that fails, to halve the memory.
    let mut shifted = weighted_kernel(layer, &roots);
    shifted.add_to_diagonal(ridge);
    let mut output = match Cholesky::new(shifted) {
        Ok(factor) => factor.solve(&targets),
        Err(_) => {
            ensure_memory(EIGEN_MATRICES * matrix_bytes, "raise ridge")?;
            let eigen = SymmetricEigen::new(&weighted_kernel(layer, &roots));
            eigen.map_err(FitError::numerical)?.solve(ridge, &targets)
        }
    };
    scale_rows(&mut output, roots);
    stage.advance(1)?;
    Ok(Solution { output, ridge })
}

/// `√W K √W`, as an upper triangle.
fn weighted_kernel(layer: &KernelLayer, roots: &[f64]) -> Matrix<f64> {
    let mut kernel = layer.kernel_matrix();
    kernel.values_mut().par_chunks_mut(roots.len()).enumerate().for_each(|(at, row)| {
        row[at..].iter_mut().zip(&roots[at..]).for_each(|(k, root)| *k *= roots[at] * root);
    });
    kernel
}
