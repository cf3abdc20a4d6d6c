use super::{Formula, KernelFunction, Pair};

pub(super) struct Linear;

impl Formula for Linear {
    #[inline(always)]
    fn value(pair: Pair, constants: KernelFunction) -> f64 {
        pair.dot + constants.offset
    }

    fn is_semidefinite(constants: KernelFunction) -> bool {
        constants.offset >= 0.0
    }
}
