use faer::Side;

use crate::{Cholesky, LinalgError, Matrix, View, product};

/// Solves `(gram + ridge I) x = right` for a symmetric `gram`.
///
/// Cholesky does it where it can. Where the matrix is singular or indefinite, the result is the
/// least-squares solution of smallest norm.
pub fn solve_ridge(
    gram: &Matrix<f64>,
    ridge: f64,
    right: &Matrix<f64>,
) -> Result<Matrix<f64>, LinalgError> {
    let mut shifted = gram.clone();
    shifted.add_to_diagonal(ridge);
    let solution = match Cholesky::new(shifted) {
        Ok(factor) => factor.solve(right),
        Err(_) => SymmetricEigen::new(gram)?.solve(ridge, right),
    };
    if solution.is_finite() { Ok(solution) } else { Err(LinalgError::NotFinite) }
}

/// The Moore-Penrose pseudo-inverse, by singular value decomposition. Singular values within
/// rounding error of zero count as zero, by the same rule as in NumPy and MATLAB.
pub fn pseudo_inverse(matrix: &Matrix<f64>) -> Result<Matrix<f64>, LinalgError> {
    if !matrix.is_finite() {
        return Err(LinalgError::NotFinite);
    }
    let svd = matrix.view().0.thin_svd().map_err(|_| LinalgError::NoConvergence)?;
    let values = svd.S().column_vector().iter().copied().collect();
    let inverses = invert_significant(values, matrix.rows().max(matrix.cols()));
    let right = svd.V();
    let scaled = Matrix::from_fn(right.nrows(), right.ncols(), |i, k| right[(i, k)] * inverses[k]);
    Ok(product(scaled.view(), View(svd.U()).transposed()))
}

/// A symmetric matrix as `Vᵀ diag(values) V`.
#[derive(Clone, Debug)]
pub struct SymmetricEigen {
    /// The eigenvalues, lowest first.
    pub values: Vec<f64>,
    /// `V`: the eigenvectors, one a row.
    pub vectors: Matrix<f64>,
}

impl SymmetricEigen {
    /// Decomposes `matrix`, on this thread.
    pub fn new(matrix: &Matrix<f64>) -> Result<Self, LinalgError> {
        if !matrix.is_finite() {
            return Err(LinalgError::NotFinite);
        }
        let eigen = (matrix.view().0.transpose().self_adjoint_eigen(Side::Lower))
            .map_err(|_| LinalgError::NoConvergence)?;
        let values = eigen.S().column_vector().iter().copied().collect();
        Ok(Self { values, vectors: View(eigen.U()).transposed().to_matrix() })
    }

    /// Solves `matrix v = value · metric v` for a positive definite `metric`.
    ///
    /// The vectors are orthonormal under `metric`, so [`SymmetricEigen::solve`] then adds
    /// `ridge · metric` in place of `ridge I`.
    pub fn relative_to(matrix: &Matrix<f64>, metric: Matrix<f64>) -> Result<Self, LinalgError> {
        let basis = Cholesky::new(metric)?.inverse_factor();
        let mut whole = matrix.clone();
        whole.mirror_upper();
        let half = product(whole.view(), basis.view());
        let Self { values, vectors } = Self::new(&product(basis.view().transposed(), half.view()))?;
        Ok(Self { values, vectors: product(vectors.view(), basis.view().transposed()) })
    }

    /// `(matrix + ridge I)⁺ right`. For a symmetric matrix this is the SVD's pseudo-inverse.
    pub fn solve(&self, ridge: f64, right: &Matrix<f64>) -> Matrix<f64> {
        let shifted = self.values.iter().map(|value| value + ridge).collect();
        let mut rotated = product(self.vectors.view(), right.view());
        for (row, inverse) in invert_significant(shifted, self.values.len()).iter().enumerate() {
            rotated.row_mut(row).iter_mut().for_each(|entry| *entry *= inverse);
        }
        product(self.vectors.view().transposed(), rotated.view())
    }
}

fn invert_significant(values: Vec<f64>, size: usize) -> Vec<f64> {
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let noise = largest * size as f64 * f64::EPSILON;
    values.into_iter().map(|value| if value.abs() > noise { 1.0 / value } else { 0.0 }).collect()
}
