//! What every race has: the same encoded rows on both sides, a clock, and a table of results.

use std::time::Instant;

use anyhow::Result;
use comfy_table::Row;
use comfy_table::presets::ASCII_MARKDOWN;
use ids_core::{Dataset, Samples};
use ids_data::{Encoder, Encoding, Input, ReadOptions, Table};
use serde_json::json;

use super::python::Python;
use crate::data::Store;

pub const TRAIN_FILE: &str = "nsl-kdd/KDDTrain+.txt";
pub const TEST_FILE: &str = "nsl-kdd/KDDTest+.txt";

/// A job is repeated until it has had this many runs or seconds. `peers/common.py` does the same.
const RUNS: usize = 7;
const SECONDS: f64 = 10.0;

pub struct Arena<'a> {
    pub store: &'a Store,
    pub python: Python,
    /// KDDTrain+ and KDDTest+ under the default encoding; the peers know them by these names.
    pub train: Dataset,
    pub test: Dataset,
    races: Vec<[String; 6]>,
    checks: Vec<[String; 3]>,
    tables: Vec<Vec<Vec<String>>>,
}

impl<'a> Arena<'a> {
    pub fn new(store: &'a Store, python: Python) -> Result<Self> {
        let train = Table::read(&[Input::Path(store.fetch(TRAIN_FILE)?)], &ReadOptions::default())?;
        let test = Table::read_like(&[Input::Path(store.fetch(TEST_FILE)?)], train.recipe())?;
        let encoder = Encoder::fit(&train, &Encoding::default())?;
        let [train, test] =
            [train, test].map(|table| encoder.encode(&table)?.dataset(0..table.len()));
        let arena = Self {
            store,
            python,
            train: train?,
            test: test?,
            races: Vec::new(),
            checks: Vec::new(),
            tables: Vec::new(),
        };
        arena.share("train", &arena.train)?;
        arena.share("test", &arena.test)?;
        Ok(arena)
    }

    /// Saves rows, one-hot, and their labels for the peers.
    pub fn share(&self, name: &str, data: &Dataset) -> Result<()> {
        let labels: Vec<f32> = data.labels().iter().map(|&label| label as f32).collect();
        self.python.share(name, data.layout().one_hot_width(), &data.rows().one_hot())?;
        self.python.share(&format!("{name}-labels"), 1, &labels)
    }

    /// Records how many times as fast as `peer` we did `job`, beside the `goal` for that ratio.
    pub fn race(&mut self, job: &str, ours: f64, peer: &str, theirs: f64, goal: f64) {
        let ratio = theirs / ours;
        let goal = format!("{goal}x{}", if ratio < goal { ", missed" } else { "" });
        self.races.push([
            job.into(),
            time(ours),
            peer.into(),
            time(theirs),
            format!("{ratio:.2}x"),
            goal,
        ]);
    }

    /// Records a figure that is not a ratio of times.
    pub fn check(&mut self, what: &str, measured: String, goal: &str) {
        self.checks.push([what.into(), measured, goal.into()]);
    }

    /// Records a table of its own, whose first row is its header.
    pub fn table(&mut self, rows: Vec<Vec<String>>) {
        self.tables.push(rows);
    }

    pub fn results(&self) -> Result<String> {
        fn table(header: impl Into<Row>, rows: &[impl Into<Row> + Clone]) -> String {
            let mut table = comfy_table::Table::new();
            table.load_style(ASCII_MARKDOWN).set_header(header).add_rows(rows.to_vec());
            if rows.is_empty() { String::new() } else { format!("{table}\n\n") }
        }
        Ok(format!(
            "{}{}{}{} threads; {}",
            table(["Job", "ids", "Peer", "Its time", "Ratio", "Goal"], &self.races),
            table(["Check", "Measured", "Goal"], &self.checks),
            self.tables.iter().map(|rows| table(&rows[0], &rows[1..])).collect::<String>(),
            rayon::current_num_threads(),
            self.python.call("common.describe", json!({}))?.text
        ))
    }
}

/// The seconds of the fastest run of `job`, and its result.
pub fn fastest<T, E: Into<anyhow::Error>>(job: impl FnMut() -> Result<T, E>) -> Result<(f64, T)> {
    fastest_within(SECONDS, job)
}

/// The same, with no further run after so many `seconds`.
pub fn fastest_within<T, E: Into<anyhow::Error>>(
    seconds: f64,
    mut job: impl FnMut() -> Result<T, E>,
) -> Result<(f64, T)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = job().map_err(Into::into)?;
        times.push(start.elapsed().as_secs_f64());
        if times.len() == RUNS || times.iter().sum::<f64>() > seconds {
            return Ok((times.into_iter().fold(f64::INFINITY, f64::min), result));
        }
    }
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.1} µs", 1e6 * seconds),
        ..1.0 => format!("{:.1} ms", 1e3 * seconds),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}
