//! I-ELM, CI-ELM and EI-ELM. A new node's weight needs only inner products between it, the
//! targets and the network so far, so one pass over the rows serves a whole round of nodes.

use ids_core::{
    Classifier, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting, blocks,
    ensure_memory,
};
use ids_linalg::{Entries, GramSums, Grouping, Matrix, WeightedRow};
use serde::{Deserialize, Serialize};

use crate::growth::{History, gather, require_not_negative};
use crate::network::target;
use crate::nodes::check_hidden;
use crate::{Activation, Elm, ElmModel, Hidden, HiddenLayer, Init, Network, NodeSource};

/// Candidates in a round. More would spend the time on their Gram matrix, and fewer on passes.
const ROUND_CANDIDATES: usize = 120;
/// A direction this much shorter, squared, than its parts is only the rounding of `f32` sums.
const NOISE: f64 = 1e-5;

/// The incremental ELM (Huang, Chen and Siew 2006): each new node gets the weight that best fits
/// the error left by the others, which are never solved for again.
///
/// It reports the `training_error` with each count of nodes from none, the `nodes` and the `stop_reason`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IncrementalElm {
    /// The most hidden nodes.
    pub hidden: usize,
    /// It stops once the root-mean-square error on the training rows is below this.
    pub target_error: f64,
    /// Nodes drawn at each step, of which the one that lowers the error most is kept.
    pub candidates: usize,
    /// Move the network toward the new node, `f ← (1 − β) f + β g`, in place of `f ← f + β g`.
    pub convex: bool,
    /// What the nodes do.
    pub activation: Activation,
    /// How the nodes are drawn.
    pub init: Init,
    /// How much each class counts.
    pub weighting: Weighting,
}

impl Default for IncrementalElm {
    fn default() -> Self {
        let Elm { hidden, activation, init, weighting, .. } = Elm::default();
        Self {
            hidden,
            target_error: 0.0,
            candidates: 1,
            convex: false,
            activation,
            init,
            weighting,
        }
    }
}

impl IncrementalElm {
    /// CI-ELM (Huang and Chen 2007).
    pub fn convex() -> Self {
        Self { convex: true, ..Self::default() }
    }

    /// EI-ELM (Huang and Chen 2008).
    pub fn enhanced() -> Self {
        Self { candidates: 10, ..Self::default() }
    }

    fn check(&self, samples: &dyn Samples) -> Result<(), FitError> {
        check_hidden(self.hidden)?;
        let candidates = self.candidates;
        FitError::require((1..=1000).contains(&candidates), "candidates", candidates, "1 to 1000")?;
        require_not_negative("target_error", self.target_error)?;
        let (width, classes) = (samples.layout().one_hot_width(), samples.classes());
        ensure_memory(16.0 * (width + classes) as f64 * self.hidden as f64, "lower hidden")?;
        ensure_memory(4.0 * samples.len() as f64 * classes as f64, "use fewer rows, or em-elm")
    }
}

impl Learner for IncrementalElm {
    type Model = ElmModel;

    fn traits(&self) -> Traits {
        // Rounding can tip the choice between two candidates.
        let is_exact = self.candidates == 1;
        Traits::supervised(if is_exact { RowWeights::Exact } else { RowWeights::Statistical })
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ElmModel, FitError> {
        self.check(samples)?;
        let classes = samples.classes();
        let mut source = NodeSource::new(samples, self.activation, self.init, run.seed())?;
        let mut rows = ScoredRows::new(samples, self.weighting)?;
        let (mut history, mut explained) = (History::new(samples)?, 0.0);
        let (mut layers, mut output) = (Vec::new(), Vec::new());
        let stop_reason = |history: &History| history.stop_reason(self.target_error, self.hidden);
        let stage = run.stage("adding nodes", self.hidden);
        let reason = loop {
            let steps =
                (ROUND_CANDIDATES / self.candidates).clamp(1, self.hidden - history.nodes());
            let drawn = source.draw(steps * self.candidates)?;
            let mut round = Round::new(rows.sum(&drawn)?, self.convex);
            while round.chosen.len() < steps && stop_reason(&history).is_none() {
                explained += round.add_best_of(self.candidates);
                history.push(explained);
            }
            stage.advance(round.chosen.len())?;

            shrink(&mut output, &round.shrinks);
            output.extend(&round.output);
            let layer = gather(round.chosen.iter().map(|&node| (&drawn, node)))?;
            let weights = Matrix::from_vec(layer.nodes(), classes, round.output);
            rows.pending = Some((Network::new(layer.clone(), &weights), round.shrinks));
            layers.push(layer);
            if let Some(reason) = stop_reason(&history) {
                break reason;
            }
        };
        let nodes = layers.iter().flat_map(|layer| (0..layer.nodes()).map(move |at| (layer, at)));
        let layer = gather(nodes)?;
        history.report(layer.nodes(), reason, run);
        let output = Matrix::from_vec(layer.nodes(), classes, output);
        Ok(ElmModel::Single(Network::new(layer, &output)))
    }
}

/// Multiplies each class's column of `output` by its factor.
fn shrink(output: &mut [f64], factors: &[f64]) {
    output.iter_mut().zip(factors.iter().cycle()).for_each(|(weight, factor)| *weight *= factor);
}

/// The samples, and the scores `f` that the network so far gives them.
struct ScoredRows<'a> {
    samples: &'a dyn Samples,
    factors: Vec<f64>,
    scores: Vec<f32>,
    /// The last round's nodes and its [`Round::shrinks`], which the next pass brings into `scores`.
    pending: Option<(Network, Vec<f64>)>,
}

impl<'a> ScoredRows<'a> {
    fn new(samples: &'a dyn Samples, weighting: Weighting) -> Result<Self, FitError> {
        let factors = weighting.factors(&samples.class_weights()?);
        let scores = vec![0.0; samples.len() * samples.classes()];
        Ok(Self { samples, factors, scores, pending: None })
    }

    /// The sums of each row's outputs from `layer`, followed by its scores.
    fn sum(&mut self, layer: &HiddenLayer) -> Result<GramSums, FitError> {
        let (nodes, classes) = (layer.nodes(), self.factors.len());
        let mut sums = GramSums::new(nodes + classes, classes, Grouping::Pooled);
        let (pending, mut start) = (self.pending.take(), 0);
        for block in blocks(self.samples) {
            let block = block?;
            let scores = &mut self.scores[start..][..block.len() * classes];
            start += scores.len();
            if let Some((network, shrinks)) = &pending {
                let added = network.scores(block.rows())?;
                let changes = added.values().iter().zip(shrinks.iter().cycle());
                for (score, (added, &shrink)) in scores.iter_mut().zip(changes) {
                    *score = *score * shrink as f32 + added;
                }
            }
            let weigh = |(index, (&label, weight)): (usize, (&u32, &f64))| {
                let class = label as usize;
                WeightedRow { index, class, weight: weight * self.factors[class] }
            };
            let rows = block.labels().iter().zip(block.weights()).enumerate().map(weigh).collect();
            let fill = |rows: &[WeightedRow], out: &mut [f32]| {
                let outputs =
                    layer.outputs(block.rows().select(rows.iter().map(|row| row.index)).rows());
                for (at, out) in out.chunks_exact_mut(nodes + classes).enumerate() {
                    out[..nodes].copy_from_slice(outputs.row(at));
                    out[nodes..].copy_from_slice(&scores[rows[at].index * classes..][..classes]);
                }
            };
            sums.add(rows, Entries::Exact, fill, |_| Ok::<_, FitError>(()))?;
        }
        if !sums.grams()[0].is_finite() {
            return Err(FitError::numerical("the hidden outputs overflowed; scale the features"));
        }
        Ok(sums)
    }
}

/// The inner products among some candidates `g` and each class's scores `f` and targets `t`, kept
/// up as candidates join the network.
struct Round {
    /// Between the candidates and then the scores. Those between two classes' scores go stale.
    gram: Matrix<f64>,
    /// Of each class's targets with the same.
    matches: Matrix<f64>,
    /// A step is along `g − pull · f`.
    pull: f64,
    chosen: Vec<usize>,
    /// The output weights of the chosen, a row for each.
    output: Vec<f64>,
    /// What this round multiplies each class's earlier output weights by.
    shrinks: Vec<f64>,
}

impl Round {
    fn new(sums: GramSums, convex: bool) -> Self {
        let (mut gram, columns) = (sums.grams()[0].clone(), sums.column_sums());
        gram.mirror_upper();
        let classes = columns.rows();
        let matches = Matrix::from_fn(classes, columns.cols(), |class, at| {
            (0..classes).map(|label| target(label, class) * columns[(label, at)]).sum()
        });
        let (pull, shrinks) = (f64::from(convex), vec![1.0; classes]);
        Self { gram, matches, pull, chosen: Vec::new(), output: Vec::new(), shrinks }
    }

    /// Where the scores of `class` are in `gram`.
    fn place(&self, class: usize) -> usize {
        self.gram.rows() - self.shrinks.len() + class
    }

    /// The best weight of candidate `g` for `class`, and the squared error that it removes.
    fn step(&self, g: usize, class: usize) -> (f64, f64) {
        let (Self { gram, matches, pull, .. }, f) = (self, self.place(class));
        let error_along = |at| matches[(class, at)] - gram[(f, at)];
        let along = error_along(g) - pull * error_along(f);
        let parts = gram[(g, g)] + pull * gram[(f, f)];
        let length = parts - 2.0 * pull * gram[(f, g)];
        if length > NOISE * parts { (along / length, along * along / length) } else { (0.0, 0.0) }
    }

    /// Adds the best of the next `candidates`, and returns the squared error that it removes.
    fn add_best_of(&mut self, candidates: usize) -> f64 {
        let (first, classes) = (self.chosen.len() * candidates, self.shrinks.len());
        let gain = |g| (g, (0..classes).map(|class| self.step(g, class).1).sum::<f64>());
        let others = (first + 1..first + candidates).map(gain);
        let (g, gain) = others.fold(gain(first), |a, b| if b.1 > a.1 { b } else { a });

        let weights: Vec<f64> = (0..classes).map(|class| self.step(g, class).0).collect();
        let shrinks: Vec<f64> = weights.iter().map(|weight| 1.0 - self.pull * weight).collect();
        for (class, (weight, kept)) in weights.iter().zip(&shrinks).enumerate() {
            // `f ← kept · f + weight · g`, on one side of each product and then on the other.
            let (f, Self { gram, matches, .. }) = (self.place(class), &mut *self);
            for at in 0..gram.cols() {
                gram[(f, at)] = kept * gram[(f, at)] + weight * gram[(g, at)];
            }
            gram[(f, f)] = kept * gram[(f, f)] + weight * gram[(f, g)];
            (0..gram.rows()).for_each(|at| gram[(at, f)] = gram[(f, at)]);
            matches[(class, f)] = kept * matches[(class, f)] + weight * matches[(class, g)];
        }
        shrink(&mut self.shrinks, &shrinks);
        shrink(&mut self.output, &shrinks);
        self.output.extend(weights);
        self.chosen.push(g);
        gain
    }
}
