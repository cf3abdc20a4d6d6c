//! One fit of one row of the tables, and what it makes of the test rows.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use ids_core::{Finding, NORMAL, Run};
use ids_data::{Classes, Encoding, Table};
use ids_detector::Model;
use serde::{Deserialize, Serialize};

use super::data::{classes_of, normal_rows};
use super::entrant::{Always, Entrant};
use super::tuning::{Budget, Choice};
use super::{Bench, ExperimentError};
use crate::Evaluation;

/// All that the figures need of a fit. The model itself is not kept.
#[derive(Serialize, Deserialize)]
pub(super) struct Fit {
    /// What the fit reported, and its `features` and `fit_seconds`.
    pub findings: Vec<(String, Finding)>,
    /// For each test table, the verdicts and the seconds that they took.
    pub scored: Vec<(Evaluation, f64)>,
}

impl Fit {
    /// The verdicts of a trained model.
    pub fn of(model: &Model, tests: &[&Table]) -> Result<Self, ExperimentError> {
        let mut findings = model.findings().to_vec();
        let features = model.encoder().layout().features() as f64;
        findings.push(("features".to_owned(), Finding::Number(features)));
        let score = |test: &&Table| timed(|| Evaluation::of(model, test));
        Ok(Self { findings, scored: tests.iter().map(score).collect::<Result<_, _>>()? })
    }

    /// The verdicts of a constant.
    pub fn always(
        always: Always,
        train: &Table,
        encoding: &Encoding,
        tests: &[&Table],
    ) -> Result<Self, ExperimentError> {
        let classes = classes_of(train, encoding)?;
        let verdict =
            always.verdict(&Classes::counts(train, encoding.classes, encoding.normal.as_deref()));
        let score = |test: &&Table| Ok((Evaluation::constant(&classes, test, verdict)?, 0.0));
        let scored = tests.iter().map(score).collect::<Result<_, ExperimentError>>()?;
        Ok(Self { findings: Vec::new(), scored })
    }
}

/// A model with all of its settings, ready to be fitted.
pub(super) struct Contender<'a> {
    entrant: &'a Entrant,
    budget: &'a Budget,
    bench: &'a Bench<'a>,
    pub start: Choice,
}

impl<'a> Contender<'a> {
    /// It fails on a wrong setting.
    pub fn new(
        entrant: &'a Entrant,
        encoding: &Encoding,
        budget: &'a Budget,
        bench: &'a Bench<'a>,
    ) -> Result<Self, ExperimentError> {
        let settings = entrant.settings(bench.tier);
        bench.registry.trainer(&entrant.algorithm, &settings)?;
        let encoding = entrant.encoding.apply("the encoder", encoding)?;
        Ok(Self { entrant, budget, bench, start: Choice { settings, encoding } })
    }

    /// All that decides its fits, besides the rows and the seed.
    pub fn key(&self) -> String {
        format!("{:?} {:?} {:?}", self.entrant, self.budget, self.start)
    }

    /// Trains and tests it. A panic in an algorithm is an error like any other.
    pub fn fit(&self, train: &Table, tests: &[&Table], run: &Run) -> Result<Fit, ExperimentError> {
        let work = || {
            let (model, seconds) = timed(|| self.train(train, run))?;
            let mut fit = Fit::of(&model, tests)?;
            if self.entrant.normal_only {
                // So that a column holds the same rows for every model.
                let classes = classes_of(train, &self.start.encoding)?;
                for ((evaluation, _), test) in fit.scored.iter_mut().zip(tests) {
                    evaluation.is_seen = Evaluation::constant(&classes, test, NORMAL)?.is_seen;
                }
            }
            fit.findings.push(("fit_seconds".to_owned(), Finding::Number(seconds)));
            Ok(fit)
        };
        catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(ExperimentError::Panic))
    }

    /// Tunes on `table` if it is asked to, and then fits on all of it.
    fn train(&self, table: &Table, run: &Run) -> Result<Model, ExperimentError> {
        let fit = |table: &Table, choice: &Choice, run: &Run| {
            let trainer = self.bench.registry.trainer(&self.entrant.algorithm, &choice.settings)?;
            let normal = self.entrant.normal_only.then(|| normal_rows(table, &choice.encoding));
            let normal = normal.transpose()?;
            Ok(Model::train(normal.as_ref().unwrap_or(table), &choice.encoding, &trainer, run)?)
        };
        match &self.entrant.tune {
            Some(space) => {
                fit(table, &space.search(self.budget, &self.start, table, &fit, run)?, run)
            }
            None => fit(table, &self.start, run),
        }
    }
}

fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, f64), E> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
