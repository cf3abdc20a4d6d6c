//! Which normal rows are held out of a fit.

use std::borrow::Cow;
use std::ops::Range;

use ids_core::{
    Dataset, Features, FitError, Layout, NORMAL, Rows, Samples, Seed, blocks, in_one_block,
};

use super::{Budget, HeldOut};

/// The share of normal rows that is held out, and the most that it rises to when rows are few.
const SHARE: f64 = 0.25;
const LARGEST_SHARE: f64 = 0.5;
/// The most times that are sorted to find where the latest period begins.
const MOST_TIMES: usize = 1 << 20;

/// Samples parted into a [`HeldOut`] and the rest.
pub(crate) struct Split<'a> {
    pub held_out: HeldOut,
    /// How many normal rows there were.
    pub normal_rows: usize,
    rest: Rest<'a>,
}

/// A row's place in time. Its number settles ties.
type Moment = (f64, usize);

impl<'a> Split<'a> {
    /// The normal rows that a first fit needs.
    pub fn fewest_rows(budget: Budget) -> usize {
        (budget.fewest_rows() as f64 / LARGEST_SHARE) as usize
    }

    /// Holds out enough rows for `budget` where it can: the latest if rows have times, since
    /// neighbours in time are nearly copies, and otherwise random ones.
    pub fn new(samples: &'a dyn Samples, budget: Budget, seed: Seed) -> Result<Self, FitError> {
        let share = |rows: usize| match rows >= Self::fewest_rows(budget) {
            true => SHARE.max(budget.fewest_rows() as f64 / rows as f64),
            false => SHARE,
        };
        Self::with_share(samples, share, budget, seed)
    }

    /// Holds out every normal row.
    pub fn whole(samples: &'a dyn Samples, budget: Budget, seed: Seed) -> Result<Self, FitError> {
        Self::with_share(samples, |_| 1.0, budget, seed)
    }

    fn with_share(
        samples: &'a dyn Samples,
        share: impl Fn(usize) -> f64,
        budget: Budget,
        seed: Seed,
    ) -> Result<Self, FitError> {
        let mut survey = Survey::of(samples)?;
        let mut random = seed.stream("held-out rows");
        // A row of weight 3 stands for three, of which any number may be drawn.
        let rows = survey.rows.max(survey.weight as usize);
        let (share, unit) = (share(rows), survey.weight / rows.max(1) as f64);
        // Rounded at random, or a run of tiny updates would never hold a row out.
        let wanted = ((share * rows as f64 + random.between(1e-6, 1.0)) as usize).min(rows);
        let period = survey.start_of_latest(wanted);
        let mut class_weights = samples.class_weights()?;
        let mut rest = Rest { samples, period, drawn: Vec::new(), unit, class_weights: Vec::new() };
        let mut weight = survey.weight;
        if period.is_some() {
            weight = 0.0;
            each_normal(samples, |row| weight += f64::from(rest.is_late(row.moment)) * row.weight)?;
        }

        // One draw from each of `count` equal runs of rows.
        let pool = (weight / unit).round() as usize;
        let count = wanted.min(budget.most_rows()).min(pool);
        let edge = |run: usize| (run as u128 * pool as u128 / count as u128) as usize;
        let draw = |run| (edge(run) + random.below(edge(run + 1) - edge(run))) as f64 + 0.5;
        let mut draws = (0..count).map(draw).collect::<Vec<_>>().into_iter().peekable();
        let (mut features, mut passed) =
            (Features::with_capacity(samples.layout().clone(), count), 0.0);
        each_normal(samples, |row| {
            if period.is_none() || rest.is_late(row.moment) {
                passed += row.weight / unit;
                while draws.next_if(|&draw| draw < passed).is_some() {
                    features.extend(row.features);
                    rest.drawn.push(row.number);
                }
            }
        })?;

        let held_weight = if period.is_some() { weight } else { unit * count as f64 };
        class_weights.iter_mut().take(1).for_each(|normal| *normal -= held_weight.min(*normal));
        rest.class_weights = class_weights;
        let share = if count < wanted { count as f64 / rows as f64 } else { share };
        let keys = rest.drawn.iter().map(|_| share * random.unit()).collect();
        Ok(Self { held_out: HeldOut { features, keys, share }, normal_rows: rows, rest })
    }

    /// Which rows are held out, in words.
    pub fn describe(&self) -> String {
        let which = if self.rest.period.is_some() { "from the latest period" } else { "at random" };
        format!("{} of {} normal rows, {which}", self.rest.drawn.len(), self.normal_rows)
    }

    /// What `learn` makes of the rows that are not held out.
    pub fn learn_rest<T, E: From<FitError>>(
        &self,
        learn: impl FnOnce(&dyn Samples) -> Result<T, E>,
    ) -> Result<T, E> {
        match in_one_block(&self.rest)? {
            // Learners that sample rows do better without those that weigh nothing.
            Some(all) => learn(&all.into_owned().without_weightless()),
            None => learn(&self.rest),
        }
    }
}

struct NormalRow<'a> {
    number: usize,
    features: Rows<'a>,
    weight: f64,
    moment: Option<Moment>,
}

fn each_normal(samples: &dyn Samples, mut each: impl FnMut(NormalRow<'_>)) -> Result<(), FitError> {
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

/// The normal rows.
#[derive(Default)]
struct Survey {
    rows: usize,
    weight: f64,
    /// Of all of them, or of evenly spaced ones; empty if they have no times.
    moments: Vec<Moment>,
}

impl Survey {
    fn of(samples: &dyn Samples) -> Result<Self, FitError> {
        let (mut survey, stride) = (Self::default(), samples.len().div_ceil(MOST_TIMES));
        each_normal(samples, |row| {
            survey.moments.extend(row.moment.filter(|_| survey.rows % stride == 0));
            survey.rows += 1;
            survey.weight += row.weight;
        })?;
        Ok(survey)
    }

    fn start_of_latest(&mut self, rows: usize) -> Option<Moment> {
        let late = (rows as f64 * self.moments.len() as f64 / self.rows as f64).ceil() as usize;
        let at = self.moments.len().checked_sub(late).filter(|_| late > 0)?;
        let order = |a: &Moment, b: &Moment| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        Some(*self.moments.select_nth_unstable_by(at, order).1)
    }
}

/// The samples, with the held-out weight taken off their rows.
struct Rest<'a> {
    samples: &'a dyn Samples,
    /// Normal rows from here on are all left out, whether drawn or not.
    period: Option<Moment>,
    /// In order, and once for each time that a row was drawn.
    drawn: Vec<usize>,
    /// The weight of one draw.
    unit: f64,
    class_weights: Vec<f64>,
}

impl Rest<'_> {
    fn is_late(&self, moment: Option<Moment>) -> bool {
        self.period.is_some() && moment >= self.period
    }
}

impl Samples for Rest<'_> {
    fn layout(&self) -> &Layout {
        self.samples.layout()
    }

    fn classes(&self) -> usize {
        self.samples.classes()
    }

    fn len(&self) -> usize {
        self.samples.len()
    }

    fn read(&self, rows: Range<usize>) -> Result<Cow<'_, Dataset>, FitError> {
        let block = self.samples.read(rows.clone())?.into_owned();
        let mut weights = block.weights().to_vec();
        let first = self.drawn.partition_point(|&row| row < rows.start);
        for row in self.drawn[first..].iter().take_while(|row| rows.contains(row)) {
            weights[row - rows.start] = (weights[row - rows.start] - self.unit).max(0.0);
        }
        for (at, &time) in block.times().unwrap_or_default().iter().enumerate() {
            if block.labels()[at] == NORMAL && self.is_late(Some((time, rows.start + at))) {
                weights[at] = 0.0;
            }
        }
        Ok(Cow::Owned(block.with_weights(weights)?))
    }

    fn class_weights(&self) -> Result<Vec<f64>, FitError> {
        Ok(self.class_weights.clone())
    }
}
