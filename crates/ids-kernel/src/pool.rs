use ids_core::{Dataset, FitError, Run, Samples, pick_distinct_per_class};
use ids_elm::Hidden;
use ids_linalg::pick_independent;

use crate::{KernelFunction, KernelLayer};

/// Rows that are weighed, at most, for each landmark asked for.
const CANDIDATES_A_LANDMARK: usize = 8;
/// The least share of a landmark's `k(v, v)` that the earlier landmarks must leave unexplained.
const LEAST_NOVELTY: f64 = 2e-4;

/// Distinct rows of each class in random order, from one pass. Landmarks and the sample that
/// widths are chosen on both come from here.
pub(crate) struct Pool(Dataset);

impl Pool {
    /// Up to `rows` of each class.
    pub fn draw(samples: &dyn Samples, rows: usize, run: &Run) -> Result<Self, FitError> {
        let counts = vec![rows; samples.classes()];
        pick_distinct_per_class(samples, &counts, run.seed().child("landmarks")).map(Self)
    }

    pub fn into_rows(self) -> Dataset {
        self.0
    }

    /// How many rows it holds. If that is fewer than were asked of one class, it holds them all.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Up to `count` rows, with an equal share for each class.
    pub fn balanced(&self, count: usize) -> Dataset {
        self.0.dealt(count, 1)
    }

    /// Up to `count` landmarks. Half the candidates are normal, since normal traffic varies the
    /// most, and the attack classes share the rest equally.
    ///
    /// A candidate whose kernel column the earlier ones nearly span is passed over. It would add
    /// little, and that little would be lost in the rounding of the sums.
    pub fn landmarks(
        &self,
        count: usize,
        function: KernelFunction,
        widths: &[f64],
    ) -> Result<Dataset, FitError> {
        let attack_classes = self.0.classes().saturating_sub(1).max(1);
        // An indefinite kernel has no lengths to measure a span by.
        let function = if function.is_semidefinite() { function } else { KernelFunction::GAUSSIAN };
        let candidates = self.0.dealt(count.saturating_mul(CANDIDATES_A_LANDMARK), attack_classes);
        let rows = |indices: &[usize]| candidates.rows().select(indices.iter().copied());
        let kernel = |left: &[usize], right: &[usize]| {
            let layer = KernelLayer::new(function, widths, rows(right).rows())?;
            Ok::<_, FitError>(layer.outputs(rows(left).rows()))
        };
        let kept = pick_independent(candidates.len(), count, LEAST_NOVELTY, kernel)?;
        // Where the kernel is zero everywhere, any row will do.
        Ok(candidates.select(if kept.is_empty() { vec![0] } else { kept }))
    }
}
