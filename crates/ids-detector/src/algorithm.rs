//! Learners and classifiers whose types are known only at run time.

use std::sync::Arc;

use ids_core::{Classifier, FitError, Learner, Run, Samples, Traits, Updatable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, FileProblem, Registry, Settings, Updater, codec};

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
}

/// A [`Learner`] whose model can go in a file, in a form that can be boxed.
pub trait StoredLearner: Send + Sync {
    /// As [`Learner::traits`].
    fn traits(&self) -> Traits;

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
}

/// The [`Algorithm`] of a learner whose settings and model serde can store.
pub struct Plain<L> {
    summary: &'static str,
    defaults: L,
    updater: Option<Updater>,
}

impl<L> Plain<L> {
    /// An algorithm with these default settings.
    pub fn new(summary: &'static str, defaults: L) -> Self {
        Self { summary, defaults, updater: None }
    }

    /// The same, for a learner that hands its model's sums to [`Run::keep`], so that the model can
    /// be updated and merged.
    pub fn online(summary: &'static str, defaults: L) -> Self
    where
        L: Learner<Model: Serialize + DeserializeOwned + 'static>,
        L::Model: Updatable<Sums: Serialize + DeserializeOwned>,
    {
        Self { summary, defaults, updater: Some(Updater::of::<L::Model>()) }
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
}

/// A registered algorithm with its settings, from [`Registry::trainer`].
#[derive(Clone)]
pub struct Trainer {
    pub(crate) name: String,
    pub(crate) version: u32,
    pub(crate) settings: Settings,
    pub(crate) learner: Arc<dyn StoredLearner>,
    pub(crate) updater: Option<Updater>,
}

impl Trainer {
    /// The algorithm's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of its settings, defaults included.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }
}

impl Learner for Trainer {
    type Model = Fitted;

    fn traits(&self) -> Traits {
        self.learner.traits()
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Fitted, FitError> {
        let classifier = self.learner.learn(samples, run)?;
        let (name, settings) = (self.name.clone(), self.settings.clone());
        Ok(Fitted { name, version: self.version, settings, classifier })
    }
}

/// A classifier that knows which algorithm made it.
pub struct Fitted {
    pub(crate) name: String,
    pub(crate) version: u32,
    pub(crate) settings: Settings,
    pub(crate) classifier: Box<dyn Stored>,
}

impl Fitted {
    /// The algorithm's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its form in a file. [`Registry::load`] is the way back.
    pub fn record(&self) -> Result<Record, FileProblem> {
        let settings = serde_json::to_string(&self.settings).map_err(std::io::Error::other)?;
        let payload = self.classifier.payload()?;
        Ok(Record { name: self.name.clone(), version: self.version, settings, payload })
    }
}

ids_core::delegate_classifier!(Fitted, |fitted| fitted.classifier);
