//! What the growing and pruning ELMs share.

use ids_core::{Finding, FitError, Run, Samples};
use ids_linalg::Matrix;

use crate::{Hidden, HiddenLayer};

/// Why a layer has as many nodes as it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    TargetError,
    NodeLimit,
    TooFewRows,
    LeaveOneOut,
}

/// The weighted root-mean-square error over all rows and classes, with each count of nodes.
pub(crate) struct History {
    /// The squared error with no nodes, when each target of ±1 is missed by one.
    total: f64,
    errors: Vec<f64>,
}

impl History {
    pub fn new(samples: &dyn Samples) -> Result<Self, FitError> {
        let weight: f64 = samples.class_weights()?.iter().sum();
        Ok(Self { total: weight * samples.classes() as f64, errors: vec![1.0] })
    }

    pub fn nodes(&self) -> usize {
        self.errors.len() - 1
    }

    /// The root-mean-square error that these summed `squares` amount to.
    pub fn error_of(&self, squares: f64) -> f64 {
        (squares.max(0.0) / self.total).sqrt()
    }

    /// Records one more node. `explained` is the squared error that all nodes so far have removed.
    pub fn push(&mut self, explained: f64) {
        self.errors.push(self.error_of(self.total - explained));
    }

    /// Why to grow no further, if it should not. A network has at least one node, and a
    /// `target_error` of zero is no target.
    pub fn stop_reason(&self, target_error: f64, limit: usize) -> Option<StopReason> {
        if self.nodes() > 0 && self.errors[self.nodes()] < target_error {
            return Some(StopReason::TargetError);
        }
        (self.nodes() >= limit).then_some(StopReason::NodeLimit)
    }

    /// Reports the `training_error` of the first `nodes` nodes, their number and the `stop_reason`.
    pub fn report(mut self, nodes: usize, reason: StopReason, run: &Run) {
        self.errors.truncate(nodes + 1);
        let reason = match reason {
            StopReason::TargetError => "target error",
            StopReason::NodeLimit => "node limit",
            StopReason::TooFewRows => "too few rows",
            StopReason::LeaveOneOut => "lowest leave-one-out error",
        };
        run.report("training_error", Finding::Curve(self.errors));
        run.report("nodes", Finding::Number(nodes as f64));
        run.report("stop_reason", Finding::Text(reason.to_owned()));
    }
}

/// Refuses the setting `name` if it is negative or not finite.
pub(crate) fn require_not_negative(name: &'static str, value: f64) -> Result<(), FitError> {
    FitError::require(value >= 0.0 && value.is_finite(), name, value, "0 or more")
}

/// A layer of these nodes, each given as its layer and its place there.
pub(crate) fn gather<'a>(
    nodes: impl IntoIterator<Item = (&'a HiddenLayer, usize)>,
) -> Result<HiddenLayer, FitError> {
    let nodes: Vec<_> = nodes.into_iter().collect();
    let (first, _) = nodes.first().ok_or(FitError::Empty)?;
    let weight = |column, at: usize| nodes[at].0.weights()[(column, nodes[at].1)];
    let weights = Matrix::from_fn(first.weights().rows(), nodes.len(), weight);
    let biases = nodes.iter().map(|&(layer, node)| layer.biases()[node]).collect();
    HiddenLayer::new(first.layout().clone(), first.activation(), weights, biases)
}
