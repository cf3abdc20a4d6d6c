//! Metrics by name, and how each is written.

use ids_core::{Finding, NORMAL};
use ids_detector::Settings;
use indexmap::IndexMap;

use super::ExperimentError;
use crate::{Evaluation, Report};

/// The metrics that are not in a [`Report`].
const OF_A_FIT: [&str; 3] = ["features", "fit_seconds", "score_seconds"];

/// How a metric's values are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Percent,
    Fraction,
    Count,
    Seconds,
}

impl Unit {
    pub fn of(metric: &str) -> Self {
        let name = metric.rsplit('.').next().unwrap_or(metric);
        match name {
            _ if metric.starts_with("confusion.") => Self::Count,
            _ if name.ends_with("_seconds") => Self::Seconds,
            _ if name.ends_with("rows") => Self::Count,
            "support" | "detected" | "false_alarms" => Self::Count,
            "features" | "nodes" | "hidden" | "landmarks" => Self::Count,
            "accuracy" | "recall" | "precision" => Self::Percent,
            _ if name.ends_with("_rate") => Self::Percent,
            _ => Self::Fraction,
        }
    }

    /// `value` as the reader sees it: a rate in per cent.
    pub fn shown(self, value: f64) -> f64 {
        if self == Self::Percent { 100.0 * value } else { value }
    }

    /// `mean`, give or take `by`.
    pub fn write(self, mean: f64, by: Option<f64>) -> String {
        let decimals = match self {
            Self::Count => 0,
            Self::Percent => 2,
            Self::Seconds => 3,
            Self::Fraction => 4,
        };
        let mean = format!("{:.decimals$}", self.shown(mean));
        by.map_or(mean.clone(), |by| format!("{mean} ± {:.decimals$}", self.shown(by)))
    }
}

/// Every figure of `report` by its dotted path; `None` where it is undefined.
pub(super) fn of_report(report: &Report) -> IndexMap<String, Option<f64>> {
    Settings::of(report).iter().map(|(path, value)| (path.clone(), value.as_f64())).collect()
}

/// The figures in a finding: `fit.NAME`, or a curve's `fit.NAME.first` and `.last`.
pub(super) fn of_finding(name: &str, finding: &Finding) -> Vec<(String, f64)> {
    match finding {
        Finding::Number(value) if OF_A_FIT.contains(&name) => vec![(name.to_owned(), *value)],
        Finding::Number(value) => vec![(format!("fit.{name}"), *value)],
        Finding::Curve(values) => [("first", values.first()), ("last", values.last())]
            .into_iter()
            .filter_map(|(end, value)| Some((format!("fit.{name}.{end}"), *value?)))
            .collect(),
        Finding::Text(_) | Finding::Importance(_) => Vec::new(),
    }
}

/// Whether `metric` names a class, an attack or a finding, which only a run can show to exist.
pub(super) fn is_open(metric: &str) -> bool {
    ["classes.", "attacks.", "confusion.", "fit."].iter().any(|start| metric.starts_with(start))
}

/// Fails unless `metric` is one, with any name in the place of a class, an attack or a finding.
pub(super) fn check(metric: &str) -> Result<(), ExperimentError> {
    let names = vec!["normal".to_owned(), "NAME".to_owned()];
    let example = Evaluation {
        classes: names.clone(),
        attacks: names,
        actual: vec![1],
        predicted: vec![1],
        attack_types: vec![1],
        attack_scores: vec![1.0],
        is_seen: None,
        differs_in_level: false,
    };
    let mut known: Vec<String> = of_report(&example.report()?).into_keys().collect();
    known.retain(|path| !path.split('.').any(|part| part == "normal"));
    known.extend(OF_A_FIT.into_iter().chain(["fit.NAME"]).map(String::from));
    let fits = |path: &String| match path.split_once("NAME").zip(path.rsplit_once("NAME")) {
        Some(((start, _), (_, end))) => metric.starts_with(start) && metric.ends_with(end),
        None => path == metric,
    };
    if known.iter().any(fits) {
        Ok(())
    } else {
        Err(ExperimentError::unknown("metric", metric, &known))
    }
}

/// Whether a row counts towards a metric, or `None` if the metric is not about that row.
pub(super) type Counts = fn(&Evaluation, usize) -> Option<bool>;

/// The metrics that are a share of rows, which can therefore be tested row by row.
pub(super) fn share_of_rows(metric: &str) -> Option<Counts> {
    fn alarm(on: &Evaluation, row: usize, is_attack: bool) -> Option<bool> {
        ((on.actual[row] != NORMAL) == is_attack).then(|| on.predicted[row] != NORMAL)
    }
    fn is_told_apart(on: &Evaluation, row: usize) -> bool {
        (on.actual[row] == NORMAL) == (on.predicted[row] == NORMAL)
    }
    fn detected(on: &Evaluation, row: usize, is_seen: bool) -> Option<bool> {
        let seen = on.is_seen.as_ref()?;
        alarm(on, row, true).filter(|_| seen[row] == is_seen)
    }
    Some(match metric {
        "accuracy" => |on, row| match on.differs_in_level {
            true => Some(is_told_apart(on, row)),
            false => Some(on.actual[row] == on.predicted[row]),
        },
        "binary.accuracy" => |on, row| Some(is_told_apart(on, row)),
        "binary.false_alarm_rate" => |on, row| alarm(on, row, false),
        "binary.detection_rate" => |on, row| alarm(on, row, true),
        "binary.seen_detection_rate" => |on, row| detected(on, row, true),
        "binary.unseen_detection_rate" => |on, row| detected(on, row, false),
        _ => return None,
    })
}
