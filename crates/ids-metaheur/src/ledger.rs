use std::fmt;

use ids_core::{Finding, FitError, Run};
use serde::{Deserialize, Serialize};

use crate::{Point, Scored, Search};

/// Why a search ended. One that fails or is cancelled returns an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// Every evaluation was spent.
    Budget,
    /// The fitness reached [`Search::target`].
    Target,
    /// Nothing improved for [`Search::patience`] iterations.
    Stalled,
    /// The optimiser had nothing more to propose.
    Exhausted,
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Budget => "the budget was spent",
            Self::Target => "the target was reached",
            Self::Stalled => "the fitness stopped improving",
            Self::Exhausted => "the optimiser had nothing more to propose",
        })
    }
}

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The best point, exactly as the objective saw it. Of equals, the first.
    pub point: Vec<f64>,
    /// Its fitness, which is never NaN.
    pub fitness: f64,
    /// The best fitness after every `population` evaluations, and after the last. So the
    /// histories of different optimisers line up.
    pub history: Vec<f64>,
    /// How many points were scored.
    pub evaluations: usize,
    /// Why it ended.
    pub stop: Stop,
}

impl Outcome {
    /// Records the findings `best_fitness` (the history), `evaluations` and `stop_reason`.
    pub fn report(&self, run: &Run) {
        run.report("best_fitness", Finding::Curve(self.history.clone()));
        run.report("evaluations", Finding::Number(self.evaluations as f64));
        run.report("stop_reason", Finding::Text(self.stop.to_string()));
    }
}

/// The account of a search: what is spent, and what is best.
pub(crate) struct Ledger<'a> {
    search: &'a Search,
    pub evaluations: usize,
    pub best: Scored,
    /// The evaluation that found `best`. `None` while every fitness has been NaN.
    found_at: Option<usize>,
    history: Vec<f64>,
}

impl<'a> Ledger<'a> {
    /// `placeholder` stands as the best point until one has a fitness.
    pub fn new(search: &'a Search, placeholder: Point) -> Self {
        let best = Scored { point: placeholder, fitness: f64::INFINITY };
        Self { search, evaluations: 0, best, found_at: None, history: Vec::new() }
    }

    /// Enters one evaluation, and returns it as optimisers may see it.
    pub fn enter(&mut self, point: Point, fitness: f64) -> Scored {
        let scored = Scored { point, fitness: fitness.min(f64::INFINITY) };
        if fitness < self.best.fitness || (self.found_at.is_none() && !fitness.is_nan()) {
            self.best = scored.clone();
            self.found_at = Some(self.evaluations);
        }
        self.evaluations += 1;
        if self.evaluations.is_multiple_of(self.search.population) {
            self.history.push(self.best.fitness);
        }
        scored
    }

    /// The reason to stop now, if there is one.
    pub fn stop(&self) -> Option<Stop> {
        let idle = self.evaluations - self.found_at.map_or(0, |index| index + 1);
        if self.best.fitness <= self.search.target {
            Some(Stop::Target)
        } else if self.evaluations == self.search.budget() {
            Some(Stop::Budget)
        } else if self.search.patience.is_some_and(|most| idle / self.search.population >= most) {
            Some(Stop::Stalled)
        } else {
            None
        }
    }

    pub fn close(mut self, stop: Stop) -> Result<Outcome, FitError> {
        let found_at =
            self.found_at.ok_or_else(|| FitError::numerical("every point's fitness was NaN"))?;
        let Self { search, evaluations, best: Scored { point, fitness }, .. } = self;
        if !evaluations.is_multiple_of(search.population) {
            self.history.push(fitness);
        }
        let point = search.values(found_at, &point);
        Ok(Outcome { point, fitness, history: self.history, evaluations, stop })
    }
}
