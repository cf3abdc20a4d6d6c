//! The form for `N < L`: algebra on the `N × N` matrix `HHᵀ`.

use ids_core::{Dataset, FitError, Samples, Weighting};
use ids_linalg::{Matrix, SymmetricEigen, product, pseudo_inverse, solve_ridge};

use crate::network::target;
use crate::{Hidden, Ridge, Solution, ridge};

/// The root of each row's weight under `weighting`, and the ±1 targets scaled by those roots.
///
/// Scaling the rows of `H` by the same roots makes a weighted problem a plain, symmetric one.
pub fn weighted_targets(
    data: &Dataset,
    weighting: Weighting,
) -> Result<(Vec<f64>, Matrix<f64>), FitError> {
    let (factors, labels) = (weighting.factors(&data.class_weights()?), data.labels());
    let root = |(&label, weight): (&u32, &f64)| (weight * factors[label as usize]).sqrt();
    let roots: Vec<f64> = labels.iter().zip(data.weights()).map(root).collect();
    let target = |row: usize, class| roots[row] * target(labels[row] as usize, class);
    let targets = Matrix::from_fn(data.len(), data.classes(), target);
    Ok((roots, targets))
}

/// The ridge with the lowest exact leave-one-out error for `(kernel + λI) α = targets`, of
/// candidates from `10 scale` down to `scale / 10⁹`.
pub fn leave_one_out_ridge(
    kernel: &Matrix<f64>,
    targets: &Matrix<f64>,
    scale: f64,
) -> Result<f64, FitError> {
    let eigen = SymmetricEigen::new(kernel).map_err(FitError::numerical)?;
    let (rows, ridges) = (kernel.rows(), ridge::candidates(scale, f64::EPSILON));
    // A row's left-out residual is its α over its diagonal entry of the inverse.
    let squares = Matrix::from_fn(rows, rows, |k, row| eigen.vectors[(k, row)].powi(2));
    let shrinks = Matrix::from_fn(ridges.len(), rows, |at, k| 1.0 / (eigen.values[k] + ridges[at]));
    let diagonals = product(shrinks.view(), squares.view());
    Ok(ridge::best(&ridges, |at| {
        let alpha = eigen.solve(ridges[at], targets);
        let error =
            |row| alpha.row(row).iter().map(|a| (a / diagonals[(at, row)]).powi(2)).sum::<f64>();
        (0..rows).map(error).sum()
    }))
}

/// `β = Hᵀ(HHᵀ + λI)⁻¹T`, or `H⁺T` by SVD where the ridge is zero.
pub(crate) fn solve(
    hidden: &impl Hidden<Real = f64>,
    data: &Dataset,
    weighting: Weighting,
    ridge: Ridge,
) -> Result<Solution, FitError> {
    let (roots, targets) = weighted_targets(data, weighting)?;
    let mut outputs = hidden.outputs(data.rows());
    for (row, root) in roots.iter().enumerate() {
        outputs.row_mut(row).iter_mut().for_each(|output| *output *= root);
    }
    if ridge == Ridge::Fixed(0.0) {
        let inverse = pseudo_inverse(&outputs).map_err(FitError::numerical)?;
        return Ok(Solution { output: product(inverse.view(), targets.view()), ridge: 0.0 });
    }
    let kernel = product(outputs.view(), outputs.view().transposed());
    let ridge = match ridge {
        Ridge::Fixed(ridge) => ridge,
        Ridge::Auto => {
            leave_one_out_ridge(&kernel, &targets, kernel.trace() / hidden.nodes() as f64)?
        }
    };
    let alpha = solve_ridge(&kernel, ridge, &targets).map_err(FitError::numerical)?;
    Ok(Solution { output: product(outputs.view().transposed(), alpha.view()), ridge })
}
