//! Updating and merging through the registry and the model file.
#![cfg(test)]

use std::fs;

use approx::{assert_abs_diff_eq, assert_abs_diff_ne};
use ids_core::conformance::agreement;
use ids_core::{Run, Seed};
use ids_data::simulate::{Part, kdd};
use ids_data::{Encoding, Input, ReadOptions, Table};
use ids_detector::{Model, Registry, Settings};

fn table(rows: usize, seeds: &[u64]) -> Table {
    let input = |&seed: &u64| Input::bytes("simulated", kdd(Part::Train, rows, Seed(seed)));
    Table::read(&seeds.iter().map(input).collect::<Vec<_>>(), &ReadOptions::default()).unwrap()
}

/// `model` is a name and then settings, parted by spaces.
fn train(model: &str, table: &Table) -> Model {
    let mut words = model.split(' ');
    let name = words.next().unwrap();
    let trainer = Registry::built_in().trainer(name, &Settings::parse(words).unwrap()).unwrap();
    Model::train_with_sums(table, &Encoding::default(), &trainer, &Run::new(1)).unwrap()
}

#[test]
fn one_fit_an_update_and_a_merge_agree_for_every_model_that_can() {
    let models = [
        "elm hidden=80",
        "welm hidden=80",
        "welm hidden=450",
        "kelm method=landmarks landmarks=80 weighting=w1",
        "kelm method=exact",
        "kelm-lm method=landmarks landmarks=80 sample=100 iterations=2",
        "kho-welm hidden=30 population=5 iterations=2",
        "foa-welm hidden=30 population=5 iterations=2",
        "os-elm hidden=80 initial=100",
    ];
    let (registry, run) = (Registry::built_in(), Run::new(1));
    let [first, second, both] = [&[1][..], &[2], &[1, 2]].map(|seeds| table(400, seeds));
    for name in models {
        let model = train(name, &first);
        let shard = |table| model.shard(table, &registry, &run).unwrap();
        // Solving the same rows again ties the sums to the fit itself.
        let [fitted, solved] = [&model, &shard(&first)].map(|it| it.score(&second).unwrap());
        assert_abs_diff_eq!(fitted.values(), solved.values(), epsilon = 0.01);

        let whole = shard(&both);
        let updated = model.update(&second, 1.0, &registry, &run).unwrap();
        let merged = shard(&second).merge(&model, &registry, &run).unwrap();
        let expected = whole.score(&second).unwrap();
        assert_abs_diff_ne!(fitted.values(), expected.values(), epsilon = 0.1);
        for model in [updated, merged] {
            let scores = model.score(&second).unwrap();
            assert_abs_diff_eq!(scores.values(), expected.values(), epsilon = 0.01);
            assert!(agreement(&scores.verdicts(), &expected.verdicts()) >= 0.999, "{name}");
            assert_eq!(
                (model.encoder(), model.provenance()),
                (whole.encoder(), whole.provenance())
            );
        }
    }
}

#[test]
fn loading_passes_over_the_sums_and_saving_carries_them_along() {
    let (folder, registry, rows) =
        (tempfile::tempdir().unwrap(), Registry::built_in(), table(300, &[1]));
    let [path, copy] = ["model.ids", "copy.ids"].map(|name| folder.path().join(name));
    train("welm hidden=30", &rows).save(&path).unwrap();
    let (mut bytes, loaded) = (fs::read(&path).unwrap(), Model::load(&path, &registry).unwrap());
    train("welm hidden=20", &rows).save(&path).unwrap();
    loaded.save(&copy).unwrap();
    assert!(fs::read(&copy).unwrap() == bytes, "the sums should outlast their file's name");

    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&copy, bytes).unwrap();
    let damaged = Model::load(&copy, &registry).unwrap();
    assert!(damaged.score(&rows).unwrap() == loaded.score(&rows).unwrap());
    let updated = damaged.update(&rows, 1.0, &registry, &Run::new(1));
    for error in [updated.err(), damaged.save(&path).err()] {
        assert!(
            error.unwrap().to_string().contains("copy.ids: the model file is damaged: its sums")
        );
    }
}

#[test]
fn a_spilled_table_gives_the_same_file_as_a_resident_one() {
    let folder = tempfile::tempdir().unwrap();
    let [resident, spilled] =
        [table(3000, &[1, 2]), table(3000, &[1, 2]).spilled().unwrap()].map(|rows| {
            let path = folder.path().join("model.ids");
            train("welm hidden=40", &rows).save(&path).unwrap();
            fs::read(path).unwrap()
        });
    assert!(resident == spilled);
}
