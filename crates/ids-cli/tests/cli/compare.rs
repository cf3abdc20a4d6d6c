//! `ids compare` and the reports, as a user runs them.
#![allow(clippy::print_stderr, reason = "a skipped test says so")]

use std::io::ErrorKind;
use std::process::Command;

use approx::assert_abs_diff_eq;
use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use serde_json::{Value, json};

use crate::desk::Desk;

const FALSE_ALARMS: &str = "binary.false_alarm_rate";

/// A folder with simulated `train.csv` and `test.csv`.
fn simulated() -> Desk {
    let desk = Desk::empty();
    desk.write("train.csv", kdd(Part::Train, 3000, Seed(1)));
    desk.write("test.csv", kdd(Part::Test, 2000, Seed(1)));
    desk
}

impl Desk {
    /// The rows of a comparison's table.
    #[track_caller]
    fn models(&self, arguments: &str) -> Value {
        self.json(&format!("compare {arguments}"))["tables"][0]["models"].take()
    }
}

fn mean(model: &Value, metric: &str) -> f64 {
    model[metric]["mean"].as_f64().unwrap()
}

fn names(models: &Value) -> Vec<&str> {
    models.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn each_seed_has_the_figures_of_train_and_eval_and_of_its_saved_scores() {
    let desk = simulated();
    let models = desk.models(
        "train.csv --test test.csv --models elm,knn --set hidden=40 --seeds 2 --scores scores.csv",
    );
    assert_eq!(names(&models), ["elm", "knn", "always majority"]);
    assert_eq!(models["always majority"]["binary.detection_rate"]["mark"], "▼");

    desk.ids(0, "train train.csv -o model.ids --model elm --set hidden=40 --seed 2");
    let expected = desk.json("eval model.ids test.csv")["accuracy"].as_f64().unwrap();
    let compared = models["elm"]["accuracy"]["seeds"][1].as_f64().unwrap();
    assert_abs_diff_eq!(compared, expected, epsilon = 1e-6);

    let scores = desk.read("scores.csv");
    let rows = scores.lines().filter_map(|line| line.strip_prefix("Results,elm,2,"));
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split(',').collect()).collect();
    assert_eq!(rows.iter().filter(|row| row[2] == row[3]).count() as f64 / 2000.0, expected);
    let test = desk.read("test.csv");
    assert!(test.lines().zip(&rows).all(|(line, row)| line.ends_with(row[1])));
}

#[test]
fn every_format_has_the_same_figure() {
    let desk = simulated();
    let plan = "train.csv --folds 3 --models elm --set hidden=20 --seeds 2 --per-seed";
    let cell = &desk.models(plan)["elm"]["accuracy"];
    let written = |format| desk.ids(0, &format!("compare {plan} --format {format}"))[0].clone();
    let text = cell["text"].as_str().unwrap();
    let (markdown, latex, csv) = (written("markdown"), written("latex"), written("csv"));
    assert!(markdown.contains(text) && markdown.contains("| elm, seed 2 "), "{markdown}");
    assert!(latex.contains(&text.replace('±', r"$\pm$")) && latex.contains(r"alarms \%"));
    assert!(csv.contains(&format!("Results,elm,accuracy,,{},", cell["mean"])), "{csv}");
    assert!(csv.contains(&format!("Results,elm,accuracy,2,{},", cell["seeds"][1])), "{csv}");
}

#[test]
fn the_definition_in_the_provenance_gives_the_same_tables() {
    let desk = simulated();
    let first = desk.json(
        "compare train.csv --hold-out-attacks 2 --models welm,detector --seeds 1 \
        --sweep hidden=10,30 --set detector:false_alarm_rate=null --classes binary",
    );
    let rows = ["welm, hidden=10", "welm, hidden=30", "detector, hidden=10", "detector, hidden=30"];
    assert_eq!(names(&first["tables"][0]["models"])[..4], rows);
    let definition = first["provenance"]["definition"].as_str().unwrap();
    desk.write("again.toml", format!("about = 'See [the notes](a.md).'\n{definition}"));
    assert_eq!(desk.json("compare again.toml --report r.html")["tables"], first["tables"]);
    assert!(desk.read("r.html").contains("<p>See the notes.</p>"));
    assert!(desk.ids(2, "compare again.toml --seeds 9")[1].contains("no flag may say it too"));
}

#[test]
fn a_budget_holds_for_every_model() {
    let plan = "train.csv --models logistic,elm --set hidden=40 --false-alarm-rate 0.2";
    let models = simulated().models(plan);
    for model in ["logistic", "elm"] {
        assert_abs_diff_eq!(mean(&models[model], FALSE_ALARMS), 0.2, epsilon = 0.05);
    }
}

#[test]
fn a_model_of_normal_traffic_is_tested_on_the_same_columns_and_names_no_class() {
    let plan = "train.csv --test test.csv --normal-only --set hidden=60 --seeds 1";
    let models = simulated().models(plan);
    assert_eq!(names(&models), ["detector", "always majority"]);
    assert!(mean(&models["detector"], "binary.unseen_detection_rate") > 0.1, "{models}");
    assert_eq!(models["detector"]["accuracy"]["text"], "-");

    let desk = simulated();
    desk.ids(0, "train train.csv -o model.ids --normal-only --set hidden=60");
    desk.ids(0, "eval model.ids test.csv --report r.html");
    let page = desk.read("r.html");
    assert!(page.contains("<span>anomaly</span>") && !page.contains("<span>dos</span>"));
    assert!(!page.contains("Exact class") && !page.contains('†'));
}

#[test]
fn overlap_is_reported_and_a_split_by_time_needs_times() {
    let desk = simulated();
    let rows = |range: std::ops::Range<u32>| -> String {
        let row = |at| format!("{},{},{}\n", 1_700_000_000 + at, at * 37 % 101, at % 2);
        format!("ts,bytes,label\n{}", range.map(row).collect::<String>())
    };
    desk.write("early.csv", rows(0..60));
    desk.write("late.csv", rows(50..90));
    let [table, _] = desk.ids(0, "compare early.csv --test late.csv --models knn");
    assert!(table.contains("a training row: 10 of 40 (25.0%)"), "{table}");

    desk.ids(0, "compare early.csv --by-time 0.05 --models knn --seeds 1 --scores scores.csv");
    let scores = desk.read("scores.csv");
    let tested: Vec<_> = scores.lines().skip(1).flat_map(|line| line.split(',').nth(3)).collect();
    assert_eq!(tested, ["58", "59", "60"]);
    assert!(desk.ids(2, "compare train.csv --by-time 0.2")[1].contains("cannot be split by time"));
}

#[test]
fn a_model_that_fails_loses_no_other_models_results() {
    let desk = simulated();
    let [table, notes] =
        desk.ids(2, "compare train.csv --models knn,elm --set hidden=0 --seeds 1 --report r.html");
    let line = |start| table.lines().find(|line| line.starts_with(start)).unwrap();
    assert!(line("| knn").contains('±') && line("| elm").contains("failed"), "{table}");
    assert!(notes.contains("hidden=0") && desk.read("r.html").contains("elm failed"), "{notes}");
}

#[test]
fn a_report_replaces_only_a_report() {
    let desk = simulated();
    desk.ids(0, "train train.csv -o model.ids --set hidden=20");
    desk.write("notes.html", "<p>mine");
    for command in ["eval model.ids test.csv", "compare test.csv --models knn --seeds 1"] {
        for name in ["test.csv", "model.ids", "notes.html", "."] {
            let [_, error] = desk.ids(2, &format!("{command} --report {name}"));
            assert!(error.contains("would destroy"), "{error}");
        }
        desk.ids(0, &format!("{command} --report r.html"));
        assert!(desk.read("r.html").contains(&format!("ids {command}")));
    }
    assert_eq!(desk.read("notes.html"), "<p>mine");
}

/// Opens `r.html` in a frame, and writes what the browser made of it.
const PROBE: &str = r#"<iframe src="r.html" width="1100" onload="
    const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
    document.querySelector('pre').textContent = JSON.stringify({
        live: all('script, img, link, [src], [onload]').length,
        too_wide: all('html, .wide').filter((it) => it.scrollWidth > it.clientWidth).length,
        plots: all('svg').filter((it) => it.clientWidth > 200 && it.querySelector('polyline')).length,
        figures: all('figcaption b').map((it) => it.textContent),
        unseen: all('.unseen bdi').map((it) => it.textContent),
    })"></iframe><pre></pre>"#;

#[test]
fn a_browser_lays_the_report_out_and_shows_names_as_text() {
    let (desk, name) = (simulated(), "<img src=x>&amp;</svg>");
    desk.write("test.csv", desk.read("test.csv").replace("xterm", name));
    desk.write("probe.html", PROBE);
    desk.ids(0, "compare train.csv --test test.csv --models elm,logistic --report r.html");

    let program = std::env::var_os("IDS_CHROMIUM").unwrap_or("chromium".into());
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update --user-data-dir=profile \
        --allow-file-access-from-files --dump-dom probe.html";
    let mut chromium = Command::new(program);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&desk.folder().metadata().unwrap()) == 0 {
        // It does not start as root otherwise.
        chromium.arg("--no-sandbox");
    }
    let output = match chromium.args(flags.split(' ')).current_dir(desk.folder()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return eprintln!("skipped: there is no chromium on PATH, and none in IDS_CHROMIUM");
        }
        output => output.unwrap(),
    };
    let page = String::from_utf8(output.stdout).unwrap();
    let found = page.split_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    let (text, _) = found.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let seen: Value = serde_json::from_str(&text).unwrap();

    assert_eq!([&seen["live"], &seen["too_wide"], &seen["plots"]], [0, 0, 4], "{seen}");
    assert!(seen["unseen"].as_array().unwrap().contains(&json!(name)), "{seen}");
    let figures = [
        "Results.",
        "Detection against false alarms.",
        "Precision when attacks are rare.",
        "Detection of each attack.",
        "Confusion.",
        "Convergence.",
    ];
    assert_eq!(seen["figures"], json!(figures));
}
