use std::sync::atomic::{AtomicUsize, Ordering};

use ids_core::{FitError, InputError, Run, Seed, Stage, ensure_memory};
use rayon::prelude::*;

use crate::ledger::Ledger;
use crate::point::uniform;
use crate::{Bounds, Optimiser, Outcome, Point, Round, Scored, Stop};

/// Populations that a swarm may hold at once. Krill herd keeps positions, velocities, own bests
/// and the next positions, and a few trial points.
const POPULATIONS_HELD: f64 = 5.0;

/// What a point costs besides its coordinates, in units of one coordinate.
const POINT_OVERHEAD: f64 = 8.0;

/// A box and a budget: the driver of every [`Optimiser`].
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// Where to look.
    pub bounds: Bounds,
    /// How many points an optimiser works with.
    pub population: usize,
    /// The budget is `population * iterations` evaluations, the first population included.
    pub iterations: usize,
    /// Points of the box that join the first population, so the outcome is never worse than they.
    pub starts: Vec<Vec<f64>>,
    /// Stop once the fitness is this low.
    pub target: f64,
    /// Stop after this many iterations' worth of evaluations without an improvement.
    pub patience: Option<usize>,
}

impl Search {
    /// A search from random points that spends its whole budget.
    pub fn new(bounds: Bounds, population: usize, iterations: usize) -> Self {
        let target = f64::NEG_INFINITY;
        Self { bounds, population, iterations, starts: Vec::new(), target, patience: None }
    }

    /// The most evaluations that any optimiser gets.
    pub fn budget(&self) -> usize {
        self.population.saturating_mul(self.iterations)
    }

    /// Looks for the lowest value of `objective`, which is called from many threads at once, and
    /// only inside the box. NaN loses to every number; nothing but NaN is an error.
    ///
    /// The search is one stage of `run`, with a step for each evaluation. One seed gives one
    /// outcome, at any thread count.
    pub fn minimise(
        &self,
        optimiser: &dyn Optimiser,
        run: &Run,
        objective: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Result<Outcome, FitError> {
        self.try_minimise(optimiser, run, |values| Ok(objective(values)))
    }

    /// [`Search::minimise`] for an objective that can fail. The earliest point's error ends it.
    pub fn try_minimise<E: From<FitError> + Send>(
        &self,
        optimiser: &dyn Optimiser,
        run: &Run,
        objective: impl Fn(&[f64]) -> Result<f64, E> + Sync,
    ) -> Result<Outcome, E> {
        self.check()?;
        optimiser.check()?;
        let seed = run.seed().child("search");
        let stage = run.stage("searching", self.budget());

        let first = self.first_population(seed.child("first population"));
        let mut ledger = Ledger::new(self, first[0].clone());
        let mut swarm = optimiser.start(self.score(first, &objective, &stage, &mut ledger)?);
        let stop = loop {
            if let Some(stop) = ledger.stop() {
                break stop;
            }
            let mut points = swarm.propose(&Round {
                best: &ledger.best,
                population: self.population,
                spent: ledger.evaluations as f64 / self.budget() as f64,
                seed: seed.nth(ledger.evaluations),
            });
            if points.is_empty() {
                break Stop::Exhausted;
            }
            points.truncate(self.budget() - ledger.evaluations);
            let scored = self.score(points, &objective, &stage, &mut ledger)?;
            // So a swarm never sees a round cut short, or a fitness of -∞.
            if ledger.stop().is_none() {
                swarm.receive(scored);
            }
        };
        Ok(ledger.close(stop)?)
    }

    fn check(&self) -> Result<(), FitError> {
        let Self { population, iterations, target, .. } = *self;
        FitError::require(population > 0, "population", population, "at least 1")?;
        FitError::require(iterations > 0, "iterations", iterations, "at least 1")?;
        FitError::require(!target.is_nan(), "target", target, "a number")?;
        FitError::require(self.patience != Some(0), "patience", 0, "at least 1")?;
        let starts = self.starts.len();
        FitError::require(starts <= population, "starts", starts, "at most the population")?;
        for (index, start) in self.starts.iter().enumerate() {
            self.check_length(start)?;
            let name = format_args!("point {index}");
            FitError::require(self.bounds.contains(start), "starts", name, "inside the box")?;
        }
        let coordinates = population as f64 * (self.bounds.dimensions() as f64 + POINT_OVERHEAD);
        ensure_memory(8.0 * POPULATIONS_HELD * coordinates, "use a smaller population")
    }

    fn check_length(&self, point: &[f64]) -> Result<(), FitError> {
        let (expected, found) = (self.bounds.dimensions(), point.len());
        if found != expected {
            return Err(InputError::Length { what: "coordinates", expected, found }.into());
        }
        Ok(())
    }

    fn first_population(&self, seed: Seed) -> Vec<Point> {
        let random = uniform(self.population - self.starts.len(), self.bounds.dimensions(), seed);
        self.starts.iter().map(|start| self.bounds.shrink(start)).chain(random).collect()
    }

    /// What the objective sees at an evaluation. Starting points skip the unit cube's rounding.
    pub(crate) fn values(&self, evaluation: usize, point: &[f64]) -> Vec<f64> {
        self.starts.get(evaluation).cloned().unwrap_or_else(|| self.bounds.stretch(point))
    }

    /// Scores `points` in parallel, and enters them in order.
    fn score<E: From<FitError> + Send>(
        &self,
        points: Vec<Point>,
        objective: &(impl Fn(&[f64]) -> Result<f64, E> + Sync),
        stage: &Stage<'_>,
        ledger: &mut Ledger<'_>,
    ) -> Result<Vec<Scored>, E> {
        let evaluate = |evaluation: usize, point: &[f64]| -> Result<f64, E> {
            self.check_length(point)?;
            let fitness = objective(&self.values(evaluation, point))?;
            stage.advance(1)?;
            Ok(fitness)
        };
        // Only points after a failure are skipped, so threads cannot change which error is returned.
        let first_failure = AtomicUsize::new(usize::MAX);
        let attempt = |(index, point): (usize, &Point)| {
            (index < first_failure.load(Ordering::Relaxed)).then(|| {
                evaluate(ledger.evaluations + index, point).inspect_err(|_| {
                    first_failure.fetch_min(index, Ordering::Relaxed);
                })
            })
        };
        let results: Vec<_> = points.par_iter().with_max_len(1).enumerate().map(attempt).collect();
        let results = points.into_iter().zip(results.into_iter().flatten());
        results.map(|(point, fitness)| Ok(ledger.enter(point, fitness?))).collect()
    }
}
