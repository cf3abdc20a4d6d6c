use ids_core::{
    Dataset, Finding, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting, blocks,
};
use ids_linalg::{Matrix, Update, add_scaled, dot, multiply, vectorised};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::forward::ForwardFit;
use crate::growth::{History, StopReason, gather, require_not_negative};
use crate::network::target;
use crate::{Activation, Elm, ElmModel, Hidden, HiddenLayer, Init, Network, NodeSource};

/// Rows whose left-out errors one task sums.
const TASK_ROWS: usize = 256;
/// Directions in one product. The directions are a triangle, so strips skip its empty half.
const STRIP: usize = 64;
/// The least that one minus a row's leverage can be. It keeps the error of a row that is fitted by
/// heart huge, and finite.
const LEAST_SLACK: f64 = 1e-9;

/// The optimally pruned ELM (Miche and others 2010): it ranks random nodes by multiresponse sparse
/// regression, and keeps as many as give the lowest exact leave-one-out error.
///
/// It reports the `training_error` with each count of the kept nodes from none, the
/// `leave_one_out` error with each count of the ranked ones, the `nodes` and the `stop_reason`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrunedElm {
    /// How many hidden nodes there are before pruning.
    pub hidden: usize,
    /// The fewest distinct rows for each kept node. Near one node a row, the ranking has seen so
    /// much that the leave-one-out error is no longer honest. Zero sets no limit.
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

impl Default for PrunedElm {
    fn default() -> Self {
        let Elm { hidden, activation, init, weighting, .. } = Elm::default();
        Self { hidden, rows_per_node: 10, activation, init, weighting, ridge: 0.0 }
    }
}

impl Learner for PrunedElm {
    type Model = ElmModel;

    fn traits(&self) -> Traits {
        // Rounding can tip the ranking.
        Traits::supervised(RowWeights::Statistical)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ElmModel, FitError> {
        require_not_negative("ridge", self.ridge)?;
        let mut source = NodeSource::new(samples, self.activation, self.init, run.seed())?;
        let layer = source.draw(self.hidden)?;
        let mut fit = ForwardFit::new(&layer, samples, self.weighting, self.ridge, run)?;
        let mut history = History::new(samples)?;
        rank(&mut fit, &mut history, run)?;

        let best =
            |nodes: usize| gather(fit.chosen[..nodes].iter().map(|&at| (&layer, at)))?.cast();
        let supported = (fit.rows / self.rows_per_node as f64) as usize;
        let ranked = best(fit.chosen.len().min(supported.max(1)))?;
        let squares = left_out_squares(&fit, &ranked, samples, self.weighting, run)?;
        let lowest = (0..squares.len()).min_by(|&a, &b| squares[a].total_cmp(&squares[b]));
        let nodes = lowest.unwrap_or_default() + 1;

        let errors = [1.0].into_iter().chain(squares.iter().map(|&sum| history.error_of(sum)));
        run.report("leave_one_out", Finding::Curve(errors.collect()));
        let is_pruned = nodes < self.hidden;
        let reason = if is_pruned { StopReason::LeaveOneOut } else { StopReason::NodeLimit };
        history.report(nodes, reason, run);
        Ok(ElmModel::Double(Network::new(best(nodes)?, &fit.output(nodes))))
    }
}

/// Adds the nodes in the order of multiresponse sparse regression (Similä and Tikka), by the
/// 2-norm over the classes. Those that depend on earlier ones are left out.
///
/// A path leads from no fit toward the least-squares fit of the nodes so far. The next node is the
/// first whose correlation with the path's residuals grows as strong as theirs.
fn rank(fit: &mut ForwardFit, history: &mut History, run: &Run) -> Result<(), FitError> {
    let nodes = fit.unexplained.rows();
    let stage = run.stage("ranking nodes", nodes);
    // Scaled as the path goes, so that the chosen nodes' correlations keep their `strength`.
    let mut correlations = fit.unexplained.clone();
    let strength_of =
        |node| dot(correlations.row(node), correlations.row(node)).sqrt() / fit.length(node);
    let usable = (0..nodes).filter(|&node| fit.is_independent(node));
    let strongest = usable.map(|node| (node, strength_of(node))).max_by(|a, b| a.1.total_cmp(&b.1));
    let (mut next, strength) = strongest.unwrap_or_default();
    loop {
        fit.add(next);
        history.push(fit.explained());
        stage.advance(1)?;
        // The distance `s` at which `‖c + s d‖` reaches the strength, for a node of unit length.
        let distance = |node| {
            let (c, d) = (correlations.row(node), fit.unexplained.row(node));
            let shortfall = ((strength * fit.length(node)).powi(2) - dot(c, c)).max(0.0);
            let (along, speed) = (dot(c, d), dot(d, d));
            (node, ((along * along + speed * shortfall).sqrt() - along) / speed)
        };
        let waiting = (0..nodes).filter(|&node| fit.is_independent(node)).map(distance);
        let first = waiting.filter(|(_, s)| s.is_finite()).min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((node, distance)) = first else { return Ok(()) };
        add_scaled(correlations.values_mut(), distance, fit.unexplained.values());
        next = node;
    }
}

/// The summed squared errors of rows that are left out with their copies, with the first one, two
/// and so on of the `ranked` nodes. It takes one pass, on all threads.
fn left_out_squares(
    fit: &ForwardFit,
    ranked: &HiddenLayer<f64>,
    samples: &dyn Samples,
    weighting: Weighting,
    run: &Run,
) -> Result<Vec<f64>, FitError> {
    let factors = weighting.factors(&samples.class_weights()?);
    let stage = run.stage("leaving rows out", samples.len());
    let mut totals = vec![0.0; ranked.nodes()];
    for block in blocks(samples) {
        let block = block?;
        let distinct = block.distinct();
        stage.advance(block.len() - distinct.len())?;
        let task = |rows: &[(usize, f64)]| {
            let weigh = |&(row, weight): &(_, f64)| weight * factors[block.labels()[row] as usize];
            let weights = rows.iter().map(weigh).collect();
            let rows = block.select(rows.iter().map(|&(row, _)| row)).with_weights(weights)?;
            stage.advance(rows.len())?;
            Ok(task_squares(fit, ranked, &rows))
        };
        let sums: Result<Vec<_>, FitError> = distinct.par_chunks(TASK_ROWS).map(task).collect();
        sums?.iter().for_each(|sums| add_scaled(&mut totals, 1.0, sums));
    }
    Ok(totals)
}

/// A row's left-out residual is its residual over one minus its leverage (PRESS), and each
/// direction adds one term to both.
fn task_squares(fit: &ForwardFit, ranked: &HiddenLayer<f64>, rows: &Dataset) -> Vec<f64> {
    let (outputs, weights, count) = (ranked.outputs(rows.rows()), rows.weights(), rows.len());
    let target = |class, row: usize| target(rows.labels()[row] as usize, class);
    let mut residuals = Matrix::from_fn(rows.classes(), count, target);
    let (mut slacks, mut shares, mut misses) =
        (vec![1.0; count], vec![0.0; count], vec![0.0; count]);
    let mut squares = Vec::with_capacity(ranked.nodes());
    for start in (0..ranked.nodes()).step_by(STRIP) {
        let end = ranked.nodes().min(start + STRIP);
        let mut strip = Matrix::zeros(end - start, count);
        let directions = fit.directions.view().rows(start..end).cols(0..end);
        let outputs = outputs.view().cols(0..end).transposed();
        multiply(strip.view_mut(), Update::Replace, directions, outputs);
        vectorised(
            #[inline(always)]
            || {
                for (step, along) in (start..).zip(strip.values().chunks_exact(count)) {
                    misses.fill(0.0);
                    for (class, coordinate) in fit.coordinates.row(step).iter().enumerate() {
                        let residuals = residuals.row_mut(class).iter_mut().zip(&mut misses);
                        for ((residual, miss), along) in residuals.zip(along) {
                            *residual -= coordinate * along;
                            *miss += *residual * *residual;
                        }
                    }
                    let rows = slacks.iter_mut().zip(&mut shares).zip(along.iter().zip(weights));
                    for ((slack, share), (along, weight)) in rows {
                        *slack -= weight * along * along;
                        *share = weight / slack.max(LEAST_SLACK).powi(2);
                    }
                    squares.push(dot(&shares, &misses));
                }
            },
        );
    }
    squares
}
