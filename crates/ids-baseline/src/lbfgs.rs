//! Limited-memory BFGS for a smooth convex function.

use std::collections::VecDeque;

use ids_linalg::{add_scaled, dot, vectorised};

/// Steps remembered. They cost little beside a pass over the rows, and save many passes.
pub(crate) const MEMORY: usize = 100;
/// The share of the promised decrease that a step must deliver (Armijo's rule).
const SUFFICIENT_DECREASE: f64 = 1e-4;
const BACKTRACKS: usize = 30;

/// A place, with the function's value and gradient there.
pub(crate) struct Point {
    pub at: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
}

/// A past step, and the change in the gradient along it.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

pub(crate) struct Lbfgs {
    pub best: Point,
    history: VecDeque<Secant>,
}

impl Lbfgs {
    pub(crate) fn new(start: Point) -> Self {
        Self { best: start, history: VecDeque::new() }
    }

    /// Moves to a lower point, or returns false if it finds none.
    pub(crate) fn step(&mut self, evaluate: impl Fn(Vec<f64>) -> Point) -> bool {
        let direction = vectorised(
            #[inline(always)]
            || self.direction(),
        );
        let slope = dot(&direction, &self.best.gradient);
        let mut length = 1.0;
        for _ in 0..BACKTRACKS {
            let mut at = self.best.at.clone();
            add_scaled(&mut at, length, &direction);
            let next = evaluate(at);
            let gain = self.best.value - next.value;
            if gain > 0.0 && gain >= -SUFFICIENT_DECREASE * length * slope {
                self.accept(next);
                return true;
            }
            length *= 0.3;
        }
        false
    }

    /// Nocedal's two loops.
    #[inline(always)]
    fn direction(&self) -> Vec<f64> {
        let mut direction: Vec<f64> = self.best.gradient.iter().map(|slope| -slope).collect();
        let mut shares = vec![0.0; self.history.len()];
        for (past, share) in self.history.iter().zip(&mut shares).rev() {
            *share = dot(&past.step, &direction) / past.curvature;
            add_scaled(&mut direction, -*share, &past.change);
        }
        let scale = match self.history.back() {
            Some(last) => last.curvature / dot(&last.change, &last.change),
            None => dot(&direction, &direction).sqrt().recip(),
        };
        direction.iter_mut().for_each(|x| *x *= scale);
        for (past, share) in self.history.iter().zip(shares) {
            let correction = share - dot(&past.change, &direction) / past.curvature;
            add_scaled(&mut direction, correction, &past.step);
        }
        direction
    }

    fn accept(&mut self, next: Point) {
        let minus = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
        let step = minus(&next.at, &self.best.at);
        let change = minus(&next.gradient, &self.best.gradient);
        let curvature = dot(&step, &change);
        // Convexity makes it positive, except by rounding.
        if curvature > 0.0 {
            if self.history.len() == MEMORY {
                self.history.pop_front();
            }
            self.history.push_back(Secant { step, change, curvature });
        }
        self.best = next;
    }
}
