use ids_core::{FitError, Seed};

use crate::{Point, Scored};

/// The settings of a way to search. Implement it to pass your own to a [`Search`](crate::Search).
///
/// Optimisers see only the unit cube, where every coordinate runs from 0 to 1. They never call the
/// objective, so none can spend more than another.
pub trait Optimiser: Sync {
    /// Refuses bad settings, before any evaluation is spent.
    fn check(&self) -> Result<(), FitError> {
        Ok(())
    }

    /// Begins from the `first` population, which is never empty. For one seed it is the same for
    /// every optimiser: the starting points, then uniformly random ones.
    fn start(&self, first: Vec<Scored>) -> Box<dyn Swarm>;
}

/// A search under way. Calls alternate, beginning with [`Swarm::propose`].
pub trait Swarm {
    /// The points to score next, as many as it likes. None ends the search.
    fn propose(&mut self, round: &Round<'_>) -> Vec<Point>;

    /// All of those points, in the same order, with their fitness.
    fn receive(&mut self, scored: Vec<Scored>);
}

/// What a [`Swarm`] is told before it proposes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Round<'a> {
    /// The best point so far.
    pub best: &'a Scored,
    /// The size of the first population.
    pub population: usize,
    /// The share of the budget that is spent, from 0 to 1.
    pub spent: f64,
    /// The source of this round's random choices. Give each point a stream of its own, with
    /// [`Seed::nth`], and the thread count cannot change the result.
    pub seed: Seed,
}
