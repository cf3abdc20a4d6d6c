use ids_core::{Rows, UNKNOWN_CATEGORY};

/// One feature of a sample, sorted so that the rows with its commonest value come last.
///
/// Those rows are no distance apart, and most traffic features have one value in most rows, so
/// work on pairs of rows can skip most pairs.
pub(super) struct Column {
    /// The row at each place.
    pub order: Vec<usize>,
    /// How many rows come before those with the commonest value.
    pub uncommon: usize,
    /// The number or the code at each place.
    values: Vec<f64>,
    is_category: bool,
}

impl Column {
    pub fn new(rows: Rows<'_>, feature: usize) -> Self {
        let category = feature.checked_sub(rows.layout().numbers());
        let value = |row: usize| match category {
            Some(category) => f64::from(rows.codes(row)[category]),
            None => f64::from(rows.numbers(row)[feature]),
        };
        let mut sorted: Vec<usize> = (0..rows.len()).collect();
        sorted.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let mut runs: Vec<&[usize]> = sorted.chunk_by(|&a, &b| value(a) == value(b)).collect();
        runs.sort_by_key(|run| run.len());
        let (order, common) = (runs.concat(), runs.last().map_or(0, |run| run.len()));
        let values = order.iter().map(|&row| value(row)).collect();
        Self { uncommon: order.len() - common, order, values, is_category: category.is_some() }
    }

    /// The squared distance between the rows at two places, in this feature alone.
    #[inline(always)]
    pub fn squared_distance(&self, a: usize, b: usize) -> f64 {
        let (a, b) = (self.values[a], self.values[b]);
        let ones = |code: f64| f64::from(code != f64::from(UNKNOWN_CATEGORY));
        match self.is_category {
            true => f64::from(a != b) * (ones(a) + ones(b)),
            false => (a - b) * (a - b),
        }
    }

    /// The standard deviation; for a category, the root of its one-hot columns' summed variance.
    pub fn spread(&self) -> f64 {
        let rows = self.order.len();
        let pairs = (0..self.uncommon).flat_map(|a| (a + 1..rows).map(move |b| (a, b)));
        pairs.fold(0.0, |sum, (a, b)| sum + self.squared_distance(a, b)).sqrt() / rows as f64
    }
}
