//! Races for the ELM and the reader.

use std::convert::Infallible;
use std::fs::File;

use anyhow::Result;
use flate2::read::GzDecoder;
use ids_core::conformance::agreement;
use ids_core::{Classifier, Learner, Run, Samples};
use ids_data::{Input, ReadOptions, Table};
use ids_elm::{Elm, Ridge};
use ids_linalg::{Matrix, product};
use serde_json::json;

use super::arena::{Arena, TRAIN_FILE, fastest, percent};
use super::binary::Binary;
use crate::succeed;

const NODES: usize = 1000;
const RIDGE: f64 = 1.0;

pub fn fit(arena: &mut Arena<'_>) -> Result<()> {
    const JOB: &str = "Fit 1,000 nodes on KDDTrain+";
    let elm = Elm { hidden: NODES, ridge: Ridge::Fixed(RIDGE), ..Elm::default() };
    let time =
        |elm: Elm| Ok::<_, anyhow::Error>(fastest(|| elm.fit(&arena.train, &Run::new(1)))?.0);
    let ours = time(elm.clone())?;
    let automatic = time(Elm { ridge: Ridge::Auto, ..elm.clone() })?;
    let weighted = time(Elm { hidden: NODES, ..Elm::weighted() })?;
    let settings = json!({ "nodes": NODES, "ridge": RIDGE });
    let hpelm = arena.python.call("elm.fit_hpelm", settings.clone())?.seconds;
    arena.race(JOB, ours, "hpelm, f32", hpelm, 5.0);
    let numpy = arena.python.call("elm.fit_numpy", settings)?.seconds;
    arena.race(JOB, ours, "hand-blocked NumPy, f32", numpy, 2.0);

    // Only the products that the fit cannot do without count: half of HᵀH, and the numbers' XW.
    let operations =
        (arena.train.len() * NODES * (NODES + 1 + 2 * arena.train.layout().numbers())) as f64;
    let rate = product_rate(arena)?;
    let share = format!("{} of {:.0} GFLOP/s", percent(operations / ours / rate), rate / 1e9);
    arena.check("That fit, as a share of the f32 matrix-product rate", share, "85%");
    for (name, seconds) in [("elm", automatic), ("welm", weighted)] {
        let cost = format!("{:.0} ms more", 1e3 * (seconds - ours));
        arena.check(&format!("That fit as `{name}` with the automatic ridge"), cost, "");
    }
    Ok(())
}

/// Operations a second in a large square product: faer's or NumPy's, whichever is faster.
fn product_rate(arena: &Arena<'_>) -> Result<f64> {
    const SIDE: usize = 3072;
    let square = Matrix::from_fn(SIDE, SIDE, |row, col| ((row + col) % 7) as f32);
    let (faer, _) = fastest(|| Ok::<_, Infallible>(product(square.view(), square.view())))?;
    let numpy = arena.python.call("elm.square_product", json!({ "side": SIDE }))?.seconds;
    Ok(2.0 * (SIDE as f64).powi(3) / faer.min(numpy))
}

pub fn train(arena: &mut Arena<'_>) -> Result<()> {
    let file = arena.store.fetch(TRAIN_FILE)?;
    let arguments = format!("train --model elm --set hidden={NODES} --set ridge={RIDGE}");
    let mut command = Binary::build()?.command(&arguments);
    command.arg(&file).arg("-o").arg(arena.python.folder.join("model.ids"));
    let (ours, ()) = fastest(|| succeed(&mut command))?;
    let settings = json!({ "path": std::path::absolute(file)?, "nodes": NODES, "ridge": RIDGE });
    let theirs = arena.python.call("elm.train_pandas_hpelm", settings)?.seconds;
    arena.race("`ids train`, file to model, 1,000 nodes", ours, "pandas + hpelm, f32", theirs, 4.0);
    Ok(())
}

pub fn read(arena: &mut Arena<'_>) -> Result<()> {
    let packed = File::open(arena.store.fetch("kdd99/kddcup.data_10_percent.gz")?)?;
    let path = arena.python.folder.join("kddcup.csv");
    std::io::copy(&mut GzDecoder::new(packed), &mut File::create(&path)?)?;
    let (ours, _) = fastest(|| Table::read(&[Input::path(&path)], &ReadOptions::default()))?;
    let theirs = arena.python.call("elm.read_pyarrow", json!({ "path": path }))?.seconds;
    arena.race("Read KDD Cup 99 10%, unpacked", ours, "pyarrow", theirs, 2.0);
    Ok(())
}

pub fn score(arena: &mut Arena<'_>) -> Result<()> {
    let model = Elm { hidden: 256, ..Elm::weighted() }.fit(&arena.train, &Run::new(1))?;
    let (ours, _) = fastest(|| model.scores(arena.train.rows()).map(|scores| scores.verdicts()))?;
    let theirs = arena.python.call("elm.score_lightgbm", json!({}))?.seconds;
    arena.race("Score 125,973 encoded rows, 256 nodes", ours, "LightGBM, defaults", theirs, 20.0);
    Ok(())
}

/// The default, fast path against the equations in NumPy's `f64`, with the same nodes and ridge.
pub fn precision(arena: &mut Arena<'_>) -> Result<()> {
    for hidden in [250, 1000, 2000] {
        let (elm, run) = (Elm { hidden, ..Elm::weighted() }, Run::new(1));
        let ours = elm.fit(&arena.train, &run)?.scores(arena.test.rows())?.verdicts();
        let layer = elm.random_layer(&arena.train, &run)?;
        arena.python.share("weights", hidden, layer.weights().values())?;
        arena.python.share("biases", hidden, layer.biases())?;
        let ridge = json!(run.finding("ridge"))["number"].clone();
        let reference =
            arena.python.call("elm.weighted_reference", json!({ "ridge": ridge }))?.verdicts;
        let what = format!("`welm` verdicts on KDDTest+ equal to plain f64's, {hidden} nodes");
        arena.check(&what, percent(agreement(&ours, &reference)), "99.9%");
    }
    Ok(())
}
