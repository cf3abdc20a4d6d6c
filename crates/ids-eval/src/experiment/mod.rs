//! Experiments as TOML files: which models run on which data, and the tables and charts to make
//! of them. `docs/experiments.md` describes the file.
//!
//! [`Experiment::run`] measures [`Figures`]; everything else is rendered from those alone.

mod axis;
mod chart;
mod data;
mod definition;
mod entrant;
mod figures;
mod fit;
mod html;
mod journal;
mod measured;
mod metric;
mod plot;
mod provenance;
mod runner;
mod sheet;
mod table;
mod trained;
mod trial;
mod tuning;
mod verdict;

use ids_core::FitError;

pub use definition::{Experiment, Tier};
pub use figures::{Figures, Mismatch};
pub use html::{REPORT_START, html_report};
pub use provenance::{Provenance, Source};
pub use runner::{Bench, Scored, Watcher};
pub use sheet::{Cell, Column, Row, Sheet};

/// Why an experiment could not be read, run or rendered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ExperimentError {
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: String },
    #[error(transparent)]
    Unwritable(#[from] toml::ser::Error),
    #[error("there is no {kind} {name:?}; choose from {}", known.join(", "))]
    Unknown { kind: &'static str, name: String, known: Vec<String> },
    #[error("{0}")]
    Invalid(String),
    #[error(
        "{0} cannot be split by time: that needs {times}, in a column such as ts or timestamp", times = ids_data::USABLE_TIMES
    )]
    NoTimes(String),
    #[error("attacks cannot be held out in turn: the labels of {0} name fewer than two types")]
    OneAttack(String),
    #[error("the algorithm panicked")]
    Panic,
    #[error(transparent)]
    Watcher(std::io::Error),
    #[error("cannot draw the chart: {0}")]
    Drawing(String),
    #[error(transparent)]
    Model(#[from] ids_detector::Error),
    #[error(transparent)]
    Data(#[from] ids_data::DataError),
    #[error(transparent)]
    Metric(#[from] crate::MetricError),
    #[error(transparent)]
    Search(#[from] FitError),
}

impl ExperimentError {
    fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        Self::Unknown { kind, name: name.to_owned(), known: known.into_iter().cloned().collect() }
    }

    /// Whether it is no fault of the model that met it.
    fn ends_the_run(&self) -> bool {
        matches!(
            self,
            Self::Watcher(_)
                | Self::Search(FitError::Cancelled)
                | Self::Model(ids_detector::Error::Fit(FitError::Cancelled))
        )
    }
}

/// A rendered file of an experiment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// Its file name.
    pub name: String,
    /// Its Markdown or SVG.
    pub text: String,
}

impl Experiment {
    /// Each of its tables.
    pub fn sheets(&self, figures: &Figures) -> Vec<Sheet> {
        self.tables.iter().map(|table| table.sheet(self, figures)).collect()
    }

    /// `tables.md`, `timings.md` and each chart. Pages of times are left out if `figures` has none.
    pub fn pages(&self, figures: &Figures) -> Result<Vec<Page>, ExperimentError> {
        let is_known = |is_timing: bool| !is_timing || figures.has_timings();
        let mut pages = Vec::new();
        for (name, is_timing) in [("tables.md", false), ("timings.md", true)] {
            let tables = self.tables.iter().filter(|table| table.is_timing() == is_timing);
            let mut parts: Vec<String> =
                tables.map(|table| table.sheet(self, figures).markdown()).collect();
            if parts.is_empty() || !is_known(is_timing) {
                continue;
            }
            parts.insert(0, format!("# {}\n\n{}\n", self.title, self.about.trim()));
            let charts = self.charts.iter().filter(|chart| chart.is_timing() == is_timing);
            parts.extend(charts.map(|chart| format!("![{}]({}.svg)\n", chart.title, chart.name)));
            pages.push(Page { name: name.to_owned(), text: parts.join("\n") });
        }
        for chart in self.charts.iter().filter(|chart| is_known(chart.is_timing())) {
            pages.push(Page {
                name: format!("{}.svg", chart.name),
                text: chart.render(self, figures)?,
            });
        }
        Ok(pages)
    }
}
