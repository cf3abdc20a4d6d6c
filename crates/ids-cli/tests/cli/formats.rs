//! A model of one spelling of a data set on another, and logs through a live pipe.

use std::io::{BufRead, BufReader, Write};

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use serde_json::{Value, json};

use crate::desk::Desk;

#[test]
fn binary_labels_and_families_score_each_other() {
    let desk = Desk::empty();
    let named = kdd(Part::Train, 2000, Seed(1));
    let binary = |attack: &str| -> String {
        let rows = named.lines().map(|row| row.rsplit_once(',').unwrap());
        rows.map(|(row, label)| {
            format!("{row},{}\n", if label == "normal" { label } else { attack })
        })
        .collect()
    };
    for (name, text) in [("named", &named), ("anomaly", &binary("anomaly")), ("one", &binary("1"))]
    {
        desk.write(name, text);
        desk.succeed(&format!("train {name} -o {name}.ids --set hidden=32"));
    }
    let eval = |model: &str, data: &str| desk.json(&format!("eval {model}.ids {data}"));
    // The types of attack keep the names that the file gives them.
    let mut numbered = eval("anomaly", "one");
    numbered["attacks"] = json!({ "anomaly": numbered["attacks"]["1"] });
    assert_eq!(numbered, eval("anomaly", "anomaly"));
    for (model, data) in [("anomaly", "named"), ("named", "anomaly")] {
        let (report, own) = (eval(model, data), eval(model, model));
        assert_eq!(report["accuracy"], own["binary"]["accuracy"]);
        assert_eq!(report["binary"]["detection_rate"], own["binary"]["detection_rate"]);
        assert!(report["binary"]["unseen_detection_rate"].is_null(), "{report}");
    }
    let dos = named.lines().filter(|row| row.ends_with("neptune") || row.ends_with("smurf"));
    assert_eq!(eval("anomaly", "named")["classes"]["dos"]["support"], dos.count());
}

#[test]
fn no_attack_is_called_unseen_for_being_labelled_by_its_family() {
    let (desk, types) = (Desk::empty(), kdd(Part::Train, 2000, Seed(1)));
    let family = |row: &str| row.replace("neptune", "dos").replace("smurf", "dos") + "\n";
    desk.write("families", types.lines().map(family).collect::<String>());
    desk.write("types", types);
    for (own, other) in [("families", "types"), ("types", "families")] {
        desk.succeed(&format!("train {own} -o m.ids --set hidden=32"));
        let [same, report] = [own, other].map(|data| desk.json(&format!("eval m.ids {data}")));
        assert_eq!(report["confusion"], same["confusion"]);
        assert!(report["binary"]["unseen_detection_rate"].is_null(), "{report}");
        assert_eq!(same["binary"]["seen_detection_rate"], same["binary"]["detection_rate"]);
    }
}

#[test]
fn later_rows_may_have_another_label_for_normal_traffic() {
    let desk = Desk::empty();
    let labelled = |normal: &str, attack: &str| {
        format!("size,label\n{}", format!("1,{normal}\n2,{normal}\n900,{attack}\n").repeat(20))
    };
    desk.write("usual", labelled("normal", "attack"));
    desk.write("own", labelled("flow=Legit-TCP", "attack"));
    desk.write("flipped", labelled("1", "0"));
    desk.succeed("train usual -o m.ids --model welm --set hidden=8");
    desk.succeed("update m.ids usual -o usual.ids");
    let expected = desk.json("eval m.ids usual");
    assert_eq!(expected["confusion"]["normal"], json!({ "normal": 40, "attack": 0 }));
    for data in ["own --normal *legit*", "flipped --normal 1"] {
        assert_eq!(desk.json(&format!("eval m.ids {data}")), expected);
        desk.succeed(&format!("update m.ids {data} -o new.ids"));
        assert_eq!(desk.bytes("new.ids"), desk.bytes("usual.ids"));
    }
    assert!(desk.notes(2, "eval m.ids own --normal ok").contains("flow=legit-tcp"));
}

#[test]
fn a_flag_that_would_have_attacks_learned_as_normal_is_refused() {
    let desk = Desk::empty();
    desk.write("rows", format!("size,verdict\n{}", "1,ok\n2,ok\n900,bad\n".repeat(150)));
    desk.succeed("train rows -o m.ids --label verdict --normal ok --set hidden=8");
    desk.write("other", desk.read("rows").replace("verdict", "result"));
    let cases = [
        ("eval m.ids rows --label verdic", r#"no column "verdic""#),
        ("update m.ids other -o n.ids --normal-only --label resul", r#"no column "resul""#),
        ("update m.ids other -o n.ids --normal-only --normal ok", "column with --label"),
        ("train other -o n.ids --normal-only --normal ok", "column with --label"),
    ];
    for (arguments, cause) in cases {
        let notes = desk.notes(2, arguments);
        assert!(notes.contains(cause), "{arguments}: {notes}");
    }
    let notes = desk.notes(0, "update m.ids other -o n.ids --normal-only --label result");
    assert!(notes.contains("left out 150 rows"), "{notes}");
    let notes = desk.notes(2, "train other -o n.ids --normal-only --set novelty=0");
    assert!(notes.contains("no attacks to learn"), "{notes}");
}

#[test]
fn a_damaged_parquet_file_gives_one_line_of_error() {
    let desk = Desk::empty();
    desk.write("bad", include_bytes!("../../../ids-data/tests/damaged.parquet"));
    let notes = desk.notes(2, "inspect bad");
    assert!(notes.starts_with("error: bad: ") && notes.lines().count() == 1, "{notes}");
}

#[test]
fn a_class_that_training_lacked_is_counted_as_that_class() {
    let desk = Desk::empty();
    let rows = "1,normal\n900,flood\n".repeat(20);
    desk.write("train", format!("size,label\n{rows}"));
    desk.write("test", "size,label\n1,BENIGN\n900,flood\n900,worm\n1,worm\n");
    desk.succeed("train train -o m.ids --model welm --set hidden=8");
    let report = desk.json("eval m.ids test");
    assert_eq!(report["confusion"]["worm"], json!({"normal": 1, "flood": 1, "worm": 0}));
    assert_eq!([&report["accuracy"], &report["binary"]["unseen_detection_rate"]], [0.5, 0.5]);
}

#[test]
fn train_and_inspect_say_what_they_left_out() {
    let desk = Desk::empty();
    desk.write("a", "sport,size,label\n5,1,normal\n6,1,normal\n7,1,scan\n8,?,scan\n");
    let notes = desk.notes(0, "train a a -o m.ids --model welm --set hidden=8");
    for note in ["\"sport\": a source port", "skipped a: it was given twice", "1 missing number"] {
        assert!(notes.contains(note), "{notes}");
    }
    let facts = desk.json("inspect a");
    let counts =
        ["rows", "missing_cells", "duplicate_rows", "conflicting_rows"].map(|key| &facts[key]);
    assert_eq!(counts, [4, 1, 1, 3]);
    assert_eq!(desk.json("inspect a --keep sport")["features"], json!(["size", "sport"]));
}

#[test]
fn a_live_zeek_log_is_answered_line_by_line_across_a_new_header() {
    let desk = Desk::empty();
    let header = |more: &str| {
        format!("#separator \\x09\n#fields\tts\tid.orig_h\tid.resp_p\tproto\tconn_state\t{more}\n")
    };
    let rows =
        "1\t10.0.0.1\t80\ttcp\tSF\t9\tbenign\n2\t10.0.0.9\t23\ttcp\tS0\t-\tscan\n".repeat(20);
    desk.write("conn.log", header("duration\tlabel") + &rows);
    desk.succeed("train conn.log -o m.ids --model welm --set hidden=8");

    let tsv =
        [header("duration") + "3\t::1\t80\ttcp\tSF\t9", header("vlan") + "4\t::2\t23\ttcp\tS0\t7"];
    let json = [
        r#"{"ts":3,"id.orig_h":"::1","id.resp_p":80,"proto":"tcp","conn_state":"SF"}"#,
        r#"{"ts":4,"id.orig_h":"::2","id.resp_p":23,"proto":"tcp","conn_state":"S0","duration":9}"#,
    ];
    for lines in [tsv, json.map(String::from)] {
        let mut detect = desk.start("detect m.ids - --all");
        let mut answers = BufReader::new(detect.stdout.take().unwrap()).lines();
        for (line, expected) in lines.iter().zip([["normal", "::1"], ["scan", "::2"]]) {
            writeln!(detect.stdin.as_ref().unwrap(), "{line}").unwrap();
            let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
            assert_eq!([&answer["class"], &answer["id.orig_h"]], expected);
        }
        assert!(detect.wait().unwrap().success());
    }
}
