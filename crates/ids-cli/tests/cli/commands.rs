//! `train`, `eval`, `detect`, `inspect` and `models`, on plain tables.

use std::io::{BufRead, BufReader, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_detector::{Registry, Settings};
use serde_json::{Value, json};

use crate::desk::Desk;

/// A folder with simulated `train.csv` and `test.csv`, and `model.ids` trained on the first.
fn trained() -> Desk {
    let desk = Desk::empty();
    desk.write("train.csv", kdd(Part::Train, 3000, Seed(1)));
    desk.write("test.csv", kdd(Part::Test, 3000, Seed(1)));
    desk.succeed("train train.csv -o model.ids --set hidden=64");
    desk
}

#[test]
fn eval_and_detect_agree_with_each_other_and_the_labels() {
    let desk = trained();
    let (all, test) =
        (desk.succeed("detect model.ids test.csv --all"), kdd(Part::Test, 3000, Seed(1)));
    let (mut alerts, mut false_alarms, mut normal) = (0, 0, 0);
    for ((line, row), number) in all.lines().zip(test.lines()).zip(1..) {
        let line: Value = serde_json::from_str(line).unwrap();
        let is_alert = line["class"] != "normal";
        assert_eq!((&line["row"], &line["alert"]), (&json!(number), &json!(is_alert)));
        assert_eq!(line["score"].as_f64().unwrap() > 0.5, is_alert);
        alerts += usize::from(is_alert);
        normal += usize::from(row.ends_with("normal"));
        false_alarms += usize::from(is_alert && row.ends_with("normal"));
    }
    assert_eq!(desk.succeed("detect model.ids test.csv").lines().count(), alerts);

    let report = desk.json("eval model.ids test.csv");
    assert_eq!(
        (&report["rows"], &report["classes"]["normal"]["support"]),
        (&json!(3000), &json!(normal))
    );
    assert_eq!(report["binary"]["false_alarm_rate"], false_alarms as f64 / normal as f64);
    assert_eq!(
        report["binary"]["detection_rate"],
        (alerts - false_alarms) as f64 / (3000 - normal) as f64
    );
    assert!(report["binary"]["accuracy"].as_f64().unwrap() > 0.8, "{report}");
    assert!(desk.succeed("eval model.ids test.csv").contains("false-alarm rate"));
}

#[test]
fn every_published_form_of_kdd_gives_the_same_model() {
    let desk = trained();
    let plain = kdd(Part::Train, 3000, Seed(1));
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(plain.replace('\n', ".\n").as_bytes()).unwrap();
    desk.write("cup", packed.finish().unwrap());
    // This difficulty gives the label away.
    desk.write(
        "nsl",
        plain
            .lines()
            .map(|row| format!("{row},{}\n", row.ends_with("normal") as u8))
            .collect::<String>(),
    );

    let expected = desk.succeed("detect model.ids test.csv --all");
    for arguments in ["cup --threads 1", "nsl --threads 2", "-"] {
        let mut train = desk.start(&format!("train {arguments} -o other.ids --set hidden=64"));
        if arguments == "-" {
            train.stdin.take().unwrap().write_all(plain.as_bytes()).unwrap();
        }
        assert!(train.wait().unwrap().success());
        assert!(desk.succeed("detect other.ids test.csv --all") == expected, "{arguments}");
    }
    let facts = desk.json("inspect nsl");
    assert_eq!((&facts["rows"], facts["features"].as_array().unwrap().len()), (&json!(3000), 41));
    assert!(facts["ignored"]["difficulty"].is_string(), "{facts}");
}

#[test]
fn bad_input_gives_one_message_and_leaves_the_model_alone() {
    let desk = trained();
    let (model, rows) = (desk.bytes("model.ids"), kdd(Part::Train, 9000, Seed(2)));
    let cases = [
        (format!("{rows}0,tcp,http\n"), r#"line 9001: the row ends before column "flag""#),
        (
            format!("{rows}12x{}", &rows[rows.find(',').unwrap()..]),
            r#"line 9001: column "duration" holds "12x", which is not a number"#,
        ),
        (String::new(), "line 1: the file is empty"),
        ("bytes,port\n1,2\n".to_owned(), "line 1: there is no label column"),
    ];
    for (text, message) in cases {
        desk.write("bad.csv", text);
        let [out, error] = desk.ids(2, "train bad.csv -o model.ids");
        assert_eq!((out.as_str(), error.lines().count()), ("", 1), "{error}");
        assert!(error.starts_with(&format!("error: bad.csv, {message}")), "{error}");
        assert!(desk.bytes("model.ids") == model);
    }
    let refusals = [
        ("train train.csv -o train.csv", "saving would destroy it"),
        ("train train.csv -o model.ids --label verdict", r#"no column "verdict""#),
        ("train train.csv -o model.ids --set hidden=1000000", "lower hidden"),
        ("eval test.csv model.ids", "test.csv: this is not a model file"),
        ("detect model.ids absent.csv", "absent.csv: "),
    ];
    for (arguments, message) in refusals {
        let error = desk.notes(2, arguments);
        assert!(error.contains(message), "{arguments}: {error}");
    }
}

#[test]
fn text_from_the_data_stays_text() {
    let desk = trained();
    let rows =
        "1,tcp,10.0.0.1,normal\n900,udp,\"=cmd(\"\"x\"\")\",@evil\u{1b}[2J\u{9b}\n".repeat(20);
    desk.write("odd.csv", format!("bytes,proto,src_ip,label\n{rows}"));
    desk.succeed("train odd.csv -o odd.ids --model welm");
    for arguments in [
        "detect odd.ids odd.csv",
        "eval odd.ids odd.csv",
        "inspect odd.ids",
        "inspect odd.csv --json",
    ] {
        let out = desk.succeed(arguments);
        assert!(out.contains("@evil") && !out.contains(['\u{1b}', '\u{9b}']), "{out}");
    }
    let csv = desk.succeed("detect odd.ids odd.csv --format csv --no-reasons");
    let lines: Vec<&str> = csv.lines().collect();
    assert_eq!(lines[0], "row,alert,class,score,p_value,kind,src_ip");
    assert!(
        lines[1].starts_with("2,true,'@evil") && lines[1].ends_with(r#","'=cmd(""x"")""#),
        "{csv}"
    );
}

#[test]
fn a_live_pipe_is_answered_row_by_row_and_a_closed_one_ends_quietly() {
    let desk = trained();
    let mut detect = desk.start("detect model.ids - --all");
    let (mut input, mut output) =
        (detect.stdin.take().unwrap(), BufReader::new(detect.stdout.take().unwrap()));
    let rows = kdd(Part::Test, 3, Seed(1));
    for (row, number) in rows.lines().zip(1..) {
        writeln!(input, "{row}").unwrap();
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        assert!(line.starts_with(&format!(r#"{{"row":{number},"#)), "{line}");
    }
    drop(output);
    input.write_all(rows.as_bytes()).unwrap();
    drop(input);
    let ended = detect.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
fn inspect_tells_how_a_model_was_trained_and_ranks_tuned_features() {
    let desk = trained();
    let mut random = Seed(1).stream("two features");
    let row = |_| {
        let (noise, signal) = (random.unit(), random.unit());
        format!("{noise},{signal},{}\n", if signal < 0.5 { "normal" } else { "scan" })
    };
    desk.write("two.csv", format!("noise,signal,label\n{}", (0..200).map(row).collect::<String>()));
    desk.succeed("train two.csv -o tuned.ids --model kelm-lm --seed 9 --set iterations=5");
    let facts = desk.json("inspect tuned.ids");
    assert_eq!(
        [&facts["model"], &facts["seed"], &facts["settings"]["iterations"]],
        [&json!("kelm-lm"), &json!(9), &json!(5)]
    );
    assert_eq!(facts["rows"], 200);
    assert_eq!(
        facts["feature_ranking"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["signal", "noise"]
    );
    assert!(desk.succeed("inspect tuned.ids").contains("feature ranking  signal"));
}

#[test]
fn models_lists_every_setting() {
    let (listed, registry) = (Desk::empty().succeed("models"), Registry::built_in());
    assert!(listed.starts_with("detector (the default): "), "{listed}");
    assert!(listed.contains("\nelm: extreme learning machine\n    hidden=512 activation=tanh "));
    for (name, algorithm) in registry.iter() {
        let defaults = registry.trainer(name, &Settings::default()).unwrap();
        let entry = format!(": {}\n    {}\n", algorithm.summary(), defaults.settings());
        assert!(listed.contains(&entry), "{name}");
    }
}
