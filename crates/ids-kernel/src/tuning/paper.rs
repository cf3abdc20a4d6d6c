use ids_core::FitError;
use ids_linalg::dot;

use super::{Search, StopReason};

/// The share of the solved step that is taken: `α` in equation 21.
const STEP_SHARE: f64 = 0.5;
/// What `λ` is multiplied by after a step that lowers the error, and after one that does not.
const ON_SUCCESS: f64 = 0.93;
const ON_FAILURE: f64 = 3.5;
/// Where `λ` starts, and the most that it can be.
const HIGHEST_DAMPING: f64 = 1.0;
/// `ε` in equation 18, as a share of the width.
const PERTURBATION: f64 = 1e-4;

/// The width tuner of Jaiganesh and Sumathi, as published, on any `error` of the widths.
///
/// The gradient `g` comes from forward differences, and `g gᵀ` stands in for the Hessian.
pub struct PaperSearch<E> {
    error: E,
    widths: Vec<f64>,
    q2: f64,
    damping: f64,
    /// Kept after a rejected step, which leaves the widths as they were.
    gradient: Option<Vec<f64>>,
}

impl<E: Fn(&[f64]) -> Result<f64, FitError>> PaperSearch<E> {
    /// A search from the widths `start`.
    pub fn new(error: E, start: &[f64]) -> Result<Self, FitError> {
        let q2 = error(start)?;
        Ok(Self { error, widths: start.to_vec(), q2, damping: HIGHEST_DAMPING, gradient: None })
    }

    fn slope(&self, feature: usize) -> Result<f64, FitError> {
        let (mut widths, epsilon) = (self.widths.clone(), PERTURBATION * self.widths[feature]);
        widths[feature] += epsilon;
        Ok(((self.error)(&widths)? - self.q2) / epsilon)
    }
}

impl<E: Fn(&[f64]) -> Result<f64, FitError>> Search for PaperSearch<E> {
    fn widths(&self) -> &[f64] {
        &self.widths
    }

    fn q2(&self) -> f64 {
        self.q2
    }

    fn step(&mut self) -> Result<Option<StopReason>, FitError> {
        let gradient = match self.gradient.take() {
            Some(gradient) => gradient,
            None => (0..self.widths.len()).map(|at| self.slope(at)).collect::<Result<_, _>>()?,
        };
        // `g` is an eigenvector of `g gᵀ + λI`, so conjugate gradients end here in one iteration.
        let length = STEP_SHARE / (self.damping + dot(&gradient, &gradient));
        // The kernel sees only a width's square.
        let moved = |(width, slope): (&f64, &f64)| (width - length * slope).abs();
        let widths: Vec<f64> = self.widths.iter().zip(&gradient).map(moved).collect();
        let q2 = (self.error)(&widths)?;
        if q2 < self.q2 {
            (self.widths, self.q2, self.damping) = (widths, q2, self.damping * ON_SUCCESS);
            return Ok(None);
        }
        // At the cap, the next step would be this one again.
        let is_stuck = self.damping == HIGHEST_DAMPING;
        self.damping = (self.damping * ON_FAILURE).min(HIGHEST_DAMPING);
        self.gradient = Some(gradient);
        Ok(is_stuck.then_some(StopReason::NoImprovement))
    }
}
