//! Learners and classifiers whose types are known only at run time.

use std::sync::Arc;

use ids_core::{Classifier, Dataset, FitError, Learner, Run, Samples, Traits, Updatable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Calibration, Error, FileProblem, Registry, Settings, Updater, codec};

/// An entry of a [`Registry`]. [`Plain`] makes one of any [`Learner`] that serde can store; a
/// composite implements this itself, and finds its parts in the registry.
pub trait Algorithm: Send + Sync {
    /// What it is, in one line.
    fn summary(&self) -> &str;

    /// The version of its payload. Raise it when the payload changes, and keep reading the old.
    fn version(&self) -> u32 {
        1
    }

    /// A learner with `changes` to the default settings, and all of its settings. Errors call
    /// the algorithm `name`.
    fn configure(
        &self,
        name: &str,
        changes: &Settings,
        registry: &Registry,
    ) -> Result<(Arc<dyn StoredLearner>, Settings), Error>;

    /// Reads what [`Stored::payload`] wrote, at the record's version.
    fn load(&self, record: &Record, registry: &Registry) -> Result<Box<dyn Stored>, FileProblem>;

    /// How its models are updated and merged, if they can be.
    fn updater(&self) -> Option<Updater> {
        None
    }

    /// The false-alarm budget that it has unless told otherwise.
    fn false_alarm_rate(&self) -> Option<f64> {
        None
    }
}

/// A [`Learner`] whose model can go in a file, in a form that can be boxed.
pub trait StoredLearner: Send + Sync {
    /// As [`Learner::traits`].
    fn traits(&self) -> Traits;

    /// As [`Learner::sample`].
    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError>;

    /// As [`Learner::learn`].
    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Box<dyn Stored>, FitError>;
}

/// A classifier that can go in a file.
pub trait Stored: Classifier {
    /// All that it has learned.
    fn payload(&self) -> Result<Vec<u8>, FileProblem>;
}

impl<C: Classifier + Serialize> Stored for C {
    fn payload(&self) -> Result<Vec<u8>, FileProblem> {
        codec::encode(self)
    }
}

impl<L: Learner<Model: Stored + 'static> + Send> StoredLearner for L {
    fn traits(&self) -> Traits {
        Learner::traits(self)
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        Learner::sample(self, samples, run)
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Box<dyn Stored>, FitError> {
        Ok(Box::new(Learner::learn(self, samples, run)?))
    }
}

/// A classifier as a file holds it. A composite nests such records in its payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The algorithm's name in the registry.
    pub name: String,
    /// The version of the payload.
    pub version: u32,
    /// The settings, as JSON, so that a new setting leaves old files readable.
    pub settings: String,
    /// What was learned.
    #[serde(with = "serde_bytes")]
    pub payload: Vec<u8>,
    /// Its false-alarm budget, if it has one.
    pub calibration: Option<Calibration>,
}

/// The [`Algorithm`] of a learner whose settings and model serde can store.
pub struct Plain<L> {
    summary: &'static str,
    defaults: L,
    updater: Option<Updater>,
    false_alarm_rate: Option<f64>,
}

impl<L> Plain<L> {
    /// An algorithm with these default settings.
    pub fn new(summary: &'static str, defaults: L) -> Self {
        Self { summary, defaults, updater: None, false_alarm_rate: None }
    }

    /// The same, for a learner that hands its model's sums to [`Run::keep`], so that the model can
    /// be updated and merged.
    pub fn online(summary: &'static str, defaults: L) -> Self
    where
        L: Learner<Model: Serialize + DeserializeOwned + 'static>,
        L::Model: Updatable<Sums: Serialize + DeserializeOwned>,
    {
        Self { updater: Some(Updater::of::<L::Model>()), ..Self::new(summary, defaults) }
    }

    /// The same algorithm, with this false-alarm budget by default.
    pub fn within(self, false_alarm_rate: f64) -> Self {
        Self { false_alarm_rate: Some(false_alarm_rate), ..self }
    }
}

impl<L> Algorithm for Plain<L>
where
    L: Learner<Model: Serialize + DeserializeOwned> + Serialize + DeserializeOwned + Send + 'static,
{
    fn summary(&self) -> &str {
        self.summary
    }

    fn configure(
        &self,
        name: &str,
        changes: &Settings,
        _: &Registry,
    ) -> Result<(Arc<dyn StoredLearner>, Settings), Error> {
        let learner = changes.apply(name, &self.defaults)?;
        let settings = Settings::of(&learner);
        Ok((Arc::new(learner), settings))
    }

    fn load(&self, record: &Record, _: &Registry) -> Result<Box<dyn Stored>, FileProblem> {
        Ok(Box::new(codec::decode::<L::Model>(&record.payload)?))
    }

    fn updater(&self) -> Option<Updater> {
        self.updater
    }

    fn false_alarm_rate(&self) -> Option<f64> {
        self.false_alarm_rate
    }
}
