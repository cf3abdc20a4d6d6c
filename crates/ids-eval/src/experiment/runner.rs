use std::time::Instant;

use ids_core::{Run, Seed};
use ids_data::{Encoding, Input, Purpose, Table};
use ids_detector::{Model, Registry};
use indexmap::{IndexMap, IndexSet};

use super::definition::{Entrant, Trial};
use super::tuning::Choice;
use super::{Experiment, ExperimentError, Figures, Tier, hold_out, metric};
use crate::Evaluation;

/// What an experiment runs on.
pub struct Bench<'a> {
    /// The algorithms that it may name.
    pub registry: &'a Registry,
    /// Where a data file that it names is.
    pub locate: &'a dyn Fn(&str) -> Input,
    /// How much work to do.
    pub tier: Tier,
}

/// Follows an experiment as it runs.
pub trait Watcher {
    /// The run for one fit, which `description` describes.
    fn run(&mut self, description: &str, seed: Seed) -> Run {
        let _ = description;
        Run::new(seed)
    }

    /// A table is complete.
    fn table(&mut self, markdown: &str) {
        let _ = markdown;
    }
}

/// Nobody is watching.
impl Watcher for () {}

/// One seed's fit of one model, and what it made of one test set.
pub(super) struct Outcome<'a> {
    pub trial: &'a Trial,
    pub train: &'a Table,
    pub model: &'a Model,
    pub evaluation: &'a Evaluation,
}

impl Experiment {
    /// Trains and tests every model that a table or chart shows.
    pub fn run(
        &self,
        bench: &Bench<'_>,
        watcher: &mut dyn Watcher,
    ) -> Result<Figures, ExperimentError> {
        let mut figures = Figures::default();
        // A wrong setting should not wait for the models before it.
        for (name, entrant) in &self.models {
            bench.registry.trainer(&entrant.algorithm, &entrant.settings(bench.tier))?;
            figures
                .settings
                .extend(entrant.budget(bench.tier).map(|budget| (name.clone(), budget)));
        }
        let trials: Vec<(&String, &Trial)> = self.trials.iter().collect();
        for group in trials.chunk_by(|a, b| a.1.trains_like(b.1)) {
            let data = TrialData::read(group, bench)?;
            for name in self.models.keys() {
                self.measure(name, bench, &data, &mut figures, watcher).map_err(|cause| {
                    let (model, trial) = (name.clone(), group[0].0.clone());
                    ExperimentError::Run { model, trial, cause: cause.into() }
                })?;
            }
            for table in
                self.tables.iter().filter(|table| group.iter().any(|trial| *trial.0 == table.trial))
            {
                watcher.table(&table.render(self, &figures));
            }
        }
        Ok(figures)
    }

    /// Runs one model, for each seed, on trials that share their training.
    fn measure(
        &self,
        name: &String,
        bench: &Bench<'_>,
        data: &TrialData<'_>,
        figures: &mut Figures,
        watcher: &mut dyn Watcher,
    ) -> Result<(), ExperimentError> {
        let tests: Vec<_> =
            data.tests.iter().filter(|test| self.seeds_of(test.name, name) > 0).collect();
        let Some(first) = tests.first() else { return Ok(()) };
        let seeds = self.seeds_of(first.name, name);
        let mut series: IndexMap<(&String, String), Vec<Vec<f64>>> = IndexMap::new();
        for seed in 1..=seeds {
            let run =
                watcher.run(&format!("{name}, {}, seed {seed} of {seeds}", first.name), Seed(seed));
            let split = data
                .trial
                .hold_out
                .map(|share| hold_out(&data.train, share, Seed(seed)))
                .transpose()?;
            let train = split.as_ref().map_or(&data.train, |(train, _)| train);
            let (model, fit_seconds) =
                timed(|| self.models[name].train(train, &data.trial.encoding, bench, &run))?;

            for test in &tests {
                let table =
                    test.table.as_ref().or(split.as_ref().map(|(_, held)| held)).unwrap_or(train);
                let (evaluation, score_seconds) = timed(|| Evaluation::of(&model, table))?;
                let mut metrics = metric::of_report(&evaluation.report()?);
                metrics.extend(metric::of_findings(model.findings()));
                let features = model.encoder().layout().features() as f64;
                let others = [
                    ("features", features),
                    ("fit_seconds", fit_seconds),
                    ("score_seconds", score_seconds),
                ];
                metrics.extend(others.map(|(metric, value)| (metric.to_owned(), Some(value))));
                for metric in self.metrics_of(test.name) {
                    match metrics.get(metric) {
                        Some(Some(value)) => figures.record(test.name, name, metric, *value),
                        // Not every model reports every finding.
                        None if !metric.starts_with("fit.") => {
                            return Err(ExperimentError::unknown("metric", metric, metrics.keys()));
                        }
                        _ => {}
                    }
                }
                let outcome =
                    Outcome { trial: data.trial, train, model: &model, evaluation: &evaluation };
                let charts = self.charts.iter().filter(|chart| chart.trial == *test.name);
                for chart in charts.filter(|chart| chart.models(self).contains(&name)) {
                    for (key, values) in chart.series(&outcome)? {
                        series.entry((test.name, key)).or_default().push(values);
                    }
                }
            }
        }
        series
            .iter()
            .for_each(|((trial, key), seeds)| figures.record_series(trial, name, key, seeds));
        Ok(())
    }

    fn metrics_of(&self, trial: &str) -> IndexSet<&String> {
        let tables = self.tables.iter().filter(|table| table.trial == trial);
        let charts = self.charts.iter().filter(|chart| chart.trial == trial);
        tables
            .flat_map(|table| table.columns.values())
            .chain(charts.flat_map(|chart| chart.metrics()))
            .collect()
    }
}

impl Entrant {
    /// Tunes on `table` if it is asked to, and then fits on all of it.
    fn train(
        &self,
        table: &Table,
        encoding: &Encoding,
        bench: &Bench<'_>,
        run: &Run,
    ) -> Result<Model, ExperimentError> {
        let fit = |table: &Table, choice: &Choice, run: &Run| {
            let trainer = bench.registry.trainer(&self.algorithm, &choice.settings)?;
            Model::train(table, &choice.encoding, &trainer, run)
        };
        let mut choice = Choice { settings: self.settings(bench.tier), encoding: encoding.clone() };
        if let Some(tuning) = &self.tune {
            choice = tuning.search(&choice, table, &fit, run)?;
        }
        Ok(fit(table, &choice, run)?)
    }
}

/// The tables of trials that differ only in their test files.
struct TrialData<'a> {
    trial: &'a Trial,
    train: Table,
    tests: Vec<Test<'a>>,
}

struct Test<'a> {
    name: &'a String,
    /// None where rows are held out.
    table: Option<Table>,
}

impl<'a> TrialData<'a> {
    fn read(group: &[(&'a String, &'a Trial)], bench: &Bench<'_>) -> Result<Self, ExperimentError> {
        let trial = group[0].1;
        let read = |file: &str, purpose: Purpose<'_>| {
            ids_flow::read(&[(bench.locate)(file)], purpose, None)
        };
        let train = read(&trial.train, Purpose::Train(&trial.columns))?;
        let read_test = |&(name, trial): &(&'a String, &Trial)| {
            let read = |file: &String| read(file, Purpose::Evaluate(train.recipe()));
            Ok(Test { name, table: trial.test.as_ref().map(read).transpose()? })
        };
        let tests = group.iter().map(read_test).collect::<Result<_, ExperimentError>>()?;
        Ok(Self { trial, train, tests })
    }
}

fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, f64), E> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}
