use ids_core::{Dataset, Samples};
use ids_linalg::{Real, dot, vectorised};

use crate::points::{BLOCK, Blocks};

/// A Gaussian levels off at `e` to this power, so that its products stay normal numbers.
const LOWEST_EXPONENT: f32 = -60.0;

/// A kernel, as a function of the squared distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kernel {
    Gaussian {
        gamma: f32,
    },
    /// `−½‖x − y‖²`. It differs from `x · y` by terms in `x` or `y` alone, which cancel because
    /// an SVM's coefficients add up to zero.
    Linear,
}

impl Kernel {
    /// The kernel between `point` and each of `others`.
    pub(super) fn row<T: Real>(self, point: &[f32], others: &Blocks, row: &mut [T]) {
        vectorised(
            #[inline(always)]
            || {
                for (block, row) in row[..others.len()].chunks_mut(BLOCK).enumerate() {
                    let mut values = others.distances(block, point);
                    match self {
                        Self::Gaussian { gamma } => values
                            .iter_mut()
                            .for_each(|x| *x = (-gamma * *x).max(LOWEST_EXPONENT).fast_exp()),
                        Self::Linear => values.iter_mut().for_each(|x| *x *= -0.5),
                    }
                    row.iter_mut().zip(values).for_each(|(out, value)| *out = value.into());
                }
            },
        );
    }
}

/// `Σ coefficient · kernel value`
pub(super) fn weighted_sum(coefficients: &[f64], values: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || dot(coefficients, values),
    )
}

/// scikit-learn's "scale": one over the width times the variance of all one-hot cells.
pub(super) fn scaled_gamma(data: &Dataset) -> f64 {
    let (rows, width) = (data.rows(), data.layout().one_hot_width() as f64);
    let (mut sum, mut squares, mut cells) = (0.0, 0.0, 0.0);
    for (row, weight) in data.weights().iter().enumerate() {
        let ones = data.layout().hot_columns(rows.codes(row)).count() as f64;
        let numbers = || rows.numbers(row).iter().map(|&x| f64::from(x));
        sum += weight * (ones + numbers().sum::<f64>());
        squares += weight * (ones + numbers().map(|x| x * x).sum::<f64>());
        cells += weight * width;
    }
    let variance = squares / cells - (sum / cells).powi(2);
    if variance > 0.0 { (1.0 / (width * variance)).min(f32::MAX.into()) } else { 1.0 }
}
