use serde::{Deserialize, Serialize};

use crate::{Cholesky, LinalgError, Matrix, Update, View, dot, multiply, vectorised};

/// Columns of the triangular factor in one product. Narrower strips skip more of its zeros.
const STRIP: usize = 64;

/// `hᵀ(G + λI)⁻¹h`: how far a row `h` lies outside the rows whose Gram matrix is `G`.
///
/// It is scaled so that those rows, as they were weighted, average one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leverage {
    /// The inverse Cholesky factor as runs of columns, each cut off below the diagonal.
    strips: Vec<Matrix<f32>>,
}

impl Leverage {
    /// For `gram`, the mean of `h hᵀ`, with a positive `ridge`. The ridge is raised if it does not
    /// cover the rounding of the sums, which adds up where rows are nearly copies.
    pub fn new(gram: &Matrix<f64>, mut ridge: f64) -> Result<Self, LinalgError> {
        let width = gram.rows();
        let inverse = loop {
            let mut ridged = gram.clone();
            ridged.add_to_diagonal(ridge);
            match Cholesky::new(ridged) {
                Err(_) if ridge > 0.0 && ridge < gram.trace() => ridge *= 10.0,
                outcome => break outcome?.inverse_factor(),
            }
        };
        // The mean is the trace of (G + λI)⁻¹G, which is that of I − λ(G + λI)⁻¹.
        let mean = width as f64 - ridge * dot(inverse.values(), inverse.values());
        let scale = mean.max(1.0).sqrt().recip();
        let strip = |start: usize| {
            let end = width.min(start + STRIP);
            Matrix::from_fn(end, end - start, |row, col| {
                (scale * inverse[(row, start + col)]) as f32
            })
        };
        Ok(Self { strips: (0..width).step_by(STRIP).map(strip).collect() })
    }

    /// Whether it takes rows of this `width`, which one from a file need not.
    pub fn takes(&self, width: usize) -> bool {
        self.strips.iter().all(|strip| strip.rows() <= width)
    }

    /// The leverage of each of `rows`, on this thread.
    pub fn of(&self, rows: View<'_, f32>) -> Vec<f32> {
        let mut sums = vec![0.0; rows.0.nrows()];
        let mut whitened = Matrix::zeros(0, 0);
        for strip in &self.strips {
            if whitened.cols() != strip.cols() {
                whitened = Matrix::zeros(sums.len(), strip.cols());
            }
            multiply(
                whitened.view_mut(),
                Update::Replace,
                rows.cols(0..strip.rows()),
                strip.view(),
            );
            vectorised(
                #[inline(always)]
                || {
                    for (row, sum) in sums.iter_mut().enumerate() {
                        *sum += dot(whitened.row(row), whitened.row(row));
                    }
                },
            );
        }
        sums
    }
}
