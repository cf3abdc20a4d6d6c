use ids_core::{
    Dataset, Finding, FitError, Learner, RowWeights, Run, Samples, Traits, Weighting, collect,
    ensure_memory,
};
use serde::{Deserialize, Serialize};

use crate::{
    Activation, ClassSums, ElmModel, Hidden, HiddenLayer, Init, KeptSums, Network, NodeSource,
    Ridge, Solution, dual,
};

/// The smallest ridge, for each unit of row weight, that still covers the rounding of `f32` sums.
pub(crate) const SINGLE_PRECISION_RIDGE: f64 = 1e-6;

/// The extreme learning machine (Huang, Zhu and Siew 2006), and with a class weighting the
/// weighted ELM (Zong, Huang and Chen 2013). It reports the `ridge` that it used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Elm {
    /// How many hidden nodes there are.
    pub hidden: usize,
    /// What the nodes do.
    pub activation: Activation,
    /// How the nodes are drawn.
    pub init: Init,
    /// How much each class counts.
    pub weighting: Weighting,
    /// How strongly the output weights are pulled toward zero.
    pub ridge: Ridge,
    /// The precision of the products.
    pub precision: Precision,
}

/// The precision of the products in the pass. Totals and solves are always `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// `f32`, unless a fixed ridge is too small to cover its rounding.
    Auto,
    /// `f64`, at half the speed.
    F64,
}

impl Default for Elm {
    fn default() -> Self {
        Self {
            hidden: 512,
            activation: Activation::Tanh,
            init: Init::Centred,
            weighting: Weighting::None,
            ridge: Ridge::Auto,
            precision: Precision::Auto,
        }
    }
}

impl Elm {
    /// The default weighted ELM, in which rare classes count as much as common ones.
    pub fn weighted() -> Self {
        Self { weighting: Weighting::W1, ..Self::default() }
    }

    /// The random layer that a fit on `samples` uses.
    pub fn random_layer(&self, samples: &dyn Samples, run: &Run) -> Result<HiddenLayer, FitError> {
        NodeSource::new(samples, self.activation, self.init, run.seed())?.draw(self.hidden)
    }

    /// Refuses settings that are out of range, or that `samples` would not fit in memory with.
    pub fn check(&self, samples: &dyn Samples) -> Result<(), FitError> {
        self.ridge.check()?;
        if samples.len() < self.hidden {
            // `H`, its SVD and its pseudo-inverse.
            return ensure_memory(48.0 * samples.len() as f64 * self.hidden as f64, "lower hidden");
        }
        let grouping = ClassSums::grouping_for(self.weighting);
        ClassSums::ensure_room(self.hidden, samples.classes(), grouping, "lower hidden")
    }

    /// Solves for the output weights of a `layer` from elsewhere, such as a search.
    ///
    /// It hands `run` the sums, so a learner that ends with this call can be updated and merged.
    pub fn fit_output(
        &self,
        layer: HiddenLayer,
        samples: &dyn Samples,
        run: &Run,
    ) -> Result<ElmModel, FitError> {
        let finish = |Solution { output, ridge }| {
            run.report("ridge", Finding::Number(ridge));
            output
        };
        if samples.len() < layer.nodes() {
            let (layer, data) = (layer.cast()?, collect(samples)?.folded());
            let solution = dual::solve(&layer, &data, self.weighting, self.ridge)?;
            run.keep(|| Ok(KeptSums::of_rows(&data, self.weighting, solution.ridge)))?;
            Ok(ElmModel::Double(Network::new(layer, &finish(solution))))
        } else if self.needs_double(samples)? {
            let layer = layer.cast()?;
            let output = finish(self.sum_and_solve(&layer, samples, run)?);
            Ok(ElmModel::Double(Network::new(layer, &output)))
        } else {
            let output = finish(self.sum_and_solve(&layer, samples, run)?);
            Ok(ElmModel::Single(Network::new(layer, &output)))
        }
    }

    fn needs_double(&self, samples: &dyn Samples) -> Result<bool, FitError> {
        Ok(match (self.precision, self.ridge) {
            (Precision::F64, _) => true,
            (Precision::Auto, Ridge::Auto) => false,
            (Precision::Auto, Ridge::Fixed(ridge)) => {
                ridge < SINGLE_PRECISION_RIDGE * samples.class_weights()?.iter().sum::<f64>()
            }
        })
    }

    fn sum_and_solve(
        &self,
        layer: &impl Hidden,
        samples: &dyn Samples,
        run: &Run,
    ) -> Result<Solution, FitError> {
        let grouping = ClassSums::grouping_for(self.weighting);
        let sums = ClassSums::accumulate(layer, samples, grouping, run)?;
        let solution = sums.solve(self.weighting, self.ridge)?;
        run.keep(|| Ok(KeptSums::new(sums, self.weighting, solution.ridge)))?;
        Ok(solution)
    }
}

impl Learner for Elm {
    type Model = ElmModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        NodeSource::sample(samples, self.hidden, run.seed())
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ElmModel, FitError> {
        self.check(samples)?;
        self.fit_output(self.random_layer(samples, run)?, samples, run)
    }
}
