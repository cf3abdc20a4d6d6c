use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::updatable::Kept;
use crate::{FitError, Seed};

/// Watches a fit. Stages come one at a time; [`Progress::advance`] may come from any thread.
pub trait Progress: Send + Sync {
    /// A stage of at most `steps` steps begins.
    fn begin(&self, stage: &str, steps: u64);

    /// Some steps are done. [`ControlFlow::Break`] cancels the fit.
    fn advance(&self, steps: u64) -> ControlFlow<()>;

    /// The stage is over.
    fn end(&self);
}

/// Something that a fit decided or measured, and that its user may want to see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// A choice in words, such as a stop reason.
    Text(String),
    /// One figure, such as the chosen ridge.
    Number(f64),
    /// A figure for each step, such as the error by iteration.
    Curve(Vec<f64>),
    /// How much each feature matters, numbers first and then categories. More is more.
    Importance(Vec<f64>),
}

/// What a fit needs besides settings and samples: a seed, and somewhere to report to.
#[derive(Clone)]
pub struct Run {
    seed: Seed,
    progress: Option<Arc<dyn Progress>>,
    findings: Arc<Mutex<Vec<(String, Finding)>>>,
    pub(crate) kept: Option<Arc<Kept>>,
}

impl Run {
    /// A run that nobody watches.
    pub fn new(seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), progress: None, findings: Arc::default(), kept: None }
    }

    /// The same run, watched by `progress`.
    pub fn watched_by(self, progress: Arc<dyn Progress>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// A run for one part of a composite: the same watcher, another seed, its own findings.
    pub fn part(&self, name: &str) -> Self {
        self.reseeded(self.seed.child(name))
    }

    /// A run with the same watcher, this `seed`, and no findings yet.
    pub fn reseeded(&self, seed: impl Into<Seed>) -> Self {
        Self { progress: self.progress.clone(), ..Self::new(seed) }
    }

    /// The source of every random choice.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Begins a stage of at most `steps` steps, which ends when the result is dropped.
    pub fn stage(&self, name: &str, steps: usize) -> Stage<'_> {
        let progress = self.progress.as_deref();
        if let Some(progress) = progress {
            progress.begin(name, steps as u64);
        }
        Stage { progress }
    }

    /// Records a finding, in place of an earlier one of that name.
    pub fn report(&self, name: &str, finding: Finding) {
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        findings.retain(|(earlier, _)| earlier != name);
        findings.push((name.to_owned(), finding));
    }

    /// What has been reported so far, in order.
    pub fn findings(&self) -> Vec<(String, Finding)> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The finding called `name`.
    pub fn finding(&self, name: &str) -> Option<Finding> {
        self.findings().into_iter().find(|(found, _)| found == name).map(|(_, finding)| finding)
    }
}

/// A stage of a [`Run`] that is under way.
pub struct Stage<'a> {
    progress: Option<&'a dyn Progress>,
}

impl Stage<'_> {
    /// Counts finished steps, and fails if the watcher wants the fit to stop.
    pub fn advance(&self, steps: usize) -> Result<(), FitError> {
        match self.progress.map(|progress| progress.advance(steps as u64)) {
            Some(ControlFlow::Break(())) => Err(FitError::Cancelled),
            _ => Ok(()),
        }
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if let Some(progress) = self.progress {
            progress.end();
        }
    }
}
