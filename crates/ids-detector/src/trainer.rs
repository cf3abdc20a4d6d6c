//! A registered algorithm with its settings and budget, and what it fits.

use std::sync::Arc;

use ids_core::{
    Classifier, Finding, FitError, InputError, Layout, Learner, RowWeights, Rows, Run, Samples,
    Scale, Traits,
};

use crate::budget::{HeldOut, Split};
use crate::{Budget, Calibration, FileProblem, Record, Settings, Stored, StoredLearner, Updater};

/// A registered algorithm with its settings, from [`Registry::trainer`](crate::Registry::trainer).
#[derive(Clone)]
pub struct Trainer {
    pub(crate) name: String,
    pub(crate) version: u32,
    pub(crate) settings: Settings,
    pub(crate) learner: Arc<dyn StoredLearner>,
    pub(crate) updater: Option<Updater>,
    pub(crate) budget: Option<Budget>,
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

    /// Its false-alarm budget.
    pub fn budget(&self) -> Option<Budget> {
        self.budget
    }

    pub(crate) fn fitted(&self, classifier: Box<dyn Stored>) -> Fitted {
        let (name, version, settings) = (self.name.clone(), self.version, self.settings.clone());
        Fitted { name, version, settings, classifier, calibration: None, held_out: None }
    }
}

/// With a budget it reports which normal rows were `held_out`.
impl Learner for Trainer {
    type Model = Fitted;

    fn traits(&self) -> Traits {
        let mut traits = self.learner.traits();
        if self.budget.is_some() {
            traits.row_weights = RowWeights::Statistical;
        }
        traits
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<Fitted, FitError> {
        let Some(budget) = self.budget else {
            return Ok(self.fitted(self.learner.learn(samples, run)?));
        };
        let split = Split::new(samples, budget, run.seed())?;
        budget.require(Split::fewest_rows(budget), split.normal_rows)?;
        let classifier = split.learn_rest(|rest| self.learner.learn(rest, run))?;
        run.report("held_out", Finding::Text(split.describe()));
        Ok(self.fitted(classifier).calibrated(split.held_out, budget)?)
    }
}

/// A classifier that knows which algorithm made it. With a budget, an attack class wins only in
/// rows whose p-value is within it.
pub struct Fitted {
    pub(crate) name: String,
    pub(crate) version: u32,
    pub(crate) settings: Settings,
    pub(crate) classifier: Box<dyn Stored>,
    pub(crate) calibration: Option<Calibration>,
    /// The rows behind the calibration, on their way from a fit to a model's sums.
    pub(crate) held_out: Option<HeldOut>,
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

    /// What keeps it within its false-alarm budget, if it has one.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibration.as_ref()
    }

    /// Its form in a file. [`Registry::load`](crate::Registry::load) is the way back.
    pub fn record(&self) -> Result<Record, FileProblem> {
        Ok(Record {
            name: self.name.clone(),
            version: self.version,
            settings: serde_json::to_string(&self.settings).map_err(std::io::Error::other)?,
            payload: self.classifier.payload()?,
            calibration: self.calibration.clone(),
        })
    }

    pub(crate) fn calibrated(self, held_out: HeldOut, budget: Budget) -> Result<Self, InputError> {
        let calibration = Calibration::new(&*self.classifier, held_out.features.rows(), budget)?;
        Ok(Self { calibration: Some(calibration), held_out: Some(held_out), ..self })
    }
}

impl Classifier for Fitted {
    fn layout(&self) -> &Layout {
        self.classifier.layout()
    }

    fn classes(&self) -> usize {
        self.classifier.classes()
    }

    fn scale(&self) -> Scale {
        if self.calibration.is_some() { Scale::Logit } else { self.classifier.scale() }
    }

    fn is_consistent(&self) -> bool {
        self.classifier.is_consistent()
    }

    fn score_block(&self, rows: Rows<'_>, scores: &mut [f32]) {
        self.classifier.score_block(rows, scores);
        if let Some(calibration) = &self.calibration {
            calibration.apply(self.classifier.scale(), self.classes(), scores);
        }
    }

    fn recognises(&self, rows: Rows<'_>) -> Vec<bool> {
        self.classifier.recognises(rows)
    }
}
