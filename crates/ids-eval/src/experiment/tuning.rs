//! Searches a model's numeric settings, and its features, on folds of the training rows.

use ids_core::{Finding, FitError, Run};
use ids_data::{Encoder, Encoding, Table};
use ids_detector::{Model, Settings};
use ids_metaheur::{Bounds, OptimiserName, Search};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Number, Value};

use super::data::parted;
use super::{ExperimentError, metric};
use crate::Evaluation;
use crate::split::{Side, Splitter};

/// The `tuning` table: how every model that is tuned is searched, so that all get the same work.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Budget {
    optimiser: OptimiserName,
    population: usize,
    iterations: usize,
    folds: usize,
    /// About this many training rows are shared among the folds.
    rows: usize,
    metric: String,
}

/// The `tune` table of a model: what is searched.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SearchSpace {
    /// Whether to choose the features too.
    features: bool,
    settings: IndexMap<String, Interval>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            optimiser: OptimiserName::default(),
            population: 10,
            iterations: 5,
            folds: 3,
            rows: 20_000,
            metric: "macro_f1".to_owned(),
        }
    }
}

/// The values that a setting may take: whole numbers, if both ends are written as such.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Interval {
    low: Number,
    high: Number,
    /// Search its logarithm.
    #[serde(default)]
    log: bool,
}

/// All that a fit can be told.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub settings: Settings,
    pub encoding: Encoding,
}

type Fit<'a> = dyn Fn(&Table, &Choice, &Run) -> Result<Model, ExperimentError> + Sync + 'a;

impl SearchSpace {
    /// The best choice for `table`. It reports each setting, the features left `without`, and
    /// the best `validation` figure after each iteration.
    pub fn search(
        &self,
        budget: &Budget,
        start: &Choice,
        table: &Table,
        fit: &Fit<'_>,
        run: &Run,
    ) -> Result<Choice, ExperimentError> {
        self.settings.iter().try_for_each(|(key, interval)| interval.check(key))?;
        let features = match self.features {
            true => Encoder::fit(table, &start.encoding)?.feature_names(),
            false => Vec::new(),
        };
        let dimensions = self.settings.len() + features.len();
        let nothing =
            |_| ExperimentError::Invalid("tune needs settings, or features = true".to_owned());
        let mut search = Search::new(
            Bounds::cube(dimensions, 0.0, 1.0).map_err(nothing)?,
            budget.population,
            budget.iterations,
        );
        // One candidate has every feature, so that no worse subset can win.
        search.starts.push([vec![0.5; self.settings.len()], vec![0.75; features.len()]].concat());

        let (folds, sign) =
            (budget.folds(table, run)?, if budget.is_a_cost() { 1.0 } else { -1.0 });
        let outcome = search.try_minimise(&budget.optimiser, &run.part("tuning"), |point| {
            let choice = self.choice(start, &features, point);
            let has_no_feature =
                self.features && point[self.settings.len()..].iter().all(|&x| x < 0.5);
            if has_no_feature {
                Ok(f64::INFINITY)
            } else {
                budget.validate(&choice, &folds, fit, run).map(|x| sign * x)
            }
        })?;

        let best = self.choice(start, &features, &outcome.point);
        for key in self.settings.keys() {
            let value = best.settings.get(key).and_then(Value::as_f64);
            run.report(&format!("tuned.{key}"), Finding::Number(value.unwrap_or(f64::NAN)));
        }
        if self.features {
            run.report("without", Finding::Text(best.encoding.without.join(", ")));
        }
        run.report(
            "validation",
            Finding::Curve(outcome.history.iter().map(|x| sign * x).collect()),
        );
        Ok(best)
    }

    /// A point is a coordinate for each setting, and then one for each feature: below a half drops it.
    fn choice(&self, start: &Choice, features: &[String], point: &[f64]) -> Choice {
        let (mut choice, (settings, mask)) = (start.clone(), point.split_at(self.settings.len()));
        for ((key, interval), &share) in self.settings.iter().zip(settings) {
            choice.settings.set(key, interval.value(share));
        }
        let dropped = features.iter().zip(mask).filter(|&(_, &x)| x < 0.5);
        choice.encoding.without.extend(dropped.map(|(name, _)| name.clone()));
        choice
    }
}

impl Budget {
    fn is_a_cost(&self) -> bool {
        self.metric.contains("false_alarm") || self.metric == "kdd_cost"
    }

    /// The rows to fit on and to validate on, for each fold.
    fn folds(&self, table: &Table, run: &Run) -> Result<Vec<(Table, Table)>, ExperimentError> {
        FitError::require(self.rows > 0, "rows", self.rows, "at least 1")?;
        let (seed, spare) =
            (run.seed().child("tuning folds"), 1.0 - self.rows as f64 / table.len() as f64);
        let splitter = |table: &Table| -> Result<_, ExperimentError> {
            Ok(Splitter::keeping_together(&table.labels()?, table.row_hashes()?)?)
        };
        // Rounding can leave nothing to spare, and then all rows are used.
        let sides = splitter(table)?.hold_out(spare, seed.nth(0)).ok();
        let sample =
            sides.map(|sides| table.filter(|row| sides[row] == Side::Train)).transpose()?;
        let table = sample.as_ref().unwrap_or(table);
        let folds = splitter(table)?.folds(self.folds, seed.nth(1))?;
        folds.iter().map(|sides| parted(table, sides)).collect()
    }

    /// The metric's mean over the folds where it is defined.
    fn validate(
        &self,
        choice: &Choice,
        folds: &[(Table, Table)],
        fit: &Fit<'_>,
        run: &Run,
    ) -> Result<f64, ExperimentError> {
        let mut values = Vec::new();
        for (train, held) in folds {
            let model = fit(train, choice, &Run::new(run.seed()))?;
            let metrics = metric::of_report(&Evaluation::of(&model, held)?.report()?);
            let unknown = || ExperimentError::unknown("metric", &self.metric, metrics.keys());
            values.extend(*metrics.get(&self.metric).ok_or_else(unknown)?);
        }
        Ok(values.iter().sum::<f64>() / values.len() as f64)
    }
}

impl Interval {
    fn ends(&self) -> [f64; 2] {
        [&self.low, &self.high].map(|end| end.as_f64().unwrap_or(f64::NAN))
    }

    fn check(&self, key: &str) -> Result<(), ExperimentError> {
        let [low, high] = self.ends();
        if low < high && (low > 0.0 || !self.log) {
            return Ok(());
        }
        Err(ExperimentError::Invalid(format!(
            "tuning {key}: low must be below high, and with log, above 0"
        )))
    }

    /// The value that lies `share` of the way from one end to the other.
    fn value(&self, share: f64) -> Value {
        let [low, high] = self.ends();
        let value =
            if self.log { low * (high / low).powf(share) } else { low + (high - low) * share };
        if self.low.is_f64() || self.high.is_f64() {
            value.into()
        } else {
            (value.round() as i64).into()
        }
    }
}
