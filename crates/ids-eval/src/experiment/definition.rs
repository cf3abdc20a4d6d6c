//! An experiment's TOML file, and which models it shows on which trials.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Deserialize;

use super::chart::Chart;
use super::entrant::{Always, Entrant, ModelSpec};
use super::table::TableSpec;
use super::trial::{AttackTurns, Split, Trial};
use super::tuning::Budget;
use super::verdict::Claim;
use super::{ExperimentError, Figures, metric};

/// More seeds than this are a slip of the pen.
const MOST_SEEDS: u64 = 1000;

/// An experiment, as its TOML file defines it.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// Its heading.
    pub title: String,
    /// Its place among others: the lowest is run and listed first.
    pub order: i64,
    pub(super) text: String,
    pub(super) about: String,
    /// Seeds 1 to this are run.
    pub(super) seeds: u64,
    pub(super) budget: Budget,
    pub(super) trials: IndexMap<String, Trial>,
    pub(super) models: IndexMap<String, Entrant>,
    pub(super) tables: Vec<TableSpec>,
    pub(super) charts: Vec<Chart>,
    pub(super) claims: Vec<Claim>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    title: String,
    order: Option<i64>,
    #[serde(default)]
    about: String,
    seeds: u64,
    #[serde(default)]
    tuning: Budget,
    trial: IndexMap<String, Trial>,
    model: IndexMap<String, ModelSpec>,
    #[serde(default)]
    table: Vec<TableSpec>,
    #[serde(default)]
    chart: Vec<Chart>,
    #[serde(default)]
    claim: Vec<Claim>,
}

/// How much work an experiment does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The settings that run by default.
    Quick,
    /// With each model's `full` settings on top.
    Full,
}

/// The figures that a table, a chart or a claim shows.
pub(super) struct Shown<'a> {
    pub trial: &'a str,
    pub models: Vec<&'a str>,
    pub metrics: Vec<&'a str>,
    /// The name of its series. One that ends in a dot stands for all that start so.
    pub series: Option<String>,
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), ExperimentError> {
    if holds { Ok(()) } else { Err(ExperimentError::Invalid(otherwise())) }
}

impl Experiment {
    /// Reads a definition, and checks that its parts refer to each other rightly.
    pub fn parse(toml: &str) -> Result<Self, ExperimentError> {
        let mut file: File = toml::from_str(toml).map_err(|error| {
            let before = toml.get(..error.span().map_or(0, |span| span.start)).unwrap_or("");
            let (line, message) = (1 + before.matches('\n').count(), error.message().to_owned());
            ExperimentError::Syntax { line, message }
        })?;
        require((1..=MOST_SEEDS).contains(&file.seeds), || {
            format!("seeds must be from 1 to {MOST_SEEDS}")
        })?;
        require(!file.trial.is_empty() && !file.model.is_empty(), || {
            "an experiment needs a trial and a model".to_owned()
        })?;
        file.trial.iter().try_for_each(|(name, trial)| check_trial(name, trial))?;
        let models = rows_of(&file.model)?;
        if file.table.is_empty() {
            file.table = file.trial.keys().map(|trial| TableSpec::standard(trial)).collect();
        }
        file.table.iter_mut().try_for_each(|table| table.resolve(&models))?;
        file.chart.iter_mut().try_for_each(|chart| chart.resolve(&models))?;
        file.claim.iter().try_for_each(|claim| claim.check(&models))?;

        let experiment = Self {
            title: file.title,
            order: file.order.unwrap_or(i64::MAX),
            text: toml.to_owned(),
            about: file.about,
            seeds: file.seeds,
            budget: file.tuning,
            trials: file.trial,
            models,
            tables: file.table,
            charts: file.chart,
            claims: file.claim,
        };
        for Shown { trial, metrics, .. } in experiment.shown() {
            if !experiment.trials.contains_key(trial) {
                return Err(ExperimentError::unknown("trial", trial, experiment.trials.keys()));
            }
            metrics.into_iter().try_for_each(metric::check)?;
        }
        Ok(experiment)
    }

    /// The data files that it reads.
    pub fn files(&self) -> BTreeSet<&str> {
        let lists = self.trials.values().flat_map(|trial| trial.test.iter().chain([&trial.train]));
        let labels = self.trials.values().flat_map(|trial| &trial.labels);
        lists.flat_map(|files| files.all()).chain(labels).map(String::as_str).collect()
    }

    /// The title of each table.
    pub fn table_titles(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(|table| table.title.as_str())
    }

    /// Whether [`Tier::Full`] differs from [`Tier::Quick`].
    pub fn has_full_tier(&self) -> bool {
        self.models.values().any(Entrant::has_full_tier)
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = Shown<'_>> {
        let charts = self.charts.iter().map(Chart::shown);
        let claims = self.claims.iter().map(Claim::shown);
        self.tables.iter().map(TableSpec::shown).chain(charts).chain(claims)
    }

    /// The seeds that `model` is run with on `trial`: none, if nothing shows it there.
    pub(super) fn seeds_of(&self, trial: &str, model: &str) -> u64 {
        if !self.shown().any(|shown| shown.trial == trial && shown.models.contains(&model)) {
            return 0;
        }
        let is_deterministic = self.models.get(model).is_none_or(|entrant| entrant.deterministic);
        if is_deterministic && self.trials[trial].is_fixed() { 1 } else { self.seeds }
    }

    /// The metrics by which models are compared on `trial`.
    pub(super) fn tested_on(&self, trial: &str) -> impl Iterator<Item = &String> {
        let tables = self.tables.iter().filter(move |it| it.trial == trial && it.against.is_some());
        tables.flat_map(|table| table.columns.values())
    }

    /// Each trial and metric that names a class or a finding which no model has.
    pub(super) fn unmeasured(&self, figures: &Figures) -> BTreeSet<(&str, &str)> {
        let mut unmeasured = BTreeSet::new();
        for Shown { trial, models, metrics, .. } in self.shown() {
            let is_missing = |metric: &&str| {
                metric::is_open(metric)
                    && models.iter().all(|model| figures.values(trial, model, metric).is_empty())
            };
            unmeasured.extend(metrics.into_iter().filter(is_missing).map(|it| (trial, it)));
        }
        unmeasured
    }
}

fn check_trial(name: &str, trial: &Trial) -> Result<(), ExperimentError> {
    require(trial.test.is_some() != trial.split.is_some(), || {
        format!("trial {name:?} needs either test or split")
    })?;
    let has_files = trial.test.iter().chain([&trial.train]).all(|files| !files.all().is_empty());
    require(has_files, || format!("trial {name:?} has an empty list of files"))?;
    let has_turns = match &trial.split {
        Some(Split::Attacks(AttackTurns::Dealt(turns))) => *turns >= 2,
        Some(Split::Attacks(AttackTurns::Listed(turns))) => !turns.is_empty(),
        _ => true,
    };
    require(has_turns, || "holding attacks out needs 2 turns or more, or their names".to_owned())
}

fn rows_of(
    specs: &IndexMap<String, ModelSpec>,
) -> Result<IndexMap<String, Entrant>, ExperimentError> {
    let mut rows = IndexMap::new();
    for (name, spec) in specs {
        for (name, entrant) in spec.rows(name, &Entrant::default())? {
            require(!entrant.algorithm.is_empty(), || {
                format!("model {name:?} needs an algorithm")
            })?;
            let is_free = Always::named(&name).is_none() && !rows.contains_key(&name);
            require(is_free, || format!("two rows would be called {name:?}"))?;
            rows.insert(name, entrant);
        }
    }
    Ok(rows)
}

/// The rows that `names` stand for: a model stands for its variants, and no name for all rows.
pub(super) fn rows_named(
    names: &[String],
    models: &IndexMap<String, Entrant>,
) -> Result<Vec<String>, ExperimentError> {
    if names.is_empty() {
        return Ok(models.keys().cloned().collect());
    }
    let mut rows = Vec::new();
    for name in names {
        let before = rows.len();
        let named = models.iter().filter(|(row, it)| *row == name || it.lineage.contains(name));
        rows.extend(named.map(|(row, _)| row.clone()));
        if rows.len() == before {
            return Err(ExperimentError::unknown("model", name, models.keys()));
        }
    }
    Ok(rows)
}
