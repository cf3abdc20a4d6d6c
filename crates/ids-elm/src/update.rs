//! Updating and merging, for any network that was solved from [`ClassSums`].

use ids_core::{
    Dataset, Features, Finding, FitError, Online, Part, Run, Samples, Updatable, Weighting,
};
use ids_linalg::Real;
use serde::{Deserialize, Serialize};

use crate::elm::SINGLE_PRECISION_RIDGE;
use crate::{ClassSums, ElmModel, Hidden, HiddenLayer, Network, Ridge, Solution};

/// A hidden layer whose [`Network`] is [`Updatable`].
pub trait Solvable: Hidden + Clone + PartialEq {
    /// The output weights for this layer's `sums`, found as its learner finds them.
    fn solve_again(
        &self,
        sums: &ClassSums,
        weighting: Weighting,
        ridge: Ridge,
        _run: &Run,
    ) -> Result<Solution, FitError> {
        sums.solve(weighting, ridge)
    }
}

impl<T: Real> Solvable for HiddenLayer<T> {}

/// What a network was solved from: its rows' sums, its class weighting and its ridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptSums {
    weighting: Weighting,
    ridge: f64,
    form: Form,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Sums(ClassSums),
    Rows { features: Features, labels: Vec<u32>, weights: Vec<f64>, classes: usize },
}

impl KeptSums {
    /// For a network that was solved from `sums`.
    pub fn new(sums: ClassSums, weighting: Weighting, ridge: f64) -> Self {
        Self { weighting, ridge, form: Form::Sums(sums) }
    }

    /// For a network with no more `rows` than nodes. They are smaller than their sums, which the
    /// fit never made, so they are kept as they are until the first update.
    pub fn of_rows(rows: &Dataset, weighting: Weighting, ridge: f64) -> Self {
        let (features, classes) = (rows.rows().select(0..rows.len()), rows.classes());
        let (labels, weights) = (rows.labels().to_vec(), rows.weights().to_vec());
        Self { weighting, ridge, form: Form::Rows { features, labels, weights, classes } }
    }

    fn weight(&self) -> f64 {
        match &self.form {
            Form::Sums(sums) => sums.weight(),
            Form::Rows { weights, .. } => weights.iter().sum(),
        }
    }

    /// The same kind of sums, for other `samples`.
    fn of(&self, layer: &impl Hidden, samples: &dyn Samples, run: &Run) -> Result<Self, FitError> {
        Ok(Self::new(accumulate(layer, samples, self.weighting, run)?, self.weighting, self.ridge))
    }

    fn into_sums(self, layer: &impl Hidden, run: &Run) -> Result<ClassSums, FitError> {
        match self.form {
            Form::Sums(sums) => Ok(sums),
            Form::Rows { features, labels, weights, classes } => {
                let rows = Dataset::new(features, labels, classes)?.with_weights(weights)?;
                accumulate(layer, &rows, self.weighting, run)
            }
        }
    }

    fn difference(&self, other: &Self, has_same_layer: bool) -> Option<&'static str> {
        let tests = [
            (has_same_layer, "hidden layers"),
            (self.weighting == other.weighting, "class weightings"),
            (self.ridge == other.ridge, "ridges"),
        ];
        tests.into_iter().find(|(is_same, _)| !is_same).map(|(_, what)| what)
    }
}

pub(crate) fn accumulate(
    layer: &impl Hidden,
    samples: &dyn Samples,
    weighting: Weighting,
    run: &Run,
) -> Result<ClassSums, FitError> {
    let grouping = ClassSums::grouping_for(weighting);
    let advice = "train a model with fewer nodes";
    ClassSums::ensure_room(layer.nodes(), samples.classes(), grouping, advice)?;
    ClassSums::accumulate(layer, samples, grouping, run)
}

impl<H: Solvable> Network<H> {
    /// The network with this one's hidden layer for the `total` sums.
    fn solved(
        &self,
        total: ClassSums,
        weighting: Weighting,
        ridge: Ridge,
        run: &Run,
    ) -> Result<Online<Self>, FitError> {
        let Solution { output, ridge } =
            self.hidden().solve_again(&total, weighting, ridge, run)?;
        run.report("ridge", Finding::Number(ridge));
        run.report("weight", Finding::Number(total.weight()));
        let model = Network::new(self.hidden().clone(), &output).among(total.class_weights());
        Ok(Online { model, sums: KeptSums::new(total, weighting, ridge) })
    }
}

/// It reports the `ridge`, which stays as it was, and the `weight` of the rows that it remembers.
impl<H: Solvable> Updatable for Network<H> {
    type Sums = KeptSums;

    fn sum(&self, own: &KeptSums, samples: &dyn Samples, run: &Run) -> Result<KeptSums, FitError> {
        own.of(self.hidden(), samples, run)
    }

    fn combine(&self, parts: Vec<Part<KeptSums>>, run: &Run) -> Result<Online<Self>, FitError> {
        let KeptSums { weighting, ridge, .. } = parts.first().ok_or(FitError::Empty)?.sums;
        let layer = self.hidden();
        let summed = |Part { sums, factor, classes }: Part<KeptSums>| {
            Ok(Part { sums: sums.into_sums(layer, run)?, factor, classes })
        };
        let parts: Vec<_> = parts.into_iter().map(summed).collect::<Result<_, FitError>>()?;
        let total = ClassSums::total(&parts, layer.nodes(), ClassSums::grouping_for(weighting))?;
        drop(parts);
        self.solved(total, weighting, Ridge::Fixed(ridge), run)
    }

    fn with_new_ridge(self, sums: KeptSums, run: &Run) -> Result<Online<Self>, FitError> {
        let weighting = sums.weighting;
        self.solved(sums.into_sums(self.hidden(), run)?, weighting, Ridge::Auto, run)
    }

    fn difference(left: &Online<Self>, right: &Online<Self>) -> Option<&'static str> {
        left.sums.difference(&right.sums, left.model.hidden() == right.model.hidden())
    }
}

impl Updatable for ElmModel {
    type Sums = KeptSums;

    fn sum(&self, own: &KeptSums, samples: &dyn Samples, run: &Run) -> Result<KeptSums, FitError> {
        let weight = own.weight() + samples.class_weights()?.iter().sum::<f64>();
        match self {
            // The ridge stays as the rows mount up, and comes to be too small for `f32` sums.
            Self::Single(network) if own.ridge < SINGLE_PRECISION_RIDGE * weight => {
                own.of(&network.hidden().cast::<f64>()?, samples, run)
            }
            Self::Single(network) => network.sum(own, samples, run),
            Self::Double(network) => network.sum(own, samples, run),
        }
    }

    fn combine(&self, parts: Vec<Part<KeptSums>>, run: &Run) -> Result<Online<Self>, FitError> {
        match self {
            Self::Single(network) => Ok(wrapped(network.combine(parts, run)?, Self::Single)),
            Self::Double(network) => Ok(wrapped(network.combine(parts, run)?, Self::Double)),
        }
    }

    fn with_new_ridge(self, sums: KeptSums, run: &Run) -> Result<Online<Self>, FitError> {
        match self {
            Self::Single(network) => Ok(wrapped(network.with_new_ridge(sums, run)?, Self::Single)),
            Self::Double(network) => Ok(wrapped(network.with_new_ridge(sums, run)?, Self::Double)),
        }
    }

    fn difference(left: &Online<Self>, right: &Online<Self>) -> Option<&'static str> {
        let has_same_layer = match (&left.model, &right.model) {
            (Self::Single(left), Self::Single(right)) => left.hidden() == right.hidden(),
            (Self::Double(left), Self::Double(right)) => left.hidden() == right.hidden(),
            _ => return Some("precisions"),
        };
        left.sums.difference(&right.sums, has_same_layer)
    }
}

fn wrapped<H: Solvable>(
    Online { model, sums }: Online<Network<H>>,
    variant: fn(Network<H>) -> ElmModel,
) -> Online<ElmModel> {
    Online { model: variant(model), sums }
}
