use rayon::prelude::*;

use super::KrillHerd;
use super::generation::Generation;
use super::orthogonal::Experiment;
use super::standing::food_centre;
use crate::point::points_per_task;
use crate::{Point, Round, Scored, Swarm};

/// A herd under way. A generation takes two rounds, since moving needs the food's fitness.
pub(super) struct Herd {
    settings: KrillHerd,
    krill: Vec<Scored>,
    own_best: Vec<Scored>,
    /// `N + F`. The two have the same inertia, so their sum is all that needs keeping.
    velocities: Vec<Vec<f64>>,
    phase: Phase,
}

enum Phase {
    /// The krill are scored.
    Settled,
    /// The food centre and the orthogonal trials are out for scoring.
    Probing(Experiment),
    /// They are back. The krill move next, and are scored with the trials' conclusion.
    Moving { food: Scored, conclusion: Option<Point> },
}

impl Herd {
    pub fn new(settings: KrillHerd, krill: Vec<Scored>) -> Self {
        let velocities = krill.iter().map(|krill| vec![0.0; krill.point.len()]).collect();
        Self { settings, own_best: krill.clone(), krill, velocities, phase: Phase::Settled }
    }

    /// Puts the stud in place of the worst krill, unless some krill is as good.
    fn keep(&mut self, stud: &Scored) {
        if self.krill.iter().any(|krill| krill.fitness <= stud.fitness) {
            return;
        }
        let slots = self.krill.iter_mut().zip(&mut self.own_best);
        if let Some((krill, own_best)) = slots.max_by(|a, b| a.0.fitness.total_cmp(&b.0.fitness)) {
            *krill = stud.clone();
            *own_best = stud.clone();
        }
    }
}

impl Swarm for Herd {
    fn propose(&mut self, round: &Round<'_>) -> Vec<Point> {
        let Phase::Moving { food, conclusion } = &self.phase else {
            // Trials must not crowd out a small herd.
            let runs = self.settings.orthogonal_runs.min(self.krill.len() / 3);
            let experiment = Experiment::draw(round.best.clone(), runs, round.seed);
            let mut points = experiment.trials();
            points.push(food_centre(&self.krill));
            self.phase = Phase::Probing(experiment);
            return points;
        };
        let (food, conclusion) = (food.clone(), conclusion.clone());
        self.keep(round.best);
        let generation = Generation::new(&self.settings, round, &self.krill, &self.own_best, &food);
        let velocities =
            self.velocities.par_iter_mut().with_min_len(points_per_task(food.point.len()));
        let moved =
            velocities.enumerate().map(|(index, velocity)| generation.next(index, velocity));
        let mut points: Vec<Point> = moved.collect();
        points.extend(conclusion);
        points
    }

    fn receive(&mut self, mut scored: Vec<Scored>) {
        if let Phase::Probing(experiment) = &self.phase {
            if let Some(food) = scored.pop() {
                self.phase = Phase::Moving { food, conclusion: experiment.conclude(&scored) };
            }
            return;
        }
        scored.truncate(self.krill.len());
        for (own_best, krill) in self.own_best.iter_mut().zip(&scored) {
            if krill.fitness <= own_best.fitness {
                *own_best = krill.clone();
            }
        }
        self.krill = scored;
        self.phase = Phase::Settled;
    }
}
