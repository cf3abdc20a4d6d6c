//! Steps that every learner takes around its own algorithm.

use ids_core::{Dataset, Finding, FitError, Run, Samples, Weighting, collect, ensure_memory};

/// The distinct rows of `samples`, each with the summed weight of its copies.
pub(crate) fn distinct_rows(samples: &dyn Samples) -> Result<Dataset, FitError> {
    let all = collect(samples)?;
    // The distinct rows, and the learner's own arrangement of them.
    let bytes = 2.0 * all.len() as f64 * (4 * all.layout().features() + 32) as f64;
    ensure_memory(bytes, "use fewer rows")?;
    Ok(all.folded())
}

/// Each row's weight times the factor of its class.
pub(crate) fn row_weights(data: &Dataset, weighting: Weighting) -> Result<Vec<f64>, FitError> {
    let factors = weighting.factors(&data.class_weights()?);
    let rows = data.labels().iter().zip(data.weights());
    Ok(rows.map(|(&label, weight)| weight * factors[label as usize]).collect())
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<(), FitError> {
    FitError::require(value.is_finite() && value > 0.0, name, value, "above zero")
}

pub(crate) fn require_not_negative(name: &'static str, value: f64) -> Result<(), FitError> {
    FitError::require(value.is_finite() && value >= 0.0, name, value, "zero or more")
}

pub(crate) fn require_some(name: &'static str, count: usize) -> Result<(), FitError> {
    FitError::require(count > 0, name, count, "at least 1")
}

/// The error for arithmetic that has left the finite numbers.
pub(crate) fn overflow() -> FitError {
    FitError::numerical("a sum overflowed; scale the features")
}

/// Why a solver stopped, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stop {
    Converged,
    /// Rounding error hides whatever gain is left.
    Stalled,
    IterationLimit,
}

impl Stop {
    pub(crate) fn report(self, iterations: usize, run: &Run) {
        let reason = match self {
            Self::Converged => "converged",
            Self::Stalled => "stalled",
            Self::IterationLimit => "iteration limit",
        };
        run.report("iterations", Finding::Number(iterations as f64));
        run.report("stop_reason", Finding::Text(reason.to_owned()));
    }
}
