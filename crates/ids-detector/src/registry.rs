use std::sync::Arc;

use crate::{Algorithm, Error, FileProblem, Fitted, Record, Settings, Trainer};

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

    /// The algorithm `name`, with `changes` to its default settings.
    pub fn trainer(&self, name: &str, changes: &Settings) -> Result<Trainer, Error> {
        let algorithm = self.find(name).ok_or_else(|| {
            let known = self.iter().map(|(name, _)| name.to_owned()).collect();
            Error::UnknownAlgorithm { name: name.to_owned(), known }
        })?;
        let (learner, settings) = algorithm.configure(name, changes, self)?;
        let (version, updater) = (algorithm.version(), algorithm.updater());
        Ok(Trainer { name: name.to_owned(), version, settings, learner, updater })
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
        Ok(Fitted { name, version, settings, classifier })
    }

    fn find(&self, wanted: &str) -> Option<&dyn Algorithm> {
        self.iter().find(|&(name, _)| name == wanted).map(|(_, algorithm)| algorithm)
    }
}
