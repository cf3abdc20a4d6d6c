//! What is needed to run an experiment again, and to know that the data is the same.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use ids_data::{DataError, Input, Table};
use indexmap::IndexMap;
use serde::Serialize;
use sha2::{Digest, Sha256};

/// Where an experiment's figures came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Provenance {
    /// The version of `ids`.
    pub version: String,
    /// The command that was run, if the caller fills it in.
    pub command: String,
    /// The seeds.
    pub seeds: Vec<u64>,
    /// The data that was read.
    pub data: Vec<Source>,
    /// All settings of each model, and of each trial's encoder.
    pub settings: IndexMap<String, String>,
    /// The experiment's TOML.
    pub definition: String,
}

/// Files that were read as one table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Source {
    /// The SHA-256 of each file. A folder or a pipe has none.
    pub files: IndexMap<String, Option<String>>,
    /// How many rows they hold.
    pub rows: usize,
    /// A hash of the features, labels and times of those rows.
    pub content: String,
    /// Each column that is left out, and why.
    pub ignored: IndexMap<String, String>,
    /// The files and lines that were passed over.
    pub notes: Vec<String>,
}

impl Provenance {
    pub(super) fn new(seeds: impl IntoIterator<Item = u64>) -> Self {
        let version = env!("CARGO_PKG_VERSION").to_owned();
        Self { version, seeds: seeds.into_iter().collect(), ..Self::default() }
    }
}

impl Source {
    pub(super) fn of<'a>(
        inputs: impl Iterator<Item = (&'a str, &'a Input)>,
        table: &Table,
        row_hashes: &[u128],
    ) -> Result<Self, DataError> {
        let labels: Vec<_> = table.label_counts().collect();
        let mut content = Sha256::new_with_prefix(format!("{:?}{labels:?}", table.recipe()));
        for (hash, label) in row_hashes.iter().zip(table.labels()?) {
            content.update((hash ^ u128::from(label)).to_le_bytes());
        }
        table.times()?.iter().flatten().for_each(|time| content.update(time.to_le_bytes()));
        Ok(Self {
            files: inputs.map(|(name, input)| (name.to_owned(), sha256(input))).collect(),
            rows: table.len(),
            content: hex(content),
            ignored: table.recipe().ignored.iter().cloned().collect(),
            notes: table.notes().to_vec(),
        })
    }
}

pub(super) fn sha256(input: &Input) -> Option<String> {
    let digest = |mut bytes: Box<dyn BufRead + '_>| -> io::Result<String> {
        let mut hasher = Sha256::new();
        while let chunk @ [_, ..] = bytes.fill_buf()? {
            let length = chunk.len();
            hasher.update(chunk);
            bytes.consume(length);
        }
        Ok(hex(hasher))
    };
    match input {
        Input::Path(path) if path.is_file() => {
            digest(Box::new(BufReader::new(File::open(path).ok()?))).ok()
        }
        Input::Bytes(_, bytes) => digest(Box::new(&bytes[..])).ok(),
        _ => None,
    }
}

pub(super) fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
