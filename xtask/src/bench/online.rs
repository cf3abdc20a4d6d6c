//! The race for OS-ELM, and checks of updating, merging and streaming.

use std::fs;
use std::path::Path;

use anyhow::Result;
use ids_core::conformance::agreement;
use ids_core::{Learner, Run, Seed};
use ids_data::simulate::{Part, kdd};
use ids_data::{Encoding, Input, ReadOptions, Table};
use ids_detector::{Model, Registry, Settings};
use ids_elm::SequentialElm;
use rayon::prelude::*;
use serde_json::json;

use super::arena::{Arena, TEST_FILE, TRAIN_FILE, fastest, percent};
use super::binary::Binary;
use crate::succeed;

pub fn sequential(arena: &mut Arena<'_>) -> Result<()> {
    // All of KDDTrain+ would keep the peer busy for long.
    const ROWS: usize = 21_000;
    let (os, rows) = (SequentialElm::default(), arena.train.select(0..ROWS));
    let (ours, _) = fastest(|| os.fit(&rows, &Run::new(1)))?;
    let job = format!("OS-ELM, {} nodes, {ROWS} rows in chunks of {}", os.hidden, os.chunk);
    for (peer, woodbury) in [("pyoselm, defaults", false), ("pyoselm, Woodbury", true)] {
        let settings = json!({
            "rows": ROWS,
            "nodes": os.hidden,
            "initial": os.initial,
            "chunk": os.chunk,
            "woodbury": woodbury,
        });
        let theirs = arena.python.call("online.fit_pyoselm", settings)?.seconds;
        arena.race(&job, ours, peer, theirs, 10.0);
    }
    Ok(())
}

pub fn update(arena: &mut Arena<'_>) -> Result<()> {
    let (train, test) = (arena.store.fetch(TRAIN_FILE)?, arena.store.fetch(TEST_FILE)?);
    let [model, more] = ["model.ids", "more.csv"].map(|name| arena.python.folder.join(name));
    fs::write(
        &more,
        fs::read_to_string(test)?.split_inclusive('\n').take(1000).collect::<String>(),
    )?;
    let binary = Binary::build()?;
    let ids = |verb: &str, files: &[&Path]| {
        let mut command = binary.command(verb);
        command.args(files).arg("-o").arg(&model);
        command
    };
    succeed(ids("train", &[&train]).args(["--model=welm", "--set=hidden=512"]))?;
    let (seconds, ()) = fastest(|| succeed(&mut ids("update", &[&model, &more])))?;
    let what = "`ids update`, 1,000 rows, `welm` of 512 nodes, file to file";
    arena.check(what, format!("{:.0} ms", 1e3 * seconds), "under 100 ms");
    Ok(())
}

/// The halves of KDDTrain+ by update and by merge, against one pass over both.
pub fn merge(arena: &mut Arena<'_>) -> Result<()> {
    let both =
        Table::read(&[Input::Path(arena.store.fetch(TRAIN_FILE)?)], &ReadOptions::default())?;
    let test = Table::read_like(&[Input::Path(arena.store.fetch(TEST_FILE)?)], both.recipe())?;
    let half = both.len() / 2;
    let (first, second) = (both.filter(|row| row < half)?, both.filter(|row| row >= half)?);
    let (registry, run) = (Registry::built_in(), Run::new(1));
    for name in ["elm", "welm", "kelm"] {
        let trainer = registry.trainer(name, &Settings::default())?;
        let whole = Model::train_with_sums(&both, &Encoding::default(), &trainer, &run)?;
        let start = whole.shard(&first, &registry, &run)?;
        let updated = start.update(&second, 1.0, &registry, &run)?;
        let merged = start.merge(&whole.shard(&second, &registry, &run)?, &registry, &run)?;
        let expected = whole.score(&test)?.verdicts();
        for (how, model) in [("updated", updated), ("merged", merged)] {
            let share = agreement(&model.score(&test)?.verdicts(), &expected);
            let what = format!("`{name}` verdicts on KDDTest+, {how}, equal to one fit's");
            arena.check(&what, percent(share), "99.9%");
        }
    }
    Ok(())
}

pub fn stream(arena: &mut Arena<'_>) -> Result<()> {
    const FILE_ROWS: usize = 500_000;
    let folder = tempfile::tempdir_in(&arena.python.folder)?;
    let write = |seed| {
        let path = folder.path().join(format!("{seed}.csv"));
        fs::write(&path, kdd(Part::Train, FILE_ROWS, Seed(seed)))?;
        Ok(path.display().to_string())
    };
    let files = (0..10).into_par_iter().map(write).collect::<Result<Vec<_>>>()?;
    let model = folder.path().join("model.ids");
    let mut start = Binary::build()?.words("train --model=welm");
    start.push(format!("--output={}", model.display()));
    // The seconds of the fastest of three runs, and the megabytes of the largest.
    let gauge = |data: &[String], piped: &[String]| {
        let settings = json!({ "command": ([&start, data].concat()), "piped": piped });
        (0..3).try_fold((f64::INFINITY, 0f64), |(seconds, peak), _| {
            let reply = arena.python.call("online.gauge", settings.clone())?;
            Ok::<_, anyhow::Error>((seconds.min(reply.seconds), peak.max(reply.values[0] / 1e6)))
        })
    };
    let (tenth, _) = gauge(&files[..1], &[])?;
    let from_files = (gauge(&files, &[])?, fs::read(&model)?);
    let from_pipe = (gauge(&["-".to_owned()], &files)?, fs::read(&model)?);
    for (source, (seconds, peak)) in [("ten files", from_files.0), ("standard input", from_pipe.0)]
    {
        let what = format!("`ids train`, `welm`, 5 million simulated rows from {source}");
        let time = format!("{seconds:.1} s, {:.1}x the time of 500,000", seconds / tenth);
        arena.check(&what, format!("{time}; {peak:.0} MB"), "11x; 500 MB");
    }
    arena.check("Those two give the same file", (from_files.1 == from_pipe.1).to_string(), "true");
    Ok(())
}
