//! [`TwoStage`] as an algorithm whose stages are any two others of the registry.

use std::sync::Arc;

use serde::{Serialize, Serializer, ser};

use crate::{
    Algorithm, Error, FileProblem, Fitted, Record, Registry, Settings, Stored, StoredLearner,
    TwoStage, TwoStageModel, codec,
};

/// The settings `first` and `second` name the stages' algorithms, and `first.KEY` and
/// `second.KEY` are their own settings.
pub(crate) struct Stages {
    summary: &'static str,
    defaults: [(&'static str, &'static str); 2],
}

impl Stages {
    pub fn new(summary: &'static str, first: &'static str, second: &'static str) -> Self {
        Self { summary, defaults: [("first", first), ("second", second)] }
    }
}

impl Algorithm for Stages {
    fn summary(&self) -> &str {
        self.summary
    }

    fn configure(
        &self,
        name: &str,
        changes: &Settings,
        registry: &Registry,
    ) -> Result<(Arc<dyn StoredLearner>, Settings), Error> {
        let mut all = Settings::default();
        let [first, second] = self.defaults.map(|(stage, default)| {
            let algorithm = changes.get(stage).map_or(Some(default), |value| value.as_str());
            let algorithm = algorithm.filter(|&algorithm| algorithm != name).ok_or_else(|| {
                let cause = "it must be the name of another model".to_owned();
                Error::BadSetting { owner: name.to_owned(), key: stage.to_owned(), cause }
            })?;
            let mut own = Settings::default();
            for (key, value) in changes.iter() {
                if let Some((_, key)) = key.split_once('.').filter(|(prefix, _)| *prefix == stage) {
                    own.set(key, value.clone());
                }
            }
            let trainer = registry.trainer(algorithm, &own)?;
            all.set(stage, algorithm.into());
            trainer
                .settings()
                .iter()
                .for_each(|(key, value)| all.set(&format!("{stage}.{key}"), value.clone()));
            Ok::<_, Error>(trainer)
        });
        let learner = TwoStage { first: first?, second: second? };
        if let Some((key, _)) = changes.iter().find(|(key, _)| all.get(key).is_none()) {
            let known = all.iter().map(|(key, _)| key.clone()).collect();
            return Err(Error::UnknownSetting { owner: name.to_owned(), key: key.clone(), known });
        }
        Ok((Arc::new(learner), all))
    }

    fn load(&self, record: &Record, registry: &Registry) -> Result<Box<dyn Stored>, FileProblem> {
        let TwoStageModel { first, second } = codec::decode(&record.payload)?;
        // Nesting without end would overflow the stack.
        let load = |stage: Record| match stage.name == record.name {
            true => Err(FileProblem::damaged("it is a stage of itself")),
            false => registry.load(&stage),
        };
        Ok(Box::new(TwoStageModel { first: load(first)?, second: second.map(load).transpose()? }))
    }
}

/// As its [`Record`], so that a composite of fitted classifiers can derive its own.
impl Serialize for Fitted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.record().map_err(ser::Error::custom)?.serialize(serializer)
    }
}
