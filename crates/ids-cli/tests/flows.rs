//! `ids flows`, as a user runs it.
#![cfg(test)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;
use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_flow::simulate::{Recording, clean, scanned};
use tempfile::TempDir;

const IDS: &str = env!("CARGO_BIN_EXE_ids");

/// Standard output and standard error. The command must exit with `code`.
#[track_caller]
fn ids(folder: &Path, code: i32, arguments: &str) -> [String; 2] {
    let output = Command::new(IDS).args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{}", texts[1]);
    texts
}

/// A folder with `scan.pcap`, and its flows in each format in a file named after that format.
fn converted() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    fs::write(at.join("scan.pcap"), scanned(Seed(1)).pcap()).unwrap();
    for format in ["zeek", "csv", "kdd"] {
        let [text, _] = ids(at, 0, &format!("flows scan.pcap --format {format}"));
        fs::write(at.join(format), text).unwrap();
    }
    folder
}

/// Each row's number, verdict and score.
fn scores(folder: &Path, input: &str) -> Vec<String> {
    let [lines, _] = ids(folder, 0, &format!("detect model.ids {input} --all --format csv"));
    lines.lines().map(|line| line.split(',').take(4).collect::<Vec<_>>().join(",")).collect()
}

#[test]
fn logs_that_it_writes_read_back_as_the_capture_does() {
    let folder = converted();
    let at = folder.path();
    let log = fs::read_to_string(at.join("zeek")).unwrap();
    assert_eq!(log.matches("\tREJ\t").count(), 198);
    fs::write(at.join("clean.pcap"), clean(Seed(1)).pcap()).unwrap();
    ids(at, 0, "train clean.pcap --normal-only -o model.ids");
    let expected = scores(at, "scan.pcap");
    for input in ["zeek", "csv"] {
        assert!(ids(at, 0, &format!("flows {input}"))[0] == log, "{input}");
        assert!(scores(at, input) == expected, "{input}");
    }
}

#[test]
fn kdd_rows_score_as_the_capture_does_and_a_log_leaves_gaps() {
    let folder = converted();
    let at = folder.path();
    fs::write(at.join("train.csv"), kdd(Part::Train, 2000, Seed(1))).unwrap();
    ids(at, 0, "train train.csv --packet-features --model welm -o model.ids");
    assert!(scores(at, "kdd") == scores(at, "scan.pcap"));
    assert!(fs::read_to_string(at.join("kdd")).unwrap().contains("0,tcp,telnet,REJ,0,0,0,0,0,"));
    assert!(ids(at, 0, "flows zeek --format kdd")[0].contains("0,tcp,telnet,REJ,0,0,0,,,"));
}

#[test]
fn compressed_cut_and_damaged_captures_give_what_they_have() {
    let folder = converted();
    let at = folder.path();
    let [capture, log] = ["scan.pcap", "zeek"].map(|name| fs::read(at.join(name)).unwrap());
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&capture).unwrap();
    for (bytes, code, note) in [
        (packed.finish().unwrap(), 0, "connections"),
        ([&capture[..], &capture[24..50]].concat(), 0, "input: the capture ends in mid-packet"),
        ([&capture[..], &[255; 40]].concat(), 2, &format!("damaged at byte {}", capture.len())),
    ] {
        fs::write(at.join("input"), bytes).unwrap();
        let [text, notes] = ids(at, code, "flows input");
        assert!(text.as_bytes() == log && notes.contains(note), "{notes}");
    }
    assert!(ids(at, 2, "flows kdd")[1].contains("a capture"));
}

#[test]
fn a_connection_is_written_while_the_pipe_stays_open() {
    let mut recording = Recording::default();
    let ends = ["10.0.0.9:40000", "10.0.0.2:80"].map(|end| end.parse().unwrap());
    recording.session(1_700_000_000_000_000, 1000, ends, [10, 20]);
    let mut command = Command::new(IDS);
    command.args(["flows", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&recording.pcap()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.find(|line| !line.starts_with('#')).unwrap().contains("\t10\t20\tSF\t"));
    assert!(child.wait().unwrap().success());
}
