//! Samples that are never held whole: two million rows, each made when a pass asks for it.
//!
//! `cargo run -p ids-core --example made_on_demand`

use std::borrow::Cow;
use std::error::Error;
use std::io::{Write, stdout};
use std::ops::Range;

use ids_core::{Dataset, Features, FitError, Layout, Samples, blocks};

/// One row in this many is an attack.
const ODDS: usize = 100;

struct Made {
    layout: Layout,
    rows: usize,
}

impl Samples for Made {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn classes(&self) -> usize {
        2
    }

    fn len(&self) -> usize {
        self.rows
    }

    fn read(&self, rows: Range<usize>) -> Result<Cow<'_, Dataset>, FitError> {
        let numbers = rows.clone().map(|row| (row % ODDS) as f32).collect();
        let labels = rows.map(|row| u32::from(row % ODDS == 0)).collect();
        Ok(Cow::Owned(Dataset::new(Features::numeric(1, numbers)?, labels, 2)?))
    }

    fn class_weights(&self) -> Result<Vec<f64>, FitError> {
        let attacks = self.rows.div_ceil(ODDS);
        Ok(vec![(self.rows - attacks) as f64, attacks as f64])
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let samples = Made { layout: Layout::numeric(1), rows: 2_000_000 };
    for block in blocks(&samples) {
        let block = block?;
        writeln!(stdout(), "{} rows, {} of them distinct", block.len(), block.folded().len())?;
    }
    Ok(())
}
