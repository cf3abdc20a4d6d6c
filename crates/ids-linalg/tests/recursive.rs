//! Recursive least squares against one solve on all the rows.
#![cfg(test)]

use approx::assert_abs_diff_eq;
use ids_linalg::{Matrix, RecursiveLeastSquares, product, solve_ridge};

#[test]
fn any_cut_of_the_rows_gives_the_batch_solution() {
    // Several strips, the last one short.
    let (count, size) = (500, 150);
    let rows = Matrix::from_fn(count, size, |row, col| ((row * size + col) as f64).powf(1.5).sin());
    let targets = Matrix::from_fn(count, 2, |row, col| ((row + col) % 3) as f64);
    let columns = rows.view().transposed();
    let (gram, right) = (product(columns, rows.view()), product(columns, targets.view()));
    let batch = solve_ridge(&gram, 1.0, &right).unwrap();
    for chunk in [1, 7, 100, count] {
        let mut solver =
            RecursiveLeastSquares::new(Matrix::identity(size), &Matrix::zeros(size, 2)).unwrap();
        for start in (0..count).step_by(chunk) {
            let cut = start..count.min(start + chunk);
            solver.add(rows.view().rows(cut.clone()), targets.view().rows(cut)).unwrap();
        }
        assert_abs_diff_eq!(solver.solution().values(), batch.values(), epsilon = 1e-10);
    }
}
