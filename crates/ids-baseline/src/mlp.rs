use ids_core::{
    Classifier, Dataset, Finding, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting,
    collect, ensure_memory,
};
use ids_linalg::{Matrix, add_scaled, vectorised};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::backprop::Backprop;
use crate::training::{require_not_negative, require_positive, require_some, row_weights};
use crate::{Activation, Network};

/// The rows of a batch that one thread takes.
const SHARD_ROWS: usize = 100;

/// Adam's constants, as Kingma and Ba give them.
const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// A multi-layer perceptron with a softmax output, trained by back-propagation and Adam.
///
/// It reports the curves `loss` (cross-entropy) and `accuracy`: for each epoch, the weighted mean
/// over the training rows, each taken just before its batch's step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    /// The nodes in each hidden layer.
    pub layers: Vec<usize>,
    /// The function of the hidden nodes.
    pub activation: Activation,
    /// Passes over the rows.
    pub epochs: usize,
    /// Rows in one step.
    pub batch: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The penalty on the weights: each batch's summed loss gains `½ · l2 · ‖w‖²`.
    pub l2: f64,
    /// How much each class counts.
    pub weighting: Weighting,
}

impl Default for Mlp {
    fn default() -> Self {
        Self {
            layers: vec![64, 64],
            activation: Activation::Relu,
            epochs: 10,
            batch: 200,
            learning_rate: 1e-3,
            l2: 1e-4,
            weighting: Weighting::None,
        }
    }
}

impl Learner for Mlp {
    type Model = Network;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Statistical)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Network, FitError> {
        self.layers.iter().try_for_each(|&nodes| require_some("layers", nodes))?;
        require_some("epochs", self.epochs)?;
        require_some("batch", self.batch)?;
        require_positive("learning_rate", self.learning_rate)?;
        require_not_negative("l2", self.l2)?;
        // Duplicates stay apart: folded into one heavy row, they would swamp its batch.
        let data = collect(samples)?;
        let weights = row_weights(&data, self.weighting)?;
        let mut order: Vec<usize> = (0..data.len()).filter(|&row| weights[row] > 0.0).collect();
        let mean = weights.iter().sum::<f64>() / order.len() as f64;
        let weights = weights.iter().map(|weight| (weight / mean) as f32).collect();
        let mut trainer = Trainer::new(self, &data, weights, run)?;

        let stage = run.stage("back-propagation", self.epochs);
        let mut random = run.seed().stream("batches");
        let (mut losses, mut accuracies) = (Vec::new(), Vec::new());
        for _ in 0..self.epochs {
            random.shuffle(&mut order);
            // A step is too short to wake the pool for, so the whole epoch runs inside it.
            let (loss, accuracy) = rayon::scope(|_| trainer.epoch(&order));
            if !(loss.is_finite() && trainer.network.is_consistent()) {
                let advice = "the loss overflowed; scale the features or lower learning_rate";
                return Err(FitError::numerical(advice));
            }
            losses.push(loss);
            accuracies.push(accuracy);
            stage.advance(1)?;
        }
        run.report("loss", Finding::Curve(losses));
        run.report("accuracy", Finding::Curve(accuracies));
        Ok(trainer.network)
    }
}

struct Trainer<'a> {
    settings: &'a Mlp,
    data: &'a Dataset,
    /// The weight of each row; their mean is one.
    weights: Vec<f32>,
    network: Network,
    shards: Vec<Backprop>,
    /// For each weight of each layer, the running means of its slope and of that slope's square.
    moments: Vec<(Vec<f32>, Vec<f32>)>,
    steps: f64,
}

impl<'a> Trainer<'a> {
    fn new(
        settings: &'a Mlp,
        data: &'a Dataset,
        weights: Vec<f32>,
        run: &Run,
    ) -> Result<Self, FitError> {
        let (inputs, classes) = ([data.layout().one_hot_width()], [data.classes()]);
        let widths = [&inputs, &settings.layers[..], &classes].concat();
        let shards = settings.batch.min(data.len()).div_ceil(SHARD_ROWS);
        let cells = |w: &[usize]| (w[0] as f64 + 3.0 * SHARD_ROWS as f64) * w[1] as f64;
        let bytes = 4.0 * widths.windows(2).map(cells).sum::<f64>() * (shards + 3) as f64;
        ensure_memory(bytes, "lower layers or batch")?;

        // Glorot's uniform start, with scikit-learn's narrower range for sigmoid nodes.
        let gain = if settings.activation == Activation::Sigmoid { 2.0 } else { 6.0 };
        let mut random = run.seed().stream("weights");
        let start = |w: &[usize]| {
            let bound = (gain / (w[0] + w[1]) as f64).sqrt();
            Matrix::from_fn(w[0] + 1, w[1], |_, _| random.between(-bound, bound) as f32)
        };
        let layers = widths.windows(2).map(start).collect();
        let network = Network::new(data.layout(), settings.activation, layers);
        let zeros = |layer: &Matrix<f32>| vec![0.0; layer.values().len()];
        let moments = network.layers.iter().map(|layer| (zeros(layer), zeros(layer))).collect();
        let shards = (0..shards).map(|_| Backprop::new(&network)).collect();
        Ok(Self { settings, data, weights, network, shards, moments, steps: 0.0 })
    }

    /// Takes a step for each batch of `order`, and returns the mean loss and accuracy.
    fn epoch(&mut self, order: &[usize]) -> (f64, f64) {
        let (mut loss, mut correct, mut total) = (0.0, 0.0, 0.0);
        for batch in order.chunks(self.settings.batch) {
            let shards = &mut self.shards[..batch.len().div_ceil(SHARD_ROWS)];
            shards.par_iter_mut().zip(batch.par_chunks(SHARD_ROWS)).for_each(|(pass, rows)| {
                let features = self.data.rows().select(rows.iter().copied());
                let labels: Vec<u32> = rows.iter().map(|&row| self.data.labels()[row]).collect();
                let weights: Vec<f32> = rows.iter().map(|&row| self.weights[row]).collect();
                pass.run(&self.network, features.rows(), &labels, &weights);
            });
            loss += shards.iter().map(|pass| pass.loss).sum::<f64>();
            correct += shards.iter().map(|pass| pass.correct).sum::<f64>();
            total += batch.iter().map(|&row| f64::from(self.weights[row])).sum::<f64>();
            vectorised(
                #[inline(always)]
                || self.adam_step(batch.len()),
            );
        }
        (loss / total, correct / total)
    }

    #[inline(always)]
    fn adam_step(&mut self, rows: usize) {
        self.steps += 1.0;
        let warmth = |decay: f32| 1.0 - f64::from(decay).powf(self.steps);
        let rate = self.settings.learning_rate * warmth(SQUARE_DECAY).sqrt() / warmth(MEAN_DECAY);
        let (rate, per_row) = (rate as f32, (rows as f32).recip());
        let (first, others) = self.shards[..rows.div_ceil(SHARD_ROWS)].split_at_mut(1);
        for (depth, layer) in self.network.layers.iter_mut().enumerate() {
            let slopes = first[0].gradient[depth].values_mut();
            for pass in &*others {
                add_scaled(slopes, 1.0, pass.gradient[depth].values());
            }
            let penalised = &layer.values()[..slopes.len() - layer.cols()];
            add_scaled(slopes, self.settings.l2 as f32, penalised);

            let (means, squares) = &mut self.moments[depth];
            let moments = means.iter_mut().zip(squares);
            for ((weight, slope), (mean, square)) in
                layer.values_mut().iter_mut().zip(slopes).zip(moments)
            {
                let slope = flush(*slope * per_row, 1e-15);
                *mean = flush(MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * slope, 1e-20);
                let next = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * slope * slope;
                *square = flush(next, 1e-30);
                *weight -= rate * *mean / (square.sqrt() + EPSILON);
            }
        }
    }
}

/// Zero for a value below `floor`. The weights and moments of an unused input decay for ever,
/// and would otherwise end among the subnormal numbers, which are slow.
#[inline(always)]
fn flush(value: f32, floor: f32) -> f32 {
    if value.abs() < floor { 0.0 } else { value }
}
