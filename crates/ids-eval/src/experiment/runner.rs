//! Runs every model on every trial that shows it, for every seed.

use std::path::Path;

use ids_core::{Run, Seed};
use ids_data::{Encoder, Input, Table};
use ids_detector::{Registry, Settings};
use indexmap::IndexMap;

use super::data::{Part, TrialData, parted};
use super::entrant::Always;
use super::fit::{Contender, Fit};
use super::journal::Journal;
use super::measured::Measured;
use super::{Experiment, ExperimentError, Figures, Provenance, Sheet, Tier};
use crate::Evaluation;
use crate::split::Side;

/// What an experiment runs on.
pub struct Bench<'a> {
    /// The algorithms that it may name.
    pub registry: &'a Registry,
    /// Where a data file that it names is.
    pub locate: &'a dyn Fn(&str) -> Input,
    /// How much work to do.
    pub tier: Tier,
    /// A folder in which fits are kept until the run ends, so that an interrupted one resumes.
    pub journal: Option<&'a Path>,
}

/// Follows an experiment as it runs.
#[allow(unused_variables, reason = "the names are the documentation")]
pub trait Watcher {
    /// The run for one fit, which `description` describes. Cancelling it ends the experiment.
    fn run(&mut self, description: &str, seed: Seed) -> Run {
        Run::new(seed)
    }

    /// A model has scored a trial's test rows under one seed. An error ends the experiment.
    fn scored(&mut self, scored: &Scored<'_>) -> std::io::Result<()> {
        Ok(())
    }

    /// A table is complete.
    fn table(&mut self, sheet: &Sheet) {}

    /// Something that the user should know.
    fn note(&mut self, note: &str) {}
}

/// Nobody is watching.
impl Watcher for () {}

/// One model's verdicts on one trial, under one seed.
#[allow(missing_docs, reason = "the names say it")]
pub struct Scored<'a> {
    pub trial: &'a str,
    pub model: &'a str,
    pub seed: u64,
    /// The number of each row of `evaluation` in the data, from zero.
    pub rows: &'a [usize],
    pub evaluation: &'a Evaluation,
}

impl Experiment {
    /// Trains and tests every model that is shown. A model that fails does not stop the others;
    /// see [`Figures::failures`].
    pub fn run(
        &self,
        bench: &Bench<'_>,
        watcher: &mut dyn Watcher,
    ) -> Result<Figures, ExperimentError> {
        let (figures, journal) = (self.blank_figures(bench)?, Journal::new(bench.journal));
        let mut runner = Runner { experiment: self, bench, watcher, journal, figures, resumed: 0 };
        let trials: Vec<_> = self.trials.iter().collect();
        for group in trials.chunk_by(|a, b| a.1.trains_like(b.1)) {
            runner.run_trials(&TrialData::read(group, bench)?)?;
        }
        if runner.resumed > 0 {
            runner.watcher.note(&format!("fits taken from an interrupted run: {}", runner.resumed));
        }
        for (trial, metric) in self.unmeasured(&runner.figures) {
            runner.watcher.note(&format!("no model has a figure for {metric} on {trial}"));
        }
        runner.journal.close();
        Ok(runner.figures)
    }

    /// The settings of each model. A wrong one should not wait for the models before it.
    fn blank_figures(&self, bench: &Bench<'_>) -> Result<Figures, ExperimentError> {
        let mut figures = Figures::default();
        figures.provenance = Provenance::new(1..=self.seeds);
        figures.provenance.definition.clone_from(&self.text);
        for (name, entrant) in &self.models {
            let settings = Contender::new(entrant, &Default::default(), &self.budget, bench)?.start;
            let trainer = bench.registry.trainer(&entrant.algorithm, &settings.settings)?;
            let settings = format!("{} {}", trainer.name(), trainer.settings());
            figures.provenance.settings.insert(name.clone(), settings);
            figures.settings.extend(entrant.budget(bench.tier).map(|it| (name.clone(), it)));
        }
        for (name, trial) in &self.trials {
            let encoding = Settings::of(&trial.encoding).to_string();
            figures.provenance.settings.insert(format!("Encoder of {name}"), encoding);
        }
        Ok(figures)
    }
}

struct Runner<'a> {
    experiment: &'a Experiment,
    bench: &'a Bench<'a>,
    watcher: &'a mut dyn Watcher,
    journal: Journal<'a>,
    figures: Figures,
    resumed: usize,
}

/// A trial's name, and its test files unless it has a split.
type Test<'a> = (&'a str, Option<&'a Part>);

impl Runner<'_> {
    /// Runs trials that share their training.
    fn run_trials(&mut self, data: &TrialData<'_>) -> Result<(), ExperimentError> {
        let experiment = self.experiment;
        let tests: Vec<Test<'_>> =
            data.tests.iter().map(|(name, it)| (*name, it.as_ref())).collect();
        self.figures.add_source(&data.train.source);
        for &(trial, test) in &tests {
            test.iter().for_each(|test| self.figures.add_source(&test.source));
            self.figures.caveats.extend(data.caveat(test)?.map(|it| (trial.to_owned(), it)));
        }

        let mut measured: IndexMap<&str, IndexMap<&str, Measured>> = IndexMap::new();
        let names = experiment.models.keys().map(String::as_str);
        for model in names.chain(Always::ALL.map(Always::name)) {
            let mut tests = tests.clone();
            tests.retain(|(trial, _)| experiment.seeds_of(trial, model) > 0);
            match self.measure(model, data, &tests) {
                Ok(results) => tests.iter().zip(results).for_each(|((trial, _), result)| {
                    measured.entry(trial).or_default().insert(model, result);
                }),
                Err(error) if error.ends_the_run() => return Err(error),
                Err(error) => {
                    tests.iter().for_each(|(trial, _)| self.figures.fail(trial, model, &error));
                }
            }
        }

        for (trial, _) in tests {
            let mut models = measured.swap_remove(trial).unwrap_or_default();
            let charts = experiment.charts.iter().filter(|chart| chart.trial == trial);
            for chart in charts.filter(|chart| chart.draws_correlations()) {
                let Some(first) = models.get_mut(chart.models[0].as_str()) else { continue };
                for (name, r) in Encoder::correlations(&data.train.table, &data.trial.encoding)? {
                    first.add_series(&format!("correlation.{name}"), [r]);
                }
            }
            models.iter().for_each(|(model, measured)| self.figures.record(trial, model, measured));
            for table in experiment.tables.iter().filter(|table| table.trial == trial) {
                table.against.iter().for_each(|it| self.figures.record_tests(trial, it, &models));
                self.watcher.table(&table.sheet(experiment, &self.figures));
            }
        }
        Ok(())
    }

    /// Runs one model on each of `tests`, for each seed.
    fn measure(
        &mut self,
        model: &str,
        data: &TrialData<'_>,
        tests: &[Test<'_>],
    ) -> Result<Vec<Measured>, ExperimentError> {
        let blank = |(trial, _): &Test<'_>| Measured::testing(self.experiment.tested_on(trial));
        let mut measured: Vec<Measured> = tests.iter().map(blank).collect();
        let seeds = tests.first().map_or(0, |(trial, _)| self.experiment.seeds_of(trial, model));
        for seed in 1..=seeds {
            let turns = data.turns(Seed(seed))?;
            let mut fits = (0..turns.len().max(1))
                .map(|turn| self.fit(model, data, tests, (seed, turn), turns.get(turn)))
                .collect::<Result<Vec<Fit>, _>>()?;
            for (&(trial, test), measured) in tests.iter().zip(&mut measured) {
                let (evaluations, seconds): (Vec<_>, Vec<_>) =
                    fits.iter_mut().map(|fit| fit.scored.remove(0)).unzip();
                let Some(evaluation) = evaluations.into_iter().reduce(Evaluation::pooled) else {
                    continue;
                };
                let rows: Vec<usize> = match test {
                    Some(test) => (0..test.table.len()).collect(),
                    None => turns.iter().flat_map(|sides| tested(sides)).collect(),
                };
                let groups = &test.unwrap_or(&data.train).groups;
                let groups: Vec<u32> = rows.iter().map(|&row| groups[row]).collect();
                measured.add_verdicts(&evaluation, &groups)?;
                measured.add_findings(fits.iter().flat_map(|fit| &fit.findings));
                if Always::named(model).is_none() {
                    measured.add_metric("score_seconds".to_owned(), Some(seconds.iter().sum()));
                    let scored =
                        Scored { trial, model, seed, rows: &rows, evaluation: &evaluation };
                    self.watcher.scored(&scored).map_err(ExperimentError::Watcher)?;
                }
            }
        }
        if self.experiment.models.get(model).is_some_and(|entrant| entrant.normal_only) {
            measured.iter_mut().for_each(Measured::forget_exact_classes);
        }
        Ok(measured)
    }

    /// One turn of one seed, from the journal if it is there.
    fn fit(
        &mut self,
        model: &str,
        data: &TrialData<'_>,
        tests: &[Test<'_>],
        (seed, turn): (u64, usize),
        sides: Option<&Vec<Side>>,
    ) -> Result<Fit, ExperimentError> {
        let split = sides.map(|sides| parted(&data.train.table, sides)).transpose()?;
        let (train, held) =
            split.as_ref().map_or((&data.train.table, None), |it| (&it.0, Some(&it.1)));
        let parts = || tests.iter().map(|(_, test)| test.unwrap_or(&data.train));
        let tables: Vec<&Table> = parts().map(|part| held.unwrap_or(&part.table)).collect();
        if let Some(always) = Always::named(model) {
            return Fit::always(always, train, &data.trial.encoding, &tables);
        }

        let Experiment { models, budget, .. } = self.experiment;
        let contender = Contender::new(&models[model], &data.trial.encoding, budget, self.bench)?;
        let contents: Vec<_> = parts().chain([&data.train]).map(|it| &it.source.content).collect();
        let key = format!("{} {:?} {contents:?} {seed} {turn}", contender.key(), data.trial);
        if let Some(fit) = self.journal.recall(&key) {
            self.resumed += 1;
            return Ok(fit);
        }
        let run = self.watcher.run(&format!("{model}, {}, seed {seed}", tests[0].0), Seed(seed));
        let fit = contender.fit(train, &tables, &run)?;
        if let Err(error) = self.journal.keep(&key, &fit) {
            self.watcher.note(&format!("this run cannot be resumed: its journal says {error}"));
        }
        Ok(fit)
    }
}

fn tested(sides: &[Side]) -> impl Iterator<Item = usize> {
    (0..sides.len()).filter(|&row| sides[row] == Side::Test)
}
