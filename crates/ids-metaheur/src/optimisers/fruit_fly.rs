//! Fruit fly optimisation (Pan 2012).

use ids_core::FitError;
use serde::{Deserialize, Serialize};

use super::require_share;
use crate::point::scatter;
use crate::{Optimiser, Point, Round, Scored, Swarm};

/// Flies scatter around the swarm's point, and the swarm moves only to a better one.
///
/// Pan scores `1 / √(X² + Y²)` for a fly at `(X, Y)`, which is always positive and crowds toward
/// zero. Here a fly has one axis for each dimension, and its signed position is what is scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FruitFly {
    /// How far a fly may first stray along each axis, as a share of the box's width.
    pub radius: f64,
    /// What the radius is multiplied by after a round that finds nothing better.
    pub step_factor: f64,
}

impl Default for FruitFly {
    fn default() -> Self {
        Self { radius: 0.5, step_factor: 0.95 }
    }
}

impl Optimiser for FruitFly {
    fn check(&self) -> Result<(), FitError> {
        require_share("radius", self.radius)?;
        require_share("step_factor", self.step_factor)
    }

    fn start(&self, _first: Vec<Scored>) -> Box<dyn Swarm> {
        let Self { radius, step_factor } = *self;
        Box::new(Flies { radius, step_factor, to_beat: f64::INFINITY })
    }
}

struct Flies {
    radius: f64,
    step_factor: f64,
    to_beat: f64,
}

impl Swarm for Flies {
    fn propose(&mut self, round: &Round<'_>) -> Vec<Point> {
        let centre = &round.best.point;
        self.to_beat = round.best.fitness;
        scatter(round.population, centre.len(), round.seed, |dimension, share| {
            (centre[dimension] + self.radius * (2.0 * share - 1.0)).clamp(0.0, 1.0)
        })
    }

    fn receive(&mut self, scored: Vec<Scored>) {
        if scored.iter().all(|fly| fly.fitness >= self.to_beat) {
            self.radius *= self.step_factor;
        }
    }
}
