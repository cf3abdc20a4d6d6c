use ids_linalg::Real;

use super::{Formula, KernelFunction, Pair};

pub(super) struct Sigmoid;

impl Formula for Sigmoid {
    #[inline(always)]
    fn value(pair: Pair, constants: KernelFunction) -> f64 {
        (pair.dot + constants.offset).fast_tanh()
    }

    fn is_semidefinite(_: KernelFunction) -> bool {
        false
    }
}
