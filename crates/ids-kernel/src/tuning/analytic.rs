use ids_core::FitError;
use ids_linalg::{View, dot, product, solve_ridge};

use super::{LeaveOneOut, Point, Residuals, Search, StopReason};

/// The first damping, as a share of the sum of squared residuals.
const FIRST_DAMPING: f64 = 0.01;
/// What the damping is multiplied by after a step that lowers the error, and after one that fails.
const EASE: f64 = 0.5;
const STIFFEN: f64 = 4.0;
/// Failed steps in a row after which the search gives up.
const ATTEMPTS: usize = 8;
/// A step that lowers the error by less than this share is the last.
const TOLERANCE: f64 = 2e-3;
/// The most that a logarithm moves in one step, since the linear model holds only nearby.
const LONGEST_STEP: f64 = 1.0;
/// How many times narrower or wider than its start a width may get. More freedom fits the sample
/// better, and other rows worse.
const WIDTH_RANGE: f64 = 8.0;
/// Below this ridge, rounding would show in the residuals.
const LOWEST_RIDGE: f64 = 1e-8;

/// Levenberg-Marquardt on the kernel ELM's leave-one-out residuals `r`, over the logarithms of the
/// widths and of the ridge: each step solves `(JᵀJ + μI) Δ = −Jᵀr` with the exact Jacobian `J`.
pub struct AnalyticSearch<'a> {
    sample: &'a LeaveOneOut,
    start: Vec<f64>,
    current: Residuals,
    damping: f64,
}

impl<'a> AnalyticSearch<'a> {
    /// A search on `sample` from `start`.
    pub fn new(sample: &'a LeaveOneOut, start: &Point) -> Result<Self, FitError> {
        let current = sample.residuals(start.clone())?;
        Ok(Self { sample, start: start.widths.clone(), current, damping: FIRST_DAMPING })
    }

    /// The best widths and ridge so far.
    pub fn point(&self) -> &Point {
        &self.current.point
    }

    /// The current point with `descent` taken from its logarithms, within bounds.
    fn moved(&self, descent: &[f64]) -> Point {
        let factor = |at: usize| (-descent[at]).clamp(-LONGEST_STEP, LONGEST_STEP).exp();
        let Point { widths, ridge } = self.point();
        let width = |(at, start): (usize, &f64)| {
            (widths[at] * factor(at)).clamp(start / WIDTH_RANGE, start * WIDTH_RANGE)
        };
        let ridge = (ridge * factor(widths.len())).max(LOWEST_RIDGE);
        Point { widths: self.start.iter().enumerate().map(width).collect(), ridge }
    }
}

impl Search for AnalyticSearch<'_> {
    fn widths(&self) -> &[f64] {
        &self.point().widths
    }

    fn q2(&self) -> f64 {
        self.current.q2
    }

    fn step(&mut self) -> Result<Option<StopReason>, FitError> {
        let jacobian = self.sample.jacobian(&self.current);
        let residuals = self.current.values.values();
        let squares = dot(residuals, residuals);
        let curvature = product(jacobian.view(), jacobian.view().transposed());
        let slope = product(jacobian.view(), View::new(residuals, residuals.len(), 1));
        for _ in 0..ATTEMPTS {
            let descent = solve_ridge(&curvature, self.damping * squares, &slope)
                .map_err(FitError::numerical)?;
            // A point whose system cannot be solved is one more failed step.
            let trial = self.sample.residuals(self.moved(descent.values()));
            if let Some(better) = trial.ok().filter(|trial| trial.q2 < self.q2()) {
                let converged = better.q2 > (1.0 - TOLERANCE) * self.q2();
                (self.current, self.damping) = (better, self.damping * EASE);
                return Ok(converged.then_some(StopReason::Converged));
            }
            self.damping *= STIFFEN;
        }
        Ok(Some(StopReason::NoImprovement))
    }
}
