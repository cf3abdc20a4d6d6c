//! Picking independent vectors, on vectors whose dependence is known.
#![cfg(test)]

use std::convert::Infallible;

use ids_linalg::{Matrix, dot, pick_independent};

#[test]
fn only_vectors_that_add_a_dimension_are_kept() {
    // Every third vector reaches a new axis; the others stray from the span by 1e-6 at most.
    let vectors = Matrix::from_fn(300, 101, |row, axis| match axis {
        _ if row % 3 == 0 && axis == row / 3 => 5.0,
        _ if axis <= row / 3 => 1.0 + ((row * row + 7 * axis * row) as f64).sin(),
        _ => 1e-6 * f64::from(axis == 100),
    });
    let inner_products = |left: &[usize], right: &[usize]| {
        let entry = |i: usize, j: usize| dot(vectors.row(left[i]), vectors.row(right[j]));
        Ok::<_, Infallible>(Matrix::from_fn(left.len(), right.len(), entry))
    };
    for (limit, found) in [(usize::MAX, 100), (50, 50), (0, 0)] {
        let expected: Vec<usize> = (0..found).map(|axis| 3 * axis).collect();
        assert_eq!(pick_independent(300, limit, 1e-6, inner_products), Ok(expected));
    }
}
