//! Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin
//! (2005).
//!
//! With `β = label · α`, the dual is to maximise `Σ label · β − ½ βᵀKβ`, where `Σ β = 0` and each
//! `β` stays within its bounds. Its slope in one `β` is that row's `label − (Kβ)`.

use super::cache::KernelCache;

/// The curvature along two identical rows is zero; this stands in for it.
const LEAST_CURVATURE: f32 = 1e-12;

/// The coefficient `β` of one row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub slope: f64,
}

impl Variable {
    pub(super) fn can_rise(&self) -> bool {
        self.value < self.high
    }

    pub(super) fn can_fall(&self) -> bool {
        self.value > self.low
    }

    pub(super) fn is_free(&self) -> bool {
        self.can_rise() && self.can_fall()
    }
}

/// Improves `variables` until none that can rise has a slope `tolerance` above one that can fall,
/// or for `max_steps` steps. Returns the steps taken. It leaves the slopes to the caller.
#[inline(always)]
pub(super) fn optimise(
    variables: &mut [Variable],
    cache: &mut KernelCache<'_>,
    tolerance: f64,
    max_steps: usize,
) -> usize {
    // The searches read plain arrays, in which a variable at its bound is barred by an infinity.
    let bar = |is_open: bool| if is_open { 0.0 } else { f32::INFINITY };
    let mut slopes: Vec<f64> = variables.iter().map(|v| v.slope).collect();
    let mut rise_bars: Vec<f32> = variables.iter().map(|v| bar(v.can_rise())).collect();
    let mut fall_bars: Vec<f32> = variables.iter().map(|v| bar(v.can_fall())).collect();
    let mut merits = vec![0.0; variables.len()];
    let mut level = slopes[0];
    for step in 0..max_steps {
        // Slopes are measured from the last pair's, so that `f32` keeps their differences.
        for ((merit, slope), bar) in merits.iter_mut().zip(&slopes).zip(&rise_bars) {
            *merit = (slope - level) as f32 - bar;
        }
        let up = position_of_largest(&merits);
        level = slopes[up];
        cache.load(up);
        let kernels = cache.row(up);
        let own = kernels[up];
        let curvature = |kernel: f32| (2.0 * (own - kernel)).max(LEAST_CURVATURE);

        let mut is_optimal = true;
        let candidates = slopes.iter().zip(&fall_bars).zip(kernels);
        for (merit, ((slope, bar), &kernel)) in merits.iter_mut().zip(candidates) {
            let gap = ((level - slope) as f32 - bar).max(0.0);
            is_optimal &= gap < tolerance as f32;
            *merit = gap * gap / curvature(kernel);
        }
        let down = position_of_largest(&merits);
        if is_optimal || merits[down] == 0.0 || !variables[up].can_rise() {
            return step;
        }

        let best = (level - slopes[down]) / f64::from(curvature(kernels[down]));
        let moved = transfer(variables, up, down, best);
        for at in [up, down] {
            rise_bars[at] = bar(variables[at].can_rise());
            fall_bars[at] = bar(variables[at].can_fall());
        }
        cache.load(down);
        for ((slope, &up), &down) in slopes.iter_mut().zip(cache.row(up)).zip(cache.row(down)) {
            *slope -= moved * (f64::from(up) - f64::from(down));
        }
    }
    max_steps
}

/// Moves as much of `wanted` from `down` to `up` as their bounds allow, and returns that.
fn transfer(variables: &mut [Variable], up: usize, down: usize, wanted: f64) -> f64 {
    let (rising, falling) = (variables[up], variables[down]);
    let (headroom, legroom) = (rising.high - rising.value, falling.value - falling.low);
    let moved = wanted.min(headroom).min(legroom);
    // A bound that is reached must be met exactly.
    variables[up].value = if moved == headroom { rising.high } else { rising.value + moved };
    variables[down].value = if moved == legroom { falling.low } else { falling.value - moved };
    moved
}

/// The first place of the largest value. Unlike a float maximum, an integer one vectorises.
#[inline(always)]
fn position_of_largest(values: &[f32]) -> usize {
    let key = |value: f32| {
        let bits = value.to_bits() as i32;
        bits ^ ((bits >> 31) & i32::MAX)
    };
    let largest = values.iter().fold(i32::MIN, |largest, &value| largest.max(key(value)));
    let place = |(&value, at)| if key(value) == largest { at } else { u32::MAX };
    values.iter().zip(0..values.len() as u32).map(place).fold(u32::MAX, u32::min) as usize
}
