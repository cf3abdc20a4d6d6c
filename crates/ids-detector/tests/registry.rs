//! What every algorithm gets by being listed, and settings by name.
#![cfg(test)]

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ids_baseline::{Forest, Logistic};
use ids_core::conformance::{self, clusters, with_threads};
use ids_core::{Classifier, Learner, Progress, Run, Seed};
use ids_data::simulate::{Part, kdd};
use ids_data::{Encoding, Input, ReadOptions, Table};
use ids_detector::{Model, Plain, Registry, Settings, Trainer, TwoStage};
use ids_elm::Elm;

/// Each algorithm, with whichever of these costly settings it has turned down.
fn small_trainers() -> Vec<Trainer> {
    const SMALL: [&str; 7] = [
        "hidden=60",
        "population=6",
        "iterations=3",
        "landmarks=100",
        "sample=150",
        "trees=20",
        "second.trees=20",
    ];
    let registry = Registry::built_in();
    let small = |(name, _)| {
        let fits =
            |setting: &&&str| registry.trainer(name, &Settings::parse([setting]).unwrap()).is_ok();
        registry.trainer(name, &Settings::parse(SMALL.iter().filter(fits)).unwrap()).unwrap()
    };
    registry.iter().map(small).collect()
}

fn error_of(name: &str, setting: &str) -> String {
    let trainer =
        Settings::parse([setting]).and_then(|set| Registry::built_in().trainer(name, &set));
    trainer.err().expect("the setting should be refused").to_string()
}

#[test]
fn every_algorithm_conforms() {
    for trainer in small_trainers() {
        conformance::check(&trainer)
            .unwrap_or_else(|violation| panic!("{}: {violation}", trainer.name()));
    }
}

#[test]
fn every_algorithm_saves_the_same_bytes_at_any_thread_count_and_loads_whole() {
    let input = Input::bytes("simulated", kdd(Part::Train, 2500, Seed(1)));
    let (table, folder) =
        (Table::read(&[input], &ReadOptions::default()).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("model.ids");
    for trainer in small_trainers() {
        let [(_, one), (model, two)] = [1, 2].map(|threads| {
            let train =
                || Model::train(&table, &Encoding::default(), &trainer, &Run::new(3)).unwrap();
            let model = with_threads(threads, train).unwrap();
            model.save(&path).unwrap();
            (model, std::fs::read(&path).unwrap())
        });
        assert!(one == two, "{}", trainer.name());
        let loaded = Model::load(&path, &Registry::built_in()).unwrap();
        assert!(
            loaded.score(&table).unwrap() == model.score(&table).unwrap(),
            "{}",
            trainer.name()
        );
        assert_eq!(loaded.classifier().settings(), trainer.settings());
        assert_eq!(
            (loaded.provenance(), loaded.findings()),
            (model.provenance(), model.findings())
        );
    }
}

/// Cancels a fit that a setting has made endless.
#[derive(Default)]
struct Impatience(AtomicUsize);

impl Progress for Impatience {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) -> ControlFlow<()> {
        let is_patient = self.0.fetch_add(1, Ordering::Relaxed) < 100;
        if is_patient { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn end(&self) {}
}

#[test]
fn any_absurd_setting_gives_an_error_or_a_model_that_loads() {
    const ABSURD: [&str; 7] =
        ["0", "-1", "1e-300", "1e300", "4294967295", "1000000000000", "18446744073709551615"];
    let (registry, data) = (Registry::built_in(), clusters(120, 3, Seed(1)));
    let (mut fitted, mut refused) = (0, 0);
    for small in small_trainers() {
        let mut usual = small.settings().clone();
        if small.budget().is_some() {
            usual.set("false_alarm_rate", 0.2.into());
        }
        for ((key, old), value) in usual.iter().flat_map(|it| ABSURD.map(|value| (it, value))) {
            let change =
                if old.is_array() { format!("{key}=[{value}]") } else { format!("{key}={value}") };
            let settings = usual.overlaid(&Settings::parse([&change]).unwrap());
            let Ok(trainer) = registry.trainer(small.name(), &settings) else { continue };
            println!("{} {change}", small.name());
            match trainer.fit(&data, &Run::new(0).watched_by(Arc::new(Impatience::default()))) {
                Ok(model) => {
                    registry.load(&model.record().unwrap()).unwrap().scores(data.rows()).unwrap();
                    fitted += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(fitted > 50 && refused > 50, "{fitted} {refused}");
}

#[test]
fn printed_defaults_can_be_typed_back_in() {
    let registry = Registry::built_in();
    for (name, _) in registry.iter() {
        let defaults = registry.trainer(name, &Settings::default()).unwrap().settings().clone();
        let typed = Settings::parse(defaults.to_string().split(' ')).unwrap();
        assert_eq!(*registry.trainer(name, &typed).unwrap().settings(), defaults);
    }
}

#[test]
fn a_wrong_name_key_or_value_lists_the_right_ones() {
    assert!(error_of("elk", "hidden=1").contains("the models are detector, elm, welm,"));
    assert!(
        error_of("elm", "nodes=1")
            .starts_with(r#"elm has no setting "nodes"; its settings are hidden, activation,"#)
    );
    assert!(error_of("elm", "hidden.x=1").contains("has no setting"));
    assert!(
        error_of("elm", "activation=sine")
            .contains("`sigmoid`, `tanh`, `relu`, `threshold`, `rbf`")
    );
    assert!(error_of("elm", "hidden=-3").starts_with("elm, setting hidden: "));
    assert!(error_of("elm", "ridge=lots").contains("auto or a number"));
    assert!(error_of("elm", "hidden").contains("KEY=VALUE"));
    assert!(error_of("kho-welm", "optimiser=ants").contains("`krill`, `fruit_fly`, `random`"));
    assert!(error_of("elm-forest", "hidden=9").contains("its settings are first, first.hidden,"));
    assert!(error_of("elm-forest", "second=elm-forest").contains("another model"));
}

#[test]
fn an_outside_algorithm_can_be_added_and_be_a_stage() {
    let registry = Registry::built_in()
        .with("tiny", Plain::new("few nodes", Elm { hidden: 9, ..Elm::default() }));
    let settings = Settings::parse(["first=tiny", "first.ridge=.5", "second=knn"]).unwrap();
    let data = clusters(300, 3, Seed(1));
    let fitted =
        registry.trainer("elm-forest", &settings).unwrap().fit(&data, &Run::new(0)).unwrap();
    assert!(fitted.settings().to_string().contains("first.hidden=9"));
    let record = fitted.record().unwrap();
    assert_eq!(registry.load(&record).unwrap().scores(data.rows()), fitted.scores(data.rows()));
    let refusal = Registry::built_in().load(&record).err().unwrap().to_string();
    assert!(refusal.contains(r#"uses the algorithm "tiny""#), "{refusal}");
}

#[test]
fn the_first_stage_alone_raises_alarms_and_the_second_alone_names_them() {
    let (train, test) = (clusters(900, 5, Seed(1)), clusters(400, 5, Seed(2)));
    let stages =
        TwoStage { first: Logistic::default(), second: Forest { trees: 15, ..Forest::default() } };
    let model = stages.fit(&train, &Run::new(0)).unwrap();
    let (both, first) =
        (model.scores(test.rows()).unwrap(), model.first.scores(test.rows()).unwrap());
    let second = model.second.unwrap().scores(test.rows()).unwrap();
    for row in 0..both.len() {
        let expected = if first.verdict(row) == 0 { 0 } else { 1 + second.verdict(row) };
        assert_eq!(
            (both.verdict(row), both.attack_score(row)),
            (expected, first.attack_score(row))
        );
    }
}
