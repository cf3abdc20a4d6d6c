use std::ops::Range;

use ids_core::Seed;
use rayon::prelude::*;

use super::standing::Standing;
use crate::point::points_per_task;
use crate::{Point, Scored};

/// A designed experiment on which of a few random changes improve the best point.
///
/// The rows of a two-level orthogonal array say which changes each trial makes. Every change is in
/// half of the rows, and every pair in a quarter, so each row tells something about every change.
pub(super) struct Experiment {
    /// Row 0, which changes nothing and is already scored.
    base: Scored,
    changes: Vec<Change>,
}

/// New values for a run of coordinates. Adjacent ones often belong together, as a node's weights do.
struct Change {
    run: Range<usize>,
    values: Vec<f64>,
}

impl Experiment {
    /// Cuts the coordinates into at most `runs` equal parts, and draws a run in each afresh.
    pub fn draw(base: Scored, runs: usize, seed: Seed) -> Self {
        let mut random = seed.stream("orthogonal");
        let dimensions = base.point.len();
        let runs = runs.min(dimensions);
        // Lengths are log-uniform, since nothing says whether short or long runs will pay.
        let exponent = random.unit();
        let change = |part: usize| {
            let part = part * dimensions / runs..(part + 1) * dimensions / runs;
            let length = ((part.len() as f64 + 1.0).powf(exponent) as usize).min(part.len());
            let start = part.start + random.below(part.len() - length + 1);
            let values = (0..length).map(|_| random.unit()).collect();
            Change { run: start..start + length, values }
        };
        Self { base, changes: (0..runs).map(change).collect() }
    }

    /// The points of rows 1 and up.
    pub fn trials(&self) -> Vec<Point> {
        let rows = (1..(self.changes.len() + 1).next_power_of_two()).into_par_iter();
        let rows = rows.with_min_len(points_per_task(self.base.point.len()));
        rows.map(|row| self.apply(|change| makes(row, change))).collect()
    }

    /// The base with every change that helped on average, unless that is one of the rows.
    pub fn conclude(&self, trials: &[Scored]) -> Option<Point> {
        let rows = [std::slice::from_ref(&self.base), trials].concat();
        let standing = Standing::within(&rows);
        let total = |change, made| -> f64 {
            let half = (0..rows.len()).filter(|&row| makes(row, change) == made);
            half.map(|row| standing.of(rows[row].fitness)).sum()
        };
        let changes = || 0..self.changes.len();
        let helped: Vec<bool> =
            changes().map(|change| total(change, true) < total(change, false)).collect();
        let is_row = |row| changes().all(|change| makes(row, change) == helped[change]);
        (!(0..rows.len()).any(is_row)).then(|| self.apply(|change| helped[change]))
    }

    fn apply(&self, chosen: impl Fn(usize) -> bool) -> Point {
        let mut point = self.base.point.clone();
        for (_, change) in self.changes.iter().enumerate().filter(|&(index, _)| chosen(index)) {
            Point::make_mut(&mut point)[change.run.clone()].copy_from_slice(&change.values);
        }
        point
    }
}

/// The array: Sylvester's Hadamard matrix without its constant column.
fn makes(row: usize, change: usize) -> bool {
    (row & (change + 1)).count_ones() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seven_trials_find_the_best_of_128_combinations_of_a_separable_function() {
        let score = |point: Point| Scored { fitness: point.iter().sum(), point };
        for seed in 0..20 {
            let experiment = Experiment::draw(score(vec![0.5; 100].into()), 7, Seed(seed));
            let mut tried: Vec<Scored> = experiment.trials().into_iter().map(score).collect();
            assert_eq!(tried.len(), 7);
            tried.extend(experiment.conclude(&tried).map(score));
            tried.push(experiment.base.clone());

            let all =
                (0..128).map(|mask| score(experiment.apply(|change| mask >> change & 1 == 1)));
            let lowest = all.map(|each| each.fitness).fold(f64::INFINITY, f64::min);
            assert!(tried.iter().any(|trial| trial.fitness == lowest), "seed {seed}");
        }
    }
}
