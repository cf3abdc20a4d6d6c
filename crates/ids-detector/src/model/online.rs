//! Models that go on learning: updates, shards and merges.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use ids_core::{Finding, FitError, Run, Samples};
use ids_data::{Encoded, Encoder, Encoding, Table};

use super::{Model, Provenance, SUMS};
use crate::file::Sections;
use crate::updater::{Change, Packed};
use crate::{Error, Fitted, Registry, Trainer, Updater};

/// The bytes of a model's sums, or where to find them.
pub(super) enum Sums {
    Held(Vec<u8>),
    /// Not read, as scoring has no use for them. The file stays open, so they are this model's
    /// even once another has been saved in its place.
    InFile(PathBuf, Mutex<Sections>),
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
            Ok(bytes) => model.sums = Some(Sums::Held(bytes.ok_or(FitError::NoSums)?)),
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
        let encoder = self.encoder.with_labels_of(table)?;
        let samples = &self.encoder.encode(table)?;
        let rows = self.class_rows().zip(0..).chain(class_rows(samples)?.zip(0..));
        self.revised(Change::Update { samples, forgetting }, encoder, rows, registry, run)
    }

    /// A model of `table` alone, with this one's encoder, hidden layer and ridge.
    pub fn shard(&self, table: &Table, registry: &Registry, run: &Run) -> Result<Self, Error> {
        let encoder = self.encoder.without_labels().with_labels_of(table)?;
        let samples = &self.encoder.encode(table)?;
        self.revised(Change::Shard(samples), encoder, class_rows(samples)?.zip(0..), registry, run)
    }

    /// The model of the rows of both. They must be alike, as [`Model::shard`] makes them.
    pub fn merge(&self, other: &Self, registry: &Registry, run: &Run) -> Result<Self, Error> {
        if let Some(what) = self.difference(other) {
            return Err(Error::Unlike(what));
        }
        let (encoder, classes) = self.encoder.joined_with(&other.encoder)?;
        let rows = self.class_rows().zip(0..).chain(other.class_rows().zip(classes.clone()));
        let change = Change::Merge { other: other.packed()?, classes };
        self.revised(change, encoder, rows, registry, run)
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
        let name = self.classifier.name();
        let able = || registry.iter().filter_map(|(name, it)| Some((name, it.updater()?)));
        let (_, updater) = able().find(|&(able, _)| able == name).ok_or_else(|| {
            let able = able().map(|(name, _)| name.to_owned()).collect();
            Error::NotUpdatable { name: name.to_owned(), able }
        })?;
        self.sums.as_ref().map(|_| updater).ok_or(Error::NoSums)
    }

    fn packed(&self) -> Result<Packed, Error> {
        let sums = self.sums.as_ref().ok_or(Error::NoSums)?.bytes()?.into_owned();
        Ok(Packed { payload: self.classifier.classifier.payload()?, sums })
    }

    /// The rows that it has learned of each of its classes.
    fn class_rows(&self) -> impl Iterator<Item = usize> {
        let counted = |name| self.provenance.class_rows.iter().find(|(class, _)| class == name);
        self.encoder.classes().names().iter().map(move |name| counted(name).map_or(0, |it| it.1))
    }

    /// The model after `change`. `rows` are counts, each with its class in the new `encoder`.
    fn revised(
        &self,
        change: Change<'_>,
        encoder: Encoder,
        rows: impl Iterator<Item = (usize, usize)>,
        registry: &Registry,
        run: &Run,
    ) -> Result<Self, Error> {
        let (classifier, sums) = (self.updater(registry)?.revise)(self.packed()?, change, run)?;
        let Fitted { name, version, settings, .. } = &self.classifier;
        let classifier = Fitted {
            name: name.clone(),
            version: *version,
            settings: settings.clone(),
            classifier,
        };

        let mut class_rows: Vec<_> =
            encoder.classes().names().iter().map(|name| (name.clone(), 0)).collect();
        rows.for_each(|(rows, class)| class_rows[class].1 += rows);
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let provenance = Provenance { version, class_rows, ..self.provenance.clone() };

        // What the first fit found still describes the hidden layer, unless it was found again.
        let mut findings = self.findings.clone();
        findings.retain(|(name, _)| run.finding(name).is_none());
        findings.extend(run.findings());
        Ok(Self { encoder, classifier, provenance, findings, sums: Some(Sums::Held(sums)) })
    }
}

fn class_rows(samples: &Encoded<'_>) -> Result<impl Iterator<Item = usize>, Error> {
    Ok(samples.class_weights()?.into_iter().map(|rows| rows as usize))
}
