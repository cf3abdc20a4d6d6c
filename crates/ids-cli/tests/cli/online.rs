//! `ids update`, `ids merge` and `ids train --like`, as a user runs them.

use std::fs::File;
use std::process::Stdio;
use std::time::Instant;

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use serde_json::{Value, json};

use crate::desk::Desk;

/// A folder with 200 rows of each of four classes in `CLASS.csv`, and `base.ids` of the first two.
fn four_classes() -> Desk {
    let (desk, mut random) = (Desk::empty(), Seed(1).stream("rows"));
    for (class, x, y) in [("normal", 1, 1), ("flood", 90, 90), ("scan", 1, 90), ("worm", 90, 1)] {
        let mut near = |centre: u8| f64::from(centre) * random.between(0.7, 1.3);
        let rows: String =
            (0..200).map(|_| format!("{},{},tcp,{class}\n", near(x), near(y))).collect();
        desk.write(&format!("{class}.csv"), format!("x,y,proto,label\n{rows}"));
    }
    desk.succeed(
        "train normal.csv flood.csv -o base.ids --model welm --set hidden=40 --set ridge=1",
    );
    desk
}

/// The JSON of a command that has no note to make.
fn facts(desk: &Desk, arguments: &str) -> Value {
    serde_json::from_str(&desk.ids(0, arguments).concat()).unwrap()
}

#[test]
fn classes_that_were_added_apart_stay_apart_in_a_merge() {
    let desk = four_classes();
    let notes = desk.notes(0, "train worm.csv --like base.ids -o worm.ids");
    assert!(notes.contains("new class: worm"), "{notes}");
    let alone = facts(&desk, "inspect worm.ids --json");
    assert_eq!(alone["classes"], json!({ "normal": 0, "flood": 0, "worm": 200 }));
    // This model's third class is another.
    desk.succeed("update base.ids scan.csv -o base.ids");
    desk.succeed("merge base.ids worm.ids -o base.ids");

    let merged = facts(&desk, "inspect base.ids --json");
    assert_eq!(merged["classes"], json!({ "normal": 200, "flood": 200, "scan": 200, "worm": 200 }));
    assert_eq!((&merged["rows"], &merged["ridge"]), (&json!(800), &json!(1.0)));
    let report = facts(&desk, "eval base.ids normal.csv flood.csv scan.csv worm.csv --json");
    assert_eq!(report["accuracy"], 1.0);
}

#[test]
fn forgetting_lets_new_labels_overrule_old_ones() {
    let desk = four_classes();
    let floods = desk.read("flood.csv").replace("flood", "normal");
    let some: Vec<_> = floods.lines().take(51).collect();
    desk.write("harmless.csv", some.join("\n"));
    desk.succeed("train normal.csv flood.csv -o base.ids --model elm --set hidden=9 --set ridge=1");
    for (factor, weight, accuracy) in [(1.0, 450.0, 0.0), (0.125, 100.0, 1.0)] {
        desk.succeed(&format!("update base.ids harmless.csv -o new.ids --forget {factor}"));
        assert_eq!(facts(&desk, "eval new.ids harmless.csv --json")["accuracy"], accuracy);
        let model = facts(&desk, "inspect new.ids --json");
        assert_eq!((&model["rows"], &model["weight"]), (&json!(450), &json!(weight)));
    }
}

#[test]
fn many_unknown_categories_draw_a_warning() {
    let desk = four_classes();
    let floods = desk.read("flood.csv");
    for (rows, is_many) in [(1, false), (100, true)] {
        desk.write("odd.csv", floods.replacen("tcp", "sctp", rows));
        let notes = desk.notes(0, "update base.ids odd.csv -o new.ids");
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
    let desk = four_classes();
    let refusal = |arguments: &str| desk.notes(2, &format!("{arguments} -o out.ids"));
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
        desk.succeed(&format!("train -o other.ids normal.csv {training}{model}"));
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
    assert!(!desk.path("out.ids").exists());
}

#[test]
fn one_file_many_files_and_standard_input_give_the_same_model() {
    let desk = Desk::empty();
    let parts = [1, 2].map(|seed| kdd(Part::Train, 3000, Seed(seed)));
    for (name, text) in [("a.csv", &parts[0]), ("b.csv", &parts[1]), ("all.csv", &parts.concat())] {
        desk.write(name, text);
    }
    let [one, many, piped] = ["all.csv", "a.csv b.csv", "-"].map(|data| {
        let mut train = desk.command(&format!("train {data} -o model.ids --set hidden=40"));
        train.stdin(File::open(desk.path("all.csv")).unwrap());
        assert!(train.output().unwrap().status.success());
        desk.bytes("model.ids")
    });
    assert!(one == many && one == piped);
}

#[test]
fn killing_an_update_leaves_the_old_model_or_the_new_one() {
    let desk = four_classes();
    desk.succeed(
        "train normal.csv flood.csv -o base.ids --model welm --set hidden=300 --set ridge=1",
    );
    let (old, start) = (desk.bytes("base.ids"), Instant::now());
    desk.succeed("update base.ids scan.csv -o base.ids");
    let (whole_time, new) = (start.elapsed(), desk.bytes("base.ids"));
    for step in 0..40 {
        desk.write("base.ids", &old);
        let mut update = desk.command("update base.ids scan.csv -o base.ids");
        let mut child = update.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_time * step / 32);
        child.kill().unwrap();
        child.wait().unwrap();
        let left = desk.bytes("base.ids");
        assert!(left == old || left == new, "killed at step {step}");
    }
}

#[test]
fn unlabelled_rows_are_taken_to_be_clean_only_on_request() {
    let desk = four_classes();
    let [normal, flood] = ["normal.csv", "flood.csv"].map(|name| desk.read(name));
    let both = format!("{normal}{}", flood.split_once('\n').unwrap().1);
    for (name, text) in [
        ("bare.csv", normal.replace(",label", "").replace(",normal", "")),
        ("blank.csv", both.replace(",normal", ",")),
        ("verdict.csv", both.replace("label", "verdict")),
        ("topic.csv", normal.replace("label", "category").replace("normal", "web")),
    ] {
        desk.write(name, text);
    }
    let notes = desk.notes(0, "train blank.csv --normal-only -o clean.ids");
    assert!(notes.contains(r#"left out 200 rows labelled as attacks in "label""#), "{notes}");
    desk.succeed("train topic.csv --normal-only --ignore category -o clean.ids");
    desk.succeed("train bare.csv --normal-only -o clean.ids");

    for command in ["eval clean.ids verdict.csv", "update clean.ids verdict.csv -o new.ids"] {
        assert!(desk.notes(2, command).contains("--label"));
        desk.succeed(&format!("{command} --label verdict"));
    }
    let learned = facts(&desk, "inspect new.ids --json");
    assert_eq!(learned["classes"], json!({ "normal": 400, "anomaly": 0, "flood": 200 }));
    desk.succeed("update clean.ids bare.csv --normal-only -o new.ids");
    assert_eq!(facts(&desk, "inspect new.ids --json")["rows"], 400);
}
