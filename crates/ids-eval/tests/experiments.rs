//! Experiments on small simulated data, from the TOML to the rendered pages.
#![cfg(test)]
#![cfg(feature = "experiments")]

use ids_core::Seed;
use ids_data::Input;
use ids_data::simulate::{Part, kdd};
use ids_detector::Registry;
use ids_eval::Evaluation;
use ids_eval::experiment::{Bench, Experiment, ExperimentError, Figures, Tier};

/// Few nodes and a firm ridge, so that the figures are the same on every processor.
const SMALL: &str = r#"
title = "A small run"
about = "On simulated traffic."
seeds = 3
trial.given = { train = "train", test = "test" }
trial.split = { train = "train", split.hold_out = 0.25, encoding.classes = "binary" }
model.ELM = { algorithm = "elm", set = { hidden = 12, ridge = 10, precision = "f64" }, full.hidden = 40 }
model."A <b> & c" = { algorithm = "knn", deterministic = true }

[[table]]
title = "Given"
trial = "given"
columns = { Accuracy = "accuracy", "False alarms" = "binary.false_alarm_rate", Missed = "confusion.r2l.normal", Ridge = "fit.ridge" }
claims = { ELM = { Accuracy = 99.9 }, "A rival" = { "False alarms" = 2 } }
note = "A note."

[[table]]
title = "Split"
trial = "split"
models = ["ELM"]
columns = { F1 = "binary.f1", Rows = "rows" }

[[table]]
title = "Times"
trial = "given"
columns = { Fit = "fit_seconds" }

[[chart]]
name = "bars"
title = "Bars"
trial = "given"
draw.bars = { dos = "classes.dos.recall", probe = "classes.probe.recall" }

[[chart]]
name = "scores"
title = "Scores"
trial = "split"
draw = "histogram"
"#;

fn run_on(
    toml: &str,
    tier: Tier,
    locate: &dyn Fn(&str) -> Input,
) -> Result<Figures, ExperimentError> {
    let (experiment, registry) = (Experiment::parse(toml)?, &Registry::built_in());
    let figures = experiment.run(&Bench { registry, locate, tier, journal: None }, &mut ())?;
    Ok(figures.shown_by(&experiment))
}

fn run(toml: &str, tier: Tier) -> Result<Figures, ExperimentError> {
    let part = |name: &str| if name == "train" { Part::Train } else { Part::Test };
    run_on(toml, tier, &|name| Input::bytes(name, kdd(part(name), 1200, Seed(1))))
}

#[test]
fn pages_are_rendered_from_the_saved_figures_with_timings_apart() {
    let figures = run(SMALL, Tier::Quick).unwrap();
    assert_eq!(Figures::from_json(&figures.to_json().unwrap()).unwrap(), figures);
    let pages = Experiment::parse(SMALL).unwrap().pages(&figures).unwrap();
    let names: Vec<&str> = pages.iter().map(|page| page.name.as_str()).collect();
    assert_eq!(names, ["tables.md", "timings.md", "bars.svg", "scores.svg"]);
    insta::assert_snapshot!(pages[0].text);
    assert!(pages[2].text.contains("A &lt;b&gt; &amp; c") && !pages[2].text.contains("<b>"));
}

#[test]
fn a_check_passes_a_rerun_and_fails_another_model() {
    let committed = run(SMALL, Tier::Quick).unwrap();
    assert_eq!(committed.mismatches(&run(SMALL, Tier::Quick).unwrap()), []);
    let mismatches = committed.mismatches(&run(SMALL, Tier::Full).unwrap());
    assert!(
        !mismatches.is_empty() && mismatches.iter().all(|at| at.to_string().contains("/ ELM /"))
    );
    assert!(!committed.mismatches(&Figures::default()).is_empty());
    assert!(!Figures::default().mismatches(&committed).is_empty());
}

#[test]
fn splits_in_time_test_on_the_rows_that_they_name() {
    // Of 100 connections, written latest first, the 11th to the 20th and the last 5 are attacks.
    let row = |at: u32| {
        let label = if (10..20).contains(&at) || at >= 95 { "scan" } else { "normal" };
        format!("{},10.0.0.1,10.0.0.2,{},tcp,SF,{label}\n", 1_700_000_000 + 9 * at, 80 + at % 3)
    };
    let header = "ts,id.orig_h,id.resp_h,id.resp_p,proto,conn_state,label\n";
    let log = header.to_owned() + &(0..100).rev().map(row).collect::<String>();
    let cases = [
        ("split.by_time = 0.3", [25.0, 5.0]),
        ("split.normal_by_time = 0.2", [17.0, 15.0]),
        ("split.normal_by_time = 0.5, earliest = 0.7", [30.0, 10.0]),
    ];
    for (split, expected) in cases {
        let toml = format!(
            r#"title = "T"
            seeds = 1
            trial.t = {{ train = "log", duplicates_may_straddle = true, {split} }}
            model.m = {{ algorithm = "detector", normal_only = true, set.false_alarm_rate = 0.2 }}
            table = [{{ title = "T", trial = "t", always = ["attack"], columns = {{ n = "binary.false_alarms", a = "binary.detected" }} }}]"#
        );
        let figures = run_on(&toml, Tier::Quick, &|name| Input::bytes(name, &log)).unwrap();
        let json: serde_json::Value = serde_json::from_str(&figures.to_json().unwrap()).unwrap();
        let flagged = |name| &json["metrics"][format!("t / always attack / binary.{name}")][0];
        let flagged = ["false_alarms", "detected"].map(|name| flagged(name).as_f64().unwrap());
        assert_eq!(flagged, expected, "{split}");
    }
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let mistakes = [
        (
            r#"trial = "split""#,
            r#"trial = "spilt""#,
            r#"no trial "spilt"; choose from given, split"#,
        ),
        (r#"["ELM"]"#, r#"["EML"]"#, r#"no model "EML""#),
        ("binary.f1", "binary.f2", r#"no metric "binary.f2""#),
        ("{ Accuracy = 99.9 }", "{ Acc = 99.9 }", r#"no column "Acc""#),
        ("hidden = 12", "hiden = 12", "its settings are hidden,"),
        (", split.hold_out = 0.25", "", "either test or split"),
        (r#"name = "bars""#, r#"name = "../bars""#, "letters, digits and dashes"),
    ];
    for (right, wrong, message) in mistakes {
        let error = run(&SMALL.replace(right, wrong), Tier::Quick).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn tuning_finds_the_setting_and_the_feature_that_matter() {
    const TUNED: &str = r#"
        title = "Tuning"
        seeds = 1
        tuning = { population = 12, iterations = 8, metric = "accuracy" }
        trial.t = { train = "train", test = "test" }
        model.plain = { algorithm = "knn", set.k = 150 }
        [model.tuned]
        algorithm = "knn"
        tune = { features = true, settings.k = { low = 1, high = 150, log = true } }
        [[table]]
        title = "T"
        trial = "t"
        columns = { a = "accuracy", f = "features", k = "fit.tuned.k" }
    "#;
    // The class changes in narrow stripes of one feature; the other three are noise.
    let stripes = |name: &str| {
        let mut random = Seed(0).stream(name);
        let row = |_| {
            let [x, a, b, c] = [(); 4].map(|()| random.unit());
            format!("{x},{a},{b},{c},{}\n", (x * 10.0) as u32 % 2)
        };
        Input::bytes(name, format!("x,a,b,c,label\n{}", (0..450).map(row).collect::<String>()))
    };
    let json = run_on(TUNED, Tier::Quick, &stripes).unwrap().to_json().unwrap();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let figure = |key: &str| json["metrics"][format!("t / {key}")][0].as_f64().unwrap();
    assert!(figure("plain / accuracy") < 0.65 && figure("tuned / accuracy") > 0.93, "{json}");
    assert!(figure("tuned / features") == 1.0 && figure("tuned / fit.tuned.k") < 40.0, "{json}");
}

#[test]
fn detection_counts_any_alarm_and_parts_seen_from_unseen() {
    let evaluation = Evaluation {
        classes: ["normal", "dos", "probe"].map(String::from).into(),
        actual: vec![0, 0, 0, 0, 1, 1, 1, 1, 2],
        predicted: vec![0, 0, 1, 2, 1, 2, 0, 1, 0],
        attack_scores: vec![0.5; 9],
        attacks: ["normal", "smurf", "mailbomb", "saint"].map(String::from).into(),
        attack_types: vec![0, 0, 0, 0, 1, 1, 2, 2, 3],
        is_seen: Some(vec![true, true, true, true, true, true, false, false, false]),
        differs_in_level: false,
    };
    let report = evaluation.report().unwrap();
    let dos = &report.classes["dos"];
    assert_eq!(
        [dos.recall, dos.detection.detection_rate, dos.false_alarm_rate],
        [0.5, 0.75, 0.25].map(Some)
    );
    assert_eq!(
        [dos.detection.seen_detection_rate, dos.detection.unseen_detection_rate],
        [1.0, 0.5].map(Some)
    );
    assert_eq!(report.binary.detection.unseen_detection_rate, Some(1.0 / 3.0));
    assert_eq!(report.classes["probe"].detection.seen_detection_rate, None);
    assert_eq!((report.binary.false_alarms, dos.false_alarms), (2, Some(1)));
    assert_eq!((dos.detection.detected, report.attacks["mailbomb"].detection.detected), (3, 1));
    assert_eq!(report.binary.macro_detection_rate, Some((1.0 + 0.5 + 0.0) / 3.0));
    assert_eq!(report.binary.macro_unseen_detection_rate, Some((0.5 + 0.0) / 2.0));
}

/// Each row of the first table, as its name and the means of its cells.
fn means(toml: &str, csv: &str) -> Vec<(String, Vec<Option<f64>>)> {
    let figures = run_on(toml, Tier::Quick, &|name| Input::bytes(name, csv)).unwrap();
    let rows = Experiment::parse(toml).unwrap().sheets(&figures).remove(0).rows.into_iter();
    rows.map(|row| (row.name, row.cells.iter().map(|cell| cell.mean).collect())).collect()
}

/// Three copies each of 1,000 rows, whose labels nothing but memory can tell.
fn copies() -> String {
    let mut random = Seed(0).stream("labels");
    let rows: String =
        (0..1000).map(|x| format!("{},{}\n", x * 37 % 1009, random.below(2))).collect();
    format!("bytes,label\n{}", rows.repeat(3))
}

#[test]
fn a_model_that_only_remembers_is_found_out_unless_duplicates_may_straddle() {
    for split in ["folds = 5", "hold_out = 0.2"] {
        let accuracy = |may_straddle: bool| {
            let toml = format!(
                r#"title = "T"
                seeds = 3
                trial.t = {{ train = "rows", split.{split}, duplicates_may_straddle = {may_straddle} }}
                model.memory = {{ algorithm = "knn", set.k = 1 }}"#
            );
            means(&toml, &copies())[0].1[0].unwrap()
        };
        assert!(accuracy(true) > 0.95 && accuracy(false) < 0.7, "{split}");
    }
}

#[test]
fn held_out_attacks_are_unseen_and_their_counts_add_up() {
    const TOML: &str = r#"
        title = "T"
        seeds = 1
        trial.t = { train = "rows", split.attacks = 5 }
        model.near = { algorithm = "knn", set.k = 1 }
        [[table]]
        title = "T"
        trial = "t"
        always = ["majority", "attack"]
        [table.columns]
        seen = "binary.seen_detection_rate"
        low = "attacks.low.unseen_detection_rate"
        high = "attacks.high.unseen_detection_rate"
        alarms = "binary.false_alarms"
        rows = "classes.low.support"
    "#;
    // With one attack held out, `high` and `higher` are nearest to each other, and `low` to normal.
    let kinds =
        [("low", 10, 10), ("normal", 1000, 100), ("high", 90_000, 10), ("higher", 99_000, 20)];
    let rows = kinds.map(|(label, start, rows)| {
        (0..rows).map(|row| format!("{},{label}\n", start + row * 7 % rows)).collect::<String>()
    });
    let rows = means(TOML, &format!("bytes,label\n{}", rows.concat()));
    // Three turns test on a fifth of the other rows each: 60 normal ones, and `low`'s 10 + 2 + 2.
    let expected = [
        ("near", [1.0, 0.0, 1.0, 0.0, 14.0]),
        ("always majority", [0.0, 0.0, 0.0, 0.0, 14.0]),
        ("always attack", [1.0, 1.0, 1.0, 60.0, 14.0]),
    ];
    assert_eq!(rows, expected.map(|(name, means)| (name.to_owned(), means.map(Some).to_vec())));
}

#[test]
fn the_manuals_experiment_runs_with_its_variants_and_sweeps() {
    let manual = include_str!("../../../docs/experiments.md");
    let toml = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let rows = means(toml, &kdd(Part::Train, 1500, Seed(1)));
    let names: Vec<&str> = rows.iter().map(|row| row.0.as_str()).collect();
    let models = ["ELM, hidden=20", "ELM, hidden=80", "Forest, logs", "Forest, raw"];
    assert_eq!(names, [&models[..], &["always majority", "always attack"]].concat());
    assert_ne!(rows[0].1, rows[1].1);
    assert_eq!(rows[5].1[2], Some(1.0), "the false-alarm rate is added");
}
