//! Fits a parabola to 100,000 points by its normal equations.
//!
//! `cargo run -p ids-linalg --example least_squares`

use std::error::Error;
use std::io::{Write, stdout};

use ids_linalg::{Matrix, product, solve_ridge};

const POINTS: usize = 100_000;

fn main() -> Result<(), Box<dyn Error>> {
    let x = |point: usize| point as f64 / POINTS as f64;
    let powers = Matrix::from_fn(POINTS, 3, |point, power| x(point).powi(power as i32));
    let y = Matrix::from_fn(POINTS, 1, |point, _| 1.0 - 2.0 * x(point) + 3.0 * x(point).powi(2));

    let transposed = powers.view().transposed();
    let gram = product(transposed, powers.view());
    let weights = solve_ridge(&gram, 1e-9, &product(transposed, y.view()))?;
    Ok(writeln!(stdout(), "1 - 2x + 3x² has the weights {:.6?}", weights.values())?)
}
