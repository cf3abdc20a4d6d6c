//! The machine that parts two classes.
//!
//! Few rows end as support vectors. So each round runs SMO on a small working set (the free
//! coefficients and the worst violators), then brings all slopes up to date on all threads. It
//! ends only when the optimality conditions hold on every row.

use ids_core::{FitError, Rows, Stage};
use ids_linalg::{add_scaled, vectorised};
use rayon::prelude::*;

use super::cache::KernelCache;
use super::kernel::{Kernel, weighted_sum};
use super::smo::{Variable, optimise};
use crate::points::Blocks;
use crate::training::{Stop, overflow};

/// The fewest violators that a round takes from each side, if there are so many.
const NEWCOMERS: usize = 256;
/// A round ends once its own violation is this share of the overall one.
const ROUND_TOLERANCE: f64 = 0.1;
/// The most steps in a round, for each row of its working set.
const ROUND_STEPS: usize = 100;
/// Slopes that one thread updates at a time.
const TASK_ROWS: usize = 512;

/// What all pairs of classes share.
pub(super) struct Problem<'a> {
    pub rows: Rows<'a>,
    pub points: Vec<f32>,
    /// The most that each row's `α` may be.
    pub costs: Vec<f64>,
    pub kernel: Kernel,
    pub tolerance: f64,
    pub max_steps: usize,
    pub cache_bytes: usize,
}

/// A margin, `Σ coefficient · kernel(row, x) + bias`, which is positive for the first class.
pub(super) struct Machine {
    /// Row and coefficient.
    pub support: Vec<(usize, f64)>,
    pub bias: f64,
    pub steps: usize,
    pub stop: Stop,
}

impl Problem<'_> {
    /// Parts the rows `first` from the rows `second`.
    pub(super) fn solve(
        &self,
        first: &[usize],
        second: &[usize],
        stage: &Stage<'_>,
    ) -> Result<Machine, FitError> {
        let rows = [first, second].concat();
        let start = |(at, &row): (usize, &usize)| {
            let label = if at < first.len() { 1.0 } else { -1.0 };
            let bound: f64 = label * self.costs[row];
            Variable { value: 0.0, low: bound.min(0.0), high: bound.max(0.0), slope: label }
        };
        let mut variables: Vec<Variable> = rows.iter().enumerate().map(start).collect();
        let mut steps = 0;
        let stop = loop {
            let (top, bottom) = extreme_slopes(&variables);
            if !variables.iter().all(|v| v.slope.is_finite()) {
                return Err(overflow());
            } else if top - bottom < self.tolerance {
                break Stop::Converged;
            } else if steps >= self.max_steps {
                break Stop::IterationLimit;
            }
            let tolerance = (ROUND_TOLERANCE * (top - bottom)).max(0.5 * self.tolerance);
            match self.round(&rows, &mut variables, tolerance, self.max_steps - steps) {
                0 => break Stop::Stalled,
                taken => steps += taken,
            }
            stage.advance(0)?;
        };
        stage.advance(1)?;
        let coefficients = rows.iter().zip(&variables).map(|(&row, v)| (row, v.value));
        let support = coefficients.filter(|&(_, value)| value != 0.0).collect();
        Ok(Machine { support, bias: bias(&variables), steps, stop })
    }

    /// `Σ coefficient · row`, in one-hot columns.
    pub(super) fn normal(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let layout = self.rows.layout();
        let mut normal = vec![0.0; layout.one_hot_width()];
        for &(row, coefficient) in terms {
            add_scaled(&mut normal, coefficient, &self.rows.slice(row..row + 1).one_hot());
        }
        normal
    }

    fn point(&self, row: usize) -> &[f32] {
        let width = self.rows.layout().features();
        &self.points[row * width..][..width]
    }

    fn round(&self, rows: &[usize], all: &mut [Variable], tolerance: f64, steps: usize) -> usize {
        let chosen = working_set(all);
        let mut variables: Vec<Variable> = chosen.iter().map(|&at| all[at]).collect();
        let points: Vec<&[f32]> = chosen.iter().map(|&at| self.point(rows[at])).collect();
        let blocks = Blocks::new(self.rows.layout(), points.iter().copied());
        let mut cache = KernelCache::new(self.kernel, &points, blocks, self.cache_bytes);
        let steps = vectorised(
            #[inline(always)]
            || {
                optimise(
                    &mut variables,
                    &mut cache,
                    tolerance,
                    steps.min(ROUND_STEPS * chosen.len()),
                )
            },
        );
        // This thread may take up another pair while it waits below; it must not hold two caches.
        drop(cache);

        let mut changes = Vec::new();
        for (&at, new) in chosen.iter().zip(variables) {
            if new.value != all[at].value {
                changes.push((rows[at], new.value - all[at].value));
                all[at].value = new.value;
            }
        }
        self.update_slopes(rows, all, &changes);
        steps
    }

    fn update_slopes(&self, rows: &[usize], variables: &mut [Variable], changes: &[(usize, f64)]) {
        let layout = self.rows.layout();
        let all = variables.par_iter_mut().zip(rows).with_min_len(TASK_ROWS);
        if self.kernel == Kernel::Linear {
            let normal = self.normal(changes);
            all.for_each(|(variable, &row)| {
                let numbers = self.rows.numbers(row).iter().zip(&normal);
                let codes = layout.hot_columns(self.rows.codes(row)).map(|at| normal[at]);
                variable.slope -= numbers.map(|(&x, w)| f64::from(x) * w).chain(codes).sum::<f64>();
            });
        } else {
            let changed = Blocks::new(layout, changes.iter().map(|&(row, _)| self.point(row)));
            let amounts: Vec<f64> = changes.iter().map(|&(_, amount)| amount).collect();
            all.for_each_init(
                || vec![0.0; changes.len()],
                |kernels, (variable, &row)| {
                    self.kernel.row(self.point(row), &changed, kernels);
                    variable.slope -= weighted_sum(&amounts, kernels);
                },
            );
        }
    }
}

/// The highest slope that can rise, and the lowest that can fall. At the optimum the first is no
/// higher than the second.
fn extreme_slopes(variables: &[Variable]) -> (f64, f64) {
    let slopes =
        |can: fn(&Variable) -> bool| variables.iter().filter(move |v| can(v)).map(|v| v.slope);
    let top = slopes(Variable::can_rise).fold(f64::MIN, f64::max);
    (top, slopes(Variable::can_fall).fold(f64::MAX, f64::min))
}

/// The free variables, and those at a bound that pull hardest away from it.
fn working_set(variables: &[Variable]) -> Vec<usize> {
    let (mut chosen, mut rising, mut falling) = (Vec::new(), Vec::new(), Vec::new());
    for (at, variable) in variables.iter().enumerate() {
        match (variable.can_rise(), variable.can_fall()) {
            (true, true) => chosen.push(at),
            (true, false) => rising.push((-variable.slope, at)),
            (false, _) => falling.push((variable.slope, at)),
        }
    }
    let count = NEWCOMERS.max(chosen.len() / 2);
    for mut side in [rising, falling] {
        if side.len() > count {
            side.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        }
        chosen.extend(side.iter().take(count).map(|&(_, at)| at));
    }
    chosen.sort_unstable();
    chosen
}

/// A free row lies on the margin, so its slope is the bias. With none, any value between the
/// extremes will do.
fn bias(variables: &[Variable]) -> f64 {
    let free: Vec<f64> = variables.iter().filter(|v| v.is_free()).map(|v| v.slope).collect();
    if free.is_empty() {
        let (top, bottom) = extreme_slopes(variables);
        return top.midpoint(bottom);
    }
    free.iter().sum::<f64>() / free.len() as f64
}

#[cfg(test)]
mod tests {
    use ids_core::conformance::clusters;
    use ids_core::{Run, Samples, Seed};

    use super::*;
    use crate::points::points;

    #[test]
    fn the_optimality_conditions_hold_on_every_row() {
        // Odd against even neighbours on a ring overlap, so that many rounds are needed.
        let data = clusters(3000, 8, Seed(1));
        let dense = data.rows().one_hot::<f64>();
        let row = |at: usize| &dense[at * 12..][..12];
        let (first, second): (Vec<usize>, Vec<usize>) =
            (0..data.len()).partition(|&at| data.labels()[at].is_multiple_of(2));
        let costs: Vec<f64> = (0..data.len()).map(|at| 0.5 + (at % 3) as f64).collect();

        for kernel in [Kernel::Gaussian { gamma: 0.25 }, Kernel::Linear] {
            let plain_kernel = |a: usize, b: usize| -> f64 {
                let cells = row(a).iter().zip(row(b));
                match kernel {
                    Kernel::Linear => cells.map(|(x, y)| x * y).sum(),
                    _ => (-0.25 * cells.map(|(x, y)| (x - y).powi(2)).sum::<f64>()).exp(),
                }
            };
            let problem = Problem {
                rows: data.rows(),
                points: points(data.rows()),
                costs: costs.clone(),
                kernel,
                tolerance: 1e-3,
                max_steps: usize::MAX,
                cache_bytes: 1 << 20,
            };
            let machine = problem.solve(&first, &second, &Run::new(0).stage("", 1)).unwrap();
            assert!(machine.support.len() > 2 * NEWCOMERS);
            assert!(machine.support.iter().map(|term| term.1).sum::<f64>().abs() < 1e-9);
            for (at, &cost) in costs.iter().enumerate() {
                let label = if first.binary_search(&at).is_ok() { 1.0 } else { -1.0 };
                let terms = machine.support.iter().map(|&(row, beta)| beta * plain_kernel(row, at));
                let margin = label * (terms.sum::<f64>() + machine.bias);
                let own = machine.support.iter().find(|term| term.0 == at);
                let alpha = own.map_or(0.0, |term| label * term.1);
                assert!((0.0..=cost).contains(&alpha));
                assert!(alpha == cost || margin > 1.0 - 1.1e-3, "{kernel:?}: {margin}");
                assert!(alpha == 0.0 || margin < 1.0 + 1.1e-3, "{kernel:?}: {margin}");
            }
        }
    }
}
