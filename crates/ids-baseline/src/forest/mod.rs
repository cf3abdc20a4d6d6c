mod bootstrap;
mod columns;
mod grow;
mod split;
mod tree;

use ids_core::{
    Classifier, Finding, FitError, Layout, Learner, RowWeights, Rows, Run, Samples, Scale, Traits,
    Weighting, ensure_memory,
};
use ids_linalg::add_scaled;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::bootstrap::Bootstrap;
use self::columns::columns;
use self::grow::{Grower, Plan};
use self::tree::{Tree, walk};
use crate::points::points;
use crate::training::{distinct_rows, require_some};

/// Few rows go down several trees at once, to keep about this many loads in flight.
const WALKERS: usize = 128;

/// How many of the one-hot columns a node chooses its split from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SplitFeatures {
    /// The square root of their number, rounded down.
    Sqrt,
    /// The binary logarithm of their number, rounded down.
    Log2,
    /// All of them, which gives bagged trees.
    All,
}

/// A random forest (Breiman 2001) of exact Gini trees. A class's score is its mean share of the
/// leaves that a row reaches.
///
/// It reports `feature_ranking`: each feature's share of the impurity that the trees removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest {
    /// How many trees to grow.
    pub trees: usize,
    /// How many columns a node chooses from.
    pub max_features: SplitFeatures,
    /// The most splits on the way to a leaf. Zero sets no limit.
    pub max_depth: usize,
    /// Whether each tree sees a resample of the rows, or all of them.
    pub bootstrap: bool,
    /// How much each class counts.
    pub weighting: Weighting,
}

impl Default for Forest {
    fn default() -> Self {
        Self {
            trees: 100,
            max_features: SplitFeatures::Sqrt,
            max_depth: 0,
            bootstrap: true,
            weighting: Weighting::None,
        }
    }
}

impl Learner for Forest {
    type Model = ForestModel;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<ForestModel, FitError> {
        require_some("trees", self.trees)?;
        let data = distinct_rows(samples)?;
        let (layout, classes) = (data.layout(), data.classes());
        let width = layout.one_hot_width();
        let growing = 8.0 * data.len() as f64 * (classes + 8) as f64 + 32.0 * width as f64;
        ensure_memory(growing * rayon::current_num_threads() as f64, "use fewer rows or classes")?;
        let plan = Plan {
            layout,
            columns: columns(data.rows()),
            classes,
            draws: match self.max_features {
                SplitFeatures::Sqrt => width.isqrt(),
                SplitFeatures::Log2 => width.max(2).ilog2() as usize,
                SplitFeatures::All => width,
            },
            max_depth: if self.max_depth == 0 { usize::MAX } else { self.max_depth },
        };
        let bootstrap = Bootstrap::new(&data, self.weighting.factors(&data.class_weights()?));

        let stage = run.stage("random forest", self.trees);
        let grow = |index: usize| {
            let mut random = run.seed().nth(index).stream("tree");
            let mut members =
                if self.bootstrap { bootstrap.draw(&mut random) } else { bootstrap.all() };
            let (tree, gains) = Grower::new(&plan, random).grow(&mut members);
            // A tree's size depends on the data, so the first stands for the rest.
            if index == 0 {
                let bytes = (tree.bytes() + size_of_val(&gains[..])) as f64;
                ensure_memory(bytes * self.trees as f64, "lower trees or max_depth")?;
            }
            stage.advance(1).map(|()| (tree, gains))
        };
        let grown: Vec<_> = (0..self.trees).into_par_iter().map(grow).collect::<Result<_, _>>()?;

        let mut importance = vec![0.0; layout.features()];
        grown.iter().for_each(|(_, gains)| add_scaled(&mut importance, 1.0, gains));
        let total = importance.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        run.report(
            "feature_ranking",
            Finding::Importance(importance.iter().map(|x| x / total).collect()),
        );
        let trees = grown.into_iter().map(|(tree, _)| tree).collect();
        Ok(ForestModel { layout: layout.clone(), classes, trees })
    }
}

/// A fitted [`Forest`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForestModel {
    layout: Layout,
    classes: usize,
    trees: Vec<Tree>,
}

impl Classifier for ForestModel {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn classes(&self) -> usize {
        self.classes
    }

    fn scale(&self) -> Scale {
        Scale::Probability
    }

    fn is_consistent(&self) -> bool {
        let features = self.layout.numbers().saturating_add(self.layout.categories().len());
        (!self.trees.is_empty() && (1..=u32::MAX as usize).contains(&self.classes))
            && self.trees.iter().all(|tree| tree.is_consistent(features, self.classes))
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let points = points(rows);
        let together = WALKERS.div_ceil(rows.len().max(1));
        let mut leaves = vec![0; together * rows.len()];
        scores.fill(0.0);
        for trees in self.trees.chunks(together) {
            walk(trees, &points, self.layout.features(), &mut leaves);
            for (tree, leaves) in trees.iter().zip(leaves.chunks(rows.len().max(1))) {
                for (scores, &leaf) in scores.chunks_exact_mut(self.classes).zip(leaves) {
                    let shares = tree.shares(leaf).iter();
                    shares.for_each(|&(class, share)| scores[class as usize] += share);
                }
            }
        }
        scores.iter_mut().for_each(|score| *score /= self.trees.len() as f32);
    }
}
