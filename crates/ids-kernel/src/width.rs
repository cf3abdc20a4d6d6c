use ids_core::{Dataset, FitError, Layout, Samples};
use serde::{Deserialize, Serialize};

use crate::Kernel;
use crate::tuning::LeaveOneOut;

/// What the features are divided by: the Gaussian's `σ`. All columns of a one-hot group share one.
///
/// As a setting it is `"auto"`, a number, or a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "expected auto, a number, or a list of numbers")]
pub enum Width {
    /// One width, from the training rows: by leave-one-out error for the Gaussian kernel, and
    /// the root mean square length of a row for the others.
    Auto,
    /// This width for every feature.
    #[serde(untagged)]
    Shared(f64),
    /// A width for each feature, numbers first and then categories.
    #[serde(untagged)]
    PerFeature(Vec<f64>),
}

impl Width {
    /// A width for each feature of `sample`.
    pub(crate) fn resolve(&self, kernel: Kernel, sample: &Dataset) -> Result<Vec<f64>, FitError> {
        let shared = |width| vec![width; sample.layout().features()];
        let widths = match self {
            Self::Shared(width) => shared(*width),
            Self::PerFeature(widths) => widths.clone(),
            Self::Auto if kernel == Kernel::Gaussian => {
                LeaveOneOut::new(sample)?.best_shared_width()?.widths
            }
            Self::Auto => {
                let numbers = sample.rows().all_numbers().iter();
                let squares: f64 = numbers.map(|&x| f64::from(x).powi(2)).sum();
                let hot = sample.layout().categories().len() as f64;
                shared(root_or_one(squares / sample.len() as f64 + hot))
            }
        };
        check(&widths, sample.layout())?;
        Ok(widths)
    }
}

/// The root of a mean square, as a width. Rows that are all alike can take any.
pub(crate) fn root_or_one(square: f64) -> f64 {
    if square > 0.0 { square.sqrt() } else { 1.0 }
}

pub(crate) fn check(widths: &[f64], layout: &Layout) -> Result<(), FitError> {
    let count = format_args!("a list of {} for {} features", widths.len(), layout.features());
    FitError::require(widths.len() == layout.features(), "width", count, "one for each feature")?;
    // Within this range, the square of any `f32` over a width is finite.
    let in_range = |width: &f64| (1e-100..=1e100).contains(width);
    widths
        .iter()
        .try_for_each(|w| FitError::require(in_range(w), "width", w, "between 1e-100 and 1e100"))
}
