//! Each kernel on attacks that lie all around the normal rows, where no straight line helps.
//!
//! `cargo run -p ids-kernel --example ring`

use std::error::Error;
use std::io::{Write, stdout};

use ids_core::conformance::accuracy;
use ids_core::{Classifier, Dataset, Features, InputError, Learner, Run, Seed};
use ids_kernel::{Kernel, KernelElm};

fn ring(rows: usize, seed: Seed) -> Result<Dataset, InputError> {
    let mut random = seed.stream("ring");
    let points: Vec<f32> = (0..2 * rows).map(|_| random.normal() as f32).collect();
    let labels = points.chunks(2).map(|at| u32::from(at[0].hypot(at[1]) > 1.2)).collect();
    Dataset::new(Features::numeric(2, points)?, labels, 2)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (train, test) = (ring(500, Seed(1))?, ring(2000, Seed(2))?);
    for &kernel in Kernel::ALL {
        let model = KernelElm { kernel, ..KernelElm::default() }.fit(&train, &Run::new(1))?;
        let share = accuracy(&model.scores(test.rows())?, &test);
        writeln!(stdout(), "{kernel:?}: {:.1}%", 100.0 * share)?;
    }
    Ok(())
}
