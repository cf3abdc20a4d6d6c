use ids_core::Random;

use super::standing::Standing;
use super::{KrillHerd, Mate};
use crate::point::distance;
use crate::{Point, Round, Scored};

/// The `ε` of equation 6.
const EPSILON: f64 = 1e-12;

/// Neighbours are found from at most this many evenly spaced coordinates. Comparing every pair of
/// krill in full would cost more than the rest of a generation.
const SENSED_COORDINATES: usize = 512;

/// Each coordinate's two random numbers have 16 bits, so one draw serves two coordinates.
const LEVELS: f64 = 65536.0;

/// The herd as every krill sees it while they all move.
pub(super) struct Generation<'a> {
    settings: &'a KrillHerd,
    round: &'a Round<'a>,
    krill: &'a [Scored],
    own_best: &'a [Scored],
    food: &'a Scored,
    standing: Standing,
    /// The coordinates that neighbours are found from, for each krill.
    sensed: Vec<Vec<f64>>,
}

impl<'a> Generation<'a> {
    pub fn new(
        settings: &'a KrillHerd,
        round: &'a Round<'a>,
        krill: &'a [Scored],
        own_best: &'a [Scored],
        food: &'a Scored,
    ) -> Self {
        let stride = food.point.len().div_ceil(SENSED_COORDINATES);
        let sense = |krill: &Scored| krill.point.iter().step_by(stride).copied().collect();
        let sensed = krill.iter().map(sense).collect();
        let standing = Standing::new(round.best.fitness, krill);
        Self { settings, round, krill, own_best, food, standing, sensed }
    }

    /// Updates a krill's velocity, and returns its next position.
    pub fn next(&self, index: usize, velocity: &mut [f64]) -> Point {
        let mut random = self.round.seed.nth(index).stream("krill");
        self.accelerate(index, velocity, random.unit());
        let genes = self.genes(index, &mut random);
        let mut bits = vec![[0; 8]; velocity.len().div_ceil(2)];
        bits.fill_with(|| random.next_u64().to_le_bytes());
        self.displace(index, velocity, &genes, bits.as_flattened().as_chunks().0)
    }

    /// Equations 2 to 12: induced motion and foraging. `chance` is the `rand` of equation 8.
    fn accelerate(&self, index: usize, velocity: &mut [f64], chance: f64) {
        let KrillHerd { induced_speed, foraging_speed, first_inertia, last_inertia, .. } =
            *self.settings;
        let spent = self.round.spent;
        let inertia = first_inertia + (last_inertia - first_inertia) * spent;
        velocity.iter_mut().for_each(|speed| *speed *= inertia);

        let krill = &self.krill[index];
        let mut attract = |other: &Scored, speed: f64| {
            let gain = self.standing.of(krill.fitness) - self.standing.of(other.fitness);
            if gain != 0.0 {
                let pull = speed * gain / (distance(&krill.point, &other.point) + EPSILON);
                let offsets = other.point.iter().zip(&*krill.point).map(|(to, from)| to - from);
                velocity.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += pull * offset);
            }
        };
        self.neighbours(index).for_each(|other| attract(other, induced_speed));
        attract(self.round.best, induced_speed * 2.0 * (chance + spent));
        attract(self.food, foraging_speed * 2.0 * (1.0 - spent));
        attract(&self.own_best[index], foraging_speed);
    }

    /// The krill within a fifth of the mean distance.
    fn neighbours(&self, index: usize) -> impl Iterator<Item = &Scored> {
        let distances: Vec<f64> =
            self.sensed.iter().map(|other| distance(&self.sensed[index], other)).collect();
        let reach = distances.iter().sum::<f64>() / (5 * distances.len()) as f64;
        self.krill
            .iter()
            .zip(distances)
            .filter(move |(_, apart)| *apart < reach)
            .map(|(krill, _)| krill)
    }

    fn genes(&self, index: usize, random: &mut Random) -> Genes<'_> {
        let standing = self.standing.of(self.krill[index].fitness);
        let mut any = || &*self.krill[random.below(self.krill.len())].point;
        let mate = match self.settings.mate {
            Mate::Stud => &self.round.best.point,
            Mate::Random => any(),
        };
        let pair = [any(), any()];
        let mutation =
            if standing > 0.0 { (self.settings.mutation / standing).min(1.0) } else { 0.0 };
        Genes {
            mate,
            crossover: self.settings.crossover * standing,
            pair,
            spread: random.unit(),
            mutation,
        }
    }

    /// Equations 1 and 13, then crossover, then mutation.
    fn displace(
        &self,
        index: usize,
        velocity: &[f64],
        genes: &Genes<'_>,
        bits: &[[u8; 4]],
    ) -> Point {
        let step = self.settings.step_factor;
        let diffusion = self.settings.diffusion_speed * (1.0 - self.round.spent);
        let mutate_below = genes.mutation * LEVELS;
        let cross_below = mutate_below + genes.crossover * (LEVELS - mutate_below);

        // Slices of one known length let the loop run without checks, on vector instructions.
        let size = velocity.len();
        let (from, best) = (&self.krill[index].point[..size], &self.round.best.point[..size]);
        let (mate, bits, spread) = (&genes.mate[..size], &bits[..size], genes.spread);
        let [plus, minus] = genes.pair.map(|point| &point[..size]);
        let coordinate = move |k: usize| {
            let bits = i32::from_le_bytes(bits[k]);
            let (wander, fate) =
                ((f64::from(bits >> 16) + 0.5) * (2.0 / LEVELS), f64::from(bits & 0xffff));
            let moved = from[k] + step * (velocity[k] + diffusion * wander);
            let mutant = best[k] + spread * (plus[k] - minus[k]);
            let mated = mate[k];
            let crossed = if fate < cross_below { mated } else { moved };
            (if fate < mutate_below { mutant } else { crossed }).clamp(0.0, 1.0)
        };
        (0..size).map(coordinate).collect()
    }
}

/// One krill's part in crossover and mutation.
struct Genes<'a> {
    mate: &'a [f64],
    /// The chance that a coordinate is the mate's.
    crossover: f64,
    /// A mutant coordinate is the best point's, plus `spread` times the difference of this pair.
    pair: [&'a [f64]; 2],
    spread: f64,
    /// The chance that a coordinate mutates.
    mutation: f64,
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ids_core::Seed;

    use super::super::standing::food_centre;
    use super::*;

    fn scored(point: [f64; 4], fitness: f64) -> Scored {
        Scored { point: point.into(), fitness }
    }

    /// The expected values come from equations 1 to 13 in NumPy, with `N` and `F` kept apart.
    #[test]
    fn one_step_follows_the_equations() {
        // Krill 0 moves. Krill 1 is its only neighbour.
        let krill = [
            scored([0.50, 0.40, 0.30, 0.99], 6.0),
            scored([0.52, 0.38, 0.33, 0.97], 4.0),
            scored([0.10, 0.90, 0.80, 0.20], 10.0),
            scored([0.90, 0.10, 0.70, 0.40], 2.0),
        ];
        let best = scored([0.8, 0.2, 0.6, 0.5], 1.0);
        let own_best = [scored([0.4, 0.5, 0.2, 0.9], 5.0)];
        let food = Scored { point: food_centre(&krill), fitness: 3.0 };
        let expected = [0.662295081967, 0.296721311475, 0.553278688525, 0.617213114754];
        assert_abs_diff_eq!(food.point[..], expected, epsilon = 1e-11);

        let settings = KrillHerd::default();
        let round = Round { best: &best, population: 4, spent: 0.25, seed: Seed(0) };
        let generation = Generation::new(&settings, &round, &krill, &own_best, &food);
        let mut velocity = [0.01, -0.01, 0.02, 0.07];
        generation.accelerate(0, &mut velocity, 0.6);
        let expected = [0.021640818663, -0.016447406323, 0.033324088887, 0.016150977480];
        assert_abs_diff_eq!(velocity[..], expected, epsilon = 1e-11);

        // K̂(0, best) = (6 - 1) / (10 - 1).
        let drawn = generation.genes(0, &mut Seed(0).stream("genes"));
        assert_abs_diff_eq!(drawn.crossover, 0.2 * 5.0 / 9.0);
        assert_abs_diff_eq!(drawn.mutation, 0.05 * 9.0 / 5.0);
        assert_eq!(drawn.mate, &*best.point);

        // Below 0.09 a coordinate mutates; then below 0.09 + 0.91 / 9 = 0.1911 it crosses over.
        let genes = Genes { pair: [&krill[2].point, &krill[3].point], spread: 0.5, ..drawn };
        let bits = [(16384, 0.192), (0, 0.19), (0, 0.089), (32767, 0.9)].map(
            |(wander, fate): (i32, f64)| (wander << 16 | (fate * LEVELS) as i32).to_le_bytes(),
        );
        let next = generation.displace(0, &velocity, &genes, &bits);
        let (moved, the_studs, mutant, at_the_wall) =
            (0.527683995167, 0.2, 0.6 + 0.5 * (0.8 - 0.7), 1.0);
        assert_abs_diff_eq!(next[..], [moved, the_studs, mutant, at_the_wall], epsilon = 1e-11);
    }

    #[test]
    fn the_best_krill_only_diffuses_and_does_so_evenly() {
        let at = |value, fitness| Scored { point: vec![value; 10_001].into(), fitness };
        let krill = [at(0.5, 1.0), at(0.9, 2.0)];
        let settings = KrillHerd::default();
        let round = Round { best: &krill[0], population: 2, spent: 0.5, seed: Seed(0) };
        let generation = Generation::new(&settings, &round, &krill, &krill, &krill[0]);
        let next = generation.next(0, &mut vec![0.0; 10_001]);

        let mut quarters = [0.0; 4];
        for delta in next.iter().map(|x| (x - 0.5) / (0.95 * 0.02 * 0.5)) {
            assert!(delta.abs() < 1.0);
            quarters[(2.0 * (delta + 1.0)) as usize] += 1e-4;
        }
        assert_abs_diff_eq!(quarters[..], [0.25; 4], epsilon = 0.015);
    }
}
