//! A weighted ELM that also knows how unlike normal traffic a row is. Both come from one pass.

use ids_core::{
    Classifier, Dataset, FitError, Layout, Learner, NORMAL, Online, Part, RowWeights, Rows, Run,
    Samples, Scale, Traits, Updatable, Weighting, best_attack,
};
use ids_linalg::{Grouping, Leverage, Matrix, solve_ridge};
use serde::{Deserialize, Serialize};

use crate::{Activation, ClassSums, Hidden, HiddenLayer, Init, Network, NodeSource};

/// The ridges, as shares of the mean squared output of a node. They follow the sums as these grow,
/// so `f32` products stay good enough however many rows are learned.
const CLASS_RIDGE: f64 = 1e-3;
const NOVELTY_RIDGE: f64 = 1e-4;
/// A row resembles the known attacks while its leverage among them is below this many times theirs.
const KNOWN_LEVERAGE: f32 = 30.0;
/// The margin of a row that is plainly normal, from targets of 1 and -1.
const NORMAL_MARGIN: f32 = -2.0;
/// Novelty counts against a row from this leverage on. A budget sets its own threshold instead.
const ODD_LEVERAGE: f32 = 4.5;

/// Its best attack class leads the normal class by `margin × max(m, floor) + novelty × ln(n / 4.5)`.
/// Here `m` is that lead in an ELM that weighs normal rows and attacks alike, and `n` is the row's
/// leverage among normal rows, whose mean is one.
///
/// From normal rows alone it learns `n`, and class 1 stands for any anomaly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoveltyElm {
    /// How many hidden nodes there are.
    pub hidden: usize,
    /// How the nodes are drawn.
    pub init: Init,
    /// How much the class margin counts.
    pub margin: f32,
    /// A margin below this counts as this. The ELM may be sure that a row unlike any that it has
    /// seen is normal, and that must not outweigh the row's novelty.
    pub floor: f32,
    /// How much novelty counts.
    pub novelty: f32,
}

impl Default for NoveltyElm {
    fn default() -> Self {
        Self { hidden: 512, init: Init::Sparse, margin: 3.0, floor: -0.5, novelty: 1.0 }
    }
}

/// A fitted [`NoveltyElm`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoveltyModel {
    network: Network,
    /// `None` while it has learned no such rows, as in a shard.
    normal: Option<Leverage>,
    attacks: Option<Leverage>,
    blend: Blend,
}

/// How the two scores become one: the settings of that name in [`NoveltyElm`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Blend {
    margin: f32,
    floor: f32,
    novelty: f32,
}

impl Blend {
    fn lead(self, margin: f32, leverage: f32) -> f32 {
        let novelty = (leverage / ODD_LEVERAGE).max(f32::MIN_POSITIVE).ln();
        self.margin * margin.max(self.floor) + self.novelty * novelty
    }
}

impl Learner for NoveltyElm {
    type Model = NoveltyModel;

    fn traits(&self) -> Traits {
        Traits::one_class(RowWeights::Exact)
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        NodeSource::sample(samples, self.hidden, run.seed())
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<NoveltyModel, FitError> {
        for (name, share) in [("margin", self.margin), ("novelty", self.novelty)] {
            FitError::require((0.0..=100.0).contains(&share), name, share, "from 0 to 100")?;
        }
        FitError::require(
            (-100.0..=0.0).contains(&self.floor),
            "floor",
            self.floor,
            "from -100 to 0",
        )?;
        let has_attacks = samples.class_weights()?.iter().skip(1).any(|&weight| weight > 0.0);
        let can_alert = self.novelty > 0.0 || self.margin > 0.0 && has_attacks;
        let allowed = "above 0 if margin is 0, or if there are no attacks to learn";
        FitError::require(can_alert, "novelty", self.novelty, allowed)?;
        ClassSums::ensure_room(self.hidden, samples.classes(), Grouping::PerClass, "lower hidden")?;
        let mut nodes = NodeSource::new(samples, Activation::Tanh, self.init, run.seed())?;
        let layer = nodes.draw(self.hidden)?;
        let sums = ClassSums::accumulate(&layer, samples, Grouping::PerClass, run)?;
        let blend = Blend { margin: self.margin, floor: self.floor, novelty: self.novelty };
        let model = NoveltyModel::solve(layer, &sums, blend)?;
        run.keep(|| Ok(sums))?;
        Ok(model)
    }
}

impl NoveltyModel {
    fn solve(layer: HiddenLayer, sums: &ClassSums, blend: Blend) -> Result<Self, FitError> {
        let weights = sums.class_weights();
        let ridge = |gram: &Matrix<f64>, share: f64| {
            let mean = gram.trace() / gram.rows() as f64;
            share * if mean > 0.0 { mean } else { 1.0 }
        };
        // Normal rows weigh one in all, and so do attacks, in equal shares for their classes.
        let attack_classes = weights[1..].iter().filter(|&&weight| weight > 0.0).count() as f64;
        let factors = |normal: f64, attacks: f64| -> Vec<f64> {
            let share = |class| if class == NORMAL { normal } else { attacks / attack_classes };
            let factor = |(&weight, class)| if weight > 0.0 { share(class) / weight } else { 0.0 };
            weights.iter().zip(0..).map(factor).collect()
        };
        let leverage = |factors: Vec<f64>, share: f64| {
            factors.iter().any(|&factor| factor > 0.0).then(|| {
                let gram = sums.weighted_gram(&factors);
                Leverage::new(&gram, ridge(&gram, share)).map_err(FitError::numerical)
            })
        };
        let output = || {
            let (gram, right) = sums.normal_equations(&factors(1.0, 1.0));
            solve_ridge(&gram, ridge(&gram, CLASS_RIDGE), &right).map_err(FitError::numerical)
        };
        let (normal, (attacks, output)) = rayon::join(
            || leverage(factors(1.0, 0.0), NOVELTY_RIDGE),
            || rayon::join(|| leverage(factors(0.0, 1.0), CLASS_RIDGE), output),
        );
        let network = Network::new(layer, &output?).among(weights);
        Ok(Self { network, normal: normal.transpose()?, attacks: attacks.transpose()?, blend })
    }
}

impl Classifier for NoveltyModel {
    fn layout(&self) -> &Layout {
        self.network.layout()
    }

    fn classes(&self) -> usize {
        self.network.classes()
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        let mut leverages = self.normal.iter().chain(&self.attacks);
        self.network.is_consistent()
            && self.classes() > 1
            && leverages.all(|leverage| leverage.takes(self.network.hidden().nodes()))
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        self.network.score_then(rows, scores, |outputs, scores| {
            let Some(normal) = &self.normal else { return };
            for (scores, leverage) in scores.chunks_mut(self.classes()).zip(normal.of(outputs)) {
                if self.attacks.is_none() {
                    (scores[0], scores[1]) = (-NORMAL_MARGIN, 0.0);
                }
                let best = best_attack(scores);
                scores[0] = best - self.blend.lead(best - scores[0], leverage);
            }
        });
    }

    fn recognises(&self, rows: Rows<'_>) -> Vec<bool> {
        let Some(attacks) = &self.attacks else { return vec![false; rows.len()] };
        let (mut scores, mut known) = (vec![0.0; rows.len() * self.classes()], Vec::new());
        self.network.score_then(rows, &mut scores, |outputs, scores| {
            let rows = scores.chunks(self.classes()).zip(attacks.of(outputs));
            known.extend(rows.map(|(scores, leverage)| {
                best_attack(scores) > scores[0] && leverage < KNOWN_LEVERAGE
            }));
        });
        known
    }
}

impl Updatable for NoveltyModel {
    type Sums = ClassSums;

    fn sum(&self, _: &ClassSums, samples: &dyn Samples, run: &Run) -> Result<ClassSums, FitError> {
        crate::update::accumulate(self.network.hidden(), samples, Weighting::W1, run)
    }

    fn combine(&self, parts: Vec<Part<ClassSums>>, _: &Run) -> Result<Online<Self>, FitError> {
        let layer = self.network.hidden().clone();
        let sums = ClassSums::total(&parts, layer.nodes(), Grouping::PerClass)?;
        drop(parts);
        Ok(Online { model: Self::solve(layer, &sums, self.blend)?, sums })
    }

    fn difference(left: &Online<Self>, right: &Online<Self>) -> Option<&'static str> {
        (left.model.network.hidden() != right.model.network.hidden()).then_some("hidden layers")
    }
}
