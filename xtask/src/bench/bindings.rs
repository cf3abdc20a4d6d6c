//! The Python estimators against the Rust calls beneath them, and against hpelm.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ids_core::{Run, Samples};
use ids_data::{Column, Encoding, Frame, Input, ReadOptions, Table};
use ids_detector::{Model, Registry, Settings};
use serde_json::json;

use super::arena::{Arena, TRAIN_FILE, fastest};

const NODES: usize = 1000;
const RIDGE: f64 = 1.0;
/// Python may take a tenth more time than Rust.
const GOAL: f64 = 0.91;

pub fn against_rust(arena: &mut Arena<'_>) -> Result<()> {
    arena.python.install_bindings()?;
    let settings = Settings::parse([format!("hidden={NODES}"), format!("ridge={RIDGE}")])?;
    let trainer = Registry::built_in().trainer("elm", &settings)?;
    let path = std::path::absolute(arena.store.fetch(TRAIN_FILE)?)?;
    let file = Table::read(&[Input::path(&path)], &ReadOptions::default())?;
    let one_hot = one_hot_table(arena)?;
    let rivals = json!({ "nodes": NODES, "ridge": RIDGE });
    let hpelm = arena.python.call("bindings.hpelm_on_array", rivals)?;

    for (table, source, what) in [
        (&one_hot, "array", "a one-hot f32 array"),
        (&file, "read", "the frame of `ids_elm.read`"),
        (&file, "strings", "a frame of f64 and strings"),
    ] {
        let train = || Model::train_with_sums(table, &Encoding::default(), &trainer, &Run::new(1));
        let (fit, model) = fastest(train)?;
        let (predict, verdicts) = fastest(|| model.score(table).map(|scores| scores.verdicts()))?;
        let arguments = json!({ "source": source, "path": path, "nodes": NODES, "ridge": RIDGE });
        let python = arena.python.call("bindings.estimator", arguments)?;
        ensure!(python.verdicts == verdicts, "Python and Rust differ on {what}");
        for (job, ours, rust, theirs) in [
            ("fit", python.seconds, fit, hpelm.seconds),
            ("predict", python.score_seconds, predict, hpelm.score_seconds),
        ] {
            let job = format!("Python `{job}`, 1,000 nodes, KDDTrain+ as {what}");
            arena.race(&job, ours, "the same in Rust", rust, GOAL);
            arena.race(&job, ours, "hpelm, f32, on the array", theirs, 3.0);
        }
    }
    Ok(())
}

/// The array that the peers get, as a table that owns its cells, as one from a file does.
fn one_hot_table(arena: &Arena<'_>) -> Result<Table> {
    let (cells, width) =
        (arena.train.rows().one_hot::<f32>(), arena.train.layout().one_hot_width());
    let column = |at: usize| {
        let numbers: Vec<f32> = cells.iter().skip(at).step_by(width).copied().collect();
        (format!("x{at:03}"), Column::Numbers(Arc::new(numbers)))
    };
    let labels = ("label".to_owned(), Column::Numbers(Arc::new(arena.train.labels().to_vec())));
    let frame = Frame::new((0..width).map(column).chain([labels]).collect())?;
    Ok(frame.table(&frame.recipe(&ReadOptions::default(), None)?)?.filter(|_| true)?)
}
