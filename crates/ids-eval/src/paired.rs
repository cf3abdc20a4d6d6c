//! How far a figure can be trusted, and whether two models differ by more than chance.
//!
//! A rate varies with the test rows that happened to be drawn, and with the seed. Both variances
//! are estimated and added, with Welch and Satterthwaite's degrees of freedom. A model that makes
//! no random choice has only the first, and the test is then close to McNemar's.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Spread;

/// Here Student's t is the normal distribution to two digits, and its functions are still exact.
const MOST_FREEDOM: f64 = 1000.0;

/// A figure and its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The figure.
    pub mean: f64,
    /// Its standard error.
    pub error: f64,
    /// The degrees of freedom of that error.
    pub freedom: f64,
}

impl Estimate {
    /// The mean of one figure over two seeds or more.
    pub fn over_seeds(values: &[f64]) -> Option<Self> {
        let (spread, seeds) = (Spread::of(values)?, values.len() as f64);
        let error = spread.deviation? / seeds.sqrt();
        Some(Self { mean: spread.mean, error, freedom: seeds - 1.0 })
    }

    /// Half the width of its 95% confidence interval.
    pub fn margin(self) -> f64 {
        self.student().map_or(0.0, |t| self.error * t.inverse_cdf(0.975))
    }

    /// The chance of a figure this far from zero, to either side, if the true one is zero.
    pub fn p_value(self) -> f64 {
        match self.student() {
            Some(t) => 2.0 * t.sf(self.mean.abs() / self.error),
            None => f64::from(self.mean == 0.0),
        }
    }

    fn student(self) -> Option<StudentsT> {
        let freedom = self.freedom.min(MOST_FREEDOM);
        StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| self.error > 0.0)
    }
}

/// A share of test rows, such as a model's false-alarm rate, over one seed or more.
///
/// Rows come in groups. Duplicates are one group, since they are one piece of evidence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rate {
    /// For each group, the rows that counted and all rows, over all seeds.
    groups: Vec<[u32; 2]>,
    by_seed: Vec<f64>,
}

impl Rate {
    /// Adds one seed's rows, each as the number of its group and whether it counts.
    pub fn add_seed(&mut self, rows: impl IntoIterator<Item = (u32, bool)>) {
        let (mut hits, mut all) = (0, 0);
        for (group, is_hit) in rows {
            self.groups.resize(self.groups.len().max(group as usize + 1), [0, 0]);
            let tally = &mut self.groups[group as usize];
            *tally = [tally[0] + u32::from(is_hit), tally[1] + 1];
            (hits, all) = (hits + u64::from(is_hit), all + 1);
        }
        self.by_seed.extend(crate::ratio(hits, all));
    }

    /// The mean over the seeds. `None` for fewer than two groups.
    pub fn estimate(&self) -> Option<Estimate> {
        combine(self.influences().into_iter().flatten().collect(), &self.by_seed)
    }

    /// This rate less `other`, paired by group and by seed. One seed pairs with any number.
    pub fn minus(&self, other: &Self) -> Option<Estimate> {
        let (ours, theirs) = (self.influences(), other.influences());
        let difference = |group| match [&ours, &theirs].map(|of| of.get(group).copied().flatten()) {
            [None, None] => None,
            [ours, theirs] => Some(ours.unwrap_or(0.0) - theirs.unwrap_or(0.0)),
        };
        let influences = (0..ours.len().max(theirs.len())).filter_map(difference).collect();
        combine(influences, &differences(&self.by_seed, &other.by_seed))
    }

    /// The two-sided p-value of [`Rate::minus`]. It is never below that of a sign test in which
    /// every group agrees, so a handful of rows proves nothing.
    pub fn p_value(&self, other: &Self) -> Option<f64> {
        let groups = self.groups.iter().filter(|tally| tally[1] > 0).count();
        Some(self.minus(other)?.p_value().max(0.5f64.powf(groups as f64 - 1.0)))
    }

    /// How far each group that has rows moves the rate.
    fn influences(&self) -> Vec<Option<f64>> {
        let total = |at: usize| self.groups.iter().map(|tally| f64::from(tally[at])).sum::<f64>();
        let (rate, rows) = (total(0) / total(1), total(1));
        let influence = |&[hits, all]: &[u32; 2]| {
            (all > 0).then(|| (f64::from(hits) - rate * f64::from(all)) / rows)
        };
        self.groups.iter().map(influence).collect()
    }
}

/// `ours` less `theirs`, seed by seed. One value pairs with any number; other lengths must match.
pub(crate) fn differences(ours: &[f64], theirs: &[f64]) -> Vec<f64> {
    let pair = ours.len() == theirs.len() || ours.len() == 1 || theirs.len() == 1;
    let pairs = ours.iter().cycle().zip(theirs.iter().cycle());
    pairs.take(if pair { ours.len().max(theirs.len()) } else { 0 }).map(|(a, b)| a - b).collect()
}

/// Each group's squared influence is a variance with one degree of freedom, so an error that rests
/// on a few groups is known to be rough.
fn combine(influences: Vec<f64>, by_seed: &[f64]) -> Option<Estimate> {
    let (mean, groups) = (Spread::of(by_seed)?.mean, influences.len() as f64);
    let of_groups = influences.iter().map(|x| (x * x * groups / (groups - 1.0), 1.0));
    let of_seeds = Estimate::over_seeds(by_seed).map(|seeds| (seeds.error.powi(2), seeds.freedom));
    let (variance, roughness) = (of_groups.chain(of_seeds))
        .fold((0.0, 0.0), |sums, (part, freedom)| (sums.0 + part, sums.1 + part * part / freedom));
    let freedom = if roughness > 0.0 { variance * variance / roughness } else { groups - 1.0 };
    (groups > 1.0).then(|| Estimate { mean, error: variance.sqrt(), freedom })
}

/// Holm's adjustment of `p_values`: the chance of any false finding among those that end below a
/// level is at most that level.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut highest) = (p_values.to_vec(), 0.0f64);
    for (rank, at) in order.into_iter().enumerate() {
        highest = highest.max(p_values[at] * (p_values.len() - rank) as f64);
        adjusted[at] = highest.min(1.0);
    }
    adjusted
}
