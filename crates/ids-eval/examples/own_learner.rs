//! A learner that is no part of `ids`, tested for conformance and compared with two that are.
//!
//! `cargo run -p ids-eval --example own_learner`

use std::io::{Write, stdout};

use ids_core::conformance::{self, Violation};
use ids_core::{
    Classifier, FitError, Layout, Learner, RowWeights, Rows, Run, Samples, Scale, Seed, Traits,
    blocks,
};
use ids_data::Input;
use ids_data::simulate::{Part, kdd};
use ids_detector::{Plain, Registry};
use ids_eval::experiment::{Bench, Experiment, Tier};
use serde::{Deserialize, Serialize};

const EXPERIMENT: &str = r#"
title = "Nearest centroid"
seeds = 5
trial."Simulated traffic" = { train = "train", test = "test" }
model.centroid = { algorithm = "centroid", deterministic = true, sweep.power = [1, 2] }
model.elm = { algorithm = "elm" }
model.forest = { algorithm = "forest" }
"#;

/// Gives a row the class whose mean is nearest. Its fields are its settings.
#[derive(Serialize, Deserialize)]
struct Centroid {
    /// 1 sums the differences, and 2 their squares.
    power: i32,
}

#[derive(Serialize, Deserialize)]
struct Means {
    layout: Layout,
    power: i32,
    /// The mean one-hot row of each class.
    of_class: Vec<Vec<f64>>,
}

impl Learner for Centroid {
    type Model = Means;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, samples: &dyn Samples, _: &Run) -> Result<Means, FitError> {
        FitError::require(matches!(self.power, 1 | 2), "power", self.power, "1 or 2")?;
        let (layout, totals) = (samples.layout().clone(), samples.class_weights()?);
        let mut of_class = vec![vec![0.0; layout.one_hot_width()]; samples.classes()];
        for block in blocks(samples) {
            let block = block?;
            let values: Vec<f64> = block.rows().one_hot();
            for (at, row) in values.chunks(layout.one_hot_width()).enumerate() {
                let class = block.labels()[at] as usize;
                let share = block.weights()[at] / totals[class];
                of_class[class].iter_mut().zip(row).for_each(|(mean, x)| *mean += share * x);
            }
        }
        Ok(Means { layout, power: self.power, of_class })
    }
}

impl Classifier for Means {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn classes(&self) -> usize {
        self.of_class.len()
    }

    fn scale(&self) -> Scale {
        Scale::Logit
    }

    fn is_consistent(&self) -> bool {
        self.of_class.iter().all(|mean| mean.len() == self.layout.one_hot_width())
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        let values: Vec<f64> = rows.one_hot();
        let rows = values.chunks(self.layout.one_hot_width());
        for (row, scores) in rows.zip(scores.chunks_mut(self.classes())) {
            for (mean, score) in self.of_class.iter().zip(scores) {
                let gaps = row.iter().zip(mean).map(|(x, mean)| (x - mean).abs().powi(self.power));
                *score = -gaps.sum::<f64>() as f32;
            }
        }
    }
}

fn main() -> Result<(), Violation> {
    let defaults = Centroid { power: 2 };
    conformance::check(&defaults)?;
    let registry = &Registry::built_in().with("centroid", Plain::new("nearest mean", defaults));

    // With real files, this is `Input::path(name)`.
    let locate = &|name: &str| {
        let part = if name == "train" { Part::Train } else { Part::Test };
        Input::bytes(name, kdd(part, 5000, Seed(1)))
    };
    let experiment = Experiment::parse(EXPERIMENT)?;
    let bench = Bench { registry, locate, tier: Tier::Quick, journal: None };
    for sheet in experiment.sheets(&experiment.run(&bench, &mut ())?) {
        writeln!(stdout(), "{}", sheet.markdown())?;
    }
    Ok(())
}
