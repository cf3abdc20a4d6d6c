#![doc = include_str!("../README.md")]

mod confusion;
#[cfg(feature = "experiments")]
mod evaluation;
#[cfg(feature = "experiments")]
pub mod experiment;
mod paired;
mod ranking;
pub mod split;
mod spread;

pub use confusion::{Confusion, Outcomes, precision_at_prevalence};
#[cfg(feature = "experiments")]
pub use evaluation::{AttackReport, BinaryReport, ClassReport, Detection, Evaluation, Report};
pub use paired::{Estimate, Rate, holm};
pub use ranking::Ranking;
pub use spread::Spread;

/// Input that no metric or split can be made of.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum MetricError {
    #[error("there are {labels} labels, but {predictions} predictions")]
    Length { labels: usize, predictions: usize },
    #[error("class {class} is out of range: there are {classes}")]
    Class { class: u32, classes: usize },
    #[error("the score of row {row} is NaN")]
    NanScore { row: usize },
    #[error("the share to hold out is {0}; it must be above 0 and below 1")]
    Share(f64),
    #[error("{folds} folds cannot be made of {rows} distinct rows")]
    Folds { folds: usize, rows: usize },
    #[error("the split leaves no rows to {0} on")]
    EmptySide(&'static str),
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn same_length(labels: usize, predictions: usize) -> Result<(), MetricError> {
    if labels == predictions { Ok(()) } else { Err(MetricError::Length { labels, predictions }) }
}
