mod nearest;
mod tree;

use ids_core::{
    Classifier, Features, FitError, Layout, Learner, RowWeights, Rows, Run, Samples, Scale, Traits,
    Weighting,
};
use serde::{Deserialize, Serialize};

use self::nearest::Nearest;
use self::tree::KdTree;
use crate::points::points;
use crate::training::{distinct_rows, require_some};

/// Exact k-nearest neighbours by Euclidean distance. A class's score is its share of the votes.
///
/// A row of weight 3 takes three of the `k` places. Rows that tie for the last places share them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knn {
    /// How many neighbours vote.
    pub k: usize,
    /// How much a vote for each class counts. It does not change who the neighbours are.
    pub weighting: Weighting,
}

impl Default for Knn {
    fn default() -> Self {
        Self { k: 5, weighting: Weighting::None }
    }
}

impl Learner for Knn {
    type Model = KnnModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<KnnModel, FitError> {
        require_some("k", self.k)?;
        let stage = run.stage("neighbour index", 1);
        let data = distinct_rows(samples)?;
        let model = KnnModel::from(Voters {
            k: self.k,
            features: data.rows().select(0..data.len()),
            labels: data.labels().to_vec(),
            weights: data.weights().to_vec(),
            class_factors: self.weighting.factors(&data.class_weights()?),
        });
        stage.advance(1)?;
        Ok(model)
    }
}

/// A fitted [`Knn`]. It is saved as its distinct training rows, and indexed again on loading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Voters", into = "Voters")]
pub struct KnnModel {
    voters: Voters,
    index: KdTree,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Voters {
    k: usize,
    features: Features,
    labels: Vec<u32>,
    weights: Vec<f64>,
    class_factors: Vec<f64>,
}

impl From<Voters> for KnnModel {
    fn from(voters: Voters) -> Self {
        Self { index: KdTree::new(voters.features.rows()), voters }
    }
}

impl From<KnnModel> for Voters {
    fn from(model: KnnModel) -> Self {
        model.voters
    }
}

impl Classifier for KnnModel {
    fn layout(&self) -> &Layout {
        self.voters.features.rows().layout()
    }

    fn classes(&self) -> usize {
        self.voters.class_factors.len()
    }

    fn scale(&self) -> Scale {
        Scale::Probability
    }

    fn is_consistent(&self) -> bool {
        let Voters { k, features, labels, weights, class_factors } = &self.voters;
        let rows = features.rows().len();
        (*k > 0 && rows > 0 && labels.len() == rows && weights.len() == rows)
            && labels.iter().all(|&label| (label as usize) < class_factors.len())
            && weights.iter().chain(class_factors).all(|&w| w.is_finite() && w > 0.0)
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let Voters { k, labels, weights, class_factors, .. } = &self.voters;
        let points = points(rows);
        let queries = points.chunks_exact(self.layout().features());
        let mut queries: Vec<_> =
            queries.map(|query| (query, Nearest::new(*k as f64, weights))).collect();
        self.index.search_all(&mut queries);
        for ((_, nearest), scores) in queries.iter().zip(scores.chunks_exact_mut(self.classes())) {
            let mut votes = vec![0.0; scores.len()];
            nearest.for_each_vote(|row, places| {
                let class = labels[row] as usize;
                votes[class] += places * class_factors[class];
            });
            // A row so far out that all its distances overflow has no votes, and scores NaN.
            let total: f64 = votes.iter().sum();
            scores.iter_mut().zip(votes).for_each(|(score, vote)| *score = (vote / total) as f32);
        }
    }
}
