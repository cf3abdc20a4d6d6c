use ids_core::{FitError, Layout, Rows};
use ids_linalg::{Entries, Matrix, Real, Update, View, ViewMut, multiply, vectorised};
use serde::{Deserialize, Serialize};

/// An RBF node's exponent stops here, so that products of outputs never turn subnormal and slow.
const LOWEST_RBF_EXPONENT: f64 = -30.0;

/// A fixed map from rows to features that a linear output layer can work on.
pub trait Hidden: Send + Sync {
    /// The precision of its outputs, and so of the products made from them.
    type Real: Real;

    /// The shape of the rows that it takes.
    fn layout(&self) -> &Layout;

    /// How many outputs it gives a row.
    fn nodes(&self) -> usize;

    /// Whether its parts fit together; see [`Classifier::is_consistent`](ids_core::Classifier).
    fn is_consistent(&self) -> bool;

    /// Whether a pass may round its outputs.
    fn entries(&self) -> Entries {
        Entries::Exact
    }

    /// Overwrites `out` with the outputs for `rows`, row after row, on this thread.
    fn write_outputs(&self, rows: Rows<'_>, out: &mut [Self::Real]);

    /// The outputs for `rows`, as the matrix `H`, on this thread.
    fn outputs(&self, rows: Rows<'_>) -> Matrix<Self::Real> {
        let mut outputs = Matrix::zeros(rows.len(), self.nodes());
        self.write_outputs(rows, outputs.values_mut());
        outputs
    }
}

/// What a node does to `z = w·x + b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// `1 / (1 + e⁻ᶻ)`
    Sigmoid,
    /// `tanh z`
    Tanh,
    /// `max(0, z)`
    Relu,
    /// 1 where `z ≥ 0`, else 0.
    Threshold,
    /// `exp(−|b| ‖x − w‖²)`: the weights are a centre, and the bias is an impact factor.
    Rbf,
}

/// A layer of additive or RBF nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HiddenLayer<T = f32> {
    layout: Layout,
    activation: Activation,
    /// A row for each one-hot column, so that a category is one row to look up.
    weights: Matrix<T>,
    biases: Vec<T>,
    /// `‖w‖²` of each RBF node; empty for additive nodes.
    centre_norms: Vec<T>,
}

impl<T: Real> HiddenLayer<T> {
    /// A layer with a row of `weights` for each one-hot column of `layout`, and a column of them
    /// and a bias for each node.
    pub fn new(
        layout: Layout,
        activation: Activation,
        weights: Matrix<T>,
        biases: Vec<T>,
    ) -> Result<Self, FitError> {
        let rbf_nodes = if activation == Activation::Rbf { weights.cols() } else { 0 };
        let norm = |node| (0..weights.rows()).map(|row| weights[(row, node)].powi(2)).sum();
        let centre_norms = (0..rbf_nodes).map(norm).collect();
        let layer = Self { layout, activation, weights, biases, centre_norms };
        let shape = format_args!("{} x {}", layer.weights.rows(), layer.weights.cols());
        FitError::require(layer.is_consistent(), "weights", shape, "one-hot columns x biases")?;
        Ok(layer)
    }

    /// What its nodes do.
    pub fn activation(&self) -> Activation {
        self.activation
    }

    /// A row for each one-hot column, and a column for each node.
    pub fn weights(&self) -> &Matrix<T> {
        &self.weights
    }

    /// The bias of each node.
    pub fn biases(&self) -> &[T] {
        &self.biases
    }

    /// The same layer in another precision.
    pub fn cast<U: Real>(&self) -> Result<HiddenLayer<U>, FitError> {
        let biases = self.biases.iter().map(|&bias| U::from_f64(bias.into())).collect();
        HiddenLayer::new(self.layout.clone(), self.activation, self.weights.cast(), biases)
    }

    /// Turns the numbers' share of `w·x` into the outputs for one row.
    #[inline(always)]
    fn finish(&self, numbers: &[f32], codes: &[u32], out: &mut [T]) {
        let mut square = T::zero();
        for column in self.layout.hot_columns(codes) {
            out.iter_mut().zip(self.weights.row(column)).for_each(|(out, &w)| *out += w);
            square += T::one();
        }
        let nodes = out.iter_mut().zip(&self.biases);
        let (zero, one) = (T::zero(), T::one());
        // `for` loops, because `for_each` would not be inlined with the vector instructions.
        macro_rules! activate {
            (|$z:ident| $output:expr) => {
                for (out, &bias) in nodes {
                    let $z = *out + bias;
                    *out = $output;
                }
            };
        }
        match self.activation {
            Activation::Sigmoid => activate!(|z| z.fast_sigmoid()),
            Activation::Tanh => activate!(|z| z.fast_tanh()),
            Activation::Relu => activate!(|z| if z < zero { zero } else { z }),
            Activation::Threshold => activate!(|z| if z < zero { zero } else { one }),
            Activation::Rbf => {
                square += numbers.iter().map(|&x| <T as From<f32>>::from(x).powi(2)).sum();
                let lowest = T::from_f64(LOWEST_RBF_EXPONENT);
                for ((out, bias), &norm) in nodes.zip(&self.centre_norms) {
                    let exponent = bias.abs() * (*out + *out - square - norm);
                    *out = if exponent < lowest { lowest } else { exponent }.fast_exp();
                }
            }
        }
    }
}

impl<T: Real> Hidden for HiddenLayer<T> {
    type Real = T;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn nodes(&self) -> usize {
        self.biases.len()
    }

    fn is_consistent(&self) -> bool {
        self.nodes() > 0
            && self.weights.rows() == self.layout.one_hot_width()
            && self.weights.cols() == self.nodes()
            && (self.activation != Activation::Rbf || self.centre_norms.len() == self.nodes())
    }

    /// An RBF node is bounded too, but may be tiny for nearly all rows.
    fn entries(&self) -> Entries {
        let is_single = size_of::<T>() == size_of::<f32>();
        match self.activation {
            Activation::Sigmoid | Activation::Tanh | Activation::Threshold if is_single => {
                Entries::Roundable
            }
            _ => Entries::Exact,
        }
    }

    fn write_outputs(&self, rows: Rows<'_>, out: &mut [T]) {
        let (width, nodes) = (self.layout.numbers(), self.nodes());
        let numbers: Vec<T> = rows.all_numbers().iter().map(|&x| x.into()).collect();
        let (numbers, weights) = (View::new(&numbers, rows.len(), width), self.weights.view());
        multiply(
            ViewMut::new(out, rows.len(), nodes),
            Update::Replace,
            numbers,
            weights.rows(0..width),
        );
        vectorised(
            #[inline(always)]
            || {
                for (row, out) in out.chunks_exact_mut(nodes).enumerate() {
                    self.finish(rows.numbers(row), rows.codes(row), out);
                }
            },
        );
    }
}
