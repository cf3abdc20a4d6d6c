//! What `ids detect` says of traffic: alerts, incidents, budgets and silence.

use ids_flow::simulate::SCANNER;
use serde_json::{Value, json};

use crate::site::{HEADER, objects, odd_row, office};

#[test]
fn a_scan_is_one_incident_with_all_of_its_alerts() {
    let site = office();
    let of_scanner = |arguments: &str| -> Vec<Value> {
        let lines = objects(&site.succeed(&format!("detect site.ids scan.pcap{arguments}")));
        lines.into_iter().filter(|line| line["id.orig_h"] == SCANNER.to_string()).collect()
    };
    let (alerts, incidents) = (of_scanner(""), of_scanner(" --group 60"));
    assert!(alerts.len() >= 190, "{}", alerts.len());
    assert_eq!(
        (&alerts[0]["kind"], alerts[0]["reasons"].as_array().unwrap().len()),
        (&json!("novel"), 3)
    );
    assert!(alerts.iter().all(|alert| alert["p_value"].as_f64().unwrap() <= 0.01));
    let [incident] = &incidents[..] else { panic!("{incidents:?}") };
    assert_eq!(
        json!([incident["count"], incident["ports"], incident["hosts"]]),
        json!([alerts.len(), alerts.len(), 1])
    );
    assert!(incident["reasons"].is_array() && of_scanner(" --no-reasons")[0]["reasons"].is_null());
}

#[test]
fn every_format_says_what_an_alert_resembles_how_rare_it_is_and_why() {
    let site = office();
    site.write("labels.csv", format!("src,label\n{SCANNER},scan\n"));
    site.succeed("train clean.pcap scan.pcap --labels labels.csv -o labelled.ids");
    // The scan again, after an hour-long upload to a web server, which no training row is like.
    let upload = "1736240000\tCup\t192.168.1.20\t4000\t203.0.113.1\t443\ttcp\tSF\t3600\t90000\t130000000\t45000\t2400000";
    let counts = "\tduration\torig_pkts\torig_ip_bytes\tresp_pkts\tresp_ip_bytes";
    site.write("upload.log", format!("{}{counts}\n{upload}\n", HEADER.trim_end()));
    let written =
        |flags: &str| site.succeed(&format!("detect labelled.ids upload.log conn.log {flags}"));

    let alerts = objects(&written("--format jsonl"));
    let (novel, known) = (&alerts[0], alerts.iter().find(|it| it["id.resp_p"] == 150).unwrap());
    assert_eq!([&novel["uid"], &novel["kind"]], ["Cup", "novel"]);
    assert_eq!([&known["class"], &known["kind"]], ["scan", "known"]);
    assert!([novel, known].iter().all(|alert| alert["p_value"].as_f64().unwrap() <= 0.01));
    let seen = json!({"duration": 3600.0, "orig_pkts": 9e4, "orig_ip_bytes": 1.3e8, "resp_pkts": 4.5e4, "resp_ip_bytes": 2.4e6});
    let reasons = novel["reasons"].as_array().unwrap();
    let is_size = |reason: &&Value| seen.get(reason["feature"].as_str().unwrap()).is_some();
    let reason = reasons.iter().find(is_size).unwrap();
    let (feature, value) = (reason["feature"].as_str().unwrap(), reason["value"].as_f64().unwrap());
    assert!(reasons.len() == 3 && seen[feature] == value, "{novel}");
    assert!(reason["usual"]["range"][1].as_f64().unwrap() < value / 100.0, "{novel}");

    let sentence = format!("{feature} is {value} (usually ");
    let p_value = novel["p_value"].to_string();
    let kinds = [
        ("csv", [format!(",{p_value},novel,"), ",known,".into()]),
        ("eve", [format!(r#""p_value":{p_value},"kind":"novel""#), r#""kind":"known""#.into()]),
        ("text", ["novel, nearest to scan  ".into(), "known scan  ".into()]),
    ];
    for (format, kinds) in kinds {
        let lines = written(&format!("--format {format}"));
        assert!(kinds.iter().chain([&sentence]).all(|part| lines.contains(part)), "{lines}");
        assert!(format != "text" || lines.contains("  p 0.00"), "{lines}");
    }
}

#[test]
fn alerts_that_score_alike_keep_their_own_values() {
    // The model knows none of these states, and each row is alone in its windows.
    let (site, states) = (office(), ["RSTOS0", "SH", "S0", "REJ"]);
    let row = |(at, state): (u32, &str)| {
        let row = odd_row(100 * at, "C", &format!("::{at}"));
        row.replace("RSTOS0", state).replace("31337", &(7000 + at).to_string())
    };
    site.write("odd.log", HEADER.to_owned() + &(1..).zip(states).map(row).collect::<String>());
    let alerts = objects(&site.succeed("detect site.ids odd.log"));
    assert_eq!(alerts.len(), states.len());
    for (alert, state) in alerts.iter().zip(states) {
        let reason = json!({"feature": "conn_state", "value": state, "usual": {"values": ["SF"]}});
        assert!(alert["reasons"].as_array().unwrap().contains(&reason), "{alert}");
    }
}

#[test]
fn a_stream_keeps_to_its_budget_while_its_windows_fill() {
    let alerts = objects(&office().succeed("detect site.ids scan.pcap"));
    let others = alerts.iter().filter(|alert| alert["id.orig_h"] != SCANNER.to_string()).count();
    // 1% of the office's 698 connections is 7.
    assert!(others <= 15, "{others}");
}

#[test]
fn an_incident_ends_after_a_gap_in_the_traffic_s_own_time() {
    let rows = [(100, "::1"), (101, "::2"), (150, "::1"), (20, "::1"), (211, "::1")];
    let site = office();
    site.write(
        "odd.log",
        HEADER.to_owned() + &rows.map(|(time, source)| odd_row(time, "C", source)).concat(),
    );
    let incidents = objects(&site.succeed("detect site.ids odd.log --group 60"));
    let facts =
        incidents.iter().map(|it| json!([it["incident"], it["count"], it["first"], it["last"]]));
    assert_eq!(
        facts.collect::<Value>(),
        json!([[2, 1, 101.0, 101.0], [1, 3, 20.0, 150.0], [3, 1, 211.0, 211.0]])
    );
}

#[test]
fn bad_lines_are_reported_and_keep_their_row_numbers() {
    let site = office();
    site.write(
        "sizes.csv",
        "size,zone,label\n".to_owned() + &"1,a,normal\n900,b,flood\n".repeat(9),
    );
    site.succeed("train sizes.csv -o sizes.ids --model welm");
    let (row, long) = (odd_row(1, "C", "::1"), "x".repeat(5 << 20));
    let json = r#"{"ts":1,"id.orig_h":"::1","id.resp_h":"::2","id.resp_p":1,"proto":"tcp","conn_state":"S0"}"#;
    let cases = [
        ("site", format!("{HEADER}{row}cut\tshort\n{row}{long}\n{row}"), [1, 3, 5], "line 4: "),
        (
            "site",
            format!("{}\n{json}\n{json}\n{}\n{json}\n", &json[9..], &json[..9]),
            [2, 3, 5],
            "line 1: ",
        ),
        ("sizes", "size,zone\n1,a\n9x,a\n2,a\n3,\"a\n4,a\n".to_owned(), [1, 3, 5], "line 3: "),
    ];
    for (model, text, rows, place) in cases {
        site.write("input", &text);
        for (input, piped) in [("input", ""), ("-", &*text)] {
            let [lines, notes] = site.feed(&format!("detect {model}.ids {input} --all"), piped);
            assert_eq!(objects(&lines).iter().map(|line| &line["row"]).collect::<Vec<_>>(), rows);
            assert!(notes.contains(place) && notes.ends_with("3 rows; 2 bad lines\n"), "{notes}");
        }
    }
    site.write("input", format!("{HEADER}cut\tshort\n"));
    assert!(site.notes(2, "detect site.ids input").contains("no line could be read"));
}

#[test]
fn an_ignore_file_silences_and_counts() {
    let site = office();
    let rows = ["10.0.0.1", "10.0.1.1", "10.0.0.9"].map(|source| odd_row(1, "C", source));
    site.write("odd.log", HEADER.to_owned() + &rows.concat());
    let class = objects(&site.succeed("detect site.ids odd.log"))[0]["class"].clone();
    site.write("noise", format!("src,port,class\n10.0.1.1,80\n10.0.0.0/24,31337,{class}\n"));
    let [lines, notes] = site.ids(0, "detect site.ids odd.log --ignore-file noise");
    assert_eq!(objects(&lines).iter().map(|line| &line["row"]).collect::<Vec<_>>(), [2]);
    assert!(
        notes.contains("line 3: silenced 2") && notes.contains("1 alert in 3 rows; 2 silenced")
    );
    for (rules, message) in [("class\nworm", "no class \"worm\""), ("src,note\n*,x", "every alert")]
    {
        site.write("noise", rules);
        assert!(site.notes(2, "detect site.ids odd.log --ignore-file noise").contains(message));
    }
}

#[test]
fn eve_has_suricata_s_fields_and_the_published_community_id() {
    let site = office();
    // The example in the Community ID's specification.
    let row = "1700000000.5\tCa\t128.232.110.120\t34855\t66.35.250.204\t80\ttcp\tRSTOS0\n";
    let event =
        &objects(&site.feed("detect site.ids - --format eve", HEADER.to_owned() + row)[0])[0];
    let expected = json!({
        "timestamp": "2023-11-14T22:13:20.500000+0000", "event_type": "alert", "proto": "TCP",
        "src_ip": "128.232.110.120", "dest_port": 80, "community_id": "1:LQU9qZlK+B5F3KDmev6m5PMibrg=",
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&event[key], value));
    assert!(event["alert"]["signature_id"].is_u64() && event["ids"]["p_value"].is_f64(), "{event}");
}

#[test]
fn text_from_traffic_stays_text() {
    let (site, uid) = (office(), "=A1,\"\u{1b}[2J\u{202e}");
    let log = HEADER.to_owned() + &odd_row(1, uid, "::1") + &odd_row(2, "C", "\u{1b}[2J");
    for format in ["text", "jsonl", "csv", "eve"] {
        let [lines, notes] = site.feed(&format!("detect site.ids - --format {format}"), &log);
        assert!(!(lines.clone() + &notes).contains(['\u{1b}', '\u{202e}']), "{lines}{notes}");
        match format {
            "jsonl" => assert_eq!(objects(&lines)[0]["uid"], uid),
            "csv" => assert!(lines.contains(r#","'=A1,""\u001b[2J\u202e",::1,"#), "{lines}"),
            _ => assert!(lines.contains("::1")),
        }
    }
}

#[test]
fn a_budget_by_the_day_is_a_rate_of_the_training_traffic() {
    let site = office();
    // One connection every 10 seconds is 8,640 a day. The pause of a week does not count.
    let row = |at: u32| odd_row(10 * at + 604_800 * (at / 2000), "C", "::1");
    site.write("steady.log", HEADER.to_owned() + &(0..4000).map(row).collect::<String>());
    let notes = site.notes(0, "train steady.log --normal-only -o steady.ids");
    assert!(notes.contains("about 86 false alerts a day"), "{notes}");
    let notes =
        site.notes(0, "train steady.log --normal-only -o steady.ids --false-alerts-per-day 432");
    assert!(notes.contains("about 432 false alerts a day") && notes.contains("4.998%"), "{notes}");

    let alerts =
        |budget: &str| site.succeed(&format!("detect site.ids scan.pcap --false-{budget}"));
    let counts = ["alerts-per-day 500", "alarm-rate 0.05", "alerts-per-day 20000"]
        .map(|it| alerts(it).lines().count());
    assert!(counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");

    site.write("untimed.csv", "size,zone\n".to_owned() + &"1,a\n2,b\n".repeat(200));
    let refusal =
        site.notes(2, "train untimed.csv --normal-only -o x.ids --false-alerts-per-day 9");
    assert!(refusal.contains("needs training rows that have times"), "{refusal}");
}
