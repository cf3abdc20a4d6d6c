use std::collections::BTreeSet;

use ids_data::{Encoding, ReadOptions};
use ids_detector::Settings;
use indexmap::IndexMap;
use serde::Deserialize;

use super::ExperimentError;
use super::chart::Chart;
use super::table::TableSpec;
use super::tuning::Tuning;

/// An experiment, as its TOML file defines it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    /// Its heading.
    pub title: String,
    #[serde(default)]
    pub(super) about: String,
    /// Seeds 1 to this are run.
    seeds: u64,
    #[serde(rename = "trial")]
    pub(super) trials: IndexMap<String, Trial>,
    #[serde(rename = "model")]
    pub(super) models: IndexMap<String, Entrant>,
    #[serde(rename = "table")]
    pub(super) tables: Vec<TableSpec>,
    #[serde(rename = "chart", default)]
    pub(super) charts: Vec<Chart>,
}

/// How much work an experiment does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The settings that run by default.
    Quick,
    /// With each model's `full` settings on top.
    Full,
}

/// The data to train and test on, and how it is encoded.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Trial {
    pub train: String,
    pub test: Option<String>,
    /// In place of `test`: the share of `train` to hold out, anew for each seed.
    pub hold_out: Option<f64>,
    #[serde(default)]
    pub columns: ReadOptions,
    #[serde(default)]
    pub encoding: Encoding,
}

/// One row of the tables.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entrant {
    pub algorithm: String,
    #[serde(default)]
    set: Settings,
    full: Option<Settings>,
    /// It makes no random choice, so on a fixed split one seed says all.
    #[serde(default)]
    deterministic: bool,
    pub tune: Option<Tuning>,
}

impl Experiment {
    /// Reads a definition, and checks that its parts refer to each other rightly.
    pub fn parse(toml: &str) -> Result<Self, ExperimentError> {
        let experiment: Self = toml::from_str(toml)?;
        let invalid = |text: String| Err(ExperimentError::Invalid(text));
        if experiment.seeds == 0 {
            return invalid("seeds must be at least 1".to_owned());
        }
        for (name, trial) in &experiment.trials {
            if trial.test.is_some() == trial.hold_out.is_some() {
                return invalid(format!("trial {name:?} needs either test or hold_out"));
            }
        }
        for (trial, models) in experiment.uses() {
            if !experiment.trials.contains_key(trial) {
                return Err(ExperimentError::unknown("trial", trial, experiment.trials.keys()));
            }
            if let Some(model) =
                models.iter().find(|&&model| !experiment.models.contains_key(model))
            {
                return Err(ExperimentError::unknown("model", model, experiment.models.keys()));
            }
        }
        experiment.tables.iter().try_for_each(TableSpec::check)?;
        experiment.charts.iter().try_for_each(Chart::check)?;
        Ok(experiment)
    }

    /// The data files that it reads.
    pub fn files(&self) -> BTreeSet<&str> {
        let trials = self.trials.values();
        trials
            .flat_map(|trial| trial.test.iter().chain([&trial.train]))
            .map(String::as_str)
            .collect()
    }

    /// The title of each table.
    pub fn table_titles(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(|table| table.title.as_str())
    }

    /// Whether [`Tier::Full`] differs from [`Tier::Quick`].
    pub fn has_full_tier(&self) -> bool {
        self.models.values().any(|entrant| entrant.full.is_some())
    }

    /// The `named` models, or all of them if none is named.
    pub(super) fn chosen<'a>(&'a self, named: &'a [String]) -> Vec<&'a String> {
        if named.is_empty() { self.models.keys().collect() } else { named.iter().collect() }
    }

    /// The trial and the models of each table and chart.
    fn uses(&self) -> impl Iterator<Item = (&String, Vec<&String>)> {
        let tables = self.tables.iter().map(|table| (&table.trial, self.chosen(&table.models)));
        tables.chain(self.charts.iter().map(|chart| (&chart.trial, chart.models(self))))
    }

    /// The seeds that `model` is run with on `trial`: none, if nothing shows it there.
    pub(super) fn seeds_of(&self, trial: &String, model: &String) -> u64 {
        if !self.uses().any(|(used, models)| used == trial && models.contains(&model)) {
            return 0;
        }
        let is_fixed = self.models[model].deterministic && self.trials[trial].hold_out.is_none();
        if is_fixed { 1 } else { self.seeds }
    }
}

impl Trial {
    /// Whether a model of this trial serves `other` too.
    pub fn trains_like(&self, other: &Self) -> bool {
        *self == Self { test: self.test.clone(), ..other.clone() }
    }
}

impl Entrant {
    pub fn settings(&self, tier: Tier) -> Settings {
        match (&self.full, tier) {
            (Some(full), Tier::Full) => self.set.overlaid(full),
            _ => self.set.clone(),
        }
    }

    /// The settings that differ between the tiers, as they are in `tier`.
    pub fn budget(&self, tier: Tier) -> Option<String> {
        let (full, mut budget) = (self.full.as_ref()?, Settings::default());
        for (key, value) in self.settings(tier).iter().filter(|(key, _)| full.get(key).is_some()) {
            budget.set(key, value.clone());
        }
        Some(budget.to_string()).filter(|budget| !budget.is_empty())
    }
}
