//! The kernels. Each is a file with a [`Formula`], and a line in the list of [`Kernel`].

mod gaussian;
mod linear;
mod polynomial;
mod sigmoid;

use ids_core::FitError;
use serde::{Deserialize, Serialize};

/// Above this, the columns of a polynomial kernel span more digits than `f64` has.
const HIGHEST_DEGREE: u32 = 16;

/// Two rows `u` and `v`, once each feature is divided by its width.
#[derive(Clone, Copy)]
struct Pair {
    /// `u·v`
    dot: f64,
    /// `‖u − v‖²`
    squared_distance: f64,
}

trait Formula {
    /// The kernel. With `#[inline(always)]` and no branch or call, it gets vector instructions.
    fn value(pair: Pair, constants: KernelFunction) -> f64;

    /// Whether its matrices never have a negative eigenvalue, which allows a faster solve.
    fn is_semidefinite(constants: KernelFunction) -> bool;
}

macro_rules! kernels {
    ($($variant:ident($meaning:literal) => $formula:ty,)+) => {
        /// How alike two rows `u` and `v` are, once each feature is divided by its width.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Kernel {
            $(#[doc = concat!("`", $meaning, "`")] $variant,)+
        }

        impl Kernel {
            /// Every kernel.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl KernelFunction {
            /// Whether its matrices never have a negative eigenvalue.
            pub fn is_semidefinite(self) -> bool {
                match self.kernel {
                    $(Kernel::$variant => <$formula>::is_semidefinite(self),)+
                }
            }

            /// Turns each `u·v` of `values` into the kernel, given `‖u‖²` and each `‖v‖²`.
            #[inline(always)]
            pub(crate) fn apply(self, values: &mut [f64], square: f64, squares: &[f64]) {
                match self.kernel {
                    $(Kernel::$variant => self.apply_as::<$formula>(values, square, squares),)+
                }
            }
        }
    };
}

// A model file holds a position in this list, so add to its end.
kernels! {
    Gaussian("exp(−‖u − v‖² / 2)") => gaussian::Gaussian,
    Polynomial("(u·v + offset)^degree") => polynomial::Polynomial,
    Linear("u·v + offset") => linear::Linear,
    Sigmoid("tanh(u·v + offset)") => sigmoid::Sigmoid,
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

    pub(crate) fn check(self) -> Result<(), FitError> {
        let Self { degree, offset, .. } = self;
        FitError::require((1..=HIGHEST_DEGREE).contains(&degree), "degree", degree, "1 to 16")?;
        FitError::require(offset.is_finite(), "offset", offset, "a finite number")
    }

    #[inline(always)]
    fn apply_as<F: Formula>(self, values: &mut [f64], square: f64, squares: &[f64]) {
        // A `for` loop, because `for_each` would not be inlined with the vector instructions.
        for (value, &other) in values.iter_mut().zip(squares) {
            let dot = *value;
            // Rounding can leave it below zero.
            let squared_distance = (square + other - 2.0 * dot).clamp(0.0, f64::INFINITY);
            *value = F::value(Pair { dot, squared_distance }, self);
        }
    }
}
