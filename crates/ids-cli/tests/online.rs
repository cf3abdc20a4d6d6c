//! `ids update`, `ids merge` and `ids train --like`, as a user runs them.
#![cfg(test)]

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use serde_json::{Value, json};
use tempfile::TempDir;

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ids"));
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

/// All that the command writes. It must exit with `code`.
#[track_caller]
fn ids(folder: &Path, code: i32, arguments: &str) -> String {
    let output = command(folder, arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

/// A folder with 200 rows of each of four classes in `CLASS.csv`, and `base.ids` of the first two.
fn four_classes() -> TempDir {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Seed(1).stream("rows"));
    for (class, x, y) in [("normal", 1, 1), ("flood", 90, 90), ("scan", 1, 90), ("worm", 90, 1)] {
        let mut near = |centre: u8| f64::from(centre) * random.between(0.7, 1.3);
        let rows: String =
            (0..200).map(|_| format!("{},{},tcp,{class}\n", near(x), near(y))).collect();
        fs::write(folder.path().join(format!("{class}.csv")), format!("x,y,proto,label\n{rows}"))
            .unwrap();
    }
    ids(
        folder.path(),
        0,
        "train normal.csv flood.csv -o base.ids --model welm --set hidden=40 --set ridge=1",
    );
    folder
}

fn facts(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&ids(folder, 0, arguments)).unwrap()
}

#[test]
fn classes_that_were_added_apart_stay_apart_in_a_merge() {
    let folder = four_classes();
    let at = folder.path();
    let notes = ids(at, 0, "train worm.csv --like base.ids -o worm.ids");
    assert!(notes.contains("new class: worm"), "{notes}");
    let alone = facts(at, "inspect worm.ids --json");
    assert_eq!(alone["classes"], json!({ "normal": 0, "flood": 0, "worm": 200 }));
    // This model's third class is another.
    ids(at, 0, "update base.ids scan.csv -o base.ids");
    ids(at, 0, "merge base.ids worm.ids -o base.ids");

    let merged = facts(at, "inspect base.ids --json");
    assert_eq!(merged["classes"], json!({ "normal": 200, "flood": 200, "scan": 200, "worm": 200 }));
    assert_eq!((&merged["rows"], &merged["ridge"]), (&json!(800), &json!(1.0)));
    let report = facts(at, "eval base.ids normal.csv flood.csv scan.csv worm.csv --json");
    assert_eq!(report["accuracy"], 1.0);
}

#[test]
fn forgetting_lets_new_labels_overrule_old_ones() {
    let folder = four_classes();
    let at = folder.path();
    let floods = fs::read_to_string(at.join("flood.csv")).unwrap().replace("flood", "normal");
    let some: Vec<_> = floods.lines().take(51).collect();
    fs::write(at.join("harmless.csv"), some.join("\n")).unwrap();
    ids(at, 0, "train normal.csv flood.csv -o base.ids --model elm --set hidden=9 --set ridge=1");
    for (factor, weight, accuracy) in [(1.0, 450.0, 0.0), (0.125, 100.0, 1.0)] {
        ids(at, 0, &format!("update base.ids harmless.csv -o new.ids --forget {factor}"));
        assert_eq!(facts(at, "eval new.ids harmless.csv --json")["accuracy"], accuracy);
        let model = facts(at, "inspect new.ids --json");
        assert_eq!((&model["rows"], &model["weight"]), (&json!(450), &json!(weight)));
    }
}

#[test]
fn many_unknown_categories_draw_a_warning() {
    let folder = four_classes();
    let at = folder.path();
    let floods = fs::read_to_string(at.join("flood.csv")).unwrap();
    for (rows, is_many) in [(1, false), (100, true)] {
        fs::write(at.join("odd.csv"), floods.replacen("tcp", "sctp", rows)).unwrap();
        let notes = ids(at, 0, "update base.ids odd.csv -o new.ids");
        assert_eq!(
            notes.contains("at least 50% of these rows hold categories"),
            is_many,
            "{notes}"
        );
        assert_eq!(notes.contains("warning"), is_many, "{notes}");
    }
}

#[test]
fn refusals_say_what_is_wrong_and_write_nothing() {
    let folder = four_classes();
    let at = folder.path();
    let refusal = |arguments: &str| ids(at, 2, &format!("{arguments} -o out.ids"));
    for (training, cause) in [
        ("flood.csv --set hidden=40 --set ridge=1 --seed 2", "different hidden layers"),
        ("flood.csv --set hidden=41 --set ridge=1", "settings of hidden, 40 and 41"),
        ("scan.csv --set hidden=40 --set ridge=1", "scales in their encoders"),
        ("flood.csv --model elm", "algorithms, welm and elm"),
        ("flood.csv --no-sums", "other.ids: the model was saved without the sums"),
        (
            "flood.csv --model knn",
            "knn models cannot be updated or merged; those that can are detector",
        ),
    ] {
        let model = if training.contains("--model") { "" } else { " --model welm" };
        ids(at, 0, &format!("train -o other.ids normal.csv {training}{model}"));
        let text = refusal("merge base.ids other.ids");
        assert!(text.contains(cause), "{text}");
    }
    assert!(refusal("update other.ids scan.csv").contains("those that can are"));
    assert!(refusal("train scan.csv --like other.ids").contains("those that can are"));
    assert!(refusal("update base.ids scan.csv --forget -1").contains("forget=-1 is not allowed"));
    for flag in ["--model elm", "--set hidden=9", "--encode log=false", "--seed 1", "--ignore x"] {
        let text = refusal(&format!("train scan.csv --like base.ids {flag}"));
        assert!(text.contains("'--like <MODEL>' cannot be used with"), "{text}");
    }
    assert!(!at.join("out.ids").exists());
}

#[test]
fn one_file_many_files_and_standard_input_give_the_same_model() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    let parts = [1, 2].map(|seed| kdd(Part::Train, 3000, Seed(seed)));
    for (name, text) in [("a.csv", &parts[0]), ("b.csv", &parts[1]), ("all.csv", &parts.concat())] {
        fs::write(at.join(name), text).unwrap();
    }
    let [one, many, piped] = ["all.csv", "a.csv b.csv", "-"].map(|data| {
        let mut train = command(at, &format!("train {data} -o model.ids --set hidden=40"));
        train.stdin(File::open(at.join("all.csv")).unwrap());
        assert!(train.output().unwrap().status.success());
        fs::read(at.join("model.ids")).unwrap()
    });
    assert!(one == many && one == piped);
}

#[test]
fn killing_an_update_leaves_the_old_model_or_the_new_one() {
    let folder = four_classes();
    let (at, path) = (folder.path(), folder.path().join("base.ids"));
    ids(
        at,
        0,
        "train normal.csv flood.csv -o base.ids --model welm --set hidden=300 --set ridge=1",
    );
    let (old, start) = (fs::read(&path).unwrap(), Instant::now());
    ids(at, 0, "update base.ids scan.csv -o base.ids");
    let (whole_time, new) = (start.elapsed(), fs::read(&path).unwrap());
    for step in 0..40 {
        fs::write(&path, &old).unwrap();
        let mut update = command(at, "update base.ids scan.csv -o base.ids");
        let mut child = update.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_time * step / 32);
        child.kill().unwrap();
        child.wait().unwrap();
        let left = fs::read(&path).unwrap();
        assert!(left == old || left == new, "killed at step {step}");
    }
}
