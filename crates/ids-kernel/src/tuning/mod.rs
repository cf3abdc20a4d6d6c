//! Tuning one Gaussian width for each feature.
//!
//! [`LeaveOneOut`] holds a sample and measures widths on it by `Q² = Σ(y − ŷ)² / Σ(y − ȳ)²`, where
//! `ŷ` is predicted without its row. A [`Search`] makes one step, and [`tune`] owns the loop.

mod analytic;
mod column;
mod jacobian;
mod kpls;
mod leave_one_out;
mod paper;

use std::fmt;

pub use analytic::AnalyticSearch;
use ids_core::{FitError, Run};
pub use leave_one_out::{LeaveOneOut, Point, Residuals};
pub use paper::PaperSearch;

/// A way to improve widths, a step at a time.
pub trait Search {
    /// The best widths so far.
    fn widths(&self) -> &[f64];

    /// Their error.
    fn q2(&self) -> f64;

    /// Makes one step, and says why if it should be the last.
    fn step(&mut self) -> Result<Option<StopReason>, FitError>;
}

/// Why tuning ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The last step gained next to nothing.
    Converged,
    /// No step lowers the error.
    NoImprovement,
    /// It took all the steps allowed.
    IterationLimit,
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::NoImprovement => "no step lowers the error",
            Self::IterationLimit => "iteration limit",
        })
    }
}

/// The outcome of [`tune`].
#[derive(Clone, Debug, PartialEq)]
pub struct Tuned {
    /// A width for each feature, numbers first.
    pub widths: Vec<f64>,
    /// The error at the start and after each step.
    pub q2: Vec<f64>,
    /// Why it ended.
    pub stop_reason: StopReason,
}

/// Steps `search` until it stops, or `iterations` times.
pub fn tune(mut search: impl Search, iterations: usize, run: &Run) -> Result<Tuned, FitError> {
    let stage = run.stage("tuning widths", iterations);
    let (mut q2, mut stop) = (vec![search.q2()], None);
    while stop.is_none() && q2.len() <= iterations {
        stop = search.step()?;
        q2.push(search.q2());
        stage.advance(1)?;
    }
    let stop_reason = stop.unwrap_or(StopReason::IterationLimit);
    Ok(Tuned { widths: search.widths().to_vec(), q2, stop_reason })
}
