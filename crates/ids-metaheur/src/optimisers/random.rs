//! Random search: the control that any other optimiser has to beat.

use serde::{Deserialize, Serialize};

use crate::point::uniform;
use crate::{Optimiser, Point, Round, Scored, Swarm};

/// Draws every point uniformly from the box, and learns nothing from the fitness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RandomSearch;

impl Optimiser for RandomSearch {
    fn start(&self, _first: Vec<Scored>) -> Box<dyn Swarm> {
        Box::new(Self)
    }
}

impl Swarm for RandomSearch {
    fn propose(&mut self, round: &Round<'_>) -> Vec<Point> {
        uniform(round.population, round.best.point.len(), round.seed)
    }

    fn receive(&mut self, _scored: Vec<Scored>) {}
}
