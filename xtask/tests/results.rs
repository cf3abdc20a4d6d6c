//! The committed results, and the facts about the real data that they rest on.
#![cfg(test)]
#![allow(clippy::print_stderr, reason = "a skipped test says so")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ids_data::{ClassLevel, Classes, Encoder, Encoding, Input, ReadOptions, Table};

fn in_checkout(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A real data file, from `datasets/` or a mirror.
fn real(name: &str) -> Option<Table> {
    let folders = [Some("datasets".into()), std::env::var_os("IDS_DATA_MIRROR")];
    let found = folders
        .into_iter()
        .flatten()
        .map(|folder| in_checkout(folder).join(name))
        .find(|at| at.is_file());
    if found.is_none() {
        eprintln!("skipped: {name} is not here; `cargo xtask data fetch` gets it");
    }
    found.map(|path| Table::read(&[Input::Path(path)], &ReadOptions::default()).unwrap())
}

#[test]
fn committed_tables_charts_and_verdicts_are_those_of_the_committed_figures() {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).args(["render", "--check"]).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn attacks_fall_into_the_published_family_counts() {
    let published = [
        ("nsl-kdd/KDDTrain+.txt", [67_343, 45_927, 11_656, 995, 52]),
        ("nsl-kdd/KDDTest+.txt", [9711, 7458, 2421, 2754, 200]),
        ("kdd99/corrected.gz", [60_593, 229_853, 4166, 16_189, 228]),
    ];
    for (name, counts) in published {
        let Some(table) = real(name) else { continue };
        let expected: Vec<_> = ["normal", "dos", "probe", "r2l", "u2r"]
            .map(String::from)
            .into_iter()
            .zip(counts)
            .collect();
        assert_eq!(Classes::counts(&table, ClassLevel::Family, None), expected, "{name}");
    }
}

#[test]
fn kaliraj_and_subramanis_codes_keep_their_eighteen_features() {
    let Some(table) = real("nsl-kdd/KDDTrain+.txt") else { return };
    let definition = fs::read_to_string(in_checkout("results/kaliraj/experiment.toml")).unwrap();
    let definition: toml::Table = definition.parse().unwrap();
    let encoding: Encoding = definition["trial"]["paper"]["encoding"].clone().try_into().unwrap();
    let kept = Encoder::fit(&table, &encoding).unwrap().feature_names();

    let schema: toml::Table =
        include_str!("../../crates/ids-data/schemas/kdd.toml").parse().unwrap();
    let published =
        schema["features"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let columns = (1..).zip(published).filter(|(_, name)| kept.iter().any(|kept| kept == name));
    let expected = [1, 2, 4, 10, 11, 12, 22, 27, 28, 29, 30, 31, 33, 34, 35, 36, 37, 41];
    assert_eq!(columns.map(|(column, _)| column).collect::<Vec<_>>(), expected);
}
