use ids_core::{
    Dataset, Finding, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting, ensure_memory,
};
use ids_linalg::{Matrix, add_scaled, dot};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Network;
use crate::backprop::Backprop;
use crate::lbfgs::{Lbfgs, MEMORY, Point};
use crate::training::{Stop, distinct_rows, overflow, require_positive, require_some, row_weights};

/// Rows that one thread sums in `f32` before they join the `f64` totals.
const TASK_ROWS: usize = 1024;

/// Logistic regression, binary or multinomial, with an L2 penalty. L-BFGS minimises
/// `c · Σ weight · cross-entropy + ½‖w‖²`; the biases go free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Logistic {
    /// The cost of errors. Less means a stronger penalty on the weights.
    pub c: f64,
    /// The fit ends when no slope of the objective, per unit of row weight, is above this.
    pub tolerance: f64,
    /// The most L-BFGS steps.
    pub max_iterations: usize,
    /// How much each class counts.
    pub weighting: Weighting,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { c: 1.0, tolerance: 1e-4, max_iterations: 1000, weighting: Weighting::None }
    }
}

impl Learner for Logistic {
    type Model = Network;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Network, FitError> {
        require_positive("c", self.c)?;
        require_positive("tolerance", self.tolerance)?;
        require_some("max_iterations", self.max_iterations)?;
        let data = distinct_rows(samples)?;
        let (inputs, classes) = (data.layout().one_hot_width() + 1, data.classes());
        let copies = 2 * MEMORY + data.len() / TASK_ROWS;
        ensure_memory(
            8.0 * inputs as f64 * classes as f64 * copies as f64,
            "use fewer categories or classes",
        )?;

        let objective = Objective::new(self, &data)?;
        let mut solver = Lbfgs::new(objective.evaluate(vec![0.0; inputs * classes]));
        let stage = run.stage("logistic regression", self.max_iterations);
        let (mut iterations, mut losses) = (0, vec![solver.best.value]);
        let stop = loop {
            let gradient = &solver.best.gradient;
            if !gradient.iter().all(|slope| slope.is_finite()) {
                return Err(overflow());
            } else if gradient.iter().all(|slope| slope.abs() <= self.tolerance) {
                break Stop::Converged;
            } else if iterations == self.max_iterations {
                break Stop::IterationLimit;
            } else if !solver.step(|at| objective.evaluate(at)) {
                break Stop::Stalled;
            }
            iterations += 1;
            losses.push(solver.best.value);
            stage.advance(1)?;
        };
        stop.report(iterations, run);
        run.report("loss", Finding::Curve(losses));
        Ok(objective.network(&solver.best.at))
    }
}

/// The mean loss plus the penalty.
struct Objective<'a> {
    data: &'a Dataset,
    /// Each row's share of the total weight.
    shares: Vec<f32>,
    penalty: f64,
}

impl<'a> Objective<'a> {
    fn new(settings: &Logistic, data: &'a Dataset) -> Result<Self, FitError> {
        let weights = row_weights(data, settings.weighting)?;
        let total: f64 = weights.iter().sum();
        let shares = weights.iter().map(|weight| (weight / total) as f32).collect();
        // Two classes split the usual single vector w into ±w/2, which halves its square.
        let halves = if data.classes() == 2 { 2.0 } else { 1.0 };
        Ok(Self { data, shares, penalty: halves / (settings.c * total) })
    }

    fn network(&self, at: &[f64]) -> Network {
        let (classes, weights) = (self.data.classes(), at.iter().map(|&w| w as f32).collect());
        Network::linear(self.data.layout(), Matrix::from_vec(at.len() / classes, classes, weights))
    }

    fn evaluate(&self, at: Vec<f64>) -> Point {
        let network = self.network(&at);
        let tasks = self.data.labels().par_chunks(TASK_ROWS).zip(self.shares.par_chunks(TASK_ROWS));
        let parts: Vec<(f64, Matrix<f64>)> = (tasks.enumerate())
            .map_init(
                || Backprop::new(&network),
                |pass, (task, (labels, shares))| {
                    let start = task * TASK_ROWS;
                    let rows = self.data.rows().slice(start..start + labels.len());
                    pass.run(&network, rows, labels, shares);
                    (pass.loss, pass.gradient[0].cast())
                },
            )
            .collect();

        let penalised = &at[..at.len() - self.data.classes()];
        let mut value = 0.5 * self.penalty * dot(penalised, penalised);
        let mut gradient = vec![0.0; at.len()];
        add_scaled(&mut gradient, self.penalty, penalised);
        for (loss, part) in parts {
            value += loss;
            add_scaled(&mut gradient, 1.0, part.values());
        }
        Point { at, value, gradient }
    }
}
