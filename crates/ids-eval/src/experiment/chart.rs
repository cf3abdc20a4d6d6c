//! The charts that an experiment can ask for: what each records of a run, and what it draws.

use ids_core::{Finding, NORMAL};
use ids_data::Encoder;
use indexmap::IndexMap;
use serde::Deserialize;

use super::metric::Unit;
use super::plot::{self, Bar, Frame, Line};
use super::runner::Outcome;
use super::{Experiment, ExperimentError, Figures};
use crate::Spread;

const HISTOGRAM_BINS: usize = 20;

/// An SVG file made from one trial's figures.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chart {
    /// The file's name, without `.svg`.
    pub name: String,
    pub title: String,
    pub trial: String,
    #[serde(default)]
    models: Vec<String>,
    #[serde(default)]
    x: String,
    #[serde(default)]
    y: String,
    #[serde(default)]
    log: bool,
    /// The number of a curve's first value.
    #[serde(default)]
    first_step: u32,
    /// Whether each curve is divided by its first value.
    #[serde(default)]
    relative: bool,
    draw: Drawing,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Drawing {
    /// A group of bars for each of these metrics, with a bar for each model.
    Bars(IndexMap<String, String>),
    /// Each model's curve of this name, against the step.
    Curve(String),
    /// The first model's attack scores, for normal rows and for attacks.
    Histogram,
    /// Each feature's correlation with the class, in the training rows.
    Correlations,
}

impl Chart {
    pub fn check(&self) -> Result<(), ExperimentError> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if self.name.is_empty() || !self.name.chars().all(is_plain) {
            let name = &self.name;
            return Err(ExperimentError::Invalid(format!(
                "chart name {name:?} must be letters, digits and dashes"
            )));
        }
        Ok(())
    }

    pub fn models<'a>(&'a self, experiment: &'a Experiment) -> Vec<&'a String> {
        let mut models = experiment.chosen(&self.models);
        if matches!(self.draw, Drawing::Histogram | Drawing::Correlations) {
            models.truncate(1);
        }
        models
    }

    /// The metrics that it draws.
    pub fn metrics(&self) -> Vec<&String> {
        if let Drawing::Bars(groups) = &self.draw { groups.values().collect() } else { Vec::new() }
    }

    pub fn is_timing(&self) -> bool {
        self.metrics().iter().any(|metric| Unit::of(metric) == Unit::Seconds)
    }

    /// The series that it needs of one run, by name.
    pub fn series(
        &self,
        outcome: &Outcome<'_>,
    ) -> Result<Vec<(String, Vec<f64>)>, ExperimentError> {
        Ok(match &self.draw {
            Drawing::Bars(_) => Vec::new(),
            Drawing::Curve(name) => {
                let findings = outcome.model.findings();
                let Some((_, Finding::Curve(values))) =
                    findings.iter().find(|found| found.0 == *name)
                else {
                    return Err(ExperimentError::unknown(
                        "curve",
                        name,
                        findings.iter().map(|f| &f.0),
                    ));
                };
                let unit = values.first().filter(|_| self.relative).unwrap_or(&1.0);
                vec![(self.curve_key(name), values.iter().map(|value| value / unit).collect())]
            }
            Drawing::Histogram => {
                let mut bins = [vec![0.0; HISTOGRAM_BINS], vec![0.0; HISTOGRAM_BINS]];
                for (&class, score) in
                    outcome.evaluation.actual.iter().zip(&outcome.evaluation.attack_scores)
                {
                    let bin = ((score * HISTOGRAM_BINS as f64) as usize).min(HISTOGRAM_BINS - 1);
                    bins[usize::from(class != NORMAL)][bin] += 1.0;
                }
                ["histogram.normal rows".to_owned(), "histogram.attack rows".to_owned()]
                    .into_iter()
                    .zip(bins)
                    .collect()
            }
            Drawing::Correlations => {
                let correlations = Encoder::correlations(outcome.train, &outcome.trial.encoding)?;
                correlations
                    .into_iter()
                    .map(|(name, r)| (format!("correlation.{name}"), vec![r]))
                    .collect()
            }
        })
    }

    fn curve_key(&self, name: &str) -> String {
        format!("{}.{name}", if self.relative { "relative" } else { "curve" })
    }

    pub fn render(
        &self,
        experiment: &Experiment,
        figures: &Figures,
    ) -> Result<String, ExperimentError> {
        let frame = Frame { title: &self.title, x: &self.x, y: &self.y, log: self.log };
        let (trial, models) = (&self.trial, self.models(experiment));
        let of_first = |prefix| {
            models.iter().flat_map(move |model| figures.series_under(trial, model, prefix))
        };
        let drawn = match &self.draw {
            Drawing::Bars(groups) => {
                let mut bars = Vec::new();
                for (group, metric) in groups {
                    let unit = Unit::of(metric);
                    for (at, model) in models.iter().enumerate() {
                        // Colour ties a model's bars together, so a single group needs none.
                        let colour = if groups.len() > 1 { at } else { 0 };
                        let Some(spread) = Spread::of(figures.values(trial, model, metric)) else {
                            continue;
                        };
                        let (value, error) =
                            (unit.shown(spread.mean), unit.shown(spread.deviation.unwrap_or(0.0)));
                        bars.push(Bar { group, name: model, colour, value, error });
                    }
                }
                plot::bars(&frame, &bars)
            }
            Drawing::Correlations => {
                let bar = |(name, r): (_, &[f64])| {
                    Some(Bar { group: "", name, colour: 0, value: *r.first()?, error: 0.0 })
                };
                let mut bars: Vec<Bar<'_>> = of_first("correlation.").filter_map(bar).collect();
                bars.sort_by(|a, b| b.value.total_cmp(&a.value));
                plot::bars(&frame, &bars)
            }
            Drawing::Curve(name) => {
                let curve = |model| {
                    figures
                        .series(trial, model, &self.curve_key(name))
                        .iter()
                        .zip(self.first_step..)
                };
                let points = |model| curve(model).map(|(&y, step)| (f64::from(step), y)).collect();
                let lines: Vec<_> =
                    models.iter().map(|name| Line { name, points: points(name) }).collect();
                plot::lines(&frame, &lines)
            }
            Drawing::Histogram => {
                let edge = |bin: usize| bin as f64 / HISTOGRAM_BINS as f64;
                let step = |(bin, &rows): (usize, &f64)| [(edge(bin), rows), (edge(bin + 1), rows)];
                let outline = |(name, bins): (_, &[f64])| Line {
                    name,
                    points: bins.iter().enumerate().flat_map(step).collect(),
                };
                plot::lines(&frame, &of_first("histogram.").map(outline).collect::<Vec<_>>())
            }
        };
        drawn.map_err(|error| ExperimentError::Drawing(error.to_string()))
    }
}
