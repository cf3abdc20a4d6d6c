//! Metrics by name, and how each is written.

use ids_core::Finding;
use ids_detector::Settings;
use indexmap::IndexMap;

use crate::{Report, Spread};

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
            _ if name.ends_with("_seconds") => Self::Seconds,
            _ if metric.starts_with("confusion.") => Self::Count,
            "rows" | "support" | "features" | "nodes" | "hidden" | "landmarks" => Self::Count,
            "accuracy" | "recall" | "precision" => Self::Percent,
            _ if name.ends_with("_rate") => Self::Percent,
            _ => Self::Fraction,
        }
    }

    /// `value` as the reader sees it: a rate in per cent.
    pub fn shown(self, value: f64) -> f64 {
        if self == Self::Percent { 100.0 * value } else { value }
    }

    pub fn write(self, Spread { mean, deviation }: Spread) -> String {
        let decimals = match self {
            Self::Count => 0,
            Self::Percent => 2,
            Self::Seconds => 3,
            Self::Fraction => 4,
        };
        let mean = format!("{:.decimals$}", self.shown(mean));
        deviation.map_or(mean.clone(), |by| format!("{mean} ± {:.decimals$}", self.shown(by)))
    }
}

/// Every figure of `report` by its dotted path; `None` where it is undefined.
pub(super) fn of_report(report: &Report) -> IndexMap<String, Option<f64>> {
    Settings::of(report).iter().map(|(path, value)| (path.clone(), value.as_f64())).collect()
}

/// The figures among a fit's findings: `fit.NAME`, and a curve's `fit.NAME.first` and `.last`.
pub(super) fn of_findings(findings: &[(String, Finding)]) -> IndexMap<String, Option<f64>> {
    let mut metrics = IndexMap::new();
    for (name, finding) in findings {
        match finding {
            Finding::Number(value) => metrics.extend([(format!("fit.{name}"), Some(*value))]),
            Finding::Curve(values) => metrics.extend([
                (format!("fit.{name}.first"), values.first().copied()),
                (format!("fit.{name}.last"), values.last().copied()),
            ]),
            Finding::Text(_) | Finding::Importance(_) => {}
        }
    }
    metrics
}
