//! The equations in plain `f64` loops, on rows whose categories are spelled out.

use ids_core::{Dataset, Rows};
use ids_kernel::{Kernel, KernelFunction};

pub type Table = Vec<Vec<f64>>;

/// A width for each feature of `conformance::clusters`.
pub const WIDTHS: [f64; 6] = [1.0, 1.5, 3.0, 2.0, 1.2, 4.0];

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

pub fn table(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> f64) -> Table {
    (0..rows).map(|i| (0..cols).map(|j| entry(i, j)).collect()).collect()
}

pub fn transpose(matrix: &Table) -> Table {
    table(matrix[0].len(), matrix.len(), |i, j| matrix[j][i])
}

pub fn times(left: &Table, right: &Table) -> Table {
    let columns = transpose(right);
    table(left.len(), columns.len(), |i, j| dot(&left[i], &columns[j]))
}

pub fn targets(data: &Dataset) -> Table {
    table(data.labels().len(), 3, |i, class| f64::from(data.labels()[i] == class as u32) * 2. - 1.)
}

/// The kernel between each row of `left` and each of `right`, under [`WIDTHS`].
pub fn kernel(function: KernelFunction, left: Rows<'_>, right: Rows<'_>) -> Table {
    let widths = [&WIDTHS[..4], &[WIDTHS[4]; 3], &[WIDTHS[5]; 5]].concat();
    let scaled = |rows: Rows<'_>| {
        let dense: Vec<f64> = rows.one_hot();
        table(rows.len(), 12, |row, column| dense[row * 12 + column] / widths[column])
    };
    let (left, right) = (scaled(left), scaled(right));
    table(left.len(), right.len(), |i, j| {
        let shifted = dot(&left[i], &right[j]) + function.offset;
        let square: f64 = left[i].iter().zip(&right[j]).map(|(u, v)| (u - v).powi(2)).sum();
        match function.kernel {
            Kernel::Gaussian => (-square / 2.0).exp(),
            Kernel::Polynomial => shifted.powi(function.degree as i32),
            Kernel::Linear => shifted,
            Kernel::Sigmoid => shifted.tanh(),
            other => panic!("{other:?} has no plain formula here"),
        }
    })
}

/// Gaussian elimination, for a positive definite `matrix`.
pub fn solve(mut matrix: Table, mut right: Table) -> Table {
    let size = matrix.len();
    for pivot in 0..size {
        for row in (0..size).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            for side in [&mut matrix, &mut right] {
                side[row] =
                    side[row].iter().zip(&side[pivot]).map(|(a, b)| a - factor * b).collect();
            }
        }
    }
    table(size, right[0].len(), |i, j| right[i][j] / matrix[i][i])
}
