use ids_core::{
    Dataset, FitError, InputError, Learner, RowWeights, Run, Samples, Traits, Weighting, blocks,
};
use ids_linalg::{Matrix, RecursiveLeastSquares};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::growth::require_not_negative;
use crate::network::target;
use crate::{
    Activation, ClassSums, Elm, ElmModel, Hidden, HiddenLayer, Init, KeptSums, Network, NodeSource,
};

/// Rows whose hidden outputs are made at a time, at most: few enough to stay in the cache.
const BATCH_ROWS: usize = 400;
/// Rows whose hidden outputs one task makes.
const TASK_ROWS: usize = 50;

/// The online sequential ELM (Liang, Huang, Saratchandran and Sundararajan 2006). After each chunk
/// of rows, its output weights are those that [`Elm`] gives on all the rows so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SequentialElm {
    /// How many hidden nodes there are.
    pub hidden: usize,
    /// Rows in the first chunk, which is solved in one go. It is raised to `hidden` if lower.
    pub initial: usize,
    /// Rows in each later chunk.
    pub chunk: usize,
    /// What the nodes do.
    pub activation: Activation,
    /// How the nodes are drawn.
    pub init: Init,
    /// How much each class counts.
    pub weighting: Weighting,
    /// How strongly the output weights are pulled toward zero. The published method has none, and
    /// then fails unless the first chunk tells all the nodes apart.
    pub ridge: f64,
}

impl Default for SequentialElm {
    fn default() -> Self {
        let Elm { activation, init, weighting, .. } = Elm::default();
        Self { hidden: 256, initial: 1000, chunk: 100, activation, init, weighting, ridge: 1.0 }
    }
}

impl SequentialElm {
    /// Draws the nodes from `samples` and learns them, in order, ready for more.
    ///
    /// The class weighting is fixed here, by the sizes of the classes in `samples`.
    pub fn start(&self, samples: &dyn Samples, run: &Run) -> Result<Sequence, FitError> {
        FitError::require(self.chunk > 0, "chunk", self.chunk, "at least 1")?;
        require_not_negative("ridge", self.ridge)?;
        let grouping = ClassSums::grouping_for(self.weighting);
        ClassSums::ensure_room(self.hidden, samples.classes(), grouping, "lower hidden")?;
        let mut source = NodeSource::new(samples, self.activation, self.init, run.seed())?;
        let layer = source.draw(self.hidden)?.cast()?;
        let mut factors = self.weighting.factors(&samples.class_weights()?);
        // A class that comes only later has no size to be weighted by.
        factors.iter_mut().filter(|factor| **factor == 0.0).for_each(|factor| *factor = 1.0);

        let initial = self.initial.max(self.hidden).min(samples.len());
        let first = ClassSums::accumulate(&layer, &*samples.read(0..initial)?, grouping, run)?;
        let (mut gram, right) = first.normal_equations(&factors);
        gram.add_to_diagonal(self.ridge);
        let solver = RecursiveLeastSquares::new(gram, &right).map_err(|_| {
            FitError::numerical("the first chunk does not tell the nodes apart; raise ridge")
        })?;

        let mut sequence = Sequence { layer, factors, chunk: self.chunk, solver };
        let stage = run.stage("learning chunks", samples.len() - initial);
        let mut known = initial;
        for block in blocks(samples) {
            let block = block?;
            let skipped = known.min(block.len());
            known -= skipped;
            sequence.learn_from(&block, skipped, &|rows| stage.advance(rows))?;
        }
        Ok(sequence)
    }
}

impl Learner for SequentialElm {
    type Model = ElmModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        NodeSource::sample(samples, self.hidden, run.seed())
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ElmModel, FitError> {
        let sequence = self.start(samples, run)?;
        // The recursion's inverse can take neither a new class's weighting nor a merge. Sums can.
        run.keep(|| {
            let grouping = ClassSums::grouping_for(self.weighting);
            let sums = ClassSums::accumulate(&sequence.layer, samples, grouping, run)?;
            Ok(KeptSums::new(sums, self.weighting, self.ridge))
        })?;
        Ok(sequence.model())
    }
}

/// A [`SequentialElm`] under way, which can give its model after any row.
#[derive(Clone, Debug)]
pub struct Sequence {
    layer: HiddenLayer<f64>,
    /// The factor for the rows of each class.
    factors: Vec<f64>,
    chunk: usize,
    solver: RecursiveLeastSquares,
}

impl Sequence {
    /// Learns more `rows` of the same classes, in chunks.
    pub fn learn(&mut self, rows: &Dataset) -> Result<(), FitError> {
        self.layer.layout().check_same(rows.layout())?;
        let (expected, found) = (self.factors.len(), rows.classes());
        if found != expected {
            return Err(InputError::Length { what: "classes", expected, found }.into());
        }
        self.learn_from(rows, 0, &|_| Ok(()))
    }

    /// The model of all the rows so far.
    pub fn model(&self) -> ElmModel {
        ElmModel::Double(Network::new(self.layer.clone(), self.solver.solution()))
    }

    fn learn_from(
        &mut self,
        data: &Dataset,
        first: usize,
        done: &(dyn Fn(usize) -> Result<(), FitError> + Sync),
    ) -> Result<(), FitError> {
        let chunk = self.chunk.min(BATCH_ROWS);
        let batch = BATCH_ROWS / chunk * chunk;
        // Inside the pool, a step hands out its tasks with no wait for this thread to be woken.
        rayon::scope(|_| {
            for start in (first..data.len()).step_by(batch) {
                let count = batch.min(data.len() - start);
                let (outputs, targets) = self.weighted(data, start, count);
                for at in (0..count).step_by(chunk) {
                    let rows = at..count.min(at + chunk);
                    (self.solver.add(outputs.view().rows(rows.clone()), targets.view().rows(rows)))
                        .map_err(|_| FitError::numerical("the recursion diverged; raise ridge"))?;
                }
                done(count)?;
            }
            Ok(())
        })
    }

    /// `H` and `T` for `count` rows from `start` on, each row scaled by the root of its weight.
    fn weighted(&self, data: &Dataset, start: usize, count: usize) -> (Matrix<f64>, Matrix<f64>) {
        let (nodes, label) = (self.layer.nodes(), |row: usize| data.labels()[row] as usize);
        let root = |row: usize| (data.weights()[row] * self.factors[label(row)]).sqrt();
        let mut outputs = Matrix::zeros(count, nodes);
        outputs.values_mut().par_chunks_mut(TASK_ROWS * nodes).enumerate().for_each(|(at, out)| {
            let first = start + at * TASK_ROWS;
            self.layer.write_outputs(data.rows().slice(first..first + out.len() / nodes), out);
            for (out, row) in out.chunks_exact_mut(nodes).zip(first..) {
                let root = root(row);
                if root != 1.0 {
                    out.iter_mut().for_each(|output| *output *= root);
                }
            }
        });
        let target = |at, class| root(start + at) * target(label(start + at), class);
        (outputs, Matrix::from_fn(count, self.factors.len(), target))
    }
}
