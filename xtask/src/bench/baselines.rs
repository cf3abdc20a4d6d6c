//! Each baseline against scikit-learn's, with matching settings.

use anyhow::Result;
use ids_core::conformance::{accuracy, agreement};
use ids_core::{Classifier, Learner, Run};
use ids_data::{ClassLevel, Encoding, Input, ReadOptions, Table};
use ids_detector::{Model, Registry, Settings};
use ids_eval::Evaluation;
use ids_eval::split::{Side, Splitter};
use serde_json::json;

use super::arena::{Arena, TRAIN_FILE, fastest, percent};

/// The model, its seeds, and the goal for its speed. An MLP's accuracy swings by seed.
const BASELINES: [(&str, u64, f64); 5] =
    [("logistic", 1, 2.0), ("mlp", 20, 1.0), ("knn", 1, 2.0), ("svm", 1, 1.0), ("forest", 5, 2.0)];

pub fn baselines(arena: &mut Arena<'_>) -> Result<()> {
    for (name, seeds, goal) in BASELINES {
        let trainer = Registry::built_in().trainer(name, &Settings::default())?;
        let (fit, model) = fastest(|| trainer.fit(&arena.train, &Run::new(1)))?;
        let (score, scores) = fastest(|| model.scores(arena.test.rows()))?;
        let mut mean = accuracy(&scores, &arena.test) / seeds as f64;
        for seed in 2..=seeds {
            let scores = trainer.fit(&arena.train, &Run::new(seed))?.scores(arena.test.rows())?;
            mean += accuracy(&scores, &arena.test) / seeds as f64;
        }

        let peer = arena.python.call("baselines.run", json!({ "name": name, "seeds": seeds }))?;
        arena.race(&format!("`{name}`: fit on KDDTrain+"), fit, "scikit-learn", peer.seconds, goal);
        arena.race(
            &format!("`{name}`: score KDDTest+"),
            score,
            "scikit-learn",
            peer.score_seconds,
            goal,
        );
        let theirs = peer.values.iter().sum::<f64>() / seeds as f64;
        let what =
            format!("`{name}`: five-class accuracy, ours and scikit-learn's (seeds: {seeds})");
        arena.check(
            &what,
            format!("{} and {}", percent(mean), percent(theirs)),
            "within 1.5 points",
        );
        if name == "knn" {
            let same = percent(agreement(&scores.verdicts(), &peer.verdicts));
            arena.check("`knn`: verdicts equal to scikit-learn's", same, "all but ties");
        }
    }
    Ok(())
}

/// The job that took Abirami, Pandita and Rustagi's ELM 38 seconds.
pub fn file_to_score(arena: &mut Arena<'_>) -> Result<()> {
    let inputs = [Input::Path(arena.store.fetch(TRAIN_FILE)?)];
    let (trainer, run) = (Registry::built_in().trainer("elm", &Settings::default())?, Run::new(1));
    let encoding = Encoding { classes: ClassLevel::Binary, ..Encoding::default() };
    let (seconds, report) = fastest(|| {
        let table = Table::read(&inputs, &ReadOptions::default())?;
        let sides = Splitter::of_rows(&table.labels()?).hold_out(0.2, run.seed())?;
        let part = |side| table.filter(|row| sides[row] == side);
        let model = Model::train(&part(Side::Train)?, &encoding, &trainer, &run)?;
        anyhow::Ok(Evaluation::of(&model, &part(Side::Test)?)?.report()?)
    })?;
    let measured = format!("F1 {:.4} in {seconds:.2} s", report.binary.f1.unwrap_or(0.0));
    arena.check("`elm` on a random 80/20 split, from file to score", measured, "0.99 in 1 s");
    Ok(())
}
