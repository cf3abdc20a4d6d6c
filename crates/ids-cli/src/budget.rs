//! The false-alarm budget, as a share of normal rows or as alerts a day.

use anyhow::{Context, Result};
use ids_data::{Pace, USABLE_TIMES};
use ids_detector::{Budget, Model};

use crate::text::{note, number};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct BudgetFlags {
    /// The share of normal rows that may raise an alert [default: the model's; 0.01 for a new detector]
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    false_alarm_rate: Option<f64>,
    /// The same budget as a count, at the pace of the training traffic
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    false_alerts_per_day: Option<f64>,
}

impl BudgetFlags {
    /// The rate that is asked for, if it is known before the data is read.
    pub fn as_rate(&self) -> Result<Option<f64>> {
        Ok(self.false_alarm_rate.map(Budget::try_from).transpose()?.map(f64::from))
    }

    pub fn is_by_the_day(&self) -> bool {
        self.false_alerts_per_day.is_some()
    }

    /// The rate that is asked for, for traffic of this `pace`.
    pub fn rate_at(&self, pace: Option<Pace>) -> Result<Option<f64>> {
        let Some(alerts) = self.false_alerts_per_day else { return self.as_rate() };
        let rows = pace.map(|pace| pace.rows_a_day()).with_context(|| {
            format!("--false-alerts-per-day needs training rows that have times ({USABLE_TIMES}); use --false-alarm-rate")
        })?;
        let rate = number(alerts / rows);
        note(format_args!(
            "{alerts} of {rows:.0} normal rows a day is a false-alarm rate of {rate}"
        ));
        Ok(Some(Budget::try_from(rate.parse::<f64>()?)?.into()))
    }

    /// Moves the threshold of `model`, if that is asked for.
    pub fn apply_to(&self, model: &mut Model) -> Result<()> {
        self.rate_at(model.pace())?.map(|rate| model.set_false_alarm_rate(rate)).transpose()?;
        Ok(model.check_ready()?)
    }
}

/// What the budget of `model` comes to in a day, if it has one and its rows had times.
pub fn by_the_day(model: &Model) -> Option<String> {
    let (rate, pace) = model.false_alarm_rate().zip(model.pace())?;
    let rows = pace.rows_a_day();
    let alerts =
        if rate * rows < 10.0 { number(rate * rows) } else { format!("{:.0}", rate * rows) };
    let units = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
    let is_fit = |&(_, length): &(_, f64)| pace.seconds >= 2.0 * length;
    let (unit, length) = units.into_iter().find(is_fit).unwrap_or(("seconds", 1.0));
    Some(format!(
        "about {alerts} false alerts a day, which is {}% of {rows:.0} normal rows, going by {:.0} {unit} of traffic",
        number(100.0 * rate),
        pace.seconds / length
    ))
}
