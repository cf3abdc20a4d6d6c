//! Each baseline with its defaults, through the one `Learner` interface.
//!
//! `cargo run -p ids-baseline --example five_baselines`

use std::error::Error;
use std::io::{Write, stdout};

use ids_baseline::{Forest, Knn, Logistic, Mlp, Svm};
use ids_core::conformance::{accuracy, clusters};
use ids_core::{Classifier, Learner, Run, Seed};

fn show(name: &str, learner: impl Learner) -> Result<(), Box<dyn Error>> {
    let (train, test) = (clusters(3000, 4, Seed(1)), clusters(1000, 4, Seed(2)));
    let scores = learner.fit(&train, &Run::new(1))?.scores(test.rows())?;
    Ok(writeln!(stdout(), "{name:>8}: {:.1}%", 100.0 * accuracy(&scores, &test))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    show("logistic", Logistic::default())?;
    show("mlp", Mlp::default())?;
    show("knn", Knn::default())?;
    show("svm", Svm::default())?;
    show("forest", Forest::default())
}
