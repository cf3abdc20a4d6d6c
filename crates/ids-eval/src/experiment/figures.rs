//! What an experiment measured, as its `figures.json` holds it.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::definition::Shown;
use super::measured::Measured;
use super::metric::Unit;
use super::{Experiment, ExperimentError, Provenance, Source};
use crate::Spread;

/// A fresh mean may be this far from the committed one (relative, for a figure above one), plus
/// [`DEVIATIONS`]. Another processor rounds differently, and a long search then ends elsewhere.
const TOLERANCE: f64 = 0.003;
const DEVIATIONS: f64 = 2.0;

/// What an experiment measured, keyed by `trial / model / name`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Figures {
    /// The settings that differ between tiers, by model, as they were for this run.
    pub(super) settings: IndexMap<String, String>,
    /// A value for each seed.
    metrics: IndexMap<String, Vec<f64>>,
    /// As `metrics`, but never checked.
    timings: IndexMap<String, Vec<f64>>,
    /// What the charts draw: curves and histograms, each a mean over the seeds.
    series: IndexMap<String, Vec<f64>>,
    /// Half the width of a rate's 95% interval over test rows and seeds.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    margins: IndexMap<String, f64>,
    /// Under `METRIC / OTHER MODEL`, the paired test of the two, not yet adjusted.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    p_values: IndexMap<String, f64>,
    /// What a reader should know about each trial's rows.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(super) caveats: IndexMap<String, String>,
    /// Why a model has no figures, by `trial / model`.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    failures: IndexMap<String, String>,
    /// The classes of each trial, and its types of attack.
    #[serde(skip)]
    pub(super) names: IndexMap<String, [IndexSet<String>; 2]>,
    /// Where a fresh run's figures came from. The JSON leaves it out.
    #[serde(skip)]
    pub provenance: Provenance,
}

/// A committed figure that a fresh run does not bear out.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    key: String,
    committed: Option<f64>,
    fresh: Option<f64>,
}

fn key(trial: &str, model: &str, name: &str) -> String {
    format!("{trial} / {model} / {name}")
}

/// Six digits are more than any table shows, and keep the files small.
fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

impl Figures {
    /// Reads what [`Figures::to_json`] wrote.
    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// JSON with a figure a line, so that changes read well in a diff.
    pub fn to_json(&self) -> serde_json::Result<String> {
        let pretty = serde_json::to_string_pretty(self)?;
        Ok(pretty.replace(",\n      ", ", ").replace("[\n      ", "[").replace("\n    ]", "]")
            + "\n")
    }

    /// The figures on which `self`, as committed, and `fresh` disagree. Timings are left out.
    pub fn mismatches(&self, fresh: &Self) -> Vec<Mismatch> {
        let only_fresh = fresh.metrics.keys().filter(|&key| !self.metrics.contains_key(key));
        let compare = |key: &String| {
            let [old, new] = [self, fresh].map(|figures| Spread::of(figures.metrics.get(key)?));
            let agree = old.zip(new).is_some_and(|(old, new)| {
                let slack =
                    TOLERANCE * old.mean.abs().max(1.0) + DEVIATIONS * old.deviation.unwrap_or(0.0);
                (old.mean - new.mean).abs() <= slack
            });
            let [committed, fresh] = [old, new].map(|spread| spread.map(|spread| spread.mean));
            (!agree).then(|| Mismatch { key: key.clone(), committed, fresh })
        };
        self.metrics.keys().chain(only_fresh).filter_map(compare).collect()
    }

    pub(super) fn has_timings(&self) -> bool {
        !self.timings.is_empty()
    }

    /// Each model that failed, as `trial / model`, and why.
    pub fn failures(&self) -> &IndexMap<String, String> {
        &self.failures
    }

    /// Only those that the tables, charts and claims of `experiment` show. A run measures all.
    pub fn shown_by(&self, experiment: &Experiment) -> Self {
        let (settings, caveats) = (self.settings.clone(), self.caveats.clone());
        let (margins, p_values) = (self.margins.clone(), self.p_values.clone());
        let failures = self.failures.clone();
        let mut kept = Self { settings, caveats, margins, p_values, failures, ..Self::default() };
        for Shown { trial, models, metrics, series } in experiment.shown() {
            for model in models {
                for &metric in &metrics {
                    kept.record_metric(trial, model, metric, self.values(trial, model, metric));
                }
                let Some(name) = series.as_ref().map(|name| key(trial, model, name)) else {
                    continue;
                };
                let is_shown =
                    |key: &str| key == name || name.ends_with('.') && key.starts_with(&name);
                let series = self.series.iter().filter(|(key, _)| is_shown(key));
                kept.series.extend(series.map(|(key, values)| (key.clone(), values.clone())));
            }
        }
        kept
    }

    pub(super) fn add_source(&mut self, source: &Source) {
        if !self.provenance.data.contains(source) {
            self.provenance.data.push(source.clone());
        }
    }

    pub(super) fn fail(&mut self, trial: &str, model: &str, error: &ExperimentError) {
        self.failures.insert(format!("{trial} / {model}"), error.to_string());
    }

    pub(super) fn failure(&self, trial: &str, model: &str) -> Option<&String> {
        self.failures.get(&format!("{trial} / {model}"))
    }

    pub(super) fn record(&mut self, trial: &str, model: &str, measured: &Measured) {
        for (metric, values) in &measured.metrics {
            self.record_metric(trial, model, metric, values);
        }
        for (name, seeds) in &measured.series {
            self.record_series(trial, model, name, seeds);
        }
        for (metric, rate) in &measured.rates {
            let margin = rate.estimate().map(|estimate| rounded(estimate.margin()));
            self.margins.extend(margin.map(|margin| (key(trial, model, metric), margin)));
        }
        let [classes, attacks] = self.names.entry(trial.to_owned()).or_default();
        classes.extend(measured.classes.iter().cloned());
        attacks.extend(measured.attacks.iter().cloned());
    }

    fn record_metric(&mut self, trial: &str, model: &str, metric: &str, values: &[f64]) {
        let kind =
            if Unit::of(metric) == Unit::Seconds { &mut self.timings } else { &mut self.metrics };
        if !values.is_empty() {
            kind.insert(key(trial, model, metric), values.iter().copied().map(rounded).collect());
        }
    }

    /// Tests each of `models` against the one that is called `against`.
    pub(super) fn record_tests(
        &mut self,
        trial: &str,
        against: &str,
        models: &IndexMap<&str, Measured>,
    ) {
        for (metric, reference) in models.get(against).iter().flat_map(|it| &it.rates) {
            for (model, measured) in models.iter().filter(|(model, _)| **model != against) {
                let key = key(trial, model, &format!("{metric} / {against}"));
                let p_value = measured.rates.get(metric).and_then(|rate| rate.p_value(reference));
                self.p_values.extend(p_value.map(|p_value| (key, rounded(p_value))));
            }
        }
    }

    pub(super) fn margin(&self, trial: &str, model: &str, metric: &str) -> Option<f64> {
        self.margins.get(&key(trial, model, metric)).copied()
    }

    pub(super) fn p_value(
        &self,
        trial: &str,
        model: &str,
        metric: &str,
        against: &str,
    ) -> Option<f64> {
        self.p_values.get(&key(trial, model, &format!("{metric} / {against}"))).copied()
    }

    pub(super) fn mean(&self, trial: &str, model: &str, metric: &str) -> Option<f64> {
        Spread::of(self.values(trial, model, metric)).map(|spread| spread.mean)
    }

    /// The value of each seed.
    pub(super) fn values(&self, trial: &str, model: &str, metric: &str) -> &[f64] {
        let key = key(trial, model, metric);
        self.metrics.get(&key).or(self.timings.get(&key)).map_or(&[], Vec::as_slice)
    }

    /// Stores the mean of the seeds' series. One that stopped early keeps its last value.
    fn record_series(&mut self, trial: &str, model: &str, name: &str, seeds: &[Vec<f64>]) {
        let length = seeds.iter().map(Vec::len).max().unwrap_or(0);
        let mean = |at| {
            let values = seeds.iter().filter_map(|series| series.get(at).or(series.last()));
            rounded(values.sum::<f64>() / seeds.len() as f64)
        };
        self.series.insert(key(trial, model, name), (0..length).map(mean).collect());
    }

    pub(super) fn series(&self, trial: &str, model: &str, name: &str) -> &[f64] {
        self.series.get(&key(trial, model, name)).map_or(&[], Vec::as_slice)
    }

    /// The series whose names start with `prefix`, by the rest of their names.
    pub(super) fn series_under(
        &self,
        trial: &str,
        model: &str,
        prefix: &str,
    ) -> Vec<(&str, &[f64])> {
        let prefix = key(trial, model, prefix);
        self.series
            .iter()
            .filter_map(|(key, values)| Some((key.strip_prefix(&prefix)?, &values[..])))
            .collect()
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [committed, fresh] = [self.committed, self.fresh]
            .map(|mean| mean.map_or("nothing".to_owned(), |x| format!("{x:.4}")));
        write!(f, "{}: committed {committed}, measured {fresh}", self.key)
    }
}
