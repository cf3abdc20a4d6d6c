use std::sync::Arc;

use crate::{
    Algorithm, Error, FALSE_ALARM_RATE, FileProblem, Fitted, Record, Settings, Trainer, Updater,
};

/// Algorithms by name. Start from [`Registry::built_in`], and add your own with [`Registry::with`].
#[derive(Clone, Default)]
pub struct Registry {
    algorithms: Vec<(String, Arc<dyn Algorithm>)>,
}

impl Registry {
    /// This registry with `algorithm` under `name`, in place of any that had the name.
    pub fn with(mut self, name: &str, algorithm: impl Algorithm + 'static) -> Self {
        self.algorithms.retain(|(taken, _)| taken != name);
        self.algorithms.push((name.to_owned(), Arc::new(algorithm)));
        self
    }

    /// Each name and its algorithm, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &dyn Algorithm)> {
        self.algorithms.iter().map(|(name, algorithm)| (name.as_str(), algorithm.as_ref()))
    }

    /// The algorithm `name`, with `changes` to its default settings. Every algorithm takes
    /// [`FALSE_ALARM_RATE`] among them, which is a fraction, or null for no budget.
    pub fn trainer(&self, name: &str, changes: &Settings) -> Result<Trainer, Error> {
        let algorithm = self.find(name).ok_or_else(|| {
            let known = self.iter().map(|(name, _)| name.to_owned()).collect();
            Error::UnknownAlgorithm { name: name.to_owned(), known }
        })?;
        let mut changes = changes.clone();
        let rate = changes.remove(FALSE_ALARM_RATE).unwrap_or(algorithm.false_alarm_rate().into());
        let budget = serde_json::from_value(rate.clone()).map_err(|cause| Error::BadSetting {
            owner: name.to_owned(),
            key: FALSE_ALARM_RATE.to_owned(),
            cause: cause.to_string(),
        })?;
        let (learner, mut settings) = algorithm.configure(name, &changes, self)?;
        if !rate.is_null() || algorithm.false_alarm_rate().is_some() {
            settings.set(FALSE_ALARM_RATE, rate);
        }
        let (version, updater) = (algorithm.version(), algorithm.updater());
        Ok(Trainer { name: name.to_owned(), version, settings, learner, updater, budget })
    }

    /// The classifier that `record` holds.
    pub fn load(&self, record: &Record) -> Result<Fitted, FileProblem> {
        let name = record.name.clone();
        let algorithm =
            self.find(&name).ok_or_else(|| FileProblem::UnknownAlgorithm(name.clone()))?;
        let version = algorithm.version();
        if record.version > version {
            return Err(FileProblem::Newer { what: name, found: record.version, known: version });
        }
        let settings = serde_json::from_str(&record.settings).map_err(FileProblem::damaged)?;
        let classifier = algorithm.load(record, self)?;
        if !classifier.is_consistent() {
            return Err(FileProblem::damaged("the classifier's parts do not fit together"));
        }
        let calibration = record.calibration.clone();
        Ok(Fitted { name, version, settings, classifier, calibration, held_out: None })
    }

    /// How models of the algorithm `name` are updated and merged.
    pub fn updater(&self, name: &str) -> Result<Updater, Error> {
        self.find(name).and_then(Algorithm::updater).ok_or_else(|| {
            let able = self.iter().filter(|(_, algorithm)| algorithm.updater().is_some());
            let able = able.map(|(name, _)| name.to_owned()).collect();
            Error::NotUpdatable { name: name.to_owned(), able }
        })
    }

    fn find(&self, wanted: &str) -> Option<&dyn Algorithm> {
        self.iter().find(|&(name, _)| name == wanted).map(|(_, algorithm)| algorithm)
    }
}
