use ids_core::{Dataset, FitError, Run, Samples, pick_distinct_per_class};

/// Distinct rows of each class in random order, from one pass. Landmarks and the sample that
/// widths are chosen on both come from here.
pub(crate) struct Pool(Dataset);

impl Pool {
    /// Up to `rows` of each class.
    pub fn draw(samples: &dyn Samples, rows: usize, run: &Run) -> Result<Self, FitError> {
        let counts = vec![rows; samples.classes()];
        pick_distinct_per_class(samples, &counts, run.seed().child("landmarks")).map(Self)
    }

    /// How many rows it holds. If that is fewer than were asked of one class, it holds them all.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Up to `count` rows, with an equal share for each class.
    pub fn balanced(&self, count: usize) -> Dataset {
        self.0.dealt(count, 1)
    }

    /// Up to `count` rows, half of them normal, since normal traffic varies the most. The attack
    /// classes share the rest equally.
    pub fn landmarks(&self, count: usize) -> Dataset {
        self.0.dealt(count, self.0.classes().saturating_sub(1).max(1))
    }
}
