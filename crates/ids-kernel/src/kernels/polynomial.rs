use super::{Formula, HIGHEST_DEGREE, KernelFunction, Pair};

pub(super) struct Polynomial;

impl Formula for Polynomial {
    /// Repeated squaring in a fixed number of steps, which vectorises where `powi` does not.
    #[inline(always)]
    fn value(pair: Pair, constants: KernelFunction) -> f64 {
        let (mut base, mut result) = (pair.dot + constants.offset, 1.0);
        for bit in 0..=HIGHEST_DEGREE.ilog2() {
            result *= if (constants.degree >> bit) & 1 == 1 { base } else { 1.0 };
            base *= base;
        }
        result
    }

    fn is_semidefinite(constants: KernelFunction) -> bool {
        constants.offset >= 0.0
    }
}
