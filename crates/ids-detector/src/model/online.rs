//! Models that go on learning: updates, shards and merges.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use ids_core::{Finding, FitError, Run, Samples, in_one_block};
use ids_data::{Encoded, Encoder, Encoding, Pace, Profile, Table};
use serde::{Deserialize, Serialize};

use super::{Model, Provenance, SUMS};
use crate::budget::{HeldOut, Split};
use crate::file::Sections;
use crate::updater::{Change, Packed, Revised};
use crate::{Budget, Calibration, Error, Fitted, Registry, Trainer, Updater, codec};

/// The bytes of a model's sums, or where to find them.
pub(super) enum Sums {
    Held(Vec<u8>),
    /// Not read, as scoring has no use for them. The file stays open, so they are this model's
    /// even once another has been saved in its place.
    InFile(PathBuf, Mutex<Sections>),
}

/// What those bytes hold.
#[derive(Serialize, Deserialize)]
struct Kept {
    #[serde(with = "serde_bytes")]
    sums: Vec<u8>,
    /// With a budget: the rows to score again when the weights change.
    held_out: Option<HeldOut>,
}

/// A classifier after a change, before it is calibrated.
struct Revision {
    revised: Revised,
    held_out: Option<HeldOut>,
    encoder: Encoder,
    /// Counts of rows, each with its class in `encoder`.
    rows: Vec<(usize, usize)>,
    profile: Option<Profile>,
}

impl Sums {
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, Error> {
        match self {
            Self::Held(bytes) => Ok(bytes.into()),
            Self::InFile(path, sections) => {
                let read = sections.lock().unwrap_or_else(PoisonError::into_inner).read(SUMS);
                read.map(Cow::Owned).map_err(|problem| problem.at(path))
            }
        }
    }
}

impl Model {
    /// As [`Model::train`], and it keeps the sums if its algorithm can be updated.
    pub fn train_with_sums(
        table: &Table,
        encoding: &Encoding,
        trainer: &Trainer,
        run: &Run,
    ) -> Result<Self, Error> {
        let Some(updater) = trainer.updater else {
            return Self::train(table, encoding, trainer, run);
        };
        let run = run.keeping();
        let mut model = Self::train(table, encoding, trainer, &run)?;
        match (updater.take_sums)(&run) {
            Ok(sums) => model.keep(sums.ok_or(FitError::NoSums)?)?,
            // The fit is worth having without them.
            Err(problem) => {
                model.findings.push(("sums".into(), Finding::Text(format!("not kept: {problem}"))));
            }
        }
        Ok(model)
    }

    /// Whether it has the sums that updating and merging need.
    pub fn has_sums(&self) -> bool {
        self.sums.is_some()
    }

    /// Fails now, before any data is read, if it cannot be updated or merged.
    pub fn check_updatable(&self, registry: &Registry) -> Result<(), Error> {
        self.updater(registry).map(drop)
    }

    /// This model once it has learned `table` too, which may hold new classes, or only one.
    ///
    /// The weights of its rows so far are multiplied by `forgetting`, so 1 forgets nothing.
    pub fn update(
        &self,
        table: &Table,
        forgetting: f64,
        registry: &Registry,
        run: &Run,
    ) -> Result<Self, Error> {
        self.learn_more(table, forgetting, false, registry, run)
    }

    /// As [`Model::update`], but from now on the threshold and the usual values come from the
    /// normal rows of `table` alone. A model that cannot learn more uses them all for that.
    pub fn recalibrate(
        mut self,
        table: &Table,
        forgetting: f64,
        registry: &Registry,
        run: &Run,
    ) -> Result<Self, Error> {
        let budget = self.budget().ok_or(Error::NoBudget)?;
        if self.check_updatable(registry).is_ok() {
            return self.learn_more(table, forgetting, true, registry, run);
        }
        let samples = self.encoder.encode(table)?;
        let split = Split::whole(&samples, budget, run.seed())?;
        budget.require(budget.fewest_rows(), split.normal_rows)?;
        run.report("held_out", Finding::Text(split.describe()));
        self.classifier = self.classifier.calibrated(split.held_out, budget)?;
        self.profile = self.encoder.profile(table)?;
        self.findings = self.findings_after(run);
        Ok(self)
    }

    fn learn_more(
        &self,
        table: &Table,
        forgetting: f64,
        recalibrates: bool,
        registry: &Registry,
        run: &Run,
    ) -> Result<Self, Error> {
        let revise = self.updater(registry)?.revise;
        let (encoder, samples) = (self.encoder.with_labels_of(table)?, self.encoder.encode(table)?);
        let (packed, old) = self.unpacked()?;
        let learn =
            |samples: &dyn Samples| revise(packed, Change::Update { samples, forgetting }, run);
        let (revised, new) = self.holding_out(&samples, recalibrates, run, learn)?;
        let held_out = if recalibrates { new } else { self.joined(old, forgetting, new)? };
        let profile = match &self.profile {
            Some(_) if !recalibrates => {
                self.profile_at(Pace::pooled(self.pace(), Pace::of(table, encoder.classes())?))
            }
            _ => self.encoder.profile(table)?,
        };
        let rows = self.class_rows().zip(0..).chain(class_rows(&samples)?.zip(0..)).collect();
        self.revised(Revision { revised, held_out, encoder, rows, profile }, run)
    }

    /// A model of `table` alone, with this one's encoder, hidden layer, ridge and usual values.
    pub fn shard(&self, table: &Table, registry: &Registry, run: &Run) -> Result<Self, Error> {
        let revise = self.updater(registry)?.revise;
        let encoder = self.encoder.without_labels().with_labels_of(table)?;
        let (samples, (packed, _)) = (self.encoder.encode(table)?, self.unpacked()?);
        let learn = |samples: &dyn Samples| revise(packed, Change::Shard(samples), run);
        let (revised, held_out) = self.holding_out(&samples, false, run, learn)?;
        let rows = class_rows(&samples)?.zip(0..).collect();
        let profile = self.profile_at(Pace::of(table, encoder.classes())?);
        self.revised(Revision { revised, held_out, encoder, rows, profile }, run)
    }

    /// The model of the rows of both. They must be alike, as [`Model::shard`] makes them.
    pub fn merge(&self, other: &Self, registry: &Registry, run: &Run) -> Result<Self, Error> {
        if let Some(what) = self.difference(other) {
            return Err(Error::Unlike(what));
        }
        let revise = self.updater(registry)?.revise;
        let (encoder, classes) = self.encoder.joined_with(&other.encoder)?;
        let rows = self.class_rows().zip(0..).chain(other.class_rows().zip(classes.clone()));
        let ((packed, own), (other_packed, others)) = (self.unpacked()?, other.unpacked()?);
        let revised = revise(packed, Change::Merge { other: other_packed, classes }, run)?;
        let held_out = self.joined(own, 1.0, others)?;
        let pace = Pace::pooled(self.pace(), other.pace());
        let profile = self.profile_at(pace).or_else(|| other.profile_at(pace));
        self.revised(Revision { revised, held_out, encoder, rows: rows.collect(), profile }, run)
    }

    /// Its usual values, for traffic of another pace.
    fn profile_at(&self, pace: Option<Pace>) -> Option<Profile> {
        self.profile.clone().map(|profile| Profile { pace, ..profile })
    }

    fn budget(&self) -> Option<Budget> {
        self.classifier.calibration().map(Calibration::budget)
    }

    /// What `learn` makes of `samples`, less the rows that a budget holds out, and those rows.
    fn holding_out(
        &self,
        samples: &dyn Samples,
        must_suffice: bool,
        run: &Run,
        learn: impl FnOnce(&dyn Samples) -> Result<Revised, Error>,
    ) -> Result<(Revised, Option<HeldOut>), Error> {
        let Some(budget) = self.budget() else { return Ok((learn(samples)?, None)) };
        let block = in_one_block(samples)?;
        let samples = block.as_deref().map_or(samples, |all| all);
        // Each of a run of updates draws afresh.
        let split = Split::new(samples, budget, run.seed().nth(self.class_rows().sum()))?;
        if must_suffice {
            budget.require(Split::fewest_rows(budget), split.normal_rows)?;
        }
        Ok((split.learn_rest(learn)?, Some(split.held_out)))
    }

    fn joined(
        &self,
        own: Option<HeldOut>,
        forgetting: f64,
        other: Option<HeldOut>,
    ) -> Result<Option<HeldOut>, Error> {
        let Some(budget) = self.budget() else { return Ok(None) };
        let (own, other) = own.zip(other).ok_or(Error::NoSums)?;
        Ok(Some(own.joined(forgetting, &other, budget)?))
    }

    /// The first difference that shows without a look at the classifiers themselves.
    fn difference(&self, other: &Self) -> Option<String> {
        let (left, right) = (&self.classifier, &other.classifier);
        if left.name != right.name {
            return Some(format!("algorithms, {} and {}", left.name, right.name));
        }
        let setting = left.settings.iter().find_map(|(key, value)| {
            let other = right.settings.get(key).filter(|&other| other != value)?;
            Some(format!("settings of {key}, {value} and {other}"))
        });
        setting.or_else(|| self.encoder.difference(&other.encoder).map(str::to_owned))
    }

    fn updater(&self, registry: &Registry) -> Result<Updater, Error> {
        let updater = registry.updater(self.classifier.name())?;
        self.sums.as_ref().map(|_| updater).ok_or(Error::NoSums)
    }

    pub(super) fn keep(&mut self, sums: Vec<u8>) -> Result<(), Error> {
        let kept = Kept { sums, held_out: self.classifier.held_out.take() };
        self.sums = Some(Sums::Held(codec::encode(&kept)?));
        Ok(())
    }

    fn unpacked(&self) -> Result<(Packed, Option<HeldOut>), Error> {
        let Kept { sums, held_out } =
            codec::decode(&self.sums.as_ref().ok_or(Error::NoSums)?.bytes()?)?;
        Ok((Packed { payload: self.classifier.classifier.payload()?, sums }, held_out))
    }

    /// The rows that it has learned of each of its classes.
    fn class_rows(&self) -> impl Iterator<Item = usize> {
        self.encoder.classes().names().iter().map(|name| self.provenance.rows_of(name))
    }

    fn revised(&self, revision: Revision, run: &Run) -> Result<Self, Error> {
        let Revision { revised: (classifier, sums), held_out, encoder, rows, profile } = revision;
        let Fitted { name, version, settings, .. } = &self.classifier;
        let (name, version, settings) = (name.clone(), *version, settings.clone());
        let mut classifier =
            Fitted { name, version, settings, classifier, calibration: None, held_out: None };
        if let Some((held_out, budget)) = held_out.zip(self.budget()) {
            let kept = format!("{} normal rows", held_out.features.rows().len());
            run.report("held_out", Finding::Text(kept));
            classifier = classifier.calibrated(held_out, budget)?;
        }

        let mut class_rows: Vec<_> =
            encoder.classes().names().iter().map(|name| (name.clone(), 0)).collect();
        rows.into_iter().for_each(|(rows, class)| class_rows[class].1 += rows);
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let provenance = Provenance { version, class_rows, ..self.provenance.clone() };
        let findings = self.findings_after(run);
        let mut model = Self { encoder, classifier, provenance, findings, profile, sums: None };
        model.keep(sums)?;
        Ok(model)
    }

    /// What the first fit found still describes the hidden layer, unless it was found again.
    fn findings_after(&self, run: &Run) -> Vec<(String, Finding)> {
        let earlier = self.findings.iter().filter(|(name, _)| run.finding(name).is_none());
        earlier.cloned().chain(run.findings()).collect()
    }
}

fn class_rows(samples: &Encoded<'_>) -> Result<impl Iterator<Item = usize>, Error> {
    Ok(samples.class_weights()?.into_iter().map(|rows| rows as usize))
}
