//! The form for `N ≥ L`: one pass over the rows, and then algebra on `L × L` sums.

mod solve;

use ids_core::{FitError, Part, Run, Samples, Weighting, blocks, ensure_memory};
use ids_linalg::{GramSums, Grouping, WeightedRow};
use num_traits::Float;
use serde::{Deserialize, Serialize};

pub use self::solve::Solution;
use crate::Hidden;

/// `L × L` matrices that a solve holds at once, besides the sums.
const SOLVER_MATRICES: f64 = 7.0;
/// Under a class weighting, a class that stops coming fades to this share of the total weight and
/// no further. The weighting restores it, which it could not once its sums had underflowed.
const FAINTEST_SHARE: f64 = 1e-12;

/// All that least squares needs to know of the rows. Its size does not depend on their number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassSums {
    sums: GramSums,
    /// The summed row weights of each class.
    weights: Vec<f64>,
    /// The distinct rows of each class. Copies of a row say nothing new about overfitting.
    distinct: Vec<f64>,
    /// The rounding unit of the products.
    epsilon: f64,
}

impl ClassSums {
    /// The cheapest grouping that can be solved under `weighting`.
    pub fn grouping_for(weighting: Weighting) -> Grouping {
        if weighting == Weighting::None { Grouping::Pooled } else { Grouping::PerClass }
    }

    /// Refuses sums of `nodes` nodes that could not be made and solved in the free memory.
    pub fn ensure_room(
        nodes: usize,
        classes: usize,
        grouping: Grouping,
        advice: &'static str,
    ) -> Result<(), FitError> {
        let solver = SOLVER_MATRICES * 8.0 * (nodes as f64).powi(2);
        ensure_memory(GramSums::peak_bytes(nodes, classes, grouping) + solver, advice)
    }

    /// One pass over `samples`, on all threads. Identical rows of a block are computed once.
    pub fn accumulate<H: Hidden>(
        hidden: &H,
        samples: &dyn Samples,
        grouping: Grouping,
        run: &Run,
    ) -> Result<Self, FitError> {
        hidden.layout().check_same(samples.layout())?;
        // A model of normal rows alone still needs a class for its alerts.
        let classes = samples.classes().max(2);
        let mut sums = GramSums::new(hidden.nodes(), classes, grouping);
        let (mut weights, mut distinct) = (vec![0.0; classes], vec![0.0; classes]);
        let stage = run.stage("summing hidden outputs", samples.len());
        for block in blocks(samples) {
            let block = block?;
            let weigh = |(index, weight)| {
                let class = block.labels()[index] as usize;
                weights[class] += weight;
                distinct[class] += 1.0;
                WeightedRow { index, class, weight }
            };
            let rows: Vec<WeightedRow> = block.distinct().into_iter().map(weigh).collect();
            stage.advance(block.len() - rows.len())?;
            let fill = |rows: &[WeightedRow], out: &mut [H::Real]| {
                let rows = block.rows().select(rows.iter().map(|row| row.index));
                hidden.write_outputs(rows.rows(), out);
            };
            sums.add(rows, hidden.entries(), fill, |done| stage.advance(done))?;
        }
        Ok(Self { sums, weights, distinct, epsilon: H::Real::epsilon().into() })
    }

    /// The total of `parts`, which must be of `nodes` nodes and grouped by `grouping`.
    pub(crate) fn total(
        parts: &[Part<Self>],
        nodes: usize,
        grouping: Grouping,
    ) -> Result<Self, FitError> {
        let fits = |Part { sums, classes, .. }: &Part<Self>| {
            let columns = sums.sums.column_sums();
            sums.sums.is_consistent()
                && (sums.sums.grouping(), columns.cols()) == (grouping, nodes)
                && [columns.rows(), sums.weights.len(), sums.distinct.len()] == [classes.len(); 3]
        };
        if !parts.iter().all(fits) {
            return Err(FitError::Unlike("shapes of sums"));
        }
        let classes = parts.iter().flat_map(|part| &part.classes).max().map_or(0, |last| last + 1);
        Self::ensure_room(nodes, classes, grouping, "train a model with fewer nodes")?;
        let (weights, distinct) = (vec![0.0; classes], vec![0.0; classes]);
        let sums = GramSums::new(nodes, classes, grouping);
        let mut total = Self { sums, weights, distinct, epsilon: 0.0 };
        let weight: f64 = parts.iter().map(|part| part.factor * part.sums.weight()).sum();
        for Part { sums, factor, classes } in parts {
            let join = |(from, &class): (usize, &usize)| {
                let factor = match grouping {
                    Grouping::Pooled => *factor,
                    Grouping::PerClass => {
                        factor.max((FAINTEST_SHARE * weight / sums.weights[from]).min(1.0))
                    }
                };
                total.weights[class] += factor * sums.weights[from];
                total.distinct[class] += factor * sums.distinct[from];
                (class, factor)
            };
            let joined: Vec<_> = classes.iter().enumerate().map(join).collect();
            total.sums.absorb(&sums.sums, &joined);
            total.epsilon = total.epsilon.max(sums.epsilon);
        }
        Ok(total)
    }

    /// The summed row weights of each class.
    pub fn class_weights(&self) -> &[f64] {
        &self.weights
    }

    /// The summed weights of all rows, under any class weighting.
    pub(crate) fn weight(&self) -> f64 {
        self.weights.iter().sum()
    }

    /// How many of the rows were distinct within their block.
    pub(crate) fn distinct_rows(&self) -> f64 {
        self.distinct.iter().sum()
    }
}
