//! The generalised eigenproblem against the equation that it is for.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_linalg::{Matrix, SymmetricEigen, solve_ridge};

#[test]
fn a_ridge_then_multiplies_the_metric() {
    let size = 400;
    let decaying = |rate: f64| {
        Matrix::from_fn(size, size, |i, j| if i <= j { rate.powi((j - i) as i32) } else { 0.0 })
    };
    let (matrix, metric) = (decaying(0.9), decaying(-0.5));
    let right = Matrix::from_fn(size, 2, |i, j| ((i + 3 * j) as f64).sin());
    let sum = Matrix::from_fn(size, size, |i, j| matrix[(i, j)] + 0.3 * metric[(i, j)]);
    let expected = solve_ridge(&sum, 0.0, &right).unwrap();
    let found = SymmetricEigen::relative_to(&matrix, metric).unwrap().solve(0.3, &right);
    for (found, expected) in found.values().iter().zip(expected.values()) {
        assert_abs_diff_eq!(found, expected, epsilon = 1e-9);
    }
}
