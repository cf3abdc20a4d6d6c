use ids_core::{Dataset, Finding, FitError, Learner, Run, Samples, Traits, Weighting};
use ids_elm::Ridge;
use serde::{Deserialize, Serialize};

use crate::tuning::{AnalyticSearch, LeaveOneOut, PaperSearch, tune};
use crate::{KernelElm, KernelModel, Method};

/// The Gaussian kernel ELM with a tuned width for each feature (Jaiganesh and Sumathi).
///
/// It reports what [`KernelElm`] does, and `q2` from the start on, the `stop_reason` and a
/// `feature_ranking`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TunedKernelElm {
    /// How the widths are tuned.
    pub tuner: Tuner,
    /// How many distinct rows they are tuned on, shared equally among the classes.
    pub sample: usize,
    /// The most steps that the tuner takes.
    pub iterations: usize,
    /// The latent components of K-PLS, for the paper's tuner.
    pub components: usize,
    /// How much each class counts in the fit on all rows.
    pub weighting: Weighting,
    /// The ridge of the fit on all rows.
    pub ridge: Ridge,
    /// Whether that fit is exact or against landmarks.
    pub method: Method,
    /// The most landmarks, where they are used.
    pub landmarks: usize,
}

/// How widths are tuned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tuner {
    /// [`AnalyticSearch`] on the kernel ELM's own leave-one-out residuals.
    Analytic,
    /// [`PaperSearch`] on the leave-one-out Q² of K-PLS, as published.
    Paper,
}

impl Default for TunedKernelElm {
    fn default() -> Self {
        let KernelElm { weighting, ridge, method, landmarks, .. } = KernelElm::default();
        let (tuner, sample, iterations, components) = (Tuner::Analytic, 1000, 20, 5);
        Self { tuner, sample, iterations, components, weighting, ridge, method, landmarks }
    }
}

impl TunedKernelElm {
    fn untuned(&self) -> KernelElm {
        let Self { weighting, ridge, method, landmarks, .. } = *self;
        KernelElm { weighting, ridge, method, landmarks, ..KernelElm::default() }
    }

    /// The sample that a fit on `samples` tunes on.
    pub fn tuning_sample(&self, samples: &dyn Samples, run: &Run) -> Result<LeaveOneOut, FitError> {
        LeaveOneOut::new(&self.untuned().prepare(samples, self.sample, run)?.balanced(self.sample))
    }
}

impl Learner for TunedKernelElm {
    type Model = KernelModel;

    fn traits(&self) -> Traits {
        self.untuned().traits()
    }

    fn sample(&self, samples: &dyn Samples, run: &Run) -> Result<Dataset, FitError> {
        Ok(self.untuned().prepare(samples, self.sample, run)?.into_rows())
    }

    fn learn(&self, samples: &dyn Samples, run: &Run) -> Result<KernelModel, FitError> {
        let enough = self.sample >= samples.classes();
        FitError::require(enough, "sample", self.sample, "at least the number of classes")?;
        FitError::require(self.components > 0, "components", self.components, "at least 1")?;
        let kelm = self.untuned();
        let pool = kelm.prepare(samples, self.sample, run)?;
        let sample = LeaveOneOut::new(&pool.balanced(self.sample))?;
        let start = sample.best_shared_width()?;
        let tuned = match self.tuner {
            Tuner::Analytic => tune(AnalyticSearch::new(&sample, &start)?, self.iterations, run)?,
            Tuner::Paper => {
                let error = |widths: &[f64]| sample.kpls_q2(widths, self.components);
                tune(PaperSearch::new(error, &start.widths)?, self.iterations, run)?
            }
        };
        run.report("q2", Finding::Curve(tuned.q2));
        run.report("stop_reason", Finding::Text(tuned.stop_reason.to_string()));
        // A width means little by itself: it is narrow or wide for its feature's spread.
        let ranking = sample.spreads().into_iter().zip(&tuned.widths).map(|(spread, w)| spread / w);
        run.report("feature_ranking", Finding::Importance(ranking.collect()));
        kelm.fit_output(&tuned.widths, &pool, samples, run)
    }
}
