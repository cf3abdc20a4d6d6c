use rayon::prelude::*;

use crate::point::points_per_task;
use crate::{Point, Scored};

/// Coordinates of the food centre that one task adds up.
const FOOD_BLOCK: usize = 1024;

/// Places a fitness between the best so far and the herd's worst.
pub(super) struct Standing {
    best: f64,
    worst: f64,
}

impl Standing {
    pub fn new(best: f64, herd: &[Scored]) -> Self {
        // One infinite fitness would make all the finite ones look alike.
        let finite = herd.iter().map(|krill| krill.fitness).filter(|fitness| fitness.is_finite());
        Self { best, worst: finite.fold(best, f64::max) }
    }

    /// Between the best and the worst of `group`.
    pub fn within(group: &[Scored]) -> Self {
        Self::new(group.iter().map(|member| member.fitness).fold(f64::INFINITY, f64::min), group)
    }

    /// `K̂(i, best)`, from 0 for the best to 1 for the worst. Equation 5 is a difference of two.
    pub fn of(&self, fitness: f64) -> f64 {
        if fitness == f64::INFINITY {
            1.0
        } else if fitness <= self.best {
            0.0
        } else {
            // Halves cannot overflow, and `min` also replaces the NaN of 0 / 0.
            ((fitness / 2.0 - self.best / 2.0) / (self.worst / 2.0 - self.best / 2.0)).min(1.0)
        }
    }
}

/// Equation 11: the mean of the herd's positions, weighted by 1 / fitness.
pub(super) fn food_centre(herd: &[Scored]) -> Point {
    let standing = Standing::within(herd);
    let lowest = standing.best;
    let weight = |fitness: f64| match lowest {
        f64::INFINITY => 1.0,
        _ if fitness == f64::INFINITY => 0.0,
        _ if lowest > 0.0 => lowest / fitness,
        // The equation needs a positive fitness, so rescale it to run from 1 to 2.
        _ => 1.0 / (1.0 + standing.of(fitness)),
    };
    let total: f64 = herd.iter().map(|krill| weight(krill.fitness)).sum();

    let mut centre = vec![0.0; herd[0].point.len()];
    let blocks = centre.par_chunks_mut(FOOD_BLOCK).with_min_len(points_per_task(FOOD_BLOCK));
    blocks.enumerate().for_each(|(block, centre)| {
        for krill in herd {
            let share = weight(krill.fitness) / total;
            let coordinates = &krill.point[block * FOOD_BLOCK..];
            centre.iter_mut().zip(coordinates).for_each(|(sum, x)| *sum += share * x);
        }
        centre.iter_mut().for_each(|x| *x = x.min(1.0));
    });
    centre.into()
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn food(fitness: [f64; 3]) -> f64 {
        let krill = |(x, fitness)| Scored { point: vec![x; 5000].into(), fitness };
        let herd: Vec<Scored> = [0.0, 0.6, 0.9].into_iter().zip(fitness).map(krill).collect();
        food_centre(&herd)[4999]
    }

    #[test]
    fn the_food_centre_takes_any_fitness() {
        let infinity = f64::INFINITY;
        assert_abs_diff_eq!(food([1.0, 2.0, infinity]), 0.3 / 1.5);
        assert_abs_diff_eq!(food([-4.0, 0.0, infinity]), 0.3 / 1.5);
        assert_abs_diff_eq!(food([f64::MIN, f64::MAX, infinity]), 0.3 / 1.5);
        assert_abs_diff_eq!(food([0.0; 3]), 0.5);
        assert_abs_diff_eq!(food([infinity; 3]), 0.5);
    }
}
