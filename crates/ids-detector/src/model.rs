mod assess;
mod online;
pub mod parts;

use std::io::{Cursor, Read, Seek};
use std::path::Path;

use ids_core::{Classifier, Finding, Learner, Run, Scores, in_one_block};
use ids_data::{Classes, Encoder, Encoding, Pace, Profile, Table};
use serde::{Deserialize, Serialize};

pub use self::assess::{Assessment, Explanation, Reason};
use self::online::Sums;
use crate::file::{self, Sections, Tag};
use crate::{
    Budget, Error, FALSE_ALARM_RATE, FileProblem, Fitted, Registry, Settings, Trainer, codec,
};

const ENCODER: Tag = *b"encoder ";
const CLASSIFIER: Tag = *b"model   ";
const PROVENANCE: Tag = *b"training";
const FINDINGS: Tag = *b"findings";
const PROFILE: Tag = *b"usual   ";
const SUMS: Tag = *b"sums    ";

/// A trained detector: all that is needed to go from a table to verdicts.
pub struct Model {
    encoder: Encoder,
    classifier: Fitted,
    provenance: Provenance,
    findings: Vec<(String, Finding)>,
    /// `None` if it has seen no normal row.
    profile: Option<Profile>,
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

impl Provenance {
    /// The training rows of all classes.
    pub fn rows(&self) -> usize {
        self.class_rows.iter().map(|(_, rows)| rows).sum()
    }

    /// The training rows of the class `name`.
    pub fn rows_of(&self, name: &str) -> usize {
        self.class_rows.iter().find(|(class, _)| class == name).map_or(0, |&(_, rows)| rows)
    }

    /// How many classes had training rows.
    pub fn classes(&self) -> usize {
        self.class_rows.iter().filter(|(_, rows)| *rows > 0).count()
    }

    fn new(seed: u64, encoding: &Encoding, class_rows: Vec<(String, usize)>) -> Self {
        let version = env!("CARGO_PKG_VERSION").to_owned();
        Self { version, seed, encoding: Settings::of(encoding), class_rows }
    }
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
        let classifier = match in_one_block(&samples)? {
            Some(all) => trainer.fit(&*all, run)?,
            None => trainer.fit(&samples, run)?,
        };
        let profile = encoder.profile(table)?;
        let class_rows = Classes::counts(table, encoding.classes, encoding.normal.as_deref());
        let provenance = Provenance::new(run.seed().0, encoding, class_rows);
        Ok(Self { encoder, classifier, provenance, findings: run.findings(), profile, sums: None })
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

    /// The same model with one more finding, in place of any of that name.
    pub fn with_finding(mut self, name: &str, finding: Finding) -> Self {
        self.findings.retain(|(earlier, _)| earlier != name);
        self.findings.push((name.to_owned(), finding));
        self
    }

    /// Scores every row of `table`, which is held in memory encoded.
    pub fn score(&self, table: &Table) -> Result<Scores, Error> {
        Ok(self.assess(table)?.into_scores())
    }

    /// The share of normal rows that may raise an alert, if it has a budget.
    pub fn false_alarm_rate(&self) -> Option<f64> {
        self.classifier.calibration().map(|calibration| calibration.budget().into())
    }

    /// How fast the normal rows of its training came, if they had times.
    pub fn pace(&self) -> Option<Pace> {
        self.profile.as_ref()?.pace
    }

    /// Moves its threshold to another budget. It must have been trained with one.
    pub fn set_false_alarm_rate(&mut self, rate: f64) -> Result<(), Error> {
        let budget = Budget::try_from(rate)?;
        let calibration = self.classifier.calibration.as_mut().ok_or(Error::NoBudget)?;
        calibration.check_covers(budget)?;
        calibration.set_budget(budget);
        self.classifier.settings.set(FALSE_ALARM_RATE, rate.into());
        Ok(())
    }

    /// Fails if it has too few normal rows for its budget, as a shard may, and so could never alert.
    pub fn check_ready(&self) -> Result<(), Error> {
        self.classifier.calibration().map_or(Ok(()), |it| it.check_covers(it.budget()))
    }

    /// Writes it to `path` in one step. It replaces a model file, and refuses to replace any other.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.with_sections(|sections| file::write(path, sections))?.map_err(|it| it.at(path))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.with_sections(|sections| Ok(file::bytes(sections)))??)
    }

    /// Reads what [`Model::save`] wrote. `registry` must have its algorithm.
    ///
    /// The sums are read only by an update, a merge or a save.
    pub fn load(path: &Path, registry: &Registry) -> Result<Self, Error> {
        let load = || {
            let mut sections = Sections::open(path)?;
            let model = Self::without_sums(&mut sections, registry)?;
            let sums = sections.has(SUMS).then(|| Sums::InFile(path.to_owned(), sections.into()));
            Ok(Self { sums, ..model })
        };
        load().map_err(|problem: FileProblem| problem.at(path))
    }

    /// Reads what [`Model::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8], registry: &Registry) -> Result<Self, Error> {
        let mut sections = Sections::new(Cursor::new(bytes))?;
        let model = Self::without_sums(&mut sections, registry)?;
        let sums = sections.has(SUMS).then(|| sections.read(SUMS)).transpose()?;
        Ok(Self { sums: sums.map(Sums::Held), ..model })
    }

    /// The outer error is one of reading its sums from the file that it came from.
    fn with_sections<T>(
        &self,
        write: impl FnOnce(&[(Tag, &[u8])]) -> Result<T, FileProblem>,
    ) -> Result<Result<T, FileProblem>, Error> {
        let sums = self.sums.as_ref().map(Sums::bytes).transpose()?;
        let encode = || {
            let sections = [
                (ENCODER, to_json(&self.encoder)?),
                (CLASSIFIER, codec::encode(&self.classifier.record()?)?),
                (PROVENANCE, to_json(&self.provenance)?),
                (FINDINGS, codec::encode(&self.findings)?),
                (PROFILE, codec::encode(&self.profile)?),
            ];
            let sections = sections.iter().map(|(tag, bytes)| (*tag, &bytes[..]));
            let sums = sums.as_deref().map(|bytes| (SUMS, bytes));
            write(&sections.chain(sums).collect::<Vec<_>>())
        };
        Ok(encode())
    }

    fn without_sums(
        sections: &mut Sections<impl Read + Seek>,
        registry: &Registry,
    ) -> Result<Self, FileProblem> {
        let classifier = registry.load(&codec::decode(&sections.read(CLASSIFIER)?)?)?;
        let encoder: Encoder = from_json(&sections.read(ENCODER)?)?;
        let profile: Option<Profile> = codec::decode(&sections.read(PROFILE)?)?;
        let fits = encoder.is_consistent()
            && profile.as_ref().is_none_or(|profile| profile.fits(&encoder.layout()))
            && encoder.layout() == *classifier.layout()
            && encoder.classes().names().len() == classifier.classes();
        if !fits {
            return Err(FileProblem::damaged("its encoder does not fit its classifier"));
        }
        let provenance = from_json(&sections.read(PROVENANCE)?)?;
        let findings = codec::decode(&sections.read(FINDINGS)?)?;
        Ok(Self { encoder, classifier, provenance, profile, findings, sums: None })
    }
}

/// The small sections are JSON, in which a later version can add fields.
fn to_json(value: &impl Serialize) -> Result<Vec<u8>, FileProblem> {
    Ok(serde_json::to_vec(value).map_err(std::io::Error::other)?)
}

fn from_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, FileProblem> {
    serde_json::from_slice(bytes).map_err(FileProblem::damaged)
}
