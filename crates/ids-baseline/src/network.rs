use ids_core::{Classifier, Layout, Rows, Scale};
use ids_linalg::{Matrix, Real, Update, View, ViewMut, add_scaled, multiply, vectorised};
use serde::{Deserialize, Serialize};

/// The function of a hidden node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// `max(x, 0)`
    Relu,
    /// `1 / (1 + e⁻ˣ)`
    Sigmoid,
}

impl Activation {
    #[inline(always)]
    fn apply(self, values: &mut [f32]) {
        match self {
            // Unlike `max`, this keeps a NaN, so that an overflow shows in the scores.
            Self::Relu => values.iter_mut().for_each(|x| *x = if *x < 0.0 { 0.0 } else { *x }),
            Self::Sigmoid => values.iter_mut().for_each(|x| *x = x.fast_sigmoid()),
        }
    }

    /// Multiplies `errors` by the slope at the nodes that gave `outputs`.
    #[inline(always)]
    pub(crate) fn chain(self, errors: &mut [f32], outputs: &[f32]) {
        let nodes = errors.iter_mut().zip(outputs);
        match self {
            Self::Relu => nodes.for_each(|(error, &y)| *error = if y > 0.0 { *error } else { 0.0 }),
            Self::Sigmoid => nodes.for_each(|(error, &y)| *error *= y * (1.0 - y)),
        }
    }
}

/// A fitted [`Mlp`](crate::Mlp) or, with no hidden layer, a fitted [`Logistic`](crate::Logistic).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    layout: Layout,
    pub(crate) activation: Activation,
    pub(crate) layers: Vec<Matrix<f32>>,
}

impl Network {
    pub(crate) fn new(layout: &Layout, activation: Activation, layers: Vec<Matrix<f32>>) -> Self {
        Self { layout: layout.clone(), activation, layers }
    }

    pub(crate) fn linear(layout: &Layout, weights: Matrix<f32>) -> Self {
        Self::new(layout, Activation::Relu, vec![weights])
    }

    /// The weights of each layer: a column for each node, a row for each input, and a last row
    /// of biases. The first layer's inputs are the one-hot columns.
    pub fn layers(&self) -> &[Matrix<f32>] {
        &self.layers
    }

    /// Leaves the outputs of each layer in `outputs`, row after row. The last are logits.
    pub(crate) fn forward(&self, rows: Rows<'_>, outputs: &mut Vec<Vec<f32>>) {
        outputs.resize(self.layers.len(), Vec::new());
        let (mut input, mut inputs) = (rows.all_numbers(), self.layout.numbers());
        for (depth, (layer, output)) in self.layers.iter().zip(outputs).enumerate() {
            let nodes = layer.cols();
            output.resize(rows.len() * nodes, 0.0);
            multiply(
                ViewMut::new(output, rows.len(), nodes),
                Update::Replace,
                View::new(input, rows.len(), inputs),
                layer.view().rows(0..inputs),
            );
            vectorised(
                #[inline(always)]
                || {
                    for (row, sums) in output.chunks_exact_mut(nodes).enumerate() {
                        for at in constant_inputs(layer, depth, rows, row) {
                            add_scaled(sums, 1.0, layer.row(at));
                        }
                    }
                    if depth + 1 < self.layers.len() {
                        self.activation.apply(output);
                    }
                },
            );
            (input, inputs) = (output, nodes);
        }
    }
}

/// The rows of `layer` whose input is one, so that they need no product: the bias and, in the
/// first layer, the categories of `row`.
#[inline(always)]
pub(crate) fn constant_inputs<'a>(
    layer: &Matrix<f32>,
    depth: usize,
    rows: Rows<'a>,
    row: usize,
) -> impl Iterator<Item = usize> + use<'a> {
    let codes = if depth == 0 { rows.codes(row) } else { &[] };
    rows.layout().hot_columns(codes).chain([layer.rows() - 1])
}

impl Classifier for Network {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn classes(&self) -> usize {
        self.layers.last().map_or(0, Matrix::cols)
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        let feeds = |inputs: usize, layer: &Matrix<f32>| {
            let fits = layer.rows().checked_sub(1) == Some(inputs) && layer.cols() > 0;
            (fits && layer.is_finite()).then_some(layer.cols())
        };
        !self.layers.is_empty()
            && self.layers.iter().try_fold(self.layout.one_hot_width(), feeds).is_some()
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let mut outputs = Vec::new();
        self.forward(rows, &mut outputs);
        scores.copy_from_slice(&outputs[self.layers.len() - 1]);
    }
}
