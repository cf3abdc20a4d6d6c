//! A false-alarm budget for any classifier, by split conformal prediction: some normal rows are
//! held out of the fit, and a row raises an alert when few enough of them score as high.

mod calibration;
mod draws;
mod held_out;
mod split;

use ids_core::FitError;
use serde::{Deserialize, Serialize};

pub use self::calibration::Calibration;
pub use self::draws::{Draws, Survey};
pub(crate) use self::held_out::HeldOut;
pub(crate) use self::split::Split;

/// The setting that gives any model a budget.
pub const FALSE_ALARM_RATE: &str = "false_alarm_rate";

/// The held-out rows that are kept, unless the budget is so small that it needs more.
const USUAL_ROWS: usize = 20_000;
/// The held-out rows that should lie above the threshold, for it to be steady.
const TAIL_ROWS: f64 = 20.0;
const MOST_ROWS: usize = 1_000_000;

/// The share of normal rows that may raise an alert.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Budget(f64);

impl TryFrom<f64> for Budget {
    type Error = FitError;

    fn try_from(rate: f64) -> Result<Self, FitError> {
        let allowed = "a fraction from 0.000001 to 0.5, such as 0.01 for 1%";
        FitError::require((1e-6..=0.5).contains(&rate), FALSE_ALARM_RATE, rate, allowed)?;
        Ok(Self(rate))
    }
}

impl From<Budget> for f64 {
    fn from(budget: Budget) -> Self {
        budget.0
    }
}

impl Budget {
    /// The fewest held-out rows with which a p-value can be as low as the budget.
    pub fn fewest_rows(self) -> usize {
        let guess = (1.0 / self.0) as usize - 1;
        guess + usize::from(p_value(0, guess) > self.0)
    }

    /// Refuses to go on with fewer normal rows than are `needed`.
    pub(crate) fn require(self, needed: usize, found: usize) -> Result<(), FitError> {
        let rate = self.0;
        if found < needed {
            Err(FitError::TooFewNormalRows { rate, needed, found })
        } else {
            Ok(())
        }
    }

    fn most_rows(self) -> usize {
        ((TAIL_ROWS / self.0) as usize).clamp(USUAL_ROWS, MOST_ROWS)
    }
}

/// Of a row that `as_high` of the `held_out` rows match or beat. The row itself counts among both.
fn p_value(as_high: usize, held_out: usize) -> f64 {
    (as_high + 1) as f64 / (held_out + 1) as f64
}
