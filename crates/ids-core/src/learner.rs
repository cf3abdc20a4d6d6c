use crate::{Classifier, Dataset, FitError, NORMAL, Run, Samples, pick_distinct_per_class};

/// The rows of each class in the sample of a learner that does not say what it needs.
const SAMPLE_ROWS: usize = 2048;

/// The settings of an algorithm. Fitting returns another type, so only a fitted model can score.
pub trait Learner: Sync {
    /// What a fit returns.
    type Model: Classifier;

    /// What the algorithm promises. The conformance suite holds it to this.
    fn traits(&self) -> Traits;

    /// The algorithm itself. [`Learner::fit`] calls it once every class is known to have rows, or
    /// the normal class alone if the traits allow that.
    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Self::Model, FitError>;

    /// The rows that its nodes are drawn from, for a fit on parts that lie on several machines.
    ///
    /// The sample of the parts' joined samples is that of the whole. So a learner that gives the
    /// very rows that it would pick draws the same nodes there as on one machine.
    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        let counts = vec![SAMPLE_ROWS; samples.classes()];
        pick_distinct_per_class(samples, &counts, run.seed().child("sample"))
    }

    /// Fits a model. One seed gives one model, at any thread count.
    fn fit(&self, samples: &dyn Samples, run: &Run) -> Result<Self::Model, FitError> {
        let weights = samples.class_weights()?;
        let present = weights.iter().filter(|&&weight| weight > 0.0).count();
        if present == 0 {
            return Err(FitError::Empty);
        }
        if present == 1 {
            let is_able = self.traits().takes_one_class && weights[NORMAL as usize] > 0.0;
            return if is_able { self.learn(samples, run) } else { Err(FitError::OneClass) };
        }
        if let Some(class) = weights.iter().position(|&weight| weight == 0.0) {
            return Err(FitError::EmptyClass { class });
        }
        self.learn(samples, run)
    }
}

/// What a [`Learner`] promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traits {
    /// It can learn from normal rows alone.
    pub takes_one_class: bool,
    /// How a row's weight relates to copies of the row.
    pub row_weights: RowWeights,
}

impl Traits {
    /// A learner that needs two classes or more.
    pub const fn supervised(row_weights: RowWeights) -> Self {
        Self { takes_one_class: false, row_weights }
    }

    /// A learner that can do with normal rows alone.
    pub const fn one_class(row_weights: RowWeights) -> Self {
        Self { takes_one_class: true, row_weights }
    }
}

/// How a row's weight relates to copies of the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowWeights {
    /// Weights and copies give models that are alike, but not the same.
    Statistical,
    /// Weights and copies give the same model, up to rounding.
    Exact,
}
