use std::fmt;

use ids_core::FitError;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The ridge `λ` in `(HᵀWH + λI) β = HᵀWT`: the papers' `1 / C`, and scikit-learn's `alpha`.
///
/// As a setting it is `"auto"` or a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ridge {
    /// The value with the lowest estimated leave-one-out error on the training rows.
    Auto,
    /// This value. Zero gives the pseudo-inverse.
    Fixed(f64),
}

impl Ridge {
    /// Refuses a negative or infinite ridge.
    pub fn check(self) -> Result<(), FitError> {
        let Self::Fixed(ridge) = self else { return Ok(()) };
        FitError::require(ridge >= 0.0 && ridge.is_finite(), "ridge", ridge, "auto, or 0 or more")
    }
}

/// The ridges that [`Ridge::Auto`] tries, two a decade, for sums whose diagonal averages `scale`
/// and whose products rounded at `epsilon`.
///
/// The lowest is well above that rounding. The highest comes first, so that a tie goes to it.
pub(crate) fn candidates(scale: f64, epsilon: f64) -> Vec<f64> {
    let scale = if scale > 0.0 { scale } else { 1.0 };
    let lowest = (50.0 * epsilon).max(5e-10);
    let shares = (0..).map(|step| 10f64.powf(1.0 - f64::from(step) / 2.0));
    shares.take_while(|&share| share >= lowest).map(|share| share * scale).collect()
}

/// The first of `candidates` with the lowest error.
pub(crate) fn best(candidates: &[f64], error: impl Fn(usize) -> f64) -> f64 {
    let errors = (0..candidates.len()).map(|at| (candidates[at], error(at)));
    errors
        .fold(
            (candidates[0], f64::INFINITY),
            |best, next| if next.1 < best.1 { next } else { best },
        )
        .0
}

impl Serialize for Ridge {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::Fixed(ridge) => serializer.serialize_f64(*ridge),
        }
    }
}

impl<'de> Deserialize<'de> for Ridge {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AutoOrNumber)
    }
}

struct AutoOrNumber;

impl de::Visitor<'_> for AutoOrNumber {
    type Value = Ridge;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("auto or a number")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Ridge, E> {
        let wrong = || E::invalid_value(de::Unexpected::Str(text), &self);
        (text == "auto").then_some(Ridge::Auto).ok_or_else(wrong)
    }

    fn visit_f64<E>(self, ridge: f64) -> Result<Ridge, E> {
        Ok(Ridge::Fixed(ridge))
    }

    fn visit_i64<E>(self, ridge: i64) -> Result<Ridge, E> {
        Ok(Ridge::Fixed(ridge as f64))
    }

    fn visit_u64<E>(self, ridge: u64) -> Result<Ridge, E> {
        Ok(Ridge::Fixed(ridge as f64))
    }
}
