use std::io::Write;
use std::path::Path;

use ids_core::Seed;
use ids_data::source::Setup;
use ids_data::{DataError, Input, Purpose, ReadOptions};
use ids_flow::simulate::Recording;
use ids_flow::{Connection, Protocol, SECOND, State, Stream};
use serde_json::json;

use crate::{columns, connections, read, table};

const HEADER: &str = "#separator \\x09\n#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\t\
    proto\tduration\tconn_state\torig_pkts\torig_ip_bytes\tresp_pkts\tresp_ip_bytes\n";
const ROW: &str =
    "1700000000.250000\tCa\t10.0.0.1\t4000\t10.0.0.2\t23\ttcp\t0.000300\tREJ\t1\t40\t1\t40\n";
const JSON: &str = r#"{"ts":1700000000.25,"uid":"Ca","id.orig_h":"10.0.0.1","id.orig_p":4000,"id.resp_h":"10.0.0.2","id.resp_p":23,"proto":"tcp","duration":0.0003,"conn_state":"REJ","orig_pkts":1,"orig_ip_bytes":40,"resp_pkts":1,"resp_ip_bytes":40}"#;
const STATS: &str =
    r#"{"timestamp":"2023-11-15T09:00:00.000000+0100","event_type":"stats","stats":{}}"#;

/// The same refused connection, in frames that were padded to 60 bytes.
fn flow() -> serde_json::Value {
    json!({
        "timestamp": "2023-11-15T09:00:00.000000+0100", "flow_id": 77, "event_type": "flow",
        "src_ip": "10.0.0.1", "src_port": 4000, "dest_ip": "10.0.0.2", "dest_port": 23, "proto": "TCP",
        "flow": {
            "pkts_toserver": 1, "pkts_toclient": 1, "bytes_toserver": 60, "bytes_toclient": 60,
            "start": "2023-11-14T23:13:20.250000+0100", "end": "2023-11-14T23:13:20.250300+0100",
        },
        "tcp": {"tcp_flags_ts": "02", "tcp_flags_tc": "14"},
    })
}

#[test]
fn every_form_of_a_zeek_log_gives_the_same_connection() {
    let tsv = format!("{HEADER}{ROW}");
    let [expected] = connections(&tsv)[..] else { panic!("not one connection") };
    let Connection { start, duration, state, originator, responder, .. } = expected;
    assert_eq!((start, duration, state), (1_700_000_000_250_000, 300, State::Rej));
    assert_eq!((originator.port, responder.port, responder.ip_bytes), (4000, 23, 40));
    let csv = tsv.replace("#separator \\x09\n#fields\t", "").replace('\t', ",");
    let forms = [
        JSON.to_owned(),
        JSON.replace("1700000000.25", "1700000000250"),
        JSON.replace("1700000000.25", "\"2023-11-14T22:13:20.250000Z\"").replace("id.", "id_"),
        csv.replace(",40,", ",40.0,").replace('\n', "\r\n"),
        csv.replace(',', ";").replace("0.250", "0,250").replace("0.0003", "0,0003"),
        format!("{tsv}#separator \\x09\n#fields\tts\tquery\n1\ta.example\n"),
    ];
    for text in forms {
        assert_eq!(connections(&text), [expected], "{text}");
    }
}

#[test]
fn packets_zeek_and_suricata_give_one_row() {
    let (mut recording, start) = (Recording::default(), 1_700_000_000_250_000);
    let [from, to] = ["10.0.0.1:4000", "10.0.0.2:23"].map(|end| end.parse().unwrap());
    recording.tcp(start, [from, to], "S", [1, 0], 0);
    recording.tcp(start + 300, [to, from], "RA", [0, 2], 0);
    let mut tagged = flow();
    tagged["vlan"] = json!([10, 20]);
    tagged["flow"]["bytes_toserver"] = json!(62);
    tagged["flow"]["bytes_toclient"] = json!(68);
    let late = format!("{STATS}\n").repeat(30_000) + &tagged.to_string();
    let expected = table(recording.pcap());
    for text in [format!("{HEADER}{ROW}"), flow().to_string(), late] {
        let table = table(&text);
        assert_eq!(columns(&table), columns(&expected));
        assert_eq!(table.times().unwrap(), expected.times().unwrap());
        let encoder = ids_data::Encoder::fit(&expected, &Default::default()).unwrap();
        assert_eq!(encoder.encode(&table).unwrap().unfamiliar(), []);
    }
}

#[test]
fn suricata_s_flags_and_frames_are_put_in_zeek_s_terms() {
    let states = [
        ("02", "00", "S0"),
        ("02", "14", "REJ"),
        ("1a", "1a", "S1"),
        ("1b", "1b", "SF"),
        ("1f", "1b", "SF"),
        ("1b", "1a", "S2"),
        ("1a", "1b", "S3"),
        ("06", "12", "RSTO"),
        ("1a", "1e", "RSTR"),
        ("06", "00", "RSTOS0"),
        ("03", "00", "SH"),
        ("00", "00", "OTH"),
    ];
    for (sent, received, state) in states {
        let mut event = flow();
        event["tcp"] = json!({"tcp_flags_ts": sent, "tcp_flags_tc": received});
        assert_eq!(connections(event.to_string())[0].state.name(), state, "{sent} {received}");
    }
    let mut ping = flow();
    (ping["proto"], ping["icmp_type"], ping["icmp_code"]) = (json!("ICMP"), json!(13), json!(0));
    (ping["flow"]["pkts_toserver"], ping["flow"]["bytes_toserver"]) = (json!(3), json!(3 * 98));
    let Connection { protocol, originator, responder, .. } = connections(ping.to_string())[0];
    assert_eq!((protocol, originator.port, responder.port), (Protocol::ICMP, 13, 14));
    assert_eq!(originator.ip_bytes, 3 * 84);
}

#[test]
fn counts_that_a_log_lacks_are_missing_and_zeros_are_not() {
    let row = |counts: &str| format!("{HEADER}{}", ROW.replace("1\t40\t1\t40", counts));
    assert_eq!(table(row("0\t0\t0\t0")).missing_cells(), 0);
    assert_eq!(table(row("-\t-\t-\t-")).missing_cells(), 6);
}

#[test]
fn a_bad_value_stops_training_and_is_passed_in_detection() {
    let cases = [
        ("10.0.0.2", "10.0.0.x", "an IP address"),
        ("\t23\t", "\t70000\t", "a port"),
        ("REJ", "NO", "one of Zeek's states"),
        ("\t1\t40\n", "\t1\t-4\n", "a count"),
        ("1700000000.250000", "noon", "a time"),
    ];
    let trained = table(format!("{HEADER}{ROW}"));
    for (good, bad, expected) in cases {
        let inputs = [Input::bytes("log", format!("{HEADER}{ROW}{}{ROW}", ROW.replace(good, bad)))];
        let message = read(&inputs).unwrap_err().to_string();
        assert!(message.starts_with("log, line 4: ") && message.contains(expected), "{message}");

        let mut stream = Stream::open(&inputs, trained.recipe(), Setup::default()).unwrap();
        let batch = stream.next_batch().unwrap().unwrap();
        assert_eq!((batch.table.len(), batch.bad_lines[0].rows_before), (2, 1));
        assert_eq!(batch.bad_lines[0].error.to_string(), message);
    }
}

#[test]
fn a_log_of_any_length_keeps_its_order_across_threads() {
    let row = |at: i64| ROW.replace("1700000000.25", &format!("{at}.00"));
    let log = connections(HEADER.to_owned() + &(0..40_000).map(row).collect::<String>());
    assert!(log.iter().map(|connection| connection.start / SECOND).eq(0..40_000));
}

#[test]
fn altered_logs_never_panic() {
    let mut random = Seed(1).stream("damage");
    let samples =
        [format!("{HEADER}{ROW}{ROW}"), format!("{JSON}\n{JSON}\n"), format!("{0}\n{0}\n", flow())];
    let trained = table(&samples[0]);
    for round in 0..1500 {
        let mut bytes = samples[round % samples.len()].clone().into_bytes();
        for _ in 0..1 + random.below(4) {
            let (at, marks) = (random.below(bytes.len()), b"\n\t ,\"\\#{}-e.09\xff");
            bytes[at] = marks[random.below(marks.len())];
        }
        bytes.truncate(random.below(4 * bytes.len()));
        let inputs = [Input::bytes("log", &bytes)];
        let outcome =
            Stream::open(&inputs, trained.recipe(), Setup::default()).and_then(|mut stream| {
                std::iter::from_fn(|| stream.next_batch().transpose())
                    .try_for_each(|batch| batch.map(drop))
            });
        // A panic on the reading thread shows as this error.
        assert!(!matches!(outcome, Err(DataError::Stopped)), "{}", bytes.escape_ascii());
    }
}

#[test]
fn real_logs_load_with_all_their_connections() {
    let Some(mirror) = std::env::var_os("IDS_DATA_MIRROR").filter(|path| !path.is_empty()) else {
        // Written directly, since the test harness hides what a passing test prints.
        return writeln!(std::io::stderr(), "skipped: IDS_DATA_MIRROR is not set").unwrap();
    };
    // As `grep -c` counts them.
    let files = [
        ("iot-23/CTU-IoT-Malware-Capture-34-1.conn.log.labeled", 23_145),
        ("zeek/horizontal-scan.conn.log", 41),
        ("zeek/mixed.conn.json.log", 576),
        ("suricata/eve.json.gz", 3512),
    ];
    for (file, rows) in files {
        let path = Path::new(&mirror).join(file);
        if !path.exists() {
            writeln!(std::io::stderr(), "skipped: the mirror has no {file}").unwrap();
            continue;
        }
        let purpose = Purpose::Inspect(&ReadOptions::default());
        let table = ids_flow::read(&[Input::Path(path)], purpose, None).unwrap();
        let schema = &table.recipe().schema.as_ref().unwrap().name;
        assert_eq!((&**schema, table.len(), table.missing_cells()), ("connections", rows, 0));
    }
}
