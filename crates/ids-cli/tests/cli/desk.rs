//! A folder to run `ids` in. Arguments are parted by spaces.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const IDS: &str = env!("CARGO_BIN_EXE_ids");

pub struct Desk(TempDir);

impl Desk {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(IDS);
        command.args(arguments.split(' ')).current_dir(self.folder());
        if arguments.starts_with("compare") {
            // Otherwise it would write to the user's cache.
            command.args(["--journal", "journal"]);
        }
        command
    }

    /// Starts it with all three streams piped.
    pub fn start(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Standard output and standard error. The command must exit with `code`.
    #[track_caller]
    pub fn ids(&self, code: i32, arguments: &str) -> [String; 2] {
        texts(self.start(arguments).wait_with_output().unwrap(), code)
    }

    /// The same for a command that succeeds, and gets `input` in small pieces.
    #[track_caller]
    pub fn feed(&self, arguments: &str, input: impl AsRef<[u8]>) -> [String; 2] {
        let (mut child, input) = (self.start(arguments), input.as_ref());
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || input.chunks(997).try_for_each(|piece| pipe.write_all(piece)));
            child.wait_with_output().unwrap()
        });
        texts(output, 0)
    }

    /// Standard output of a command that succeeds.
    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> String {
        let [out, _] = self.ids(0, arguments);
        out
    }

    /// Standard error of a command that exits with `code`.
    #[track_caller]
    pub fn notes(&self, code: i32, arguments: &str) -> String {
        let [_, notes] = self.ids(code, arguments);
        notes
    }

    /// What the command writes with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{arguments} --json"))).unwrap()
    }
}

/// Standard output and standard error of a process that must have exited with `code`.
#[track_caller]
pub fn texts(output: Output, code: i32) -> [String; 2] {
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{}", texts[1]);
    texts
}
