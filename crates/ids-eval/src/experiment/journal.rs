//! Finished fits on disk, so that an interrupted run need not repeat them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::fit::Fit;
use super::provenance::hex;

/// A folder with a file for each fit, named by a hash of all that the fit depends on.
pub(super) struct Journal<'a> {
    folder: Option<&'a Path>,
    /// Tells builds apart, since a contributor changes code without changing the version.
    build: String,
    entries: Vec<PathBuf>,
}

impl<'a> Journal<'a> {
    /// With no folder, nothing is kept.
    pub fn new(folder: Option<&'a Path>) -> Self {
        let program = std::env::current_exe().and_then(fs::metadata);
        let build = format!("{:?}", program.map(|file| (file.len(), file.modified().ok())).ok());
        Self { folder, build, entries: Vec::new() }
    }

    /// The fit that `key` describes, if an earlier run finished it.
    pub fn recall(&mut self, key: &str) -> Option<Fit> {
        let path = self.path(key)?;
        let fit = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        self.entries.push(path);
        Some(fit)
    }

    /// Writes `fit` in one step. After an error, nothing more is kept.
    pub fn keep(&mut self, key: &str, fit: &Fit) -> io::Result<()> {
        let Some((path, folder)) = self.path(key).zip(self.folder.take()) else { return Ok(()) };
        fs::create_dir_all(folder)?;
        let mut staged = NamedTempFile::new_in(folder)?;
        staged.write_all(&serde_json::to_vec(fit)?)?;
        staged.persist(&path)?;
        self.entries.push(path);
        self.folder = Some(folder);
        Ok(())
    }

    /// Removes this run's entries, now that it has ended.
    pub fn close(self) {
        // One that stays costs only space.
        self.entries.iter().for_each(|path| drop(fs::remove_file(path)));
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        let name = hex(Sha256::new_with_prefix(&self.build).chain_update(key));
        Some(self.folder?.join(name).with_extension("json"))
    }
}
