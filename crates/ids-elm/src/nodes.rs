//! Where random nodes come from.

use ids_core::{
    Dataset, FitError, Layout, Random, Samples, Seed, ensure_memory, pick_distinct,
    pick_distinct_per_class,
};
use ids_linalg::Matrix;
use serde::{Deserialize, Serialize};

use crate::{Activation, HiddenLayer};

/// The spread of `w·x` over the data for a centred node: wide enough to reach the bend of tanh.
const CENTRED_SPREAD: f64 = 1.5;
/// The range of a centred RBF node's impact factor, in units of one over the data's variance.
const CENTRED_IMPACT: (f64, f64) = (0.25, 1.0);
/// The least variance that a sparse node is scaled for, as a share of what as many features average.
const LEAST_VARIANCE: f64 = 0.25;
/// Distinct rows that supply the centres and the variance.
const SAMPLE_ROWS: usize = 2048;
const SAMPLE_PURPOSE: &str = "centres";

/// How random nodes are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Init {
    /// Gaussian weights scaled to the data, with each node centred on a training row. No node is
    /// wasted on a region without rows, whatever the number or the scale of the features.
    Centred,
    /// Weights and biases uniform in `[-1, 1]`, as in the papers. An RBF node's impact factor is
    /// divided by the number of features, or it would answer to no row.
    Uniform,
    /// As `Centred`, but a node sees only √n of the n features, so that one odd value is not lost
    /// among many usual ones. An unseen category is as far from the known ones as they are from
    /// each other. RBF nodes stay as in `Centred`.
    Sparse,
}

/// An endless, seeded supply of nodes. Drawing two and then three gives the same five as
/// drawing five.
pub struct NodeSource {
    layout: Layout,
    activation: Activation,
    random: Random,
    centres: Option<Centres>,
    drawn: usize,
}

struct Centres {
    rows: Dataset,
    /// Summed over the one-hot columns.
    variance: f64,
    /// The variance of each feature, if nodes are sparse.
    by_feature: Option<Vec<f64>>,
}

impl NodeSource {
    /// Nodes for `samples`. All but [`Init::Uniform`] read them once.
    pub fn new(
        samples: &dyn Samples,
        activation: Activation,
        init: Init,
        seed: Seed,
    ) -> Result<Self, FitError> {
        let centres = match init {
            Init::Uniform => None,
            Init::Centred | Init::Sparse => {
                let rows = pick_distinct(samples, SAMPLE_ROWS, seed.child(SAMPLE_PURPOSE))?;
                if rows.is_empty() {
                    return Err(FitError::Empty);
                }
                let variance = Some(rows.rows().total_variance()).filter(|&v| v > 0.0);
                let by_feature = (init == Init::Sparse).then(|| rows.rows().variances());
                Some(Centres { rows, variance: variance.unwrap_or(1.0), by_feature })
            }
        };
        let (layout, random) = (samples.layout().clone(), seed.stream("hidden nodes"));
        Ok(Self { layout, activation, random, centres, drawn: 0 })
    }

    /// Rows that give the nodes that `samples` give, and if there are so many, as many as `nodes`.
    pub fn sample(samples: &dyn Samples, nodes: usize, seed: Seed) -> Result<Dataset, FitError> {
        let counts = vec![SAMPLE_ROWS.max(nodes); samples.classes()];
        pick_distinct_per_class(samples, &counts, seed.child(SAMPLE_PURPOSE))
    }

    /// The next `nodes` nodes.
    pub fn draw(&mut self, nodes: usize) -> Result<HiddenLayer, FitError> {
        check_hidden(nodes)?;
        let width = self.layout.one_hot_width();
        ensure_memory(16.0 * width as f64 * nodes as f64, "lower hidden")?;
        let mut by_node = Matrix::zeros(nodes, width);
        let biases = (0..nodes).map(|node| self.draw_node(by_node.row_mut(node)) as f32).collect();
        let weights = by_node.view().transposed().to_matrix();
        HiddenLayer::new(self.layout.clone(), self.activation, weights, biases)
    }

    /// Fills in one node's weights, and returns its bias.
    fn draw_node(&mut self, weights: &mut [f32]) -> f64 {
        let (random, is_rbf) = (&mut self.random, self.activation == Activation::Rbf);
        let Some(Centres { rows, variance, by_feature }) = &self.centres else {
            weights.fill_with(|| random.between(-1.0, 1.0) as f32);
            let shrink = if is_rbf { self.layout.features() as f64 } else { 1.0 };
            return random.between(-1.0, 1.0) / shrink;
        };
        let row = self.drawn % rows.len();
        self.drawn += 1;
        let centre: Vec<f32> = rows.rows().slice(row..row + 1).one_hot();
        if is_rbf {
            weights.copy_from_slice(&centre);
            return random.between(CENTRED_IMPACT.0, CENTRED_IMPACT.1) / variance;
        }
        if let Some(variances) = by_feature {
            draw_sparse(&self.layout, variances, *variance, random, weights);
        } else {
            let scale = CENTRED_SPREAD / variance.sqrt();
            weights.fill_with(|| (scale * random.normal()) as f32);
        }
        -weights.iter().zip(centre).map(|(&w, x)| f64::from(w) * f64::from(x)).sum::<f64>()
    }
}

/// Sets the weights of a few features. `total` is the sum of all their `variances`.
fn draw_sparse(
    layout: &Layout,
    variances: &[f64],
    total: f64,
    random: &mut Random,
    weights: &mut [f32],
) {
    let mut features: Vec<_> = layout.one_hot_columns().zip(variances).enumerate().collect();
    random.shuffle(&mut features);
    features.truncate((variances.len() as f64).sqrt().ceil() as usize);
    // Without a floor, a node on features that hardly vary would be a step.
    let floor = LEAST_VARIANCE * total * features.len() as f64 / variances.len() as f64;
    let variance: f64 = features.iter().map(|&(_, (_, variance))| variance).sum();
    let scale = CENTRED_SPREAD / variance.max(floor).sqrt();
    for (feature, (columns, _)) in features {
        // An unseen category sets no column, so its own weight comes off all the others.
        let unseen = if feature < layout.numbers() { 0.0 } else { random.normal() };
        weights[columns].fill_with(|| (scale * (random.normal() - unseen)) as f32);
    }
}

/// A larger layer is a slip of the finger, even where there is the memory to begin on it.
pub(crate) fn check_hidden(nodes: usize) -> Result<(), FitError> {
    FitError::require((1..=1_000_000).contains(&nodes), "hidden", nodes, "from 1 to 1000000")
}
