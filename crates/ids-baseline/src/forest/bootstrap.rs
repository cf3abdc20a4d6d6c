//! The rows that each tree sees.

use ids_core::{Dataset, Random, Samples};

use super::split::Member;

/// Above this mean, a Poisson count is as good as normal.
const NORMAL_FROM: f64 = 50.0;

/// Draws each distinct row a Poisson number of times, with its weight as the mean. That is the
/// usual bootstrap of its copies, but for the sample's total size, which varies a little.
pub(super) struct Bootstrap<'a> {
    labels: &'a [u32],
    class_factors: Vec<f64>,
    /// For each row, its mean count and its chance of a zero.
    rates: Vec<(f64, f64)>,
}

impl<'a> Bootstrap<'a> {
    pub(super) fn new(data: &'a Dataset, class_factors: Vec<f64>) -> Self {
        // Weights that average less than one would leave a tree too few rows.
        let mean = (data.weights().iter().sum::<f64>() / data.len() as f64).min(1.0);
        let rates = data.weights().iter().map(|w| (w / mean, (-w / mean).exp())).collect();
        Self { labels: data.labels(), class_factors, rates }
    }

    /// Every row at its own weight.
    pub(super) fn all(&self) -> Vec<Member> {
        self.members(|mean, _| mean)
    }

    /// A sample of at least one row.
    pub(super) fn draw(&self, random: &mut Random) -> Vec<Member> {
        let members = self.members(|mean, chance_of_zero| poisson(mean, chance_of_zero, random));
        if members.is_empty() { self.all() } else { members }
    }

    fn members(&self, mut count: impl FnMut(f64, f64) -> f64) -> Vec<Member> {
        let rows = (0..).zip(self.labels).zip(&self.rates);
        let mut members: Vec<Member> = rows
            .map(|((row, &class), &(mean, chance_of_zero))| {
                let weight = count(mean, chance_of_zero) * self.class_factors[class as usize];
                Member { row, class, weight }
            })
            .collect();
        members.retain(|member| member.weight > 0.0);
        members
    }
}

fn poisson(mean: f64, chance_of_zero: f64, random: &mut Random) -> f64 {
    if mean > NORMAL_FROM {
        return (mean + mean.sqrt() * random.normal()).round();
    }
    let (mut count, mut chance, mut left) = (0.0, chance_of_zero, random.unit());
    while left >= chance && chance > 0.0 {
        left -= chance;
        count += 1.0;
        chance *= mean / count;
    }
    count
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use ids_core::Seed;

    use super::poisson;

    #[test]
    fn counts_have_the_mean_and_variance_of_a_poisson_law() {
        let mut random = Seed(1).stream("test");
        for mean in [0.3, 1.0, 20.0, 5000.0_f64] {
            let counts = [(); 20_000].map(|()| poisson(mean, (-mean).exp(), &mut random));
            let variance = counts.iter().map(|n| (n - mean).powi(2)).sum::<f64>() / 2e4;
            assert_relative_eq!(counts.iter().sum::<f64>() / 2e4, mean, max_relative = 0.04);
            assert_relative_eq!(variance, mean, max_relative = 0.06);
        }
    }
}
