//! Krill herd (Gandomi and Alavi 2012), with the stud selection and orthogonal update that Kaliraj
//! and Subramani (2024) name. Equation numbers in this module are those of the later paper.

use ids_core::FitError;
use serde::{Deserialize, Serialize};

use super::require_share;
use crate::{Optimiser, Scored, Swarm};

mod generation;
mod herd;
mod orthogonal;
mod standing;

/// The constants of krill herd. Speeds are shares of the box's width for each unit of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KrillHerd {
    /// `N_max`: how fast neighbours and the best point draw a krill.
    pub induced_speed: f64,
    /// `V_f`: how fast the food and its own best point draw a krill.
    pub foraging_speed: f64,
    /// `D_max`: how fast a krill wanders at the start. It falls to zero by the end.
    pub diffusion_speed: f64,
    /// The share of its last motion that a krill keeps, at the start.
    pub first_inertia: f64,
    /// The same at the end. It changes linearly in between.
    pub last_inertia: f64,
    /// The time step `Δt`, which scales all three motions.
    pub step_factor: f64,
    /// The chance that the worst krill takes a coordinate from its mate. Better krill take fewer.
    pub crossover: f64,
    /// The chance that a coordinate of the worst krill mutates. Better krill mutate more.
    pub mutation: f64,
    /// Whom a krill takes coordinates from.
    pub mate: Mate,
    /// The most runs of coordinates that the orthogonal update tries at once. Zero turns it off.
    pub orthogonal_runs: usize,
}

/// Whom a krill takes coordinates from in crossover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mate {
    /// The best point so far.
    Stud,
    /// Any krill, drawn afresh in each generation.
    Random,
}

impl Default for KrillHerd {
    fn default() -> Self {
        Self {
            induced_speed: 0.01,
            foraging_speed: 0.02,
            diffusion_speed: 0.02,
            first_inertia: 0.9,
            last_inertia: 0.1,
            step_factor: 0.95,
            crossover: 0.2,
            mutation: 0.05,
            mate: Mate::Stud,
            orthogonal_runs: 7,
        }
    }
}

impl Optimiser for KrillHerd {
    fn check(&self) -> Result<(), FitError> {
        require_share("induced_speed", self.induced_speed)?;
        require_share("foraging_speed", self.foraging_speed)?;
        require_share("diffusion_speed", self.diffusion_speed)?;
        require_share("first_inertia", self.first_inertia)?;
        require_share("last_inertia", self.last_inertia)?;
        require_share("crossover", self.crossover)?;
        require_share("mutation", self.mutation)?;
        let step = self.step_factor;
        FitError::require((0.0..=10.0).contains(&step), "step_factor", step, "from 0 to 10")
    }

    fn start(&self, first: Vec<Scored>) -> Box<dyn Swarm> {
        Box::new(herd::Herd::new(self.clone(), first))
    }
}
