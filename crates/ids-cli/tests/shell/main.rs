//! `ids` in a shell: the examples of its help, and faults around every command.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod help;
mod reading;
mod writing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_flow::simulate::{clean, scanned};
use tempfile::TempDir;

const IDS: &str = env!("CARGO_BIN_EXE_ids");

/// A folder with three simulated tables, two captures and a log, and a model of each sort of input.
struct Desk(TempDir);

/// How a script ended.
#[derive(Debug)]
struct Outcome {
    code: Option<i32>,
    out: String,
    notes: String,
}

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("train.csv", kdd(Part::Train, 1000, Seed(1)));
        desk.write("more.csv", kdd(Part::Train, 1000, Seed(2)));
        desk.write("test.csv", kdd(Part::Test, 1000, Seed(1)));
        desk.write("quiet-week.pcap", clean(Seed(1)).pcap());
        desk.write("today.pcap", scanned(Seed(1)).pcap());
        desk.succeed(
            "ids train train.csv -o model.ids --set hidden=32
             ids train quiet-week.pcap --normal-only -o site.ids --set hidden=32
             ids flows today.pcap > conn.log",
        );
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The name and content of each of its files.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
    }

    fn bash(&self, script: &str) -> Command {
        let ours = Path::new(IDS).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.args(["-e", "-o", "pipefail", "-c", script]).current_dir(self.0.path());
        bash.env("PATH", format!("{ours}:{}", env::var("PATH").unwrap()));
        bash.env("XDG_CACHE_HOME", self.path("cache"));
        bash
    }

    fn run(&self, script: &str) -> Outcome {
        Outcome::of(&mut self.bash(script))
    }

    #[track_caller]
    fn succeed(&self, script: &str) -> String {
        let Outcome { code, out, notes } = self.run(script);
        assert_eq!(code, Some(0), "{script}: {notes}");
        out
    }

    /// Runs a script that must end with an error that holds `message`, and change no file.
    #[track_caller]
    fn refuse(&self, script: &str, message: &str) -> String {
        let (before, outcome) = (self.files(), self.run(script));
        assert!(outcome.is_error(message), "{script}: {:?} {}", outcome.code, outcome.notes);
        assert!(self.files() == before, "{script} changed a file");
        outcome.out
    }
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, notes] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), out, notes }
    }

    fn is_error(&self, message: &str) -> bool {
        let is_it = |line: &str| line.starts_with("error: ") && line.contains(message);
        self.code == Some(2) && self.notes.lines().any(is_it) && !self.notes.contains("panicked")
    }
}
