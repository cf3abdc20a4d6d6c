//! Dense linear algebra for `ids`, and its only user of faer and of vector instructions.
//!
//! Matrices are row-major. A symmetric matrix is read from, and written to, its upper triangle.
//!
//! Threaded functions cut their work by size alone and add in index order, so their results are
//! the same, bit for bit, at any thread count. Shapes that do not match are a bug in the caller,
//! and panic; values that cannot be solved for give a [`LinalgError`].
//!
//! ```
//! use ids_linalg::{Matrix, solve_ridge};
//!
//! let gram = Matrix::from_vec(2, 2, vec![3.0, 1.0, 1.0, 2.0]);
//! let x = solve_ridge(&gram, 1.0, &Matrix::from_vec(2, 1, vec![6.0, 7.0]))?;
//! assert!((x[(0, 0)] - 1.0).abs() < 1e-12 && (x[(1, 0)] - 2.0).abs() < 1e-12);
//! # Ok::<(), ids_linalg::LinalgError>(())
//! ```

mod cholesky;
mod gram;
mod independent;
mod leverage;
mod matrix;
mod packed;
mod product;
mod real;
mod recursive;
mod solve;
mod vector;

pub use cholesky::Cholesky;
pub use gram::{GramSums, Grouping, WeightedRow};
pub use independent::pick_independent;
pub use leverage::Leverage;
pub use matrix::{Matrix, View, ViewMut};
pub use product::{Update, multiply, multiply_upper, product};
pub use real::Real;
pub use recursive::RecursiveLeastSquares;
pub use solve::{SymmetricEigen, pseudo_inverse, solve_ridge};
pub use vector::{add_scaled, dot, signed_log1p, vectorised};

/// Why a system has no usable solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum LinalgError {
    #[error("the matrix is not positive definite")]
    NotPositiveDefinite,
    #[error("the matrix holds values that are too large to work with")]
    NotFinite,
    #[error("the decomposition did not converge")]
    NoConvergence,
}
