//! Reports and scores go to files, which never take the place of anything but their own kind.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use ids_detector::Replacement;
use ids_eval::experiment::{Experiment, Figures, html_report};

/// A place that is fit to be written to.
#[derive(PartialEq)]
pub struct Output(PathBuf);

impl Output {
    /// Checks `path` before any work is done. A file there must be empty or begin with `start`,
    /// and be none of `inputs`.
    pub fn claim(path: Option<&Path>, start: &str, inputs: &[PathBuf]) -> Result<Option<Self>> {
        let claim = |path: &Path| -> Result<Self> {
            ensure!(path.as_os_str() != "-", "this is saved to a file; give a file's name");
            let output = Self(fs::canonicalize(path).or_else(|_| std::path::absolute(path))?);
            let is_input = |input| fs::canonicalize(input).is_ok_and(|input| input == output.0);
            let is_ours = || {
                let mut head = Vec::new();
                let read = File::open(path)
                    .and_then(|it| it.take(start.len() as u64).read_to_end(&mut head));
                read.is_ok() && (head.is_empty() || head == start.as_bytes())
            };
            ensure!(
                !path.exists() || path.is_file() && is_ours() && !inputs.iter().any(is_input),
                "saving would destroy what is there; choose another name"
            );
            Replacement::begin(path)?;
            Ok(output)
        };
        path.map(|path| claim(path).map_err(|error| anyhow!("{}: {error}", path.display())))
            .transpose()
    }

    /// Writes it in one step.
    pub fn save(&self, content: impl Read) -> Result<()> {
        let saved = Replacement::begin(&self.0).and_then(|file| file.finish([content]));
        saved.map_err(|error| anyhow!("{}: {error}", self.0.display()))
    }

    pub fn save_report(&self, experiment: &Experiment, figures: &Figures) -> Result<()> {
        self.save(html_report(&experiment.title, &[(experiment, figures)])?.as_bytes())
    }
}

/// The command that is running, as it can be typed again.
pub fn command_line() -> String {
    let quoted = |word: std::ffi::OsString| {
        let word = word.to_string_lossy();
        let is_plain = |c: char| c.is_alphanumeric() || "+,-./:=_".contains(c);
        match word.chars().all(is_plain) && !word.is_empty() {
            true => format!(" {word}"),
            false => format!(" '{}'", word.replace('\'', r"'\''")),
        }
    };
    format!("ids{}", std::env::args_os().skip(1).map(quoted).collect::<String>())
}
