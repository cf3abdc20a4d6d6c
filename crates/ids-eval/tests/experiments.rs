//! Experiments on small simulated data, from the TOML to the rendered pages.
#![cfg(all(test, feature = "experiments"))]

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
trial.split = { train = "train", hold_out = 0.25, encoding.classes = "binary" }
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
    Experiment::parse(toml)?.run(&Bench { registry: &Registry::built_in(), locate, tier }, &mut ())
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
        (", hold_out = 0.25", "", "either test or hold_out"),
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
        trial.t = { train = "train", test = "test" }
        model.plain = { algorithm = "knn", set.k = 150 }
        [model.tuned]
        algorithm = "knn"
        tune = { population = 12, iterations = 8, metric = "accuracy", features = true, settings.k = { low = 1, high = 150, log = true } }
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
}
