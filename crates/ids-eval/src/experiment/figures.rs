use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::metric::Unit;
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

    /// Adds one seed's value.
    pub(super) fn record(&mut self, trial: &str, model: &str, metric: &str, value: f64) {
        let kind =
            if Unit::of(metric) == Unit::Seconds { &mut self.timings } else { &mut self.metrics };
        kind.entry(key(trial, model, metric)).or_default().push(rounded(value));
    }

    /// The value of each seed.
    pub(super) fn values(&self, trial: &str, model: &str, metric: &str) -> &[f64] {
        let key = key(trial, model, metric);
        self.metrics.get(&key).or(self.timings.get(&key)).map_or(&[], Vec::as_slice)
    }

    /// Stores the mean of the seeds' series. One that stopped early keeps its last value.
    pub(super) fn record_series(
        &mut self,
        trial: &str,
        model: &str,
        name: &str,
        seeds: &[Vec<f64>],
    ) {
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
