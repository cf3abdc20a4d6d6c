//! Which normal rows are held out of a fit.

use std::borrow::Cow;
use std::ops::Range;

use ids_core::{Dataset, Features, FitError, Layout, NORMAL, Samples, Seed, in_one_block};

use super::draws::{Moment, each_normal};
use super::{Budget, Draws, HeldOut, Survey};

/// The share of normal rows that is held out, and the most that it rises to when rows are few.
const SHARE: f64 = 0.25;
const LARGEST_SHARE: f64 = 0.5;

/// Samples parted into a [`HeldOut`] and the rest.
pub(crate) struct Split<'a> {
    pub held_out: HeldOut,
    /// How many normal rows there were.
    pub normal_rows: usize,
    draws: Draws,
    rest: Rest<'a>,
}

impl<'a> Split<'a> {
    /// The normal rows that a first fit needs.
    pub fn fewest_rows(budget: Budget) -> usize {
        (budget.fewest_rows() as f64 / LARGEST_SHARE) as usize
    }

    /// Holds out enough rows for `budget` where it can: the latest if rows have times, since
    /// neighbours in time are nearly copies, and otherwise random ones.
    pub fn new(samples: &'a dyn Samples, budget: Budget, seed: Seed) -> Result<Self, FitError> {
        Self::with_share(samples, |rows| Self::share(rows, budget), budget, seed)
    }

    /// The draws that [`Split::new`] would make in each of `parts`, were they one table.
    pub fn draws_of_parts(
        parts: Vec<Survey>,
        budget: Budget,
        seed: Seed,
    ) -> Result<Vec<Draws>, FitError> {
        Survey::draws_of_parts(parts, |rows| Self::share(rows, budget), budget, seed)
    }

    fn share(rows: usize, budget: Budget) -> f64 {
        match rows >= Self::fewest_rows(budget) {
            true => SHARE.max(budget.fewest_rows() as f64 / rows as f64),
            false => SHARE,
        }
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
        let late_weight = |start| {
            let mut weight = 0.0;
            each_normal(samples, |row| {
                weight += f64::from(row.moment >= Some(start)) * row.weight
            })?;
            Ok(weight)
        };
        let survey = Survey::of(samples, samples.len())?;
        Self::by(samples, survey.draws(share, budget, seed, late_weight)?)
    }

    /// Holds out the rows of `draws`.
    pub fn by(samples: &'a dyn Samples, draws: Draws) -> Result<Self, FitError> {
        let Draws { period, unit, share, normal_rows, .. } = draws;
        let class_weights = samples.class_weights()?;
        let mut rest = Rest { samples, period, drawn: Vec::new(), unit, class_weights };
        let mut places = draws.places.iter().peekable();
        let mut features = Features::with_capacity(samples.layout().clone(), places.len());
        let (mut keys, mut passed, mut weight) = (Vec::new(), 0.0, 0.0);
        each_normal(samples, |row| {
            if period.is_none() || rest.is_late(row.moment) {
                (passed, weight) = (passed + row.weight / unit, weight + row.weight);
                while let Some(&(_, key)) = places.next_if(|&&(place, _)| place < passed) {
                    features.extend(row.features);
                    keys.push(key);
                    rest.drawn.push(row.number);
                }
            }
        })?;
        let held_weight = if period.is_some() { weight } else { unit * keys.len() as f64 };
        rest.class_weights.iter_mut().take(1).for_each(|all| *all -= held_weight.min(*all));
        Ok(Self { held_out: HeldOut { features, keys, share }, normal_rows, draws, rest })
    }

    /// Which rows are held out, in words.
    pub fn describe(&self) -> String {
        self.draws.describe(self.rest.drawn.len())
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
