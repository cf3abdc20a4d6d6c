//! `ids flows`, as a user runs it.

use std::io::{BufRead, BufReader, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_flow::simulate::{Recording, clean, scanned};

use crate::desk::Desk;

/// A folder with `scan.pcap`, and its flows in each format in a file named after that format.
fn converted() -> Desk {
    let desk = Desk::empty();
    desk.write("scan.pcap", scanned(Seed(1)).pcap());
    for format in ["zeek", "csv", "kdd"] {
        let [text, _] = desk.ids(0, &format!("flows scan.pcap --format {format}"));
        desk.write(format, text);
    }
    desk
}

/// Each row's number, verdict and score.
fn scores(desk: &Desk, input: &str) -> Vec<String> {
    let lines = desk.succeed(&format!("detect model.ids {input} --all --format csv"));
    lines.lines().map(|line| line.split(',').take(4).collect::<Vec<_>>().join(",")).collect()
}

#[test]
fn logs_that_it_writes_read_back_as_the_capture_does() {
    let desk = converted();
    let log = desk.read("zeek");
    assert_eq!(log.matches("\tREJ\t").count(), 198);
    desk.write("clean.pcap", clean(Seed(1)).pcap());
    desk.succeed("train clean.pcap --normal-only -o model.ids");
    let expected = scores(&desk, "scan.pcap");
    for input in ["zeek", "csv"] {
        assert!(desk.ids(0, &format!("flows {input}"))[0] == log, "{input}");
        assert!(scores(&desk, input) == expected, "{input}");
    }
}

#[test]
fn kdd_rows_score_as_the_capture_does_and_a_log_leaves_gaps() {
    let desk = converted();
    desk.write("train.csv", kdd(Part::Train, 2000, Seed(1)));
    desk.succeed("train train.csv --packet-features --model welm -o model.ids");
    assert!(scores(&desk, "kdd") == scores(&desk, "scan.pcap"));
    assert!(desk.read("kdd").contains("0,tcp,telnet,REJ,0,0,0,0,0,"));
    assert!(desk.ids(0, "flows zeek --format kdd")[0].contains("0,tcp,telnet,REJ,0,0,0,,,"));
}

#[test]
fn compressed_cut_and_damaged_captures_give_what_they_have() {
    let desk = converted();
    let [capture, log] = ["scan.pcap", "zeek"].map(|name| desk.bytes(name));
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&capture).unwrap();
    for (bytes, code, note) in [
        (packed.finish().unwrap(), 0, "connections"),
        ([&capture[..], &capture[24..50]].concat(), 0, "input: the capture ends in mid-packet"),
        ([&capture[..], &[255; 40]].concat(), 2, &format!("damaged at byte {}", capture.len())),
    ] {
        desk.write("input", bytes);
        let [text, notes] = desk.ids(code, "flows input");
        assert!(text.as_bytes() == log && notes.contains(note), "{notes}");
    }
    assert!(desk.ids(2, "flows kdd")[1].contains("a capture"));
}

#[test]
fn a_connection_is_written_while_the_pipe_stays_open() {
    let mut recording = Recording::default();
    let ends = ["10.0.0.9:40000", "10.0.0.2:80"].map(|end| end.parse().unwrap());
    recording.session(1_700_000_000_000_000, 1000, ends, [10, 20]);
    let desk = Desk::empty();
    let mut child = desk.start("flows -");
    child.stdin.as_mut().unwrap().write_all(&recording.pcap()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.find(|line| !line.starts_with('#')).unwrap().contains("\t10\t20\tSF\t"));
    assert!(child.wait().unwrap().success());
}
