//! A `[[chart]]`: which figures it needs, and what it draws of them.

use indexmap::IndexMap;
use serde::Deserialize;

use super::axis::Axis;
use super::definition::{Shown, rows_named};
use super::entrant::Entrant;
use super::measured::{HISTOGRAM_BINS, false_alarm_rates, recalls};
use super::metric::Unit;
use super::plot::{self, Bar, Frame, Line};
use super::{Experiment, ExperimentError, Figures};
use crate::Spread;

/// An SVG file made from one trial's figures.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chart {
    /// The file's name, without `.svg`.
    pub name: String,
    pub title: String,
    pub trial: String,
    #[serde(default)]
    pub models: Vec<String>,
    pub x: Option<String>,
    pub y: Option<String>,
    #[serde(default)]
    pub log: bool,
    /// The number of a curve's first value.
    #[serde(default)]
    pub first_step: u32,
    /// Whether each curve is divided by its first value.
    #[serde(default)]
    pub relative: bool,
    pub draw: Drawing,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Drawing {
    /// A group of bars for each of these metrics, with a bar for each model.
    Bars(IndexMap<String, String>),
    /// Each model's curve of this name, against the step.
    Curve(String),
    /// This metric against the setting that is swept.
    Sweep(String),
    /// Detection against false alarms.
    #[default]
    Roc,
    /// The same, with false alarms on a logarithmic axis.
    Detection,
    PrecisionRecall,
    /// The first model's attack scores, for normal rows and for attacks.
    Histogram,
    /// Each feature's correlation with the class, in the training file.
    Correlations,
}

impl Chart {
    /// Spells out its models, and checks them and its name.
    pub fn resolve(&mut self, models: &IndexMap<String, Entrant>) -> Result<(), ExperimentError> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if self.name.is_empty() || !self.name.chars().all(is_plain) {
            let name = &self.name;
            return Err(ExperimentError::Invalid(format!(
                "chart name {name:?} must be letters, digits and dashes"
            )));
        }
        self.models = rows_named(&self.models, models)?;
        if matches!(self.draw, Drawing::Histogram | Drawing::Correlations) {
            self.models.truncate(1);
        }
        Ok(())
    }

    pub fn shown(&self) -> Shown<'_> {
        let (metrics, series) = match &self.draw {
            Drawing::Bars(groups) => (groups.values().map(String::as_str).collect(), None),
            Drawing::Sweep(metric) => (vec![metric.as_str()], None),
            Drawing::Curve(name) if self.relative => (Vec::new(), Some(format!("relative.{name}"))),
            Drawing::Curve(name) => (Vec::new(), Some(format!("curve.{name}"))),
            Drawing::Roc | Drawing::Detection => {
                (vec!["binary.false_alarm_rate", "binary.detection_rate"], Some("roc".into()))
            }
            Drawing::PrecisionRecall => {
                (vec!["binary.detection_rate", "binary.precision"], Some("precision".into()))
            }
            Drawing::Histogram => (Vec::new(), Some("histogram.".into())),
            Drawing::Correlations => (Vec::new(), Some("correlation.".into())),
        };
        let models = self.models.iter().map(String::as_str).collect();
        Shown { trial: &self.trial, models, metrics, series }
    }

    pub fn draws_correlations(&self) -> bool {
        matches!(self.draw, Drawing::Correlations)
    }

    pub fn is_timing(&self) -> bool {
        self.shown().metrics.iter().any(|metric| Unit::of(metric) == Unit::Seconds)
    }

    /// As a file of its own.
    pub fn render(
        &self,
        experiment: &Experiment,
        figures: &Figures,
    ) -> Result<String, ExperimentError> {
        self.render_as(false, &experiment.models, figures)
    }

    /// With `is_panel`, small and without its title and legend.
    pub fn render_as(
        &self,
        is_panel: bool,
        models: &IndexMap<String, Entrant>,
        figures: &Figures,
    ) -> Result<String, ExperimentError> {
        let (false_alarms, detection) = ("False alarms (%)", "Detection (%)");
        let swept = self.models.iter().find_map(|model| models.get(model)?.swept.iter().last());
        let (x, y) = match &self.draw {
            Drawing::Roc => (Axis::percent(false_alarms), Axis::percent(detection)),
            Drawing::Detection => (Axis::fitted(false_alarms, true), Axis::percent(detection)),
            Drawing::PrecisionRecall => {
                (Axis::percent("Recall (%)"), Axis::fitted("Precision (%)", false))
            }
            Drawing::Sweep(metric) => {
                (Axis::fitted(swept.map_or("", |it| it.0), self.log), Axis::fitted(metric, false))
            }
            _ => (Axis::fitted("", false), Axis::fitted("", self.log)),
        };
        let (x, y) = (x.titled(self.x.as_deref()), y.titled(self.y.as_deref()));
        let frame = Frame { title: &self.title, x, y, is_panel };
        let drawn = match &self.draw {
            Drawing::Bars(groups) => plot::bars(&frame, &self.bars(groups, figures)),
            Drawing::Correlations => {
                let bar = |(name, r): (_, &[f64])| {
                    Some(Bar { group: "", name, colour: 0, value: *r.first()?, error: 0.0 })
                };
                let correlations =
                    figures.series_under(&self.trial, &self.models[0], "correlation.");
                let mut bars: Vec<Bar<'_>> = correlations.into_iter().filter_map(bar).collect();
                bars.sort_by(|a, b| b.value.total_cmp(&a.value));
                plot::bars(&frame, &bars)
            }
            Drawing::Histogram => plot::lines(&frame, &self.histograms(figures)),
            Drawing::Sweep(metric) => plot::lines(&frame, &self.sweeps(metric, models, figures)),
            _ => {
                let lines = self.models.iter().map(|model| self.curve(model, figures));
                plot::lines(&frame, &lines.collect::<Vec<_>>())
            }
        };
        drawn.map_err(|error| ExperimentError::Drawing(error.to_string()))
    }

    fn bars<'a>(&'a self, groups: &'a IndexMap<String, String>, figures: &Figures) -> Vec<Bar<'a>> {
        let mut bars = Vec::new();
        for (group, metric) in groups {
            let unit = Unit::of(metric);
            for (at, model) in self.models.iter().enumerate() {
                // Colour ties a model's bars together, so a single group needs none.
                let colour = if groups.len() > 1 { at } else { 0 };
                bars.extend(Spread::of(figures.values(&self.trial, model, metric)).map(|spread| {
                    let error = unit.shown(spread.deviation.unwrap_or(0.0));
                    Bar { group, name: model, colour, value: unit.shown(spread.mean), error }
                }));
            }
        }
        bars
    }

    /// One model's series, and a dot where its own verdicts lie.
    fn curve<'a>(&self, model: &'a str, figures: &Figures) -> Line<'a> {
        let Shown { trial, metrics, series, .. } = self.shown();
        let values = figures.series(trial, model, &series.unwrap_or_default()).iter().copied();
        let percent = |(x, y): (f64, f64)| (100.0 * x, 100.0 * y);
        let points = match self.draw {
            Drawing::Roc => {
                let origin = values.clone().take(1).map(|_| (0.0, 0.0));
                origin.chain(false_alarm_rates().zip(values)).map(percent).collect()
            }
            Drawing::Detection => false_alarm_rates().zip(values).map(percent).collect(),
            Drawing::PrecisionRecall => recalls().zip(values).map(percent).collect(),
            _ => (self.first_step..).map(f64::from).zip(values).collect(),
        };
        let mean = |at: usize| figures.mean(trial, model, metrics.get(at)?);
        Line { name: model, points, dots: mean(0).zip(mean(1)).map(percent).into_iter().collect() }
    }

    fn histograms<'a>(&self, figures: &'a Figures) -> Vec<Line<'a>> {
        let edge = |bin: usize| bin as f64 / HISTOGRAM_BINS as f64;
        let step = |(bin, &rows): (usize, &f64)| [(edge(bin), rows), (edge(bin + 1), rows)];
        let outline = |(name, bins): (_, &[f64])| Line {
            name,
            points: bins.iter().enumerate().flat_map(step).collect(),
            dots: Vec::new(),
        };
        let histograms = figures.series_under(&self.trial, &self.models[0], "histogram.");
        histograms.into_iter().map(outline).collect()
    }

    /// A line through the rows that differ only in the last setting that they sweep.
    fn sweeps<'a>(
        &'a self,
        metric: &str,
        models: &IndexMap<String, Entrant>,
        figures: &Figures,
    ) -> Vec<Line<'a>> {
        let point = |model: &'a String| {
            let (key, value) = models.get(model)?.swept.iter().last()?;
            let y = Unit::of(metric).shown(figures.mean(&self.trial, model, metric)?);
            Some((model.rsplit_once(&format!(", {key}="))?.0, (value.as_f64()?, y)))
        };
        let mut lines: IndexMap<&str, Vec<(f64, f64)>> = IndexMap::new();
        for (name, point) in self.models.iter().filter_map(point) {
            lines.entry(name).or_default().push(point);
        }
        lines
            .into_iter()
            .map(|(name, points)| Line { name, dots: points.clone(), points })
            .collect()
    }
}
