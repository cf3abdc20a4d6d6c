//! A model file of format version 1 always opens, scores the same, and can go on learning.
//!
//! `kept/1` holds a small model of each kind, made from simulated data, and beside it what it gave
//! when it was made. Never replace one: a failure here means that users' files would break.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_detector::{Model, Registry, Settings};
use ids_flow::simulate::{Recording, clean, scanned};
use serde_json::Value;

const MAKE: &str = "cargo test --workspace --test kept_models -- --ignored";
/// Processors differ in the last bits of a product.
const TOLERANCE: f64 = 0.001;

/// Each model gets those of these settings that it has.
const SMALL: [&str; 9] = [
    "hidden=8",
    "first.hidden=8",
    "layers=[6]",
    "population=6",
    "iterations=2",
    "landmarks=12",
    "sample=60",
    "trees=3",
    "second.trees=3",
];

/// The kinds whose payload, encoder or input no algorithm's defaults give. Each has its name, its
/// algorithm, the rows that it scores, and more flags.
const VARIANTS: [[&str; 4]; 8] = [
    ["detector-kdd", "detector", "kdd.csv", ""],
    ["detector-traffic", "detector", "traffic.pcap", "--normal-only"],
    ["elm-f64", "elm", "table.csv", "--set precision=f64 --set ridge=0.1"],
    ["elm-rbf", "elm", "table.csv", "--set activation=rbf --no-sums"],
    ["forest-budget", "forest", "table.csv", "--false-alarm-rate 0.1"],
    ["kelm-landmarks", "kelm", "table.csv", "--set method=landmarks"],
    ["logistic-ordinal", "logistic", "table.csv", "--encode categories=ordinal"],
    ["svm-linear", "svm", "table.csv", "--set kernel=linear"],
];

struct Kind {
    name: String,
    algorithm: String,
    rows: &'static str,
    flags: &'static str,
}

fn kinds() -> Vec<Kind> {
    let kind = |name: &str, algorithm: &str, rows, flags| Kind {
        name: name.to_owned(),
        algorithm: algorithm.to_owned(),
        rows,
        flags,
    };
    let registry = Registry::built_in();
    let plain = registry.iter().map(|(name, _)| kind(name, name, "table.csv", ""));
    plain.chain(VARIANTS.map(|[name, model, rows, flags]| kind(name, model, rows, flags))).collect()
}

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kept/1").join(name)
}

/// Runs `ids` with `words`, and then `paths`.
#[track_caller]
fn ids(words: &str, paths: &[&Path]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ids"));
    let output = command.args(words.split_whitespace()).args(paths).output().unwrap();
    assert!(output.status.success(), "{paths:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

impl Kind {
    fn file(&self, extension: &str) -> PathBuf {
        kept(&format!("{}.{extension}", self.name))
    }

    /// A line for each of its rows, of the class and the score that `model` gives.
    fn verdicts(&self, model: &Path) -> String {
        let line = |line: &str| {
            let row: Value = serde_json::from_str(line).unwrap();
            format!("{} {}\n", row["class"].as_str().unwrap(), row["score"])
        };
        ids("detect --all --format jsonl", &[model, &kept(self.rows)]).lines().map(line).collect()
    }

    fn kept_verdicts(&self) -> Vec<(String, f64)> {
        let name = &self.name;
        assert!(self.file("ids").exists(), "{name} has no kept model; make it with `{MAKE}`");
        parsed(&fs::read_to_string(self.file("txt")).unwrap())
    }

    fn make(&self) {
        let (folder, registry) = (tempfile::tempdir().unwrap(), Registry::built_in());
        let training = folder.path().join(self.rows);
        fs::write(&training, simulate(self.rows, Part::Train)).unwrap();
        if !kept(self.rows).exists() {
            fs::write(kept(self.rows), simulate(self.rows, Part::Test)).unwrap();
        }
        let trainer = |set: &[&str]| registry.trainer(&self.algorithm, &Settings::parse(set)?);
        let small = SMALL.into_iter().filter(|setting| trainer(&[setting]).is_ok());
        let mut flags: String = small.map(|setting| format!("--set {setting} ")).collect();
        if trainer(&[]).unwrap().budget().is_some() {
            flags += "--false-alarm-rate 0.1";
        }
        let train = format!("train --model {} {flags} {} -o", self.algorithm, self.flags);
        ids(&train, &[&self.file("ids"), &training]);
        fs::write(self.file("txt"), self.verdicts(&self.file("ids"))).unwrap();
    }
}

fn parsed(verdicts: &str) -> Vec<(String, f64)> {
    let pairs = verdicts.lines().map(|line| line.rsplit_once(' ').unwrap());
    pairs.map(|(class, score)| (class.to_owned(), score.parse().unwrap())).collect()
}

fn simulate(name: &str, part: Part) -> Vec<u8> {
    let rows = kdd(part, if part == Part::Train { 100 } else { 20 }, Seed(1));
    let few_columns = |row: &str| {
        let cells: Vec<&str> = row.split(',').collect();
        [1, 3, 4, 22, 24, 41].map(|at| cells[at]).join(",") + "\n"
    };
    match (name, part) {
        ("kdd.csv", _) => rows.into(),
        ("table.csv", _) => {
            let rows: String = rows.lines().map(few_columns).collect();
            format!("proto,state,sent,count,half_open,label\n{rows}").into()
        }
        (_, Part::Train) => headers(clean(Seed(1)), 0..3000),
        (_, Part::Test) => {
            let recording = scanned(Seed(1));
            // The scan starts half way through.
            let start = recording.packets[0].0 + 299 * ids_flow::SECOND;
            let first = recording.packets.partition_point(|&(time, _)| time < start);
            headers(recording, first - 40..first + 60)
        }
    }
}

/// A capture of some `packets`, without their payloads.
fn headers(mut recording: Recording, packets: std::ops::Range<usize>) -> Vec<u8> {
    recording.packets = recording.packets.drain(packets).collect();
    recording.packets.iter_mut().for_each(|(_, packet)| packet.truncate(40));
    recording.pcap()
}

#[test]
fn each_kept_model_gives_what_it_gave_when_it_was_made() {
    let kinds = kinds();
    for kind in &kinds {
        let (then, now) = (kind.kept_verdicts(), parsed(&kind.verdicts(&kind.file("ids"))));
        assert_eq!(then.len(), now.len(), "{}", kind.name);
        for (then, now) in then.iter().zip(&now) {
            let is_same = then.0 == now.0 && (then.1 - now.1).abs() <= TOLERANCE;
            assert!(is_same, "{} gave {then:?}, and now gives {now:?}", kind.name);
        }
    }
    let paths = kept("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let models = paths.filter(|path| path.extension().is_some_and(|end| end == "ids"));
    assert_eq!(models.count(), kinds.len(), "a kind that users may have is no longer read");
}

/// A later version may solve the sums better, so the scores are free to move.
#[test]
fn each_kept_model_with_sums_learns_more_and_keeps_most_verdicts() {
    let folder = tempfile::tempdir().unwrap();
    let (updated, registry) = (folder.path().join("updated.ids"), Registry::built_in());
    let has_sums = |kind: &&Kind| Model::load(&kind.file("ids"), &registry).unwrap().has_sums();
    // The capture has no labels to learn from.
    for kind in kinds().iter().filter(has_sums).filter(|kind| kind.rows.ends_with(".csv")) {
        ids("update -o", &[&updated, &kind.file("ids"), &kept(kind.rows)]);
        let (then, now) = (kind.kept_verdicts(), parsed(&kind.verdicts(&updated)));
        let same = then.iter().zip(&now).filter(|(then, now)| then.0 == now.0).count();
        assert!(2 * same > then.len() && then != now, "{}: {then:?} {now:?}", kind.name);
    }
}

#[test]
#[ignore = "it writes in the source tree"]
fn make_the_missing_ones() {
    fs::create_dir_all(kept("")).unwrap();
    kinds().iter().filter(|kind| !kind.file("ids").exists()).for_each(Kind::make);
}
