//! `cargo xtask data` and `reproduce`, in a scratch root, against a server on loopback.
#![cfg(test)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

const DATA: &str = "bytes,label\n1,normal\n2,normal\n900,flood\n800,flood\n";
const EXPERIMENT: &str = r#"
title = "NAME"
seeds = 2
trial.t = { train = "FILE", test = "FILE" }
model.LR = { algorithm = "logistic", full.c = 1e-9 }
table = [{ title = "The NAME table", trial = "t", columns = { Accuracy = "accuracy" } }]
"#;

/// A root whose one data file has the `sources` of a server that notes every request.
struct Root {
    folder: TempDir,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Root {
    fn new(sources: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let root = Self { folder: tempfile::tempdir().unwrap(), requests: Arc::default() };
        let requests = Arc::clone(&root.requests);
        std::thread::spawn(move || serve(&listener, &requests));

        let urls: Vec<String> =
            sources.iter().map(|source| format!("http://{address}/{source}")).collect();
        let sha256: String =
            Sha256::digest(DATA).iter().map(|byte| format!("{byte:02x}")).collect();
        let file = format!(
            "path = 'set/a.csv'\nrows = 4\nbytes = {}\nsha256 = '{sha256}'\nurls = {urls:?}",
            DATA.len()
        );
        root.write(
            "datasets/manifest.toml",
            &format!("[[set]]\nname = 'S'\ncitation = 'C'\nterms = 'T'\n[[set.file]]\n{file}"),
        );
        for (name, file) in [("real", "set/a.csv"), ("simulated", "simulated/test.csv")] {
            root.write(
                &format!("results/{name}/experiment.toml"),
                &EXPERIMENT.replace("NAME", name).replace("FILE", file),
            );
        }
        root
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Whether the task succeeded, and all that it printed.
    fn run(&self, arguments: &str) -> (bool, String) {
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.args(arguments.split(' ')).arg("--root").arg(self.folder.path());
        let output = xtask
            .env("IDS_DATA_MIRROR", self.path("mirror"))
            .env("NO_PROXY", "*")
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    #[track_caller]
    fn expect(&self, arguments: &str, succeeds: bool, phrases: &[&str]) {
        let (succeeded, text) = self.run(arguments);
        assert!(
            succeeded == succeeds && phrases.iter().all(|phrase| text.contains(phrase)),
            "{text}"
        );
    }

    fn requests(&self) -> String {
        self.requests.lock().unwrap().join(" ")
    }
}

fn serve(listener: &TcpListener, requests: &Mutex<Vec<String>>) {
    for stream in listener.incoming().take(20) {
        let mut stream = stream.unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let source = head[0].split(['/', ' ']).nth(2).unwrap().to_owned();
        let (status, body) = match source.as_str() {
            "good" => (200, DATA.to_owned()),
            "cut" => (200, DATA[..20].to_owned()),
            "altered" => (200, DATA.replace('9', "7")),
            _ => (404, DATA.to_owned()),
        };
        requests.lock().unwrap().push(source);
        write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", DATA.len())
            .unwrap();
    }
}

#[test]
fn a_download_moves_on_until_a_source_is_right_and_is_then_cached() {
    let root = Root::new(&["gone", "cut", "altered", "good", "spare"]);
    root.expect("data fetch", true, &["set/a.csv: ok"]);
    root.expect("data fetch", true, &[]);
    root.expect("data verify", true, &["set/a.csv: ok"]);
    assert_eq!(root.requests(), "gone cut altered good");
    assert_eq!(fs::read_to_string(root.path("datasets/set/a.csv")).unwrap(), DATA);
}

#[test]
fn a_failed_download_leaves_nothing_behind() {
    let root = Root::new(&["cut", "altered"]);
    root.expect("data fetch", false, &["/cut: ", "/altered: its sha256 is"]);
    assert_eq!(root.path("datasets/set").read_dir().unwrap().count(), 0);
    root.expect("data verify", false, &["it is missing"]);
}

#[test]
fn the_mirror_comes_before_a_download_and_neither_it_nor_the_cache_is_trusted() {
    let root = Root::new(&["good"]);
    root.write("mirror/set/a.csv", DATA);
    root.write("datasets/set/a.csv", &DATA[..20]);
    root.expect("data verify", false, &["its sha256 is"]);
    root.expect("data fetch", true, &[]);
    root.expect("data verify", true, &[]);

    root.write("mirror/set/a.csv", &DATA[..20]);
    fs::remove_file(root.path("datasets/set/a.csv")).unwrap();
    root.expect("data fetch --offline", false, &["its sha256 is", "--offline forbids"]);
    assert_eq!(root.requests(), "");
}

#[test]
fn without_data_reproduce_runs_on_simulated_traffic_and_a_check_fails() {
    let root = Root::new(&["good"]);
    let skipped = ["skipped for want of data", "real: The real table", "IDS_DATA_MIRROR"];
    for arguments in ["reproduce --offline", "reproduce real --offline"] {
        root.expect(arguments, true, &[&skipped[..], &["## The simulated table"]].concat());
    }
    root.expect("reproduce real --offline --check", false, &skipped);
    root.expect("reproduce unreal --offline", false, &["choose from real, simulated"]);
    assert_eq!(root.requests(), "");
}

#[test]
fn only_bless_writes_results_and_each_tier_has_its_own() {
    let root = Root::new(&["good"]);
    root.expect("reproduce real", true, &["100.00 ± 0.00"]);
    assert_eq!(root.path("results/real").read_dir().unwrap().count(), 1);
    root.expect("reproduce real --bless", true, &[]);
    root.expect("reproduce real --check", true, &["All figures match"]);
    root.expect("reproduce real --check --full", false, &["full"]);
    root.expect("reproduce real --bless --full", true, &["c=1e-9"]);
    root.expect("reproduce real --check --full", true, &[]);

    let figures = fs::read_to_string(root.path("results/real/figures.json")).unwrap();
    root.write("results/real/figures.json", &figures.replace("1.0", "0.99"));
    root.expect(
        "reproduce real --check",
        false,
        &["t / LR / accuracy: committed 0.9900, measured 1.0000"],
    );
}
