//! Turns one model's fits on one trial into metrics and series.

use ids_core::{Finding, NORMAL};
use indexmap::{IndexMap, IndexSet};

use super::metric;
use crate::{Evaluation, MetricError, Rate};

pub(super) const HISTOGRAM_BINS: usize = 20;
/// The false-alarm rates of the ROC curve are this many to a decade, from 0.0001 to 1.
const RATES_A_DECADE: usize = 20;
const RECALL_STEPS: usize = 100;

/// The false-alarm rates at which the series `roc` has the detection rate.
pub(super) fn false_alarm_rates() -> impl Iterator<Item = f64> {
    (0..=4 * RATES_A_DECADE).map(|at| 10f64.powf(at as f64 / RATES_A_DECADE as f64 - 4.0))
}

/// The recalls at which the series `precision` has the precision.
pub(super) fn recalls() -> impl Iterator<Item = f64> {
    (0..=RECALL_STEPS).map(|at| at as f64 / RECALL_STEPS as f64)
}

/// What one model did on one trial, over all seeds.
#[derive(Default)]
pub(super) struct Measured {
    /// A value for each seed in which the metric is defined.
    pub metrics: IndexMap<String, Vec<f64>>,
    /// A series for each seed, or for each fit.
    pub series: IndexMap<String, Vec<Vec<f64>>>,
    /// The rows behind each metric that is to be tested.
    pub rates: IndexMap<String, Rate>,
    pub classes: IndexSet<String>,
    pub attacks: IndexSet<String>,
    differs_in_level: bool,
}

impl Measured {
    /// It keeps the rows behind those of `tested` that are a share of rows.
    pub fn testing<'a>(tested: impl Iterator<Item = &'a String>) -> Self {
        let shares = tested.filter(|name| metric::share_of_rows(name).is_some());
        Self {
            rates: shares.map(|name| (name.clone(), Rate::default())).collect(),
            ..Self::default()
        }
    }

    /// Adds one seed's verdicts. Duplicate rows have the same number in `groups`.
    pub fn add_verdicts(
        &mut self,
        evaluation: &Evaluation,
        groups: &[u32],
    ) -> Result<(), MetricError> {
        let report = evaluation.report()?;
        for (name, value) in metric::of_report(&report) {
            self.add_metric(name, value);
        }
        self.differs_in_level |= evaluation.differs_in_level;
        self.classes.extend(report.classes.into_keys());
        self.attacks.extend(report.attacks.into_keys());
        for (name, rate) in &mut self.rates {
            let Some(counts) = metric::share_of_rows(name) else { continue };
            let row = |(row, &group)| Some((group, counts(evaluation, row)?));
            rate.add_seed(groups.iter().enumerate().filter_map(row));
        }

        let ranking = evaluation.ranking()?;
        self.add_series("roc", false_alarm_rates().filter_map(|rate| ranking.recall_at(rate)));
        self.add_series("precision", recalls().filter_map(|recall| ranking.precision_at(recall)));
        let mut bins = [[0.0; HISTOGRAM_BINS]; 2];
        for (&class, score) in evaluation.actual.iter().zip(&evaluation.attack_scores) {
            let bin = ((score * HISTOGRAM_BINS as f64) as usize).min(HISTOGRAM_BINS - 1);
            bins[usize::from(class != NORMAL)][bin] += 1.0;
        }
        self.add_series("histogram.normal rows", bins[0]);
        self.add_series("histogram.attack rows", bins[1]);
        Ok(())
    }

    /// Where verdicts or labels name no attack, drops the figures that would pass for more.
    pub fn forget_exact_classes(&mut self) {
        for metric in ["accuracy", "macro_f1"].into_iter().filter(|_| self.differs_in_level) {
            self.metrics.shift_remove(metric);
            self.rates.shift_remove(metric);
        }
    }

    /// Adds the findings of one seed's fits, of which a number counts by its mean.
    pub fn add_findings<'a>(&mut self, findings: impl Iterator<Item = &'a (String, Finding)>) {
        let mut numbers: IndexMap<String, Vec<f64>> = IndexMap::new();
        for (name, finding) in findings {
            for (name, value) in metric::of_finding(name, finding) {
                numbers.entry(name).or_default().push(value);
            }
            if let Finding::Curve(values) = finding {
                self.add_series(&format!("curve.{name}"), values.iter().copied());
                self.add_series(&format!("relative.{name}"), values.iter().map(|x| x / values[0]));
            }
        }
        for (name, values) in numbers {
            self.add_metric(name, Some(values.iter().sum::<f64>() / values.len() as f64));
        }
    }

    pub fn add_metric(&mut self, name: String, value: Option<f64>) {
        if let Some(value) = value.filter(|value| value.is_finite()) {
            self.metrics.entry(name).or_default().push(value);
        }
    }

    pub fn add_series(&mut self, name: &str, values: impl IntoIterator<Item = f64>) {
        let values: Vec<f64> = values.into_iter().collect();
        if !values.is_empty() && values.iter().all(|value| value.is_finite()) {
            self.series.entry(name.to_owned()).or_default().push(values);
        }
    }
}
