//! The kernels. A new one is a variant of [`Kernel`] and an arm of [`KernelFunction::apply`]; if
//! it is positive semidefinite, say so in [`KernelFunction::is_semidefinite`] for a faster solve.

use ids_core::FitError;
use ids_linalg::Real;
use serde::{Deserialize, Serialize};

/// A Gaussian's exponent stops here, so that products of outputs never turn subnormal and slow.
const LOWEST_EXPONENT: f64 = -40.0;
/// Above this, the columns of a polynomial kernel span more digits than `f64` has.
const HIGHEST_DEGREE: u32 = 16;

/// How alike two rows `u` and `v` are, once each feature is divided by its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    /// `exp(−‖u − v‖² / 2)`
    Gaussian,
    /// `(u·v + offset)^degree`
    Polynomial,
    /// `u·v + offset`
    Linear,
    /// `tanh(u·v + offset)`, which is not positive semidefinite.
    Sigmoid,
}

/// A [`Kernel`] with its constants.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelFunction {
    /// The formula.
    pub kernel: Kernel,
    /// Its `degree`, if it has one.
    pub degree: u32,
    /// Its `offset`, if it has one.
    pub offset: f64,
}

impl KernelFunction {
    /// The Gaussian kernel, which has no constants.
    pub const GAUSSIAN: Self = Self { kernel: Kernel::Gaussian, degree: 1, offset: 0.0 };

    /// Whether its matrices never have a negative eigenvalue.
    pub fn is_semidefinite(self) -> bool {
        self.kernel == Kernel::Gaussian
            || (matches!(self.kernel, Kernel::Polynomial | Kernel::Linear) && self.offset >= 0.0)
    }

    pub(crate) fn check(self) -> Result<(), FitError> {
        let Self { degree, offset, .. } = self;
        FitError::require((1..=HIGHEST_DEGREE).contains(&degree), "degree", degree, "1 to 16")?;
        FitError::require(offset.is_finite(), "offset", offset, "a finite number")
    }

    /// Turns each `u·v` of `values` into the kernel, given `‖u‖²` and each `‖v‖²`.
    #[inline(always)]
    pub(crate) fn apply(self, values: &mut [f64], square: f64, squares: &[f64]) {
        // A `for` loop, because `for_each` would not be inlined with the vector instructions.
        macro_rules! each {
            (|$dot:ident, $other:pat_param| $kernel:expr) => {
                for (value, &$other) in values.iter_mut().zip(squares) {
                    let $dot = *value;
                    *value = $kernel;
                }
            };
        }
        match self.kernel {
            Kernel::Gaussian => each!(|dot, other| {
                (dot - 0.5 * (square + other)).clamp(LOWEST_EXPONENT, 0.0).fast_exp()
            }),
            Kernel::Polynomial => each!(|dot, _| power(dot + self.offset, self.degree)),
            Kernel::Linear => each!(|dot, _| dot + self.offset),
            Kernel::Sigmoid => each!(|dot, _| (dot + self.offset).fast_tanh()),
        }
    }
}

/// Repeated squaring in a fixed number of steps, which vectorises where `powi` does not.
#[inline(always)]
fn power(mut base: f64, degree: u32) -> f64 {
    let mut result = 1.0;
    for bit in 0..=HIGHEST_DEGREE.ilog2() {
        result *= if (degree >> bit) & 1 == 1 { base } else { 1.0 };
        base *= base;
    }
    result
}
