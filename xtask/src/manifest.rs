//! `datasets/manifest.toml`: what each data file is, and where it can be had.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "set")]
    pub sets: Vec<DataSet>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSet {
    pub name: String,
    pub citation: String,
    pub terms: String,
    #[serde(rename = "file")]
    pub files: Vec<DataFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataFile {
    /// Its place under `datasets/`, and in a mirror.
    pub path: String,
    /// A file of labels has none.
    pub rows: Option<usize>,
    pub bytes: u64,
    sha256: String,
    pub urls: Vec<String>,
    /// Its place in a mirror that holds it in gzip.
    pub gzipped_in_mirror: Option<String>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Ok::<_, anyhow::Error>(toml::from_str(&fs::read_to_string(path)?)?);
        read().with_context(|| path.display().to_string())
    }

    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.sets.iter().flat_map(|set| &set.files)
    }
}

impl DataFile {
    /// Whether the file at `path` is this one.
    pub fn verify(&self, path: &Path) -> Result<()> {
        self.copy_checked(File::open(path)?, &mut std::io::sink())
    }

    /// Saves `source` at `path`, which changes only if `source` is whole and right.
    pub fn install(&self, source: impl Read, path: &Path) -> Result<()> {
        let folder = path.parent().context("no folder to save in")?;
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::Builder::new()
            .prefix(".partial-")
            .make_in(folder, |at| File::create_new(at))?;
        self.copy_checked(source, &mut partial)?;
        partial.persist(path)?;
        Ok(())
    }

    fn copy_checked(&self, source: impl Read, to: &mut impl Write) -> Result<()> {
        // One byte too many is enough to fail, so an endless source cannot fill the disk.
        let mut source = source.take(self.bytes + 1);
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = source.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
            to.write_all(&buffer[..count])?;
        }
        let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        ensure!(found == self.sha256, "its sha256 is {found}, not {}", self.sha256);
        Ok(())
    }
}
