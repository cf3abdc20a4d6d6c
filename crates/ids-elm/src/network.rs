use ids_core::{Classifier, Layout, Rows, Scale};
use ids_linalg::{Matrix, Real, Update, View, multiply};
use serde::{Deserialize, Serialize};

use crate::{Hidden, HiddenLayer};

/// Hidden outputs held at a time while scoring: few enough to stay in the cache.
const SCORING_CELLS: usize = 1 << 16;
/// With fewer rows than this, a product spends its time on loading weights.
const FEWEST_SCORING_ROWS: usize = 32;

/// The target of a row of class `label` in the column of `class`.
#[inline(always)]
pub(crate) fn target(label: usize, class: usize) -> f64 {
    if label == class { 1.0 } else { -1.0 }
}

/// A hidden layer and its output weights. A score is near 1 for the row's class and near -1 for
/// the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(
    serialize = "H: Serialize, H::Real: Serialize",
    deserialize = "H: Deserialize<'de>, H::Real: Deserialize<'de>"
))]
pub struct Network<H: Hidden = HiddenLayer> {
    hidden: H,
    output: Matrix<H::Real>,
    /// Classes that it has learned no row of. They get the lowest score that there is.
    absent: Vec<usize>,
}

impl<H: Hidden> Network<H> {
    /// `output` has a row for each node of `hidden`, and a column for each class.
    pub fn new(hidden: H, output: &Matrix<f64>) -> Self {
        Self { hidden, output: output.cast(), absent: Vec::new() }
    }

    /// The same network, in which a class with no weight can never win.
    pub(crate) fn among(self, class_weights: &[f64]) -> Self {
        let absent = (0..class_weights.len()).filter(|&at| class_weights[at] == 0.0).collect();
        Self { absent, ..self }
    }

    /// The hidden layer.
    pub fn hidden(&self) -> &H {
        &self.hidden
    }

    /// The output weights `β`.
    pub fn output(&self) -> &Matrix<H::Real> {
        &self.output
    }

    /// Scores `rows` a few at a time, and hands `then` the hidden outputs and scores of each few.
    pub(crate) fn score_then(
        &self,
        rows: Rows<'_>,
        scores: &mut [f32],
        mut then: impl FnMut(View<'_, H::Real>, &mut [f32]),
    ) {
        let (nodes, classes) = (self.hidden.nodes(), self.classes());
        let step = (SCORING_CELLS / nodes).max(FEWEST_SCORING_ROWS);
        let mut buffer = Matrix::zeros(step.min(rows.len()), nodes);
        for (at, scores) in scores.chunks_mut(step * classes).enumerate() {
            let count = scores.len() / classes;
            let outputs = &mut buffer.values_mut()[..count * nodes];
            self.hidden.write_outputs(rows.slice(at * step..at * step + count), outputs);
            let mut sums = Matrix::zeros(count, classes);
            let outputs = View::new(outputs, count, nodes);
            multiply(sums.view_mut(), Update::Replace, outputs, self.output.view());
            scores
                .iter_mut()
                .zip(sums.values())
                .for_each(|(s, &sum)| *s = f32::from_f64(sum.into()));
            for &class in &self.absent {
                scores.iter_mut().skip(class).step_by(classes).for_each(|score| *score = f32::MIN);
            }
            then(outputs, scores);
        }
    }
}

impl<H: Hidden> Classifier for Network<H> {
    fn layout(&self) -> &Layout {
        self.hidden.layout()
    }

    fn classes(&self) -> usize {
        self.output.cols()
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        self.hidden.is_consistent()
            && self.output.rows() == self.hidden.nodes()
            && self.classes() > 0
            && self.absent.iter().all(|&class| class < self.classes())
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        self.score_then(rows, scores, |_, _| {});
    }
}

/// A fitted ELM, in the precision that it was trained in. A tiny ridge gives huge output weights
/// that cancel, and those need `f64` for scoring too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ElmModel {
    /// The fast path.
    Single(Network<HiddenLayer<f32>>),
    /// The precise path.
    Double(Network<HiddenLayer<f64>>),
}

impl ElmModel {
    fn network(&self) -> &dyn Classifier {
        match self {
            Self::Single(network) => network,
            Self::Double(network) => network,
        }
    }
}

ids_core::delegate_classifier!(ElmModel, |model| model.network());
