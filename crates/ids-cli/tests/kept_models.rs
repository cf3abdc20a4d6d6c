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
/// Processors differ in the last bits of a product, and a solve enlarges that.
const TOLERANCE: f64 = 0.001;
const UPDATED_TOLERANCE: f64 = 0.02;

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

    /// A line for each row, of its class and score; then the same after an update, if it takes one.
    fn verdicts(&self) -> String {
        let (model, rows) = (self.file("ids"), kept(self.rows));
        let lines = |model: &Path, stage: &str| -> String {
            let line = |line: &str| {
                let row: Value = serde_json::from_str(line).unwrap();
                format!("{stage} {} {}\n", row["class"].as_str().unwrap(), row["score"])
            };
            ids("detect --all --format jsonl", &[model, &rows]).lines().map(line).collect()
        };
        let mut text = lines(&model, "kept");
        if Model::load(&model, &Registry::built_in()).unwrap().has_sums() {
            let folder = tempfile::tempdir().unwrap();
            let updated = folder.path().join("updated.ids");
            let is_clean = self.flags.contains("--normal-only");
            let update = if is_clean { "update --normal-only -o" } else { "update -o" };
            ids(update, &[&updated, &model, &rows]);
            text += &lines(&updated, "updated");
        }
        text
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
        fs::write(self.file("txt"), self.verdicts()).unwrap();
    }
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
        let name = &kind.name;
        assert!(kind.file("ids").exists(), "{name} has no kept model; make it with `{MAKE}`");
        let (then, now) = (fs::read_to_string(kind.file("txt")).unwrap(), kind.verdicts());
        assert_eq!(then.lines().count(), now.lines().count(), "{name}");
        for (then, now) in then.lines().zip(now.lines()) {
            let [(verdict, score), (new_verdict, new_score)] = [then, now].map(|line| {
                let (verdict, score) = line.rsplit_once(' ').unwrap();
                (verdict, score.parse::<f64>().unwrap())
            });
            let tolerance = if then.starts_with("kept") { TOLERANCE } else { UPDATED_TOLERANCE };
            let is_same = verdict == new_verdict && (score - new_score).abs() <= tolerance;
            assert!(is_same, "{name} gave `{then}`, and now gives `{now}`");
        }
    }
    let paths = kept("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let models = paths.filter(|path| path.extension().is_some_and(|end| end == "ids"));
    assert_eq!(models.count(), kinds.len(), "a kind that users may have is no longer read");
}

#[test]
#[ignore = "it writes in the source tree"]
fn make_the_missing_ones() {
    fs::create_dir_all(kept("")).unwrap();
    kinds().iter().filter(|kind| !kind.file("ids").exists()).for_each(Kind::make);
}
