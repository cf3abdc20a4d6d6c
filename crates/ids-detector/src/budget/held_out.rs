use ids_core::{Features, FitError};
use serde::{Deserialize, Serialize};

use super::Budget;

/// A uniform sample of normal rows that the classifier has not learned.
///
/// Every normal row can be thought to have drawn a key from 0 to 1, and these are the ones with a
/// key below `share`. So the rows of two samples below the lower `share` are a sample of both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeldOut {
    pub features: Features,
    pub(super) keys: Vec<f64>,
    pub(super) share: f64,
}

impl HeldOut {
    /// A sample of the rows of both, in which each of this one's counts `forgetting` times as much.
    pub fn joined(&self, forgetting: f64, other: &Self, budget: Budget) -> Result<Self, FitError> {
        let both = Features::concat(&[self.features.rows(), other.features.rows()])?;
        let own_keys = self.keys.iter().map(|key| key / forgetting);
        let keys = own_keys.chain(other.keys.iter().copied());
        let mut keyed: Vec<(f64, usize)> = keys.zip(0..both.rows().len()).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let share = other.share.min(self.share / forgetting);
        let below = keyed.partition_point(|&(key, _)| key < share);
        let share = keyed.get(budget.most_rows()).map_or(share, |&(key, _)| share.min(key));
        keyed.truncate(below.clamp(budget.fewest_rows(), budget.most_rows()));
        let features = both.rows().select(keyed.iter().map(|&(_, row)| row));
        Ok(Self { features, keys: keyed.into_iter().map(|(key, _)| key).collect(), share })
    }
}
