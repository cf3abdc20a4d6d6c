use std::fmt::Display;

use crate::Layout;

/// Rows, labels or weights that break the contract. Rows and features count from zero.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum InputError {
    #[error("a row needs at least one feature")]
    NoFeatures,
    #[error("{found} {what} were given where {expected} belong")]
    Length { what: &'static str, expected: usize, found: usize },
    #[error("the model takes rows of {expected}, but these have {found}")]
    Layout { expected: Layout, found: Layout },
    #[error("row {row}, feature {feature} is {value}, which is not a finite number")]
    NotFinite { row: usize, feature: usize, value: f32 },
    #[error("row {row} has category code {code} in a feature of {values} values")]
    Category { row: usize, code: u32, values: u32 },
    #[error("row {row} has label {label}, but there are only {classes} classes")]
    Label { row: usize, label: u32, classes: usize },
    #[error("row {row} has weight {weight}; a weight must be finite and not negative")]
    Weight { row: usize, weight: f64 },
    #[error("row {row} is too large to score; scale the features")]
    Overflow { row: usize },
}

/// Why a learner gave no model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum FitError {
    #[error("there are no rows to learn from")]
    Empty,
    #[error("all rows belong to one class; this model needs normal rows and attacks")]
    OneClass,
    #[error("class {class} has no rows")]
    EmptyClass { class: usize },
    #[error(
        "a false-alarm rate of {rate} needs at least {needed} normal rows, and there are {found}; \
         give more, or raise the rate"
    )]
    TooFewNormalRows { rate: f64, needed: usize, found: usize },
    #[error("{name}={value} is not allowed: it must be {allowed}")]
    Setting { name: &'static str, value: String, allowed: &'static str },
    #[error(
        "this fit needs {:.1} GB of memory and {:.1} GB is free; {advice}",
        needed / 1e9,
        available / 1e9
    )]
    Memory { needed: f64, available: f64, advice: &'static str },
    #[error("the fit broke down: {0}")]
    Numerical(String),
    #[error("the learner did not keep the sums that updating needs")]
    NoSums,
    #[error("the models have different {0}")]
    Unlike(&'static str),
    #[error("the fit was cancelled")]
    Cancelled,
    #[error(transparent)]
    Input(#[from] InputError),
    /// The [`Samples`](crate::Samples) could not be read.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
}

impl FitError {
    /// Refuses the setting `name` unless `holds`. `allowed` completes "it must be ...".
    pub fn require(
        holds: bool,
        name: &'static str,
        value: impl Display,
        allowed: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Setting { name, value: value.to_string(), allowed }) }
    }

    /// Wraps an error of the arithmetic underneath.
    pub fn numerical(cause: impl Display) -> Self {
        Self::Numerical(cause.to_string())
    }
}
