use std::ops::{Index, IndexMut, Range};

use faer::{MatMut, MatRef};
use serde::{Deserialize, Serialize};

use crate::Real;

/// A dense row-major matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<T>")]
pub struct Matrix<T> {
    rows: usize,
    cols: usize,
    values: Vec<T>,
}

impl<T: Real> Matrix<T> {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::from_vec(rows, cols, vec![T::zero(); rows * cols])
    }

    /// The identity matrix.
    pub fn identity(size: usize) -> Self {
        let mut identity = Self::zeros(size, size);
        identity.add_to_diagonal(T::one());
        identity
    }

    /// Takes `rows * cols` values, row after row.
    pub fn from_vec(rows: usize, cols: usize, values: Vec<T>) -> Self {
        assert_eq!(values.len(), rows * cols, "a {rows} x {cols} matrix");
        Self { rows, cols, values }
    }

    /// Calls `value(row, col)` for each entry, row after row.
    pub fn from_fn(rows: usize, cols: usize, mut value: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(rows * cols);
        (0..rows).for_each(|row| values.extend((0..cols).map(|col| value(row, col))));
        Self { rows, cols, values }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many columns it has.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// All entries, row after row.
    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// All entries, row after row.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.cols..][..self.cols]
    }

    /// One row.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.cols..][..self.cols]
    }

    /// The whole matrix, as an operand.
    pub fn view(&self) -> View<'_, T> {
        View::new(&self.values, self.rows, self.cols)
    }

    /// The whole matrix, as a destination.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(&mut self.values, self.rows, self.cols)
    }

    /// A copy in another precision.
    pub fn cast<U: Real>(&self) -> Matrix<U> {
        let values = self.values.iter().map(|&value| U::from_f64(value.into())).collect();
        Matrix::from_vec(self.rows, self.cols, values)
    }

    /// Whether no entry is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.values.iter().fold(true, |all, value| all & value.is_finite())
    }

    /// The sum of the diagonal.
    pub fn trace(&self) -> T {
        (0..self.rows.min(self.cols)).map(|at| self[(at, at)]).sum()
    }

    /// Adds `value` to each entry of the diagonal.
    pub fn add_to_diagonal(&mut self, value: T) {
        (0..self.rows.min(self.cols)).for_each(|at| self[(at, at)] += value);
    }

    /// Copies the upper triangle of a square matrix onto its lower one.
    pub fn mirror_upper(&mut self) {
        // Tiles keep the column-wise reads in the cache.
        const TILE: usize = 32;
        for start in (0..self.rows).step_by(TILE) {
            for row in start..self.rows {
                for col in start..row.min(start + TILE) {
                    self[(row, col)] = self[(col, row)];
                }
            }
        }
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[inline]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        debug_assert!(col < self.cols);
        &self.values[row * self.cols + col]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    #[inline]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut T {
        debug_assert!(col < self.cols);
        &mut self.values[row * self.cols + col]
    }
}

#[derive(Deserialize)]
struct Unchecked<T> {
    rows: usize,
    cols: usize,
    values: Vec<T>,
}

impl<T> TryFrom<Unchecked<T>> for Matrix<T> {
    type Error = &'static str;

    fn try_from(Unchecked { rows, cols, values }: Unchecked<T>) -> Result<Self, Self::Error> {
        let fits = rows.checked_mul(cols) == Some(values.len());
        fits.then_some(Self { rows, cols, values }).ok_or("a matrix does not match its shape")
    }
}

/// Part of a matrix or of a slice, as an operand.
#[derive(Clone, Copy)]
pub struct View<'a, T>(pub(crate) MatRef<'a, T>);

impl<'a, T: Real> View<'a, T> {
    /// Reads `values` as `rows` rows of `cols` entries.
    pub fn new(values: &'a [T], rows: usize, cols: usize) -> Self {
        Self(MatRef::from_row_major_slice(values, rows, cols))
    }

    /// The transpose, with no copy.
    pub fn transposed(self) -> Self {
        Self(self.0.transpose())
    }

    /// A run of the rows.
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self(self.0.subrows(rows.start, rows.len()))
    }

    /// A run of the columns.
    pub fn cols(self, cols: Range<usize>) -> Self {
        Self(self.0.subcols(cols.start, cols.len()))
    }

    /// A copy.
    pub fn to_matrix(self) -> Matrix<T> {
        Matrix::from_fn(self.0.nrows(), self.0.ncols(), |row, col| self.0[(row, col)])
    }
}

/// Part of a matrix or of a slice, as a destination.
pub struct ViewMut<'a, T>(pub(crate) MatMut<'a, T>);

impl<'a, T: Real> ViewMut<'a, T> {
    /// Treats `values` as `rows` rows of `cols` entries.
    pub fn new(values: &'a mut [T], rows: usize, cols: usize) -> Self {
        Self(MatMut::from_row_major_slice_mut(values, rows, cols))
    }

    /// A run of the columns.
    pub fn cols(self, cols: Range<usize>) -> Self {
        Self(self.0.subcols_mut(cols.start, cols.len()))
    }
}
