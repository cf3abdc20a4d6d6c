//! `ids detect` on live pipes, and the guide for defenders.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command};

use ids_flow::simulate::{Recording, SCANNER, SERVER};
use serde_json::{Value, json};

use crate::desk::{Desk, IDS, texts};
use crate::site::{HEADER, objects, odd_row, office};

/// A command whose input stays open.
struct Live {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Live {
    fn start(desk: &Desk, arguments: &str) -> Self {
        let mut child = desk.start(arguments);
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn send(&self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_ref().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn answer(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }
}

#[test]
fn a_pipe_gives_what_a_file_gives_and_a_log_what_its_capture_gives() {
    let site = office();
    let verdicts = |lines: &str| -> Vec<Value> {
        objects(lines)
            .iter()
            .map(|row| json!([row["row"], row["uid"], row["ts"], row["alert"]]))
            .collect()
    };
    let expected = verdicts(&site.succeed("detect site.ids scan.pcap --all"));
    let log = site.bytes("conn.log");
    for (input, piped) in [("conn.log", vec![]), ("-", log)] {
        let [lines, _] = site.feed(&format!("detect site.ids {input} --all"), piped);
        assert!(verdicts(&lines) == expected, "{input}");
    }
}

#[test]
fn a_quiet_pipe_holds_back_neither_an_incident_nor_a_timed_out_connection() {
    let site = office();
    let mut log = Live::start(&site, "detect site.ids - --group 3600");
    log.send(HEADER.to_owned() + &odd_row(100, "Ca", "::1"));
    assert_eq!(log.answer()["count"], 1);
    log.send(odd_row(101, "Cb", "::1"));
    drop(log.child.stdin.take());
    let update = log.answer();
    assert_eq!([&update["incident"], &update["count"]], [1, 2]);

    let mut packets = Live::start(&site, "detect site.ids - --all");
    let (mut recording, ends) = (Recording::default(), [(SCANNER, 1).into(), (SERVER, 2).into()]);
    recording.tcp(1_000_000, ends, "S", [1, 0], 0);
    recording.udp(5_900_000, ends, 0);
    packets.send(recording.pcap());
    assert_eq!(packets.answer()["proto"], "tcp");
    assert!(log.child.wait().unwrap().success() && packets.child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn ctrl_c_scores_the_open_connections_and_prints_the_totals() {
    let site = office();
    let mut live = Live::start(&site, "detect site.ids - --all");
    let (mut recording, ends) = (Recording::default(), [(SCANNER, 1).into(), (SERVER, 2).into()]);
    recording.udp(1_000_000, ends, 0);
    recording.session(2_000_000, 10, ends, [1, 1]);
    live.send(recording.pcap());
    assert_eq!(live.answer()["proto"], "tcp");
    let interrupt = format!("kill -INT {}", live.child.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(live.answer()["proto"], "udp");
    let _still_open = live.child.stdin.take();
    let [_, notes] = texts(live.child.wait_with_output().unwrap(), 0);
    assert!(notes.contains("interrupted: ") && notes.ends_with(" in 2 rows\n"), "{notes}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_before_any_input_is_no_error() {
    let site = office();
    assert!(Command::new("mkfifo").arg(site.path("quiet")).status().unwrap().success());
    for arguments in ["flows quiet", "detect site.ids quiet"] {
        let child = site.start(arguments);
        // This waits for the command to open the pipe, by when it heeds signals.
        let _still_open = fs::File::create(site.path("quiet")).unwrap();
        let interrupt = format!("kill -INT {}", child.id());
        assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
        let [_, notes] = texts(child.wait_with_output().unwrap(), 0);
        assert!(notes.starts_with("interrupted: 0 "), "{notes}");
    }
}

#[test]
fn a_log_without_its_header_is_refused_while_the_pipe_is_still_open() {
    let site = office();
    let mut live = Live::start(&site, "detect site.ids -");
    live.send(odd_row(1, "Ca", "::1"));
    let _still_open = live.child.stdin.take();
    let [_, notes] = texts(live.child.wait_with_output().unwrap(), 2);
    assert!(notes.contains("tail -n +1 -F conn.log"), "{notes}");
}

#[cfg(unix)]
#[test]
fn the_guide_for_defenders_runs() {
    // Stand-ins for the commands that build, listen to a network or never end.
    const STAND_INS: &str = "cargo() { mkdir -p datasets/simulated; mv *.pcap datasets/simulated; }
        tcpdump() { cat scan.pcap; }
        tail() { command tail \"$1\" \"$2\" \"$4\"; }";
    let guide = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/defenders.md");
    let guide = fs::read_to_string(guide).unwrap();
    let blocks = guide.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let commands: Vec<&str> = blocks.collect();
    let script = format!(
        "{STAND_INS}\nids() {{ \"$0\" \"$@\"; }}\n{}cat ids-eve.json",
        commands.join("echo =====\n")
    );
    let (site, mut shell) = (office(), Command::new("sh"));
    shell.args(["-ec", &script, IDS]).current_dir(site.folder());
    let [out, _] = texts(shell.output().unwrap(), 0);
    let names_scanner: Vec<bool> =
        out.split("=====").map(|part| part.contains(&SCANNER.to_string())).collect();
    assert_eq!(names_scanner, [false, false, true, true, true, false, true]);
}
