use ids_linalg::vectorised;
use serde::{Deserialize, Serialize};

/// Sums over the rows for each feature `x`, and of its product with the class code `y`. Missing
/// values are passed over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Moments {
    count: Vec<f64>,
    x: Vec<f64>,
    xx: Vec<f64>,
    y: Vec<f64>,
    xy: Vec<f64>,
    lowest: Vec<f32>,
    highest: Vec<f32>,
}

impl Moments {
    pub fn new(features: usize) -> Self {
        let zeros = || vec![0.0; features];
        let (lowest, highest) = (vec![f32::INFINITY; features], vec![f32::NEG_INFINITY; features]);
        Self { count: zeros(), x: zeros(), xx: zeros(), y: zeros(), xy: zeros(), lowest, highest }
    }

    /// The sums over `rows`, laid out row after row, with the class `codes` and any `weights`.
    pub fn of(features: usize, rows: &[f32], codes: &[f64], weights: Option<&[f64]>) -> Self {
        let mut sums = Self::new(features);
        let Self { count, x, xx, y, xy, lowest, highest } = &mut sums;
        vectorised(
            #[inline(always)]
            || {
                // Slices of one known length let the compiler drop the bounds checks.
                let [count, x, xx, y, xy] = [count, x, xx, y, xy].map(|sums| &mut sums[..features]);
                let (lowest, highest) = (&mut lowest[..features], &mut highest[..features]);
                for (index, (row, &code)) in rows.chunks_exact(features).zip(codes).enumerate() {
                    let weight = weights.map_or(1.0, |weights| weights[index]);
                    for (at, &value) in row.iter().enumerate() {
                        let (weight, known) =
                            if value.is_nan() { (0.0, 0.0) } else { (weight, value.into()) };
                        let weighted = weight * known;
                        count[at] += weight;
                        x[at] += weighted;
                        xx[at] += weighted * known;
                        y[at] += weight * code;
                        xy[at] += weighted * code;
                        lowest[at] = lowest[at].min(value);
                        highest[at] = highest[at].max(value);
                    }
                }
            },
        );
        sums
    }

    pub fn add(&mut self, other: &Self) {
        for at in 0..self.count.len() {
            self.count[at] += other.count[at];
            self.x[at] += other.x[at];
            self.xx[at] += other.xx[at];
            self.y[at] += other.y[at];
            self.xy[at] += other.xy[at];
            self.lowest[at] = self.lowest[at].min(other.lowest[at]);
            self.highest[at] = self.highest[at].max(other.highest[at]);
        }
    }

    /// Keeps the first `features` only.
    pub fn truncate(&mut self, features: usize) {
        let Self { count, x, xx, y, xy, lowest, highest } = self;
        [count, x, xx, y, xy].into_iter().for_each(|sums| sums.truncate(features));
        [lowest, highest].into_iter().for_each(|ends| ends.truncate(features));
    }

    /// Puts the features of `other` after its own.
    pub fn append(&mut self, other: Self) {
        self.count.extend(other.count);
        self.x.extend(other.x);
        self.xx.extend(other.xx);
        self.y.extend(other.y);
        self.xy.extend(other.xy);
        self.lowest.extend(other.lowest);
        self.highest.extend(other.highest);
    }

    /// Zero for a feature that is never there.
    pub fn mean(&self, feature: usize) -> f64 {
        self.x[feature] / self.count[feature].max(f64::MIN_POSITIVE)
    }

    /// The lowest value, and the distance to the highest.
    pub fn range(&self, feature: usize) -> (f64, f64) {
        let (lowest, highest) = (f64::from(self.lowest[feature]), f64::from(self.highest[feature]));
        if lowest <= highest { (lowest, highest - lowest) } else { (0.0, 0.0) }
    }

    /// The summed squared distances from the mean: exactly zero for a constant.
    fn scatter(&self, feature: usize) -> f64 {
        let scatter = self.xx[feature] - self.x[feature] * self.mean(feature);
        if self.range(feature).1 > 0.0 { scatter.max(0.0) } else { 0.0 }
    }

    pub fn standard_deviation(&self, feature: usize) -> f64 {
        (self.scatter(feature) / self.count[feature].max(f64::MIN_POSITIVE)).sqrt()
    }

    /// Pearson's r with class codes whose scatter is `class_scatter`, once missing values are
    /// filled with the mean. A constant gets zero.
    pub fn correlation(&self, feature: usize, class_scatter: f64) -> f64 {
        let spread = (self.scatter(feature) * class_scatter).sqrt();
        if spread > 0.0 {
            (self.xy[feature] - self.mean(feature) * self.y[feature]) / spread
        } else {
            0.0
        }
    }
}
