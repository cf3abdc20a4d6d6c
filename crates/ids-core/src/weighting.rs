use serde::{Deserialize, Serialize};

/// The share that W2 leaves to a majority class: the golden ratio, as its authors round it.
const GOLDEN_SHARE: f64 = 0.618;

/// How much each class counts in a fit (Zong, Huang and Chen 2013).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weighting {
    /// Every row counts the same.
    None,
    /// Every class counts the same; scikit-learn calls this "balanced".
    #[serde(alias = "balanced")]
    W1,
    /// As W1, but a class above the mean size counts 0.618 as much.
    W2,
}

impl Weighting {
    /// The factor for the rows of each class, from the classes' summed row weights.
    ///
    /// The factors leave the total weight as it was, so that a ridge or a penalty means the same
    /// under every scheme. A class with no weight gets zero.
    pub fn factors(self, class_weights: &[f64]) -> Vec<f64> {
        let total: f64 = class_weights.iter().sum();
        let mean = total / class_weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let share = |weight: f64| match self {
            _ if weight == 0.0 => 0.0,
            Self::None => weight,
            Self::W2 if weight > mean => GOLDEN_SHARE,
            Self::W1 | Self::W2 => 1.0,
        };
        let shares: f64 = class_weights.iter().map(|&weight| share(weight)).sum();
        let factor = |&w: &f64| if w > 0.0 { share(w) / w * (total / shares) } else { 0.0 };
        class_weights.iter().map(factor).collect()
    }
}
