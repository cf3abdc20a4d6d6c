mod online;

use std::path::Path;

use ids_core::{Classifier, Finding, Learner, Run, Samples, Scores, blocks};
use ids_data::{Classes, Encoder, Encoding, Table};
use serde::{Deserialize, Serialize};

use self::online::Sums;
use crate::file::{self, Sections, Tag};
use crate::{Error, FileProblem, Fitted, Registry, Settings, Trainer, codec};

const ENCODER: Tag = *b"encoder ";
const CLASSIFIER: Tag = *b"model   ";
const PROVENANCE: Tag = *b"training";
const FINDINGS: Tag = *b"findings";
const SUMS: Tag = *b"sums    ";

/// A trained detector: all that is needed to go from a table to verdicts.
pub struct Model {
    encoder: Encoder,
    classifier: Fitted,
    provenance: Provenance,
    findings: Vec<(String, Finding)>,
    sums: Option<Sums>,
}

/// How a model was trained. It holds no time and no path, so one seed gives one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The version of `ids`.
    pub version: String,
    /// The seed.
    pub seed: u64,
    /// The settings of the encoder.
    pub encoding: Settings,
    /// The training rows of each class.
    pub class_rows: Vec<(String, usize)>,
}

impl Model {
    /// Fits an encoder and then a classifier to `table`. See also [`Model::train_with_sums`].
    pub fn train(
        table: &Table,
        encoding: &Encoding,
        trainer: &Trainer,
        run: &Run,
    ) -> Result<Self, Error> {
        let encoder = Encoder::fit(table, encoding)?;
        let samples = encoder.encode(table)?;
        // Rows that fit in one block are encoded once, and not for every pass.
        let classifier = if blocks(&samples).size_hint().0 == 1 {
            trainer.fit(&samples.dataset(0..samples.len())?, run)?
        } else {
            trainer.fit(&samples, run)?
        };
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            seed: run.seed().0,
            encoding: Settings::of(encoding),
            class_rows: Classes::counts(table, encoding.classes, encoding.normal.as_deref()),
        };
        Ok(Self { encoder, classifier, provenance, findings: run.findings(), sums: None })
    }

    /// What turns a table into the classifier's rows. Its recipe says how to read the table.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// What scores encoded rows.
    pub fn classifier(&self) -> &Fitted {
        &self.classifier
    }

    /// How it was trained.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// What the fit reported.
    pub fn findings(&self) -> &[(String, Finding)] {
        &self.findings
    }

    /// Scores every row of `table`, which is held in memory encoded.
    pub fn score(&self, table: &Table) -> Result<Scores, Error> {
        let features = self.encoder.encode(table)?.features(0..table.len())?;
        Ok(self.classifier.scores(features.rows())?)
    }

    /// Writes it to `path` in one step. It replaces a model file, and refuses to replace any other.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let sums = self.sums.as_ref().map(Sums::bytes).transpose()?;
        let save = || {
            let sections = [
                (ENCODER, to_json(&self.encoder)?),
                (CLASSIFIER, codec::encode(&self.classifier.record()?)?),
                (PROVENANCE, to_json(&self.provenance)?),
                (FINDINGS, codec::encode(&self.findings)?),
            ];
            let sections = sections.iter().map(|(tag, bytes)| (*tag, &bytes[..]));
            let sums = sums.as_deref().map(|bytes| (SUMS, bytes));
            file::write(path, &sections.chain(sums).collect::<Vec<_>>())
        };
        save().map_err(|problem| problem.at(path))
    }

    /// Reads what [`Model::save`] wrote. `registry` must have its algorithm.
    ///
    /// The sums are read only by an update, a merge or a save.
    pub fn load(path: &Path, registry: &Registry) -> Result<Self, Error> {
        let load = || {
            let mut sections = Sections::open(path)?;
            let classifier = registry.load(&codec::decode(&sections.read(CLASSIFIER)?)?)?;
            let encoder: Encoder = from_json(&sections.read(ENCODER)?)?;
            let fits = encoder.is_consistent()
                && encoder.layout() == *classifier.layout()
                && encoder.classes().names().len() == classifier.classes();
            if !fits {
                return Err(FileProblem::damaged("its encoder does not fit its classifier"));
            }
            let provenance = from_json(&sections.read(PROVENANCE)?)?;
            Ok(Self {
                encoder,
                classifier,
                provenance,
                findings: codec::decode(&sections.read(FINDINGS)?)?,
                sums: sections.has(SUMS).then(|| Sums::InFile(path.to_owned(), sections.into())),
            })
        };
        load().map_err(|problem| problem.at(path))
    }
}

/// The small sections are JSON, in which a later version can add fields.
fn to_json(value: &impl Serialize) -> Result<Vec<u8>, FileProblem> {
    Ok(serde_json::to_vec(value).map_err(std::io::Error::other)?)
}

fn from_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, FileProblem> {
    serde_json::from_slice(bytes).map_err(FileProblem::damaged)
}
