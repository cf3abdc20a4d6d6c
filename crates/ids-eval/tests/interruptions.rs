//! Experiments that meet a panic, or are cut short.
#![cfg(test)]
#![cfg(feature = "experiments")]

use std::io;
use std::path::Path;

use ids_core::{FitError, Learner, RowWeights, Run, Samples, Seed, Traits};
use ids_data::Input;
use ids_data::simulate::{Part, kdd};
use ids_detector::{Plain, Registry};
use ids_eval::experiment::{Bench, Experiment, Figures, Scored, Tier, Watcher};
use serde::{Deserialize, Serialize};

const TOML: &str = r#"
title = "T"
seeds = 3
trial.t = { train = "rows", split.folds = 2 }
model.first = { algorithm = "elm", set.hidden = 10 }
model.second = { algorithm = "welm", set.hidden = 10 }
"#;

/// Counts the fits, and ends the run once it has seen so many seeds.
struct Impatient {
    seeds: usize,
    fits: usize,
}

impl Watcher for Impatient {
    fn run(&mut self, _: &str, seed: Seed) -> Run {
        self.fits += 1;
        Run::new(seed)
    }

    fn scored(&mut self, _: &Scored<'_>) -> io::Result<()> {
        self.seeds -= 1;
        if self.seeds == 0 { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }
}

#[derive(Serialize, Deserialize)]
struct Broken {}

/// The model of a fit that never ends well.
#[derive(Serialize, Deserialize)]
enum Never {}

impl Never {
    fn classifier(&self) -> &dyn ids_core::Classifier {
        match *self {}
    }
}

ids_core::delegate_classifier!(Never, |never| never.classifier());

impl Learner for Broken {
    type Model = Never;

    fn traits(&self) -> Traits {
        Traits::supervised(RowWeights::Exact)
    }

    fn learn(&self, _: &dyn Samples, _: &Run) -> Result<Never, FitError> {
        panic!("a contributor's bug")
    }
}

/// The figures, unless the run was ended after `seeds`, and how many fits it made.
fn run(toml: &str, data: Seed, journal: Option<&Path>, seeds: usize) -> (Option<Figures>, usize) {
    let registry = &Registry::built_in().with("broken", Plain::new("it panics", Broken {}));
    let locate = &|name: &str| Input::bytes(name, kdd(Part::Train, 600, data));
    let (experiment, mut watcher) =
        (Experiment::parse(toml).unwrap(), Impatient { seeds, fits: 0 });
    let figures =
        experiment.run(&Bench { registry, locate, tier: Tier::Quick, journal }, &mut watcher);
    (figures.ok().map(|figures| figures.shown_by(&experiment)), watcher.fits)
}

#[test]
fn an_interrupted_run_repeats_only_the_fits_that_it_lacks_or_that_have_changed() {
    let (whole, fits) = run(TOML, Seed(1), None, 99);
    assert!(whole.is_some() && fits == 12);
    let folder = tempfile::tempdir().unwrap();
    let journal = Some(folder.path());
    assert_eq!(run(TOML, Seed(1), journal, 4), (None, 8));
    assert_eq!(run(TOML, Seed(1), journal, 99), (whole, 4));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    run(TOML, Seed(1), journal, 4);
    assert_eq!(run(TOML, Seed(2), journal, 99).1, 12, "other rows under the same name");
    assert_eq!(run(&TOML.replacen("10", "11", 1), Seed(1), journal, 99).1, 10);
}

#[test]
fn a_model_that_panics_is_marked_and_the_rest_go_on() {
    let toml = TOML.replace(r#""elm", set.hidden = 10"#, r#""broken""#);
    let figures = run(&toml, Seed(1), None, 99).0.unwrap();
    assert_eq!(figures.failures().keys().collect::<Vec<_>>(), ["t / first"]);
    let rows = Experiment::parse(&toml).unwrap().sheets(&figures).remove(0).rows;
    assert_eq!((&*rows[0].cells[0].text, rows[1].cells[0].seeds.len()), ("failed", 3));
}
