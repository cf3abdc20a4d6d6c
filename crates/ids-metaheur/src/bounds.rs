use ids_core::{FitError, ensure_memory};

use crate::Point;

/// Why some ranges are not a box. Dimensions count from zero.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum BoundsError {
    #[error("a box needs at least one dimension")]
    Empty,
    #[error("a box of {dimensions} dimensions does not fit in memory")]
    TooLarge { dimensions: usize },
    #[error("dimension {dimension} runs from {lower} to {upper}, which is not a finite range")]
    NotFinite { dimension: usize, lower: f64, upper: f64 },
    #[error("dimension {dimension} runs from {lower} down to {upper}; put the lower bound first")]
    Reversed { dimension: usize, lower: f64, upper: f64 },
}

impl From<BoundsError> for FitError {
    fn from(error: BoundsError) -> Self {
        Self::Source(Box::new(error))
    }
}

/// The box to search: a closed range for each dimension. Equal bounds hold a dimension fixed.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    lower: Vec<f64>,
    upper: Vec<f64>,
}

impl Bounds {
    /// A box from a `(lower, upper)` pair for each dimension.
    pub fn new(ranges: impl IntoIterator<Item = (f64, f64)>) -> Result<Self, BoundsError> {
        let (lower, upper): (Vec<f64>, Vec<f64>) = ranges.into_iter().unzip();
        if lower.is_empty() {
            return Err(BoundsError::Empty);
        }
        for (dimension, (&lower, &upper)) in lower.iter().zip(&upper).enumerate() {
            if !(upper - lower).is_finite() {
                return Err(BoundsError::NotFinite { dimension, lower, upper });
            }
            if lower > upper {
                return Err(BoundsError::Reversed { dimension, lower, upper });
            }
        }
        Ok(Self { lower, upper })
    }

    /// A box with the same range in every dimension.
    pub fn cube(dimensions: usize, lower: f64, upper: f64) -> Result<Self, BoundsError> {
        ensure_memory(16.0 * dimensions as f64, "use fewer dimensions")
            .map_err(|_| BoundsError::TooLarge { dimensions })?;
        Self::new(std::iter::repeat_n((lower, upper), dimensions))
    }

    /// How many values a point has.
    pub fn dimensions(&self) -> usize {
        self.lower.len()
    }

    /// Whether `values` is a point of this box.
    pub fn contains(&self, values: &[f64]) -> bool {
        values.len() == self.dimensions()
            && values.iter().zip(self.ranges()).all(|(&x, (lower, upper))| lower <= x && x <= upper)
    }

    /// Stretches a point of the unit cube onto the box. The result is inside, whatever came in.
    pub(crate) fn stretch(&self, point: &[f64]) -> Vec<f64> {
        let stretch = |(&share, (lower, upper)): (&f64, (f64, f64))| {
            let value = lower + share * (upper - lower);
            // Unlike `clamp`, these comparisons also replace NaN.
            let value = if value > lower { value } else { lower };
            if value < upper { value } else { upper }
        };
        point.iter().zip(self.ranges()).map(stretch).collect()
    }

    /// Shrinks a point of the box into the unit cube.
    pub(crate) fn shrink(&self, values: &[f64]) -> Point {
        let shrink = |(&value, (lower, upper)): (&f64, (f64, f64))| {
            if lower < upper { (value - lower) / (upper - lower) } else { 0.5 }
        };
        values.iter().zip(self.ranges()).map(shrink).collect()
    }

    fn ranges(&self) -> impl Iterator<Item = (f64, f64)> {
        self.lower.iter().copied().zip(self.upper.iter().copied())
    }
}
