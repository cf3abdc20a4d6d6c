#![doc = include_str!("../README.md")]

mod cholesky;
mod gram;
mod independent;
mod leverage;
mod matrix;
mod packed;
mod product;
mod real;
mod recursive;
mod rounded;
mod solve;
mod vector;

pub use cholesky::Cholesky;
pub use gram::{Entries, GramSums, Grouping, WeightedRow};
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
