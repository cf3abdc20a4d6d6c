//! Lines of a stream that could not be read.

use anyhow::{Result, ensure};
use ids_data::BadLine;

use crate::text::{count, note};

/// Bad lines beyond these are mostly only counted.
const REPORTED: usize = 100;

#[derive(Default)]
pub struct BadLines {
    pub count: usize,
}

impl BadLines {
    pub fn report(&mut self, lines: &[BadLine]) {
        for bad in lines {
            self.count += 1;
            if self.count <= REPORTED {
                note(format_args!("bad line: {}", bad.error));
            } else if self.count.is_power_of_two() {
                note(format_args!("{} bad lines so far; the latest: {}", self.count, bad.error));
            }
        }
    }

    /// How many there were, if any.
    pub fn total(&self) -> Option<String> {
        (self.count > 0).then(|| count(self.count, "bad line"))
    }

    /// Input of which no line could be read is an error.
    pub fn check_beside(&self, good_rows: usize) -> Result<()> {
        ensure!(good_rows > 0 || self.count == 0, "no line could be read");
        Ok(())
    }
}
