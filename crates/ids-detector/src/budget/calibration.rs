use ids_core::conformance::TOLERANCE;
use ids_core::{Classifier, InputError, Rows, Scale, best_attack};
use serde::{Deserialize, Serialize};

use super::{Budget, p_value};
use crate::Error;

/// The margins of the held-out normal rows, and the budget that picks a threshold among them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    budget: Budget,
    /// Highest first. Each is raised by the most that rounding can move a score, so that a copy of
    /// a held-out row ties with it in any batch and on any processor.
    margins: Vec<f32>,
}

impl Calibration {
    pub(crate) fn new(
        classifier: &dyn Classifier,
        held_out: Rows<'_>,
        budget: Budget,
    ) -> Result<Self, InputError> {
        let scores = classifier.scores(held_out)?;
        let raised = |row| {
            let margin = classifier.scale().margin(scores.row(row));
            margin + TOLERANCE * margin.abs().max(1.0)
        };
        let mut margins: Vec<f32> = (0..scores.len()).map(raised).collect();
        margins.sort_unstable_by(|a, b| b.total_cmp(a));
        Ok(Self { budget, margins })
    }

    /// The budget.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// How many normal rows it was made from.
    pub fn rows(&self) -> usize {
        self.margins.len()
    }

    pub(crate) fn check_covers(&self, budget: Budget) -> Result<(), Error> {
        let (rate, needed, found) = (budget.into(), budget.fewest_rows(), self.rows());
        if found < needed { Err(Error::TooFewHeldOut { rate, needed, found }) } else { Ok(()) }
    }

    pub(crate) fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    /// The chance that a normal row has such a `lead`, its margin after [`Calibration::apply`].
    pub(crate) fn p_value(&self, lead: f32) -> f64 {
        let threshold = self.threshold();
        p_value(self.margins.partition_point(|held| held - threshold >= lead), self.rows())
    }

    /// The margin above which a row is an alert; the highest there is, with too few rows.
    fn threshold(&self) -> f32 {
        let rate = f64::from(self.budget);
        let near = (rate * (self.rows() + 1) as f64) as usize;
        let as_high = (0..=near).rev().find(|&as_high| p_value(as_high, self.rows()) <= rate);
        as_high.and_then(|at| self.margins.get(at).copied()).unwrap_or(f32::MAX)
    }

    /// Rewrites rows of `classes` scores as logits, in which an attack wins only above the threshold.
    pub(crate) fn apply(&self, scale: Scale, classes: usize, scores: &mut [f32]) {
        let threshold = self.threshold();
        for scores in scores.chunks_mut(classes) {
            let lead = scale.margin(scores) - threshold;
            let best = scale.logit(best_attack(scores));
            for score in &mut scores[1..] {
                *score = ((scale.logit(*score) - best) as f32 + lead).clamp(f32::MIN, f32::MAX);
            }
            scores[0] = 0.0;
        }
    }
}
