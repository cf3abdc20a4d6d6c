use std::f64::consts::{E, TAU};

use ids_core::Seed;

use crate::{Bounds, BoundsError};

/// The usual functions for comparing optimisers. Each is zero at its optimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestFunction {
    /// A round bowl, over ±5.12.
    Sphere,
    /// A bowl with a local minimum at every whole number, over ±5.12.
    Rastrigin,
    /// A rippled plain around a narrow funnel, over ±32.768.
    Ackley,
    /// A long, curved valley, over ±2.048.
    Rosenbrock,
}

impl TestFunction {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Sphere, Self::Rastrigin, Self::Ackley, Self::Rosenbrock];

    /// The function's usual box.
    pub fn bounds(self, dimensions: usize) -> Result<Bounds, BoundsError> {
        Bounds::cube(dimensions, -self.reach(), self.reach())
    }

    /// The function with its optimum moved to a random point in the middle 80% of each range, so
    /// that a pull toward zero does not find it.
    pub fn shifted(self, dimensions: usize, seed: Seed) -> impl Fn(&[f64]) -> f64 + Sync {
        let mut random = seed.stream("optimum");
        let reach = 0.8 * self.reach();
        let optimum: Vec<f64> = (0..dimensions).map(|_| random.between(-reach, reach)).collect();
        move |values| self.at(&values.iter().zip(&optimum).map(|(x, o)| x - o).collect::<Vec<_>>())
    }

    /// The value at an `offset` from the optimum.
    pub fn at(self, offset: &[f64]) -> f64 {
        let size = offset.len() as f64;
        let squares = || offset.iter().map(|z| z * z).sum::<f64>();
        let ripples = || offset.iter().map(|z| (TAU * z).cos()).sum::<f64>();
        let valley = |z: &[f64]| 100.0 * (z[1] + 1.0 - (z[0] + 1.0).powi(2)).powi(2) + z[0] * z[0];
        match self {
            Self::Sphere => squares(),
            Self::Rastrigin => squares() + 10.0 * (size - ripples()),
            Self::Ackley => {
                let funnel = 1.0 - (-0.2 * (squares() / size).sqrt()).exp();
                20.0 * funnel + (E - (ripples() / size).exp())
            }
            Self::Rosenbrock => offset.windows(2).map(valley).sum(),
        }
    }

    fn reach(self) -> f64 {
        match self {
            Self::Sphere | Self::Rastrigin => 5.12,
            Self::Ackley => 32.768,
            Self::Rosenbrock => 2.048,
        }
    }
}
