use ids_core::{FitError, Learner, RowWeights, Run, Samples, Traits, Weighting};
use serde::{Deserialize, Serialize};

use crate::forward::ForwardFit;
use crate::growth::{History, StopReason, gather, require_not_negative};
use crate::nodes::check_hidden;
use crate::{Activation, Elm, ElmModel, Hidden, Init, Network, NodeSource};

/// Nodes that the first pass sums where a target may end the growth early. Each later pass sums
/// four times as many, so the passes before the last cost little.
const FIRST_POOL: usize = 128;

/// The error-minimised ELM (Feng, Huang, Lin and Gay 2009): after each new node, all output
/// weights are the least-squares ones.
///
/// It reports the `training_error` with each count of nodes from none, the `nodes` and the `stop_reason`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorMinimisedElm {
    /// The most hidden nodes.
    pub hidden: usize,
    /// It stops once the root-mean-square error on the training rows is below this.
    pub target_error: f64,
    /// It stops before it has fewer distinct rows than this for each node, since with no ridge
    /// nothing else keeps it from learning few rows by heart. Zero sets no limit.
    pub rows_per_node: usize,
    /// What the nodes do.
    pub activation: Activation,
    /// How the nodes are drawn.
    pub init: Init,
    /// How much each class counts.
    pub weighting: Weighting,
    /// How strongly the output weights are pulled toward zero. The published method has none.
    pub ridge: f64,
}

impl Default for ErrorMinimisedElm {
    fn default() -> Self {
        let Elm { hidden, activation, init, weighting, .. } = Elm::default();
        let (target_error, rows_per_node, ridge) = (0.0, 10, 0.0);
        Self { hidden, target_error, rows_per_node, activation, init, weighting, ridge }
    }
}

impl ErrorMinimisedElm {
    /// Adds the first `pool` nodes in turn, until there is a reason to stop.
    fn grow(&self, fit: &mut ForwardFit, history: &mut History, pool: usize) -> Option<StopReason> {
        (0..pool).find_map(|node| {
            fit.add(node);
            history.push(fit.explained());
            let rows_needed = (history.nodes() + 1) as f64 * self.rows_per_node as f64;
            let too_few = (fit.rows < rows_needed).then_some(StopReason::TooFewRows);
            history.stop_reason(self.target_error, self.hidden).or(too_few)
        })
    }
}

impl Learner for ErrorMinimisedElm {
    type Model = ElmModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ElmModel, FitError> {
        check_hidden(self.hidden)?;
        require_not_negative("target_error", self.target_error)?;
        require_not_negative("ridge", self.ridge)?;
        let supported = samples.len().checked_div(self.rows_per_node).unwrap_or(usize::MAX);
        let mut pool = if self.target_error > 0.0 { FIRST_POOL } else { supported.max(1) };
        loop {
            let mut source = NodeSource::new(samples, self.activation, self.init, run.seed())?;
            let layer = source.draw(pool.min(self.hidden))?;
            let mut fit = ForwardFit::new(&layer, samples, self.weighting, self.ridge, run)?;
            let mut history = History::new(samples)?;
            if let Some(reason) = self.grow(&mut fit, &mut history, layer.nodes()) {
                let nodes = history.nodes();
                history.report(nodes, reason, run);
                let layer = gather((0..nodes).map(|node| (&layer, node)))?;
                return Ok(ElmModel::Double(Network::new(layer.cast()?, &fit.output(nodes))));
            }
            pool *= 4;
        }
    }
}
