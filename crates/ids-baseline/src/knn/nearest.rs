/// The nearest rows seen so far: enough to fill `places` by weight, and all that tie with the last.
pub(super) struct Nearest<'a> {
    places: f64,
    weights: &'a [f64],
    /// Squared distance and row, nearest first.
    found: Vec<(f32, usize)>,
    radius: f32,
}

impl<'a> Nearest<'a> {
    pub(super) fn new(places: f64, weights: &'a [f64]) -> Self {
        Self { places, weights, found: Vec::with_capacity(64), radius: f32::MAX }
    }

    /// The squared distance beyond which no row can be a neighbour.
    #[inline(always)]
    pub(super) fn radius(&self) -> f32 {
        self.radius
    }

    /// Considers `rows`, at the squared `distances`.
    #[inline(always)]
    pub(super) fn offer(&mut self, distances: &[f32], rows: &[usize]) {
        // A scan with no early exit vectorises, and most leaves end here.
        if distances[..rows.len()].iter().fold(false, |any, &at| any | (at <= self.radius)) {
            let offers = distances.iter().copied().zip(rows.iter().copied());
            self.found.extend(offers.filter(|&(distance, _)| distance <= self.radius));
            self.drop_the_farthest();
        }
    }

    fn drop_the_farthest(&mut self) {
        // The bits of a distance sort as its value does.
        self.found.sort_by_key(|(distance, _)| distance.to_bits());
        let mut filled = 0.0;
        let last = self.found.iter().find(|&&(_, row)| {
            filled += self.weights[row];
            filled >= self.places
        });
        if let Some(&(radius, _)) = last {
            self.radius = radius;
            self.found.truncate(self.found.partition_point(|&(distance, _)| distance <= radius));
        }
    }

    /// Calls `vote(row, places)` with the places that each neighbour takes.
    pub(super) fn for_each_vote(&self, mut vote: impl FnMut(usize, f64)) {
        let mut left = self.places;
        for tied in self.found.chunk_by(|a, b| a.0 == b.0) {
            let wanted: f64 = tied.iter().map(|&(_, row)| self.weights[row]).sum();
            let granted = wanted.min(left);
            tied.iter().for_each(|&(_, row)| vote(row, self.weights[row] / wanted * granted));
            left -= granted;
        }
    }
}
