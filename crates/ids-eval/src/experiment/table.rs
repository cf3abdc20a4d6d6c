//! A `[[table]]`: which figures it shows, and how they become a [`Sheet`].

use indexmap::IndexMap;
use serde::Deserialize;

use super::definition::{Shown, rows_named};
use super::entrant::{Always, Entrant};
use super::metric::Unit;
use super::sheet::{Cell, Column, Row, Sheet};
use super::{Experiment, ExperimentError, Figures};
use crate::{Estimate, Spread, holm};

const FALSE_ALARMS: (&str, &str) = ("False alarms", "binary.false_alarm_rate");
const STANDARD_COLUMNS: [(&str, &str); 8] = [
    ("Attack or normal", "binary.accuracy"),
    FALSE_ALARMS,
    ("Detection", "binary.detection_rate"),
    ("Seen attacks", "binary.seen_detection_rate"),
    ("Unseen attacks", "binary.unseen_detection_rate"),
    ("Exact class", "accuracy"),
    ("Macro F1", "macro_f1"),
    ("ROC AUC", "binary.roc_auc"),
];
/// A difference is marked if its adjusted p-value is below this.
const LEVEL: f64 = 0.05;

/// A table with a row for each model and a column for each metric.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableSpec {
    pub title: String,
    pub trial: String,
    #[serde(default)]
    models: Vec<String>,
    /// The metric under each heading. With none, it is the standard comparison.
    #[serde(default)]
    pub columns: IndexMap<String, String>,
    /// The row that the others are tested against, which makes the table a comparison.
    pub against: Option<String>,
    #[serde(default)]
    always: Vec<Always>,
    /// Published figures by row and heading, as the table shows them: rates in per cent. A row
    /// that is named after a model stands below it.
    #[serde(default)]
    claims: IndexMap<String, IndexMap<String, f64>>,
    #[serde(default)]
    note: String,
    #[serde(skip)]
    is_standard: bool,
}

impl TableSpec {
    /// The table of a trial in an experiment that lists none.
    pub fn standard(trial: &str) -> Self {
        Self { title: trial.to_owned(), trial: trial.to_owned(), ..Self::default() }
    }

    /// Spells out its rows and columns, and checks them.
    pub fn resolve(&mut self, models: &IndexMap<String, Entrant>) -> Result<(), ExperimentError> {
        let owned = |(heading, metric): (&str, &str)| (heading.to_owned(), metric.to_owned());
        self.models = rows_named(&self.models, models)?;
        self.is_standard = self.columns.is_empty();
        if self.is_standard {
            self.columns = STANDARD_COLUMNS.map(owned).into();
            self.against = self.against.take().or(self.models.first().cloned());
        }
        if let Some(against) = &self.against {
            if !self.models.contains(against) {
                return Err(ExperimentError::unknown("row", against, &self.models));
            }
            // Accuracy means nothing without these two.
            if !self.columns.values().any(|metric| metric == FALSE_ALARMS.1) {
                self.columns.extend([owned(("False-alarm rate", FALSE_ALARMS.1))]);
            }
            self.always.push(Always::Majority);
        }
        let always = Always::ALL.into_iter().filter(|always| self.always.contains(always));
        self.models.extend(always.map(|always| always.name().to_owned()));
        let mut headings = self.claims.values().flat_map(IndexMap::keys);
        match headings.find(|&heading| !self.columns.contains_key(heading)) {
            Some(heading) => Err(ExperimentError::unknown("column", heading, self.columns.keys())),
            None => Ok(()),
        }
    }

    pub fn shown(&self) -> Shown<'_> {
        Shown {
            trial: &self.trial,
            models: self.models.iter().map(String::as_str).collect(),
            metrics: self.columns.values().map(String::as_str).collect(),
            series: None,
        }
    }

    pub fn is_timing(&self) -> bool {
        self.columns.values().any(|metric| Unit::of(metric) == Unit::Seconds)
    }

    pub fn sheet(&self, experiment: &Experiment, figures: &Figures) -> Sheet {
        let mut columns = self.columns.clone();
        let is_known = |metric: &str| {
            self.models.iter().any(|model| figures.mean(&self.trial, model, metric).is_some())
        };
        if self.is_standard && is_known("binary.accuracy") {
            let has_unseen = is_known("binary.unseen_detection_rate");
            columns.retain(|_, metric| match metric.ends_with("seen_detection_rate") {
                true => has_unseen,
                false => is_known(metric) || metric == FALSE_ALARMS.1,
            });
        }
        let cells: Vec<Vec<Cell>> = columns.values().map(|it| self.column(it, figures)).collect();
        let claim_row = |name: &str, claim: &IndexMap<String, f64>| {
            let cell = |(heading, metric): (&String, &String)| {
                let value = claim.get(heading);
                let mean = value.map(|value| value / Unit::of(metric).shown(1.0));
                Cell { text: value.map_or(String::new(), f64::to_string), mean, ..Cell::default() }
            };
            Row { name: name.to_owned(), is_claim: true, cells: columns.iter().map(cell).collect() }
        };

        let mut rows = Vec::new();
        for (at, model) in self.models.iter().enumerate() {
            let cells = cells.iter().map(|column| column[at].clone()).collect();
            rows.push(Row { name: model.clone(), is_claim: false, cells });
            rows.extend(self.claims.get(model).map(|claim| claim_row("paper's claim", claim)));
        }
        let others = self.claims.iter().filter(|(name, _)| !self.models.contains(name));
        rows.extend(others.map(|(name, claim)| claim_row(name, claim)));

        let column = |(heading, metric): (&String, &String)| {
            let unit = if Unit::of(metric) == Unit::Percent { " %" } else { "" };
            Column { heading: format!("{heading}{unit}"), metric: metric.clone() }
        };
        Sheet {
            title: self.title.clone(),
            trial: self.trial.clone(),
            against: self.against.clone(),
            columns: columns.iter().map(column).collect(),
            rows,
            caption: self.caption(experiment, figures),
            note: self.note.trim().to_owned(),
        }
    }

    /// The cell of each model.
    fn column(&self, metric: &str, figures: &Figures) -> Vec<Cell> {
        let (trial, against) = (&self.trial, self.against.as_deref());
        let p_value = |model: &String| figures.p_value(trial, model, metric, against?);
        let mut adjusted =
            holm(&self.models.iter().filter_map(p_value).collect::<Vec<_>>()).into_iter();
        let reference = against.and_then(|against| figures.mean(trial, against, metric));
        let cell = |model: &String| {
            let seeds = figures.values(trial, model, metric);
            let Some(Spread { mean, deviation }) = Spread::of(seeds) else {
                let text = if figures.failure(trial, model).is_some() { "failed" } else { "-" };
                return Cell { text: text.to_owned(), ..Cell::default() };
            };
            let over_seeds = || Estimate::over_seeds(seeds).map(Estimate::margin);
            let margin = figures.margin(trial, model, metric).or_else(over_seeds);
            let p_value = p_value(model).and_then(|_| adjusted.next());
            let is_marked = p_value.is_some_and(|p_value| p_value < LEVEL);
            Cell {
                text: Unit::of(metric)
                    .write(mean, if against.is_some() { margin } else { deviation }),
                mark: is_marked.then(|| if Some(mean) > reference { '▲' } else { '▼' }),
                mean: Some(mean),
                deviation,
                margin,
                p_value,
                seeds: seeds.to_vec(),
            }
        };
        self.models.iter().map(cell).collect()
    }

    /// Where the figures come from.
    fn caption(&self, experiment: &Experiment, figures: &Figures) -> Vec<String> {
        let mut lines = vec![experiment.trials[&self.trial].protocol()];
        lines.extend(figures.caveats.get(&self.trial).cloned());
        let seeds = self.models.iter().map(|model| experiment.seeds_of(&self.trial, model)).max();
        let seeds = seeds.filter(|&seeds| seeds > 1);
        lines.push(match (seeds, &self.against) {
            (Some(seeds), None) => format!("Mean ± standard deviation over {seeds} seeds."),
            (None, None) => "One run.".to_owned(),
            (Some(seeds), _) => format!(
                "Mean of {seeds} seeds ± its 95% interval, which covers test rows and seeds for a share of rows, and seeds alone for the rest."
            ),
            (None, _) => "One run ± its 95% interval over test rows; another seed may differ by more.".to_owned(),
        });
        lines.extend(self.against.iter().map(|against| {
            format!(
                "▲ and ▼: a share that is above or below that of {against} by more than chance (paired t-test over test rows and seeds, p < {LEVEL} after Holm's correction in each column)."
            )
        }));
        let mut by_budget: IndexMap<&String, Vec<&str>> = IndexMap::new();
        for model in &self.models {
            figures
                .settings
                .get(model)
                .iter()
                .for_each(|it| by_budget.entry(it).or_default().push(model));
            let failure = figures.failure(&self.trial, model);
            lines.extend(failure.map(|failure| format!("{model} failed: {failure}.")));
        }
        lines.extend(
            by_budget.iter().map(|(it, models)| format!("With {it}: {}.", models.join("; "))),
        );
        lines
    }
}
