//! What all five learners promise alike.
#![cfg(test)]

use std::ops::ControlFlow;
use std::sync::Arc;

use ids_baseline::*;
use ids_core::conformance::{accuracy, check, clusters};
use ids_core::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The settings `base`, with `changes` made as the command line makes them.
fn with<L: Serialize + DeserializeOwned>(base: &L, changes: Value) -> L {
    let mut settings = serde_json::to_value(base).unwrap();
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(settings).unwrap()
}

fn survives_saving<L: Learner<Model: Serialize + DeserializeOwned>>(learner: &L) {
    let data = clusters(40, 3, Seed(1));
    let model = learner.fit(&data, &Run::new(0)).unwrap();
    let config = bincode::config::standard().with_limit::<{ 1 << 24 }>();
    let load = |bytes: &[u8]| bincode::serde::decode_from_slice::<L::Model, _>(bytes, config);
    let bytes = bincode::serde::encode_to_vec(&model, config).unwrap();
    assert_eq!(load(&bytes).unwrap().0.scores(data.rows()), model.scores(data.rows()));

    // A damaged model is refused, or else scores without a panic.
    let mut refused = 0;
    for at in (0..bytes.len().min(600)).chain(bytes.len().saturating_sub(600)..bytes.len()) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x45;
        match load(&damaged) {
            Ok((model, _)) if model.is_consistent() => drop(model.scores(data.rows())),
            _ => refused += 1,
        }
    }
    assert!(refused > 0);
}

fn weighting_favours_the_rare_class<L: Learner + Serialize + DeserializeOwned>(learner: &L) {
    // At 0, four rows in five are normal; at 1, all are. By share of its class, the attack leads at 0.
    let numbers = (0..2000).map(|row| f32::from(row >= 500) + (row % 50 / 5) as f32 * 1e-3);
    let labels = (0..2000).map(|row| u32::from(row < 500 && row % 5 == 0)).collect();
    let data = Dataset::new(Features::numeric(1, numbers.collect()).unwrap(), labels, 2).unwrap();
    let verdict = |weighting: &str| {
        let model = with(learner, json!({ "weighting": weighting })).fit(&data, &Run::new(0));
        model.unwrap().scores(data.rows().slice(0..1)).unwrap().verdict(0)
    };
    assert_eq!([verdict("none"), verdict("w1"), verdict("w2")], [0, 1, 1]);
}

fn learns_forty_classes(learner: &impl Learner) {
    let labels: Vec<u32> = (0..8000).map(|row| row % 40).collect();
    let features = Features::new(Layout::new(0, vec![40]), Vec::new(), labels.clone()).unwrap();
    let data = Dataset::new(features, labels, 40).unwrap();
    let model = learner.fit(&data, &Run::new(0)).unwrap();
    assert_eq!(accuracy(&model.scores(data.rows()).unwrap(), &data), 1.0);
}

struct Impatient;

impl Progress for Impatient {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) -> ControlFlow<()> {
        ControlFlow::Break(())
    }

    fn end(&self) {}
}

macro_rules! contract {
    ($name:ident, $learner:expr, refuses $bad:tt) => {
        mod $name {
            use super::*;

            #[test]
            fn conforms() {
                check(&$learner).unwrap();
            }

            #[test]
            fn survives_saving() {
                super::survives_saving(&$learner);
            }

            #[test]
            fn weighting_favours_the_rare_class() {
                super::weighting_favours_the_rare_class(&$learner);
            }

            #[test]
            fn learns_forty_classes() {
                super::learns_forty_classes(&$learner);
            }

            #[test]
            fn can_be_cancelled() {
                let run = Run::new(0).watched_by(Arc::new(Impatient));
                let outcome = $learner.fit(&clusters(50, 2, Seed(1)), &run);
                assert!(matches!(outcome, Err(FitError::Cancelled)));
            }

            #[test]
            fn names_a_bad_setting() {
                for (key, value) in json!($bad).as_object().unwrap() {
                    let learner = with(&$learner, json!({ key: value }));
                    let outcome = learner.fit(&clusters(50, 2, Seed(1)), &Run::new(0));
                    assert!(matches!(outcome, Err(FitError::Setting { name, .. }) if name == key));
                }
            }
        }
    };
}

contract!(logistic, Logistic::default(), refuses { "c": 0, "tolerance": -1, "max_iterations": 0 });
contract!(mlp, Mlp::default(), refuses { "layers": [8, 0], "epochs": 0, "batch": 0, "l2": -1 });
contract!(
    sigmoid_mlp,
    Mlp { layers: vec![64], activation: Activation::Sigmoid, epochs: 100, ..Mlp::default() },
    refuses { "learning_rate": 0 }
);
contract!(knn, Knn::default(), refuses { "k": 0 });
contract!(svm, Svm::default(), refuses { "c": -1, "gamma": -1, "tolerance": 0 });
contract!(
    linear_svm,
    Svm { kernel: SvmKernel::Linear, ..Svm::default() },
    refuses { "max_iterations": 0 }
);
contract!(forest, Forest::default(), refuses { "trees": 0 });

#[test]
fn sizes_beyond_any_memory_are_refused() {
    let (data, run) = (clusters(50, 2, Seed(1)), Run::new(0));
    let mlp = Mlp { layers: vec![usize::MAX], ..Mlp::default() }.fit(&data, &run);
    assert!(matches!(mlp, Err(FitError::Memory { .. })));
    let forest = Forest { trees: usize::MAX, ..Forest::default() }.fit(&data, &run);
    assert!(matches!(forest, Err(FitError::Memory { .. })));
}
