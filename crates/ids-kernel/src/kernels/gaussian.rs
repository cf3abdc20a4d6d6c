use ids_linalg::Real;

use super::{Formula, KernelFunction, Pair};

/// The exponent stops here, so that products of outputs never turn subnormal and slow.
const LOWEST_EXPONENT: f64 = -40.0;

pub(super) struct Gaussian;

impl Formula for Gaussian {
    #[inline(always)]
    fn value(pair: Pair, _: KernelFunction) -> f64 {
        (-0.5 * pair.squared_distance).clamp(LOWEST_EXPONENT, 0.0).fast_exp()
    }

    fn is_semidefinite(_: KernelFunction) -> bool {
        true
    }
}
