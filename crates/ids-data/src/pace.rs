//! How fast normal rows come, which turns a false-alarm rate into alerts a day.

use std::collections::BTreeMap;

use ids_core::NORMAL;
use serde::{Deserialize, Serialize};

use crate::{Classes, DataError, Table};

const DAY: f64 = 86_400.0;
/// A longer silence is taken for a break between recordings.
const LONGEST_PAUSE: f64 = 3600.0;
const BLOCK_ROWS: usize = 1 << 16;

/// The normal rows of some traffic, and the time that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// How many normal rows there were.
    pub normal_rows: usize,
    /// From the first row to the last, less pauses of over an hour.
    pub seconds: f64,
}

impl Pace {
    /// That of two stretches of traffic, one after the other.
    pub fn pooled(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        first.into_iter().chain(second).reduce(|a, b| Self {
            normal_rows: a.normal_rows.saturating_add(b.normal_rows),
            seconds: a.seconds + b.seconds,
        })
    }

    /// That of `table`, if its rows have times that cover any.
    pub fn of(table: &Table, classes: &Classes) -> Result<Option<Self>, DataError> {
        // The first and the last time of each hour, between which no pause is too long.
        let mut hours = BTreeMap::<i64, (f64, f64)>::new();
        for start in (0..table.len()).step_by(BLOCK_ROWS) {
            let rows = start..table.len().min(start + BLOCK_ROWS);
            for time in table.times_of(rows)?.unwrap_or_default() {
                let hour = (time / LONGEST_PAUSE).floor() as i64;
                let (first, last) = hours.entry(hour).or_insert((time, time));
                (*first, *last) = (first.min(time), last.max(time));
            }
        }
        let times: Vec<f64> = hours.into_values().flat_map(<[f64; 2]>::from).collect();
        let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
        let seconds: f64 = steps.filter(|&step| step <= LONGEST_PAUSE).sum();
        let labels = table.label_counts().zip(classes.classify(table).1);
        let normal_rows = labels.filter(|&(_, class)| class == NORMAL).map(|(it, _)| it.1).sum();
        Ok((seconds > 0.0 && normal_rows > 0).then_some(Self { normal_rows, seconds }))
    }

    /// The normal rows of one day.
    pub fn rows_a_day(&self) -> f64 {
        self.normal_rows as f64 * DAY / self.seconds
    }
}
