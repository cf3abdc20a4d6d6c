//! The detector against LightGBM, alone and with an isolation forest, at the same budget.

use anyhow::{Context, Result};
use ids_core::conformance::agreement;
use ids_core::{Classifier, Learner, NORMAL, Run};
use ids_detector::{Registry, Settings};
use serde_json::json;

use super::arena::{Arena, fastest, percent};

const SEEDS: u64 = 5;

pub fn detector(arena: &mut Arena<'_>) -> Result<()> {
    let trainer = Registry::built_in().trainer("detector", &Settings::default())?;
    let rate = f64::from(trainer.budget().context("the detector has a budget")?);
    let (fit, model) = fastest(|| trainer.fit(&arena.train, &Run::new(1)))?;
    let (score, mut verdicts) =
        fastest(|| model.scores(arena.test.rows()).map(|scores| scores.verdicts()))?;
    for seed in 2..=SEEDS {
        let model = trainer.fit(&arena.train, &Run::new(seed))?;
        verdicts.extend(model.scores(arena.test.rows())?.verdicts());
    }
    check_quality(arena, "`detector`", &verdicts, "90%, 85%, 4%");

    for (name, isolates, goal) in
        [("LightGBM", false, 2.0), ("LightGBM + isolation forest", true, 5.0)]
    {
        let settings = json!({ "isolates": isolates, "rate": rate, "seeds": SEEDS });
        let peer = arena.python.call("detector.run", settings)?;
        arena.race("`detector`: fit on KDDTrain+", fit, name, peer.seconds, goal);
        arena.race("`detector`: score KDDTest+", score, name, peer.score_seconds, goal);
        check_quality(arena, name, &peer.verdicts, "");
    }
    Ok(())
}

/// `verdicts` holds those of each seed in turn.
fn check_quality(arena: &mut Arena<'_>, name: &str, verdicts: &[u32], goal: &str) {
    let labels = arena.test.labels().repeat(SEEDS as usize);
    let alarms =
        |classes: &[u32]| Vec::from_iter(classes.iter().map(|&it| u32::from(it != NORMAL)));
    let of_normal = verdicts.iter().zip(&labels).filter(|&(_, &label)| label == NORMAL);
    let false_alarms = of_normal.clone().filter(|&(&verdict, _)| verdict != NORMAL).count();
    let figures = [
        agreement(&alarms(verdicts), &alarms(&labels)),
        agreement(verdicts, &labels),
        false_alarms as f64 / of_normal.count() as f64,
    ];
    let what = format!("{name} on KDDTest+: attack or normal, five classes, false alarms");
    arena.check(&what, figures.map(percent).join(", "), goal);
}
