//! A `[[claim]]`: something that a paper says, and the verdict that our figures give on it.

use comfy_table::CellAlignment;
use indexmap::IndexMap;
use serde::Deserialize;

use super::definition::Shown;
use super::entrant::Entrant;
use super::metric::Unit;
use super::sheet::{markdown_table, markdown_text};
use super::{Experiment, ExperimentError, Figures};
use crate::paired::differences;
use crate::{Estimate, Spread};

pub(super) const HEADINGS: [&str; 3] = ["Claim", "Measured", "Verdict"];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Claim {
    says: String,
    trial: String,
    model: String,
    metric: String,
    /// A model whose figure is taken from that of `model`, seed by seed.
    minus: Option<String>,
    /// The bounds are as a table shows the metric: rates in per cent.
    at_least: Option<f64>,
    at_most: Option<f64>,
}

impl Claim {
    pub fn check(&self, models: &IndexMap<String, Entrant>) -> Result<(), ExperimentError> {
        if self.at_least.is_some() == self.at_most.is_some() {
            let message = format!("the claim {:?} needs either at_least or at_most", self.says);
            return Err(ExperimentError::Invalid(message));
        }
        match self.shown().models.into_iter().find(|&model| !models.contains_key(model)) {
            Some(model) => Err(ExperimentError::unknown("model", model, models.keys())),
            None => Ok(()),
        }
    }

    pub fn shown(&self) -> Shown<'_> {
        let models = [&self.model].into_iter().chain(&self.minus).map(String::as_str).collect();
        Shown { trial: &self.trial, models, metrics: vec![&self.metric], series: None }
    }

    /// What was measured, and the verdict.
    fn judge(&self, figures: &Figures) -> Option<[String; 2]> {
        let unit = Unit::of(&self.metric);
        let suffix = match unit {
            Unit::Percent => ["%", " points"],
            Unit::Seconds => [" s", " s"],
            _ => ["", ""],
        };
        let values = |model: &str| figures.values(&self.trial, model, &self.metric);
        let write = |model: &str| {
            let spread = Spread::of(values(model))?;
            Some(unit.write(spread.mean, spread.deviation) + suffix[0])
        };
        let (measured, by_seed) = match &self.minus {
            None => (write(&self.model)?, values(&self.model).to_vec()),
            Some(other) => (
                format!("{} against {}", write(&self.model)?, write(other)?),
                differences(values(&self.model), values(other)),
            ),
        };
        let mean = Spread::of(&by_seed)?.mean;
        let bound = self.at_least.or(self.at_most)? / unit.shown(1.0);
        let lead = if self.at_least.is_some() { mean - bound } else { bound - mean };
        let margin = Estimate::over_seeds(&by_seed).map_or(0.0, Estimate::margin);
        let gap = unit.write(lead.abs(), None) + suffix[1];
        let verdict = match (lead >= 0.0, lead.abs() >= margin) {
            (true, true) => format!("Holds, with {gap} to spare"),
            (false, true) => format!("Fails, by {gap}"),
            (true, false) => format!("Not shown: {gap} to spare is within chance"),
            (false, false) => format!("Not shown: {gap} short, which is within chance"),
        };
        Some([measured, verdict])
    }
}

impl Experiment {
    /// A Markdown table of each claim, our measurement and the verdict, if it has claims.
    pub fn verdicts(&self, figures: &Figures) -> Option<String> {
        let rows = self.judged(figures)?;
        let rows = rows.iter().map(|row| row.iter().map(|text| markdown_text(text)).collect());
        Some(markdown_table(HEADINGS.map(String::from).into(), rows, CellAlignment::Left))
    }

    /// A row under [`HEADINGS`] for each claim, if it has any.
    pub(super) fn judged(&self, figures: &Figures) -> Option<Vec<[String; 3]>> {
        let row = |claim: &Claim| {
            let [measured, verdict] =
                claim.judge(figures).unwrap_or(["-".into(), "Not measured".into()]);
            [claim.says.clone(), measured, verdict]
        };
        (!self.claims.is_empty()).then(|| self.claims.iter().map(row).collect())
    }
}
