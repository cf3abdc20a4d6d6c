//! What one candidate of a krill herd costs, and a whole search.

use std::time::Instant;

use anyhow::{Result, anyhow};
use ids_core::conformance::with_threads;
use ids_core::{Learner, Run};
use ids_elm::{Judge, SearchedElm};
use serde_json::json;

use super::arena::{Arena, fastest};

/// Candidates in one timed run. `peers/search.py` is told the same.
const CANDIDATES: usize = 20;

pub fn candidate(arena: &mut Arena<'_>) -> Result<()> {
    let (settings, run) = (SearchedElm::default(), Run::new(1));
    let judge = Judge::new(&settings, &arena.train, &run)?;
    arena.share("fitting", judge.rows().0)?;
    arena.share("judged", judge.rows().1)?;
    let mut random = run.seed().stream("candidate");
    let point: Vec<f64> = (0..judge.dimensions()).map(|_| random.between(-1.0, 1.0)).collect();
    let time = || fastest(|| (0..CANDIDATES).try_for_each(|_| judge.error(&point).map(drop)));
    let ours = with_threads(1, time).map_err(|error| anyhow!(error))??.0 / CANDIDATES as f64;

    for (function, peer, goal) in
        [("search.intelelm", "IntelELM", 10.0), ("search.numpy", "NumPy, f32", 1.3)]
    {
        let arguments = json!({ "nodes": settings.hidden, "candidates": CANDIDATES });
        let theirs = arena.python.call(function, arguments)?.seconds / CANDIDATES as f64;
        arena.race("Score one krill: 250 nodes, 3,000 rows, one thread", ours, peer, theirs, goal);
    }

    let start = Instant::now();
    settings.fit(&arena.train, &run)?;
    let seconds = format!("{:.1} s", start.elapsed().as_secs_f64());
    arena.check("`kho-welm` on KDDTrain+: 50 krill x 300 iterations, 250 nodes", seconds, "90 s");
    Ok(())
}
