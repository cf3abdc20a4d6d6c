use std::fmt::Debug;
use std::iter::Sum;

use faer::linalg::matmul::triangular::BlockStructure;
use faer::{Accum, MatMut, MatRef, Par};
use num_traits::{Float, NumAssign};

pub(crate) mod private {
    use super::{Accum, MatMut, MatRef};

    /// One copy of faer's kernels for each type, compiled here and not in every caller.
    pub trait Kernels: Sized {
        fn product(
            out: MatMut<'_, Self>,
            lower_only: bool,
            accum: Accum,
            left: MatRef<'_, Self>,
            right: MatRef<'_, Self>,
            scale: Self,
        );
    }
}

/// `f32` or `f64`, with elementary functions that vectorise inside [`vectorised`](crate::vectorised).
///
/// They use only arithmetic that IEEE 754 fixes, so they give the same bits on every processor.
pub trait Real:
    private::Kernels + Float + NumAssign + From<f32> + Into<f64> + Sum + Debug + Send + Sync + 'static
{
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// `eˣ`, within a few units in the last place. It saturates, short of infinity and of the
    /// subnormal numbers, which are slow.
    fn fast_exp(self) -> Self;

    /// `1 / (1 + e⁻ˣ)`. The lower tail levels off near 1e-13, so that products stay normal.
    #[inline(always)]
    fn fast_sigmoid(self) -> Self {
        let limit = Self::from_f64(30.0);
        let exponent = if -self > limit { limit } else { -self };
        Self::one() / (Self::one() + exponent.fast_exp())
    }

    /// The hyperbolic tangent, with an absolute error of a few units in the last place of one.
    #[inline(always)]
    fn fast_tanh(self) -> Self {
        Self::one() - Self::from_f64(2.0) / (Self::one() + (self + self).fast_exp())
    }
}

/// `1 / k!`: the series of `eʳ`.
const EXP_SERIES: [f64; 13] = {
    let mut terms = [1.0; 13];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// ln 2 in two parts. The first is so short that its product with any exponent is exact.
const LN_2_HIGH: f64 = 0.693_359_375;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;

macro_rules! real {
    ($float:ty, $bits:ty, exp_limit = $limit:expr, exp_degree = $degree:expr) => {
        impl Real for $float {
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn fast_exp(self) -> Self {
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                // Adding this rounds to an integer, which lands in the lowest bits.
                const ROUNDER: $float = ((3 as $bits) << (FRACTION_BITS - 1)) as $float;
                let x = self.clamp(-$limit, $limit);
                let shifted = x * std::f64::consts::LOG2_E as $float + ROUNDER;
                let power = shifted - ROUNDER;
                let rest = x - power * LN_2_HIGH as $float - power * LN_2_LOW as $float;
                let mut series = EXP_SERIES[$degree] as $float;
                for k in (0..$degree).rev() {
                    series = series * rest + EXP_SERIES[k] as $float;
                }
                let one = (1.0 as $float).to_bits();
                series * <$float>::from_bits((shifted.to_bits() << FRACTION_BITS).wrapping_add(one))
            }
        }

        impl private::Kernels for $float {
            fn product(
                out: MatMut<'_, Self>,
                lower_only: bool,
                accum: Accum,
                left: MatRef<'_, Self>,
                right: MatRef<'_, Self>,
                scale: Self,
            ) {
                let whole = BlockStructure::Rectangular;
                let part = if lower_only { BlockStructure::TriangularLower } else { whole };
                // faer's own threads would make the result depend on their number.
                faer::linalg::matmul::triangular::matmul(
                    out,
                    part,
                    accum,
                    left,
                    whole,
                    right,
                    whole,
                    scale,
                    Par::Seq,
                );
            }
        }
    };
}

real!(f32, u32, exp_limit = 86.0, exp_degree = 6);
real!(f64, u64, exp_limit = 700.0, exp_degree = 12);
