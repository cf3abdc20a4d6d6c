//! The `ids` command, for the races that time a whole process.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::{cargo, checkout, succeed};

pub struct Binary(PathBuf);

impl Binary {
    /// Builds it as a user would.
    pub fn build() -> Result<Self> {
        succeed(cargo("build --release --workspace --target-dir").arg(checkout().join("target")))?;
        Ok(Self(checkout().join("target/release/ids")))
    }

    /// The program and `arguments`, parted by spaces, on as many threads as the peers get.
    pub fn words(&self, arguments: &str) -> Vec<String> {
        let threads = format!("--threads={}", rayon::current_num_threads());
        let arguments = arguments.split(' ').map(String::from);
        [self.0.display().to_string(), threads].into_iter().chain(arguments).collect()
    }

    /// The same as a command, whose output is thrown away.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.args(&self.words(arguments)[1..]).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }
}
