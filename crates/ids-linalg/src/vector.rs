use crate::Real;

/// Runs `work` compiled for the widest vector instructions that this processor has.
///
/// Only code that is inlined into `work` gains, so mark the closure and what it calls
/// `#[inline(always)]`, and keep its loops simple enough for the compiler to vectorise.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `sum += scale * values`, for use inside [`vectorised`].
#[inline(always)]
pub fn add_scaled<T: Real>(sum: &mut [T], scale: T, values: &[T]) {
    sum.iter_mut().zip(values).for_each(|(sum, &value)| *sum += scale * value);
}

/// The dot product, for use inside [`vectorised`]. It adds in the same order on every processor.
#[inline(always)]
pub fn dot<T: Real>(left: &[T], right: &[T]) -> T {
    const LANES: usize = 32;
    let (left, left_rest) = left.as_chunks::<LANES>();
    let (right, right_rest) = right.as_chunks::<LANES>();
    let mut lanes = [T::zero(); LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    let rest: T = left_rest.iter().zip(right_rest).map(|(&a, &b)| a * b).sum();
    lanes.into_iter().sum::<T>() + rest
}

/// Replaces each `x` by `ln(1 + |x|)` with the sign of `x`. NaN stays NaN.
///
/// It gives the same bits on every processor, which the platform's logarithm does not.
pub fn signed_log1p(values: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || values.iter_mut().for_each(|x| *x = log1p(x.abs()).copysign(*x)),
    );
}

#[inline(always)]
fn log1p(x: f32) -> f32 {
    // 1 + x = 2^power * fraction, with the fraction between √½ and √2.
    let sum = 1.0 + x;
    let power =
        (sum.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let fraction = f32::from_bits(sum.to_bits().wrapping_sub((power << 23) as u32));
    // Near zero, x itself keeps the digits that 1 + x lost.
    let excess = if power == 0 { x } else { fraction - 1.0 };
    // ln(fraction) = 2 artanh(z).
    let z = excess / (2.0 + excess);
    let square = z * z;
    let series = 1.0 + square * (1.0 / 3.0 + square * (0.2 + square * (1.0 / 7.0 + square / 9.0)));
    let log = power as f32 * std::f32::consts::LN_2 + 2.0 * z * series;
    if x.is_finite() { log } else { x }
}
