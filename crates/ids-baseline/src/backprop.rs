//! The weighted cross-entropy of a [`Network`] on a few rows, and its gradient.

use ids_core::Rows;
use ids_linalg::{Matrix, Real, Update, View, ViewMut, add_scaled, multiply, vectorised};

use crate::network::{Network, constant_inputs};

/// Odds below `e` to this power count as that much, which keeps slow subnormal numbers away.
const LOWEST_LOGIT: f32 = -30.0;

/// One thread's results and working space.
pub(crate) struct Backprop {
    /// `Σ weight · loss`
    pub loss: f64,
    /// The weight of the rows whose label has the highest logit.
    pub correct: f64,
    /// The gradient of `loss`, in the shape of the network's layers.
    pub gradient: Vec<Matrix<f32>>,
    outputs: Vec<Vec<f32>>,
    errors: Vec<f32>,
    earlier_errors: Vec<f32>,
}

impl Backprop {
    pub(crate) fn new(network: &Network) -> Self {
        let gradient = network.layers.iter().map(|w| Matrix::zeros(w.rows(), w.cols())).collect();
        let (outputs, errors, earlier_errors) = Default::default();
        Self { loss: 0.0, correct: 0.0, gradient, outputs, errors, earlier_errors }
    }

    /// Replaces the results by those for `rows`.
    pub(crate) fn run(
        &mut self,
        network: &Network,
        rows: Rows<'_>,
        labels: &[u32],
        weights: &[f32],
    ) {
        network.forward(rows, &mut self.outputs);
        vectorised(
            #[inline(always)]
            || {
                self.output_errors(labels, weights);
                for depth in (0..network.layers.len()).rev() {
                    self.layer_gradient(depth, rows);
                    if depth > 0 {
                        self.step_back(network, depth, rows.len());
                    }
                }
            },
        );
    }

    /// The loss, and its slope in each logit: `weight · (softmax − one-hot label)`.
    #[inline(always)]
    fn output_errors(&mut self, labels: &[u32], weights: &[f32]) {
        let last = self.gradient.len() - 1;
        let classes = self.gradient[last].cols();
        std::mem::swap(&mut self.errors, &mut self.outputs[last]);
        let (mut loss, mut correct) = (0.0, 0.0);
        let targets = || labels.iter().zip(weights).map(|(&label, &w)| (label as usize, w));
        for (logits, (label, weight)) in self.errors.chunks_exact_mut(classes).zip(targets()) {
            let top = logits.iter().fold(f32::MIN, |top, &x| if x > top { x } else { top });
            loss += f64::from(weight) * f64::from(top - logits[label]);
            correct += if logits[label] == top { f64::from(weight) } else { 0.0 };
            logits.iter_mut().for_each(|logit| *logit -= top);
        }
        self.errors.iter_mut().for_each(|logit| *logit = logit.clamp(LOWEST_LOGIT, 0.0).fast_exp());
        for (odds, (label, weight)) in self.errors.chunks_exact_mut(classes).zip(targets()) {
            let total: f32 = odds.iter().sum();
            loss += f64::from(weight) * f64::from(total.ln());
            let scale = weight / total;
            odds.iter_mut().for_each(|odds| *odds *= scale);
            odds[label] -= weight;
        }
        (self.loss, self.correct) = (loss, correct);
    }

    #[inline(always)]
    fn layer_gradient(&mut self, depth: usize, rows: Rows<'_>) {
        let gradient = &mut self.gradient[depth];
        let input = if depth == 0 { rows.all_numbers() } else { &self.outputs[depth - 1] };
        let (inputs, nodes) = (input.len() / rows.len(), gradient.cols());
        let (dense, constant) = gradient.values_mut().split_at_mut(inputs * nodes);
        multiply(
            ViewMut::new(dense, inputs, nodes),
            Update::Replace,
            View::new(input, rows.len(), inputs).transposed(),
            View::new(&self.errors, rows.len(), nodes),
        );
        constant.fill(0.0);
        for (row, errors) in self.errors.chunks_exact(nodes).enumerate() {
            for at in constant_inputs(gradient, depth, rows, row) {
                add_scaled(gradient.row_mut(at), 1.0, errors);
            }
        }
    }

    /// Turns the errors of layer `depth` into those of the layer before.
    #[inline(always)]
    fn step_back(&mut self, network: &Network, depth: usize, rows: usize) {
        let layer = &network.layers[depth];
        let inputs = layer.rows() - 1;
        self.earlier_errors.resize(rows * inputs, 0.0);
        multiply(
            ViewMut::new(&mut self.earlier_errors, rows, inputs),
            Update::Replace,
            View::new(&self.errors, rows, layer.cols()),
            layer.view().rows(0..inputs).transposed(),
        );
        std::mem::swap(&mut self.errors, &mut self.earlier_errors);
        network.activation.chain(&mut self.errors, &self.outputs[depth - 1]);
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ids_core::conformance::clusters;
    use ids_core::{Samples, Seed};

    use super::*;
    use crate::Activation;

    /// The same loss in plain `f64` loops, on one-hot rows.
    fn plain_loss(layers: &[Matrix<f64>], activation: Activation, row: &[f64], label: u32) -> f64 {
        let mut values = row.to_vec();
        for (depth, layer) in layers.iter().enumerate() {
            values.push(1.0);
            let sum = |node| values.iter().enumerate().map(|(at, x)| x * layer[(at, node)]).sum();
            let activate = |x: f64| match activation {
                _ if depth + 1 == layers.len() => x,
                Activation::Relu => x.max(0.0),
                Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            };
            values = (0..layer.cols()).map(sum).map(activate).collect();
        }
        values.iter().map(|x| x.exp()).sum::<f64>().ln() - values[label as usize]
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let data = clusters(20, 3, Seed(1));
        let dense = data.rows().one_hot::<f64>();
        let weights: Vec<f32> = (0..20).map(|row| 0.5 + (row % 3) as f32).collect();
        let mut random = Seed(2).stream("weights");
        for activation in [Activation::Relu, Activation::Sigmoid] {
            let layers = [(13, 6), (7, 5), (6, 3)]
                .map(|(rows, cols)| Matrix::from_fn(rows, cols, |_, _| random.normal() as f32));
            let network = Network::new(data.layout(), activation, layers.to_vec());
            let mut pass = Backprop::new(&network);
            // The first run leaves the working space dirty.
            pass.run(&network, data.rows().slice(3..10), &data.labels()[3..10], &weights[3..10]);
            pass.run(&network, data.rows(), data.labels(), &weights);

            let loss = |depth: usize, at: usize, nudge: f64| -> f64 {
                let mut layers = layers.each_ref().map(Matrix::cast::<f64>);
                layers[depth].values_mut()[at] += nudge;
                (dense.chunks(12).zip(data.labels()).zip(&weights))
                    .map(|((row, &y), &w)| f64::from(w) * plain_loss(&layers, activation, row, y))
                    .sum()
            };
            assert_abs_diff_eq!(pass.loss, loss(0, 0, 0.0), epsilon = 1e-3);
            for (depth, gradient) in pass.gradient.iter().enumerate() {
                for (at, &slope) in gradient.values().iter().enumerate() {
                    let expected = (loss(depth, at, 1e-6) - loss(depth, at, -1e-6)) / 2e-6;
                    assert_abs_diff_eq!(f64::from(slope), expected, epsilon = 1e-3);
                }
            }
        }
    }
}
