use ids_core::{Dataset, FitError, Samples, Weighting, ensure_memory};
use ids_elm::{leave_one_out_ridge, weighted_targets};
use ids_linalg::{Cholesky, Matrix, dot, product};
use rayon::prelude::*;

use super::column::Column;
use super::{jacobian, kpls};
use crate::layer::scale_rows;
use crate::width::root_or_one;
use crate::{KernelFunction, KernelLayer};

/// The shared widths to try, in units of the sample's spread. A tie goes to the first.
const SHARED_WIDTHS: [f64; 6] = [1.0, 0.5, 2.0, 0.25, 0.125, 0.0625];
/// `N × N` matrices that a thread holds at most, in an eigendecomposition.
const MATRICES_A_THREAD: f64 = 7.0;

/// Gaussian widths and a ridge.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// A width for each feature, numbers first.
    pub widths: Vec<f64>,
    /// The ridge.
    pub ridge: f64,
}

/// A sample on which to measure Gaussian widths, by predicting each row from the others.
pub struct LeaveOneOut {
    sample: Dataset,
    columns: Vec<Column>,
    /// 1 at each row's class, and -1 elsewhere.
    targets: Matrix<f64>,
    /// `Σ(y − ȳ)²`.
    variation: f64,
}

/// What a kernel ELM misses each row by when it is fitted without that row.
///
/// With `B = (K + λI)⁻¹` and `α = BT`, row `i` is missed by `αᵢ / Bᵢᵢ`.
pub struct Residuals {
    /// Where they were measured.
    pub point: Point,
    /// `y − ŷ`: a row for each row, and a column for each class.
    pub values: Matrix<f64>,
    /// Their Q².
    pub q2: f64,
    pub(super) kernel: Matrix<f64>,
    pub(super) inverse: Matrix<f64>,
    pub(super) alpha: Matrix<f64>,
}

impl LeaveOneOut {
    /// Each row of `sample` counts once, whatever its weight. Rows should be distinct, or a copy
    /// gives away the row that is left out.
    pub fn new(sample: &Dataset) -> Result<Self, FitError> {
        let (rows, features) = (sample.len() as f64, sample.layout().features());
        let square = MATRICES_A_THREAD * rayon::current_num_threads() as f64 * rows * rows;
        let jacobian = features as f64 * (rows * (sample.classes() + 2) as f64 + features as f64);
        ensure_memory(8.0 * (square + 3.0 * jacobian), "lower sample, or use fewer features")?;
        let sample = sample.clone().with_weights(vec![1.0; sample.len()])?;
        let counts = sample.class_weights()?;
        let variation: f64 = counts.iter().map(|count| 4.0 * count * (1.0 - count / rows)).sum();
        if sample.is_empty() || variation == 0.0 {
            return Err(if sample.is_empty() { FitError::Empty } else { FitError::OneClass });
        }
        let (_, targets) = weighted_targets(&sample, Weighting::None)?;
        let columns = (0..features).map(|feature| Column::new(sample.rows(), feature)).collect();
        Ok(Self { sample, columns, targets, variation })
    }

    /// The standard deviation of each feature.
    pub fn spreads(&self) -> Vec<f64> {
        self.columns.par_iter().map(Column::spread).collect()
    }

    /// The best of a few widths that all features share, with its best ridge.
    pub fn best_shared_width(&self) -> Result<Point, FitError> {
        let spread = root_or_one(self.sample.rows().total_variance());
        let measure = |share: &f64| {
            let widths = vec![share * spread; self.columns.len()];
            let ridge = leave_one_out_ridge(&self.kernel(&widths)?, &self.targets, 1.0)?;
            let Residuals { point, q2, .. } = self.residuals(Point { widths, ridge })?;
            Ok((point, q2))
        };
        let measured: Result<Vec<_>, FitError> = SHARED_WIDTHS.par_iter().map(measure).collect();
        let best = measured?.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
        best.map(|(point, _)| point).ok_or(FitError::Empty)
    }

    /// The kernel ELM's leave-one-out residuals at `point`, in closed form.
    pub fn residuals(&self, point: Point) -> Result<Residuals, FitError> {
        let kernel = self.kernel(&point.widths)?;
        let mut shifted = kernel.clone();
        shifted.add_to_diagonal(point.ridge);
        let root = Cholesky::new(shifted).map_err(FitError::numerical)?.inverse_factor();
        let inverse = product(root.view(), root.view().transposed());
        let alpha = product(inverse.view(), self.targets.view());
        let mut values = alpha.clone();
        scale_rows(&mut values, (0..inverse.rows()).map(|row| inverse[(row, row)].recip()));
        Ok(Residuals { point, q2: self.q2(values.values()), values, kernel, inverse, alpha })
    }

    /// The derivatives of this sample's `residuals`: a row for the logarithm of each width, and a
    /// last one for that of the ridge.
    pub fn jacobian(&self, residuals: &Residuals) -> Matrix<f64> {
        jacobian::jacobian(&self.columns, residuals)
    }

    /// The leave-one-out Q² of kernel partial least squares with up to `components` components.
    pub fn kpls_q2(&self, widths: &[f64], components: usize) -> Result<f64, FitError> {
        let residuals = kpls::left_out_residuals(&self.kernel(widths)?, &self.targets, components)?;
        Ok(self.q2(&residuals))
    }

    fn kernel(&self, widths: &[f64]) -> Result<Matrix<f64>, FitError> {
        Ok(KernelLayer::new(KernelFunction::GAUSSIAN, widths, self.sample.rows())?.kernel_matrix())
    }

    fn q2(&self, residuals: &[f64]) -> f64 {
        dot(residuals, residuals) / self.variation
    }
}
