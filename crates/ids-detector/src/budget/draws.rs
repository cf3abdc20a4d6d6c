//! Which normal rows to hold out, settled from counts alone, so that the rows may lie in parts.

use ids_core::{FitError, NORMAL, Rows, Samples, Seed, blocks};
use serde::{Deserialize, Serialize};

use super::Budget;

/// The most times that are sorted to find where the latest period begins.
const MOST_TIMES: usize = 1 << 20;

/// A row's place in time. Its number settles ties.
pub(super) type Moment = (f64, usize);

/// The normal rows of some samples, in brief.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The rows of every class.
    length: usize,
    rows: usize,
    weight: f64,
    /// Of all of them, or of evenly spaced ones; empty if they have no times.
    moments: Vec<Moment>,
}

/// The normal rows that a budget holds out of some samples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draws {
    /// Normal rows from here on are all left out, and only they are drawn.
    pub(super) period: Option<Moment>,
    /// The weight of one draw.
    pub(super) unit: f64,
    /// For each draw in order, the units of weight that come before it, and its key.
    pub(super) places: Vec<(f64, f64)>,
    pub(super) share: f64,
    /// How many normal rows they were drawn from.
    pub(crate) normal_rows: usize,
}

pub(super) struct NormalRow<'a> {
    pub number: usize,
    pub features: Rows<'a>,
    pub weight: f64,
    pub moment: Option<Moment>,
}

impl Survey {
    /// The survey of `samples`, which are all or some of `all_rows` rows.
    pub(crate) fn of(samples: &dyn Samples, all_rows: usize) -> Result<Self, FitError> {
        let mut survey = Self { length: samples.len(), ..Self::default() };
        let stride = all_rows.div_ceil(MOST_TIMES).max(1);
        each_normal(samples, |row| {
            survey.moments.extend(row.moment.filter(|_| survey.rows.is_multiple_of(stride)));
            survey.rows += 1;
            survey.weight += row.weight;
        })?;
        Ok(survey)
    }

    /// `late_weight` gives the weight of the normal rows from some moment on.
    pub(super) fn draws(
        mut self,
        share: impl Fn(usize) -> f64,
        budget: Budget,
        seed: Seed,
        late_weight: impl FnOnce(Moment) -> Result<f64, FitError>,
    ) -> Result<Draws, FitError> {
        let mut random = seed.stream("held-out rows");
        // A row of weight 3 stands for three, of which any number may be drawn.
        let rows = self.rows.max(self.weight as usize);
        let (share, unit) = (share(rows), self.weight / rows.max(1) as f64);
        // Rounded at random, or a run of tiny updates would never hold a row out.
        let wanted = ((share * rows as f64 + random.between(1e-6, 1.0)) as usize).min(rows);
        let period = self.start_of_latest(wanted);
        let weight = period.map_or(Ok(self.weight), late_weight)?;

        // One draw from each of `count` equal runs of rows.
        let pool = (weight / unit).round() as usize;
        let count = wanted.min(budget.most_rows()).min(pool);
        let edge = |run: usize| (run as u128 * pool as u128 / count as u128) as usize;
        let draw = |run| (edge(run) + random.below(edge(run + 1) - edge(run))) as f64 + 0.5;
        let places: Vec<f64> = (0..count).map(draw).collect();
        let share = if count < wanted { count as f64 / rows as f64 } else { share };
        let places = places.into_iter().map(|place| (place, share * random.unit())).collect();
        Ok(Draws { period, unit, places, share, normal_rows: rows })
    }

    /// The draws of each of `parts`, as they fall when the parts follow one another in one table.
    pub(super) fn draws_of_parts(
        mut parts: Vec<Self>,
        share: impl Fn(usize) -> f64,
        budget: Budget,
        seed: Seed,
    ) -> Result<Vec<Draws>, FitError> {
        let mut whole = Self::default();
        for part in &mut parts {
            part.moments.iter_mut().for_each(|(_, number)| *number += whole.length);
            whole.moments.extend(&part.moments);
            whole.length += part.length;
            whole.rows += part.rows;
            whole.weight += part.weight;
        }
        if parts.iter().any(|part| part.rows > 0 && part.moments.is_empty()) {
            whole.moments.clear();
        }
        let late_weight = |start| Ok(parts.iter().map(|part| part.pool(Some(start))).sum());
        let all = whole.draws(share, budget, seed, late_weight)?;

        let (mut rest, mut first_row, mut passed) = (&all.places[..], 0, 0.0);
        let of_part = |part: &Self| {
            let (start, before) = (first_row, passed);
            (first_row, passed) = (start + part.length, before + part.pool(all.period) / all.unit);
            let own = rest.split_off(..rest.partition_point(|&(place, _)| place < passed));
            let places = own.into_iter().flatten().map(|(place, key)| (place - before, *key));
            let period = all.period.map(|(time, number)| (time, number.saturating_sub(start)));
            Draws { period, places: places.collect(), ..all }
        };
        Ok(parts.iter().map(of_part).collect())
    }

    /// The weight that can be drawn from, as far as its moments tell.
    fn pool(&self, period: Option<Moment>) -> f64 {
        let Some(start) = period else { return self.weight };
        let late = self.moments.iter().filter(|&&moment| moment >= start).count();
        self.weight * late as f64 / self.moments.len().max(1) as f64
    }

    fn start_of_latest(&mut self, rows: usize) -> Option<Moment> {
        let late = (rows as f64 * self.moments.len() as f64 / self.rows as f64).ceil() as usize;
        let at = self.moments.len().checked_sub(late).filter(|_| late > 0)?;
        let order = |a: &Moment, b: &Moment| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        Some(*self.moments.select_nth_unstable_by(at, order).1)
    }
}

impl Draws {
    /// Says that so many rows were `drawn`, and how.
    pub(crate) fn describe(&self, drawn: usize) -> String {
        let which = if self.period.is_some() { "from the latest period" } else { "at random" };
        format!("{drawn} of {} normal rows, {which}", self.normal_rows)
    }
}

pub(super) fn each_normal(
    samples: &dyn Samples,
    mut each: impl FnMut(NormalRow<'_>),
) -> Result<(), FitError> {
    let mut start = 0;
    for block in blocks(samples) {
        let block = block?;
        let rows = block.rows();
        for (at, (&label, &weight)) in block.labels().iter().zip(block.weights()).enumerate() {
            if label == NORMAL && weight > 0.0 {
                let (number, features) = (start + at, rows.slice(at..at + 1));
                let moment = block.times().map(|times| (times[at], number));
                each(NormalRow { number, features, weight, moment });
            }
        }
        start += block.len();
    }
    Ok(())
}
