use ids_core::{Features, Finding, FitError, Layout, Rows, Run, UNKNOWN_CATEGORY, Weighting};
use ids_elm::{ClassSums, Hidden, Network, Ridge, Solution, Solvable};
use ids_linalg::{Matrix, SymmetricEigen, Update, ViewMut, multiply, product, vectorised};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{KernelFunction, width};

/// Rows of a kernel matrix that one task computes.
const STRIP_ROWS: usize = 32;

/// A fitted kernel ELM. An exact one has every distinct training row as a landmark.
pub type KernelModel = Network<KernelLayer>;

/// A hidden layer whose outputs are the kernel between a row and each landmark.
///
/// It works in `f64`: kernel columns are so alike that their weights are large and cancel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Definition", into = "Definition")]
pub struct KernelLayer {
    definition: Definition,
    /// The landmarks' numbers over their widths, a row for each feature.
    numbers: Matrix<f64>,
    /// The landmarks' codes, a list for each feature.
    codes: Vec<Vec<u32>>,
    /// `‖v‖²` of each landmark.
    squares: Vec<f64>,
}

/// What a file holds. The rest of a layer follows from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Definition {
    function: KernelFunction,
    widths: Vec<f64>,
    landmarks: Features,
}

impl KernelLayer {
    /// A node for each of `landmarks`. `widths` has one for each feature, numbers first.
    pub fn new(
        function: KernelFunction,
        widths: &[f64],
        landmarks: Rows<'_>,
    ) -> Result<Self, FitError> {
        let landmarks = landmarks.select(0..landmarks.len());
        Definition { function, widths: widths.to_vec(), landmarks }.try_into()
    }

    /// The kernel.
    pub fn function(&self) -> KernelFunction {
        self.definition.function
    }

    /// The width of each feature, numbers first.
    pub fn widths(&self) -> &[f64] {
        &self.definition.widths
    }

    /// The row behind each node.
    pub fn landmarks(&self) -> Rows<'_> {
        self.definition.landmarks.rows()
    }

    /// The kernel between each pair of landmarks, on all threads.
    pub fn kernel_matrix(&self) -> Matrix<f64> {
        let (landmarks, nodes) = (self.landmarks(), self.nodes());
        let mut matrix = Matrix::zeros(nodes, nodes);
        matrix.values_mut().par_chunks_mut(STRIP_ROWS * nodes).enumerate().for_each(|(at, out)| {
            let start = at * STRIP_ROWS;
            self.write_outputs(landmarks.slice(start..start + out.len() / nodes), out);
        });
        matrix
    }

    /// The output weights from this layer's `sums`: `(HᵀWH + λK) β = HᵀWT`, where `K` is
    /// [`KernelLayer::kernel_matrix`].
    ///
    /// A negative eigenvalue of `K` would reward large weights, so it counts by its size.
    pub fn solve(
        &self,
        sums: &ClassSums,
        weighting: Weighting,
        ridge: Ridge,
    ) -> Result<Solution, FitError> {
        let mut penalty = self.kernel_matrix();
        if !self.function().is_semidefinite() {
            let SymmetricEigen { values, mut vectors } =
                SymmetricEigen::new(&penalty).map_err(FitError::numerical)?;
            scale_rows(&mut vectors, values.iter().map(|value| value.abs().sqrt()));
            penalty = product(vectors.view().transposed(), vectors.view());
        }
        sums.solve_with_penalty(weighting, ridge, &penalty)
    }
}

impl Solvable for KernelLayer {
    fn solve_again(
        &self,
        sums: &ClassSums,
        weighting: Weighting,
        ridge: Ridge,
        run: &Run,
    ) -> Result<Solution, FitError> {
        // The rows of an exact fit stay on as landmarks, and new rows do not join them.
        run.report("method", Finding::Text("landmarks".to_owned()));
        self.solve(sums, weighting, ridge)
    }
}

/// Multiplies each row of `matrix` by its factor.
pub(crate) fn scale_rows(matrix: &mut Matrix<f64>, factors: impl IntoIterator<Item = f64>) {
    for (row, factor) in factors.into_iter().enumerate() {
        matrix.row_mut(row).iter_mut().for_each(|entry| *entry *= factor);
    }
}

/// The numbers of `rows` over their widths, and `‖u‖²` of each row with its categories.
fn scaled(rows: Rows<'_>, widths: &[f64]) -> (Matrix<f64>, Vec<f64>) {
    let count = rows.layout().numbers();
    let scales: Vec<f64> = widths.iter().map(|width| width.recip()).collect();
    let mut numbers = Matrix::zeros(rows.len(), count);
    let scale_row = |row: usize| {
        let out = numbers.row_mut(row);
        for ((out, &x), scale) in out.iter_mut().zip(rows.numbers(row)).zip(&scales) {
            *out = f64::from(x) * scale;
        }
        let codes = rows.codes(row).iter().zip(&scales[count..]);
        let hot = codes.filter(|(code, _)| **code != UNKNOWN_CATEGORY).map(|(_, scale)| scale);
        out.iter().chain(hot).map(|x| x * x).sum()
    };
    let squares = (0..rows.len()).map(scale_row).collect();
    (numbers, squares)
}

impl TryFrom<Definition> for KernelLayer {
    type Error = FitError;

    fn try_from(definition: Definition) -> Result<Self, FitError> {
        let (rows, widths) = (definition.landmarks.rows(), &definition.widths);
        definition.function.check()?;
        width::check(widths, rows.layout())?;
        FitError::require(!rows.is_empty(), "landmarks", 0, "at least 1")?;
        let (numbers, squares) = scaled(rows, widths);
        let column = |feature| (0..rows.len()).map(|row| rows.codes(row)[feature]).collect();
        let codes = (0..rows.layout().categories().len()).map(column).collect();
        Ok(Self { numbers: numbers.view().transposed().to_matrix(), codes, squares, definition })
    }
}

impl From<KernelLayer> for Definition {
    fn from(layer: KernelLayer) -> Self {
        layer.definition
    }
}

impl Hidden for KernelLayer {
    type Real = f64;

    fn layout(&self) -> &Layout {
        self.landmarks().layout()
    }

    fn nodes(&self) -> usize {
        self.squares.len()
    }

    /// Loading checks a layer as [`KernelLayer::new`] does.
    fn is_consistent(&self) -> bool {
        true
    }

    fn write_outputs(&self, rows: Rows<'_>, out: &mut [f64]) {
        let (numbers, squares) = scaled(rows, self.widths());
        let dots = ViewMut::new(out, rows.len(), self.nodes());
        multiply(dots, Update::Replace, numbers.view(), self.numbers.view());
        let category_widths = &self.widths()[numbers.cols()..];
        vectorised(
            #[inline(always)]
            || {
                for (row, out) in out.chunks_exact_mut(self.nodes()).enumerate() {
                    let categories = rows.codes(row).iter().zip(&self.codes).zip(category_widths);
                    for ((&code, others), width) in categories {
                        // Two one-hot groups have a product only where their codes match.
                        let gain = if code == UNKNOWN_CATEGORY { 0.0 } else { width.powi(-2) };
                        for (out, &other) in out.iter_mut().zip(others) {
                            *out += if other == code { gain } else { 0.0 };
                        }
                    }
                    self.function().apply(out, squares[row], &self.squares);
                }
            },
        );
    }
}
