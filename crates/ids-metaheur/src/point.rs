use std::sync::Arc;

use ids_core::Seed;
use rayon::prelude::*;

/// A point of the unit cube. Clones share their coordinates, so remembering one costs nothing.
pub type Point = Arc<[f64]>;

/// A point and its fitness.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// Where it is.
    pub point: Point,
    /// Lower is better. It is finite or `+∞`, which also stands for the objective's NaN.
    pub fitness: f64,
}

/// Work on fewer coordinates than this is not worth handing to another thread.
const TASK_COORDINATES: usize = 4096;

/// How many points of this size make one task.
pub(crate) fn points_per_task(dimensions: usize) -> usize {
    TASK_COORDINATES.div_ceil(dimensions)
}

/// `count` points, with each coordinate `place(dimension, u)` for a `u` uniform in `[0, 1)`.
pub(crate) fn scatter(
    count: usize,
    dimensions: usize,
    seed: Seed,
    place: impl Fn(usize, f64) -> f64 + Sync,
) -> Vec<Point> {
    let point = |index| {
        let mut random = seed.nth(index).stream("scatter");
        (0..dimensions).map(|dimension| place(dimension, random.unit())).collect()
    };
    (0..count).into_par_iter().with_min_len(points_per_task(dimensions)).map(point).collect()
}

/// `count` points, uniform over the unit cube.
pub(crate) fn uniform(count: usize, dimensions: usize, seed: Seed) -> Vec<Point> {
    scatter(count, dimensions, seed, |_, share| share)
}

/// The root mean square of the coordinates' differences: 1 across the cube, in any dimension.
pub(crate) fn distance(left: &[f64], right: &[f64]) -> f64 {
    // Separate sums let the compiler use vector instructions without reordering anything.
    const LANES: usize = 16;
    let dimensions = left.len();
    let (left, left_rest) = left.as_chunks::<LANES>();
    let (right, right_rest) = right.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            lanes[lane] += (left[lane] - right[lane]).powi(2);
        }
    }
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(a, b)| (a - b).powi(2)).sum();
    ((lanes.iter().sum::<f64>() + rest) / dimensions as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_matches_a_closed_form() {
        // The mean of 1², 2², ..., n² is (n + 1)(2n + 1) / 6.
        for n in [1, 15, 16, 37] {
            let ramp: Vec<f64> = (1..=n).map(|step| step as f64 + 2.0).collect();
            let expected = (((n + 1) * (2 * n + 1)) as f64 / 6.0).sqrt();
            approx::assert_relative_eq!(distance(&ramp, &vec![2.0; n]), expected);
        }
    }
}
