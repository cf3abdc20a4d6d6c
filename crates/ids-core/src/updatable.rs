//! Updating and merging: optional abilities of a model that is solved from sums over its rows.

use std::any::Any;
use std::sync::{Mutex, PoisonError};

use crate::{Classifier, FitError, Learner, Run, Samples};

/// A model that can learn more rows, and be added to others like it.
///
/// Its learner hands the sums over with [`Run::keep`]. [`Online`] is the way to use it.
pub trait Updatable: Classifier + Sized {
    /// All that it needs to know of the rows that it has learned. Scoring does without them.
    type Sums: Send + 'static;

    /// The sums of `samples` alone, in a form that can be combined with `own`, this model's.
    ///
    /// `samples` may have more classes than the model, and classes with no rows.
    fn sum(
        &self,
        own: &Self::Sums,
        samples: &dyn Samples,
        run: &Run,
    ) -> Result<Self::Sums, FitError>;

    /// The model like this one for the rows of all `parts`, and their total.
    ///
    /// It has every class that a part names. One with no rows must never win a verdict.
    fn combine(&self, parts: Vec<Part<Self::Sums>>, run: &Run) -> Result<Online<Self>, FitError>;

    /// The model like this one for `sums`, with its ridge chosen from them afresh.
    fn with_new_ridge(self, sums: Self::Sums, _run: &Run) -> Result<Online<Self>, FitError> {
        Ok(Online { model: self, sums })
    }

    /// What keeps the sums of two models from being added, such as `hidden layers`.
    fn difference(left: &Online<Self>, right: &Online<Self>) -> Option<&'static str>;
}

/// Sums on their way into a total.
#[derive(Clone, Debug)]
pub struct Part<S> {
    /// The sums.
    pub sums: S,
    /// What the weights of their rows are multiplied by.
    pub factor: f64,
    /// The total's class for each of theirs.
    pub classes: Vec<usize>,
}

impl<S> Part<S> {
    /// Sums of `classes` classes, which keep their numbers and their weights.
    pub fn whole(sums: S, classes: usize) -> Self {
        Self { sums, factor: 1.0, classes: (0..classes).collect() }
    }
}

/// A model together with its sums.
pub struct Online<M: Updatable> {
    /// What scores rows.
    pub model: M,
    /// What it was solved from.
    pub sums: M::Sums,
}

impl<M: Updatable> Online<M> {
    /// As [`Learner::fit`], with the same model as its result.
    pub fn fit(
        learner: &impl Learner<Model = M>,
        samples: &dyn Samples,
        run: &Run,
    ) -> Result<Self, FitError> {
        let run = run.keeping();
        let model = learner.fit(samples, &run)?;
        Ok(Self { model, sums: run.take_kept().ok_or(FitError::NoSums)? })
    }

    /// A model like this one that has learned `samples` alone, and can be merged with it.
    pub fn shard(&self, samples: &dyn Samples, run: &Run) -> Result<Self, FitError> {
        self.model.combine(vec![self.part(samples, run)?], run)
    }

    /// Learns `samples` too. Classes keep their numbers, and new ones follow them.
    ///
    /// The weights of the rows so far are multiplied by `forgetting`, so 1 forgets nothing.
    pub fn update(
        self,
        samples: &dyn Samples,
        forgetting: f64,
        run: &Run,
    ) -> Result<Self, FitError> {
        let in_range = forgetting > 0.0 && forgetting <= 1.0;
        FitError::require(in_range, "forget", forgetting, "above 0, and at most 1")?;
        let new = self.part(samples, run)?;
        let old = Part { factor: forgetting, ..Part::whole(self.sums, self.model.classes()) };
        self.model.combine(vec![old, new], run)
    }

    /// The model of the rows of both. `classes` has the result's class for each of `other`'s.
    pub fn merge(self, other: Self, classes: Vec<usize>, run: &Run) -> Result<Self, FitError> {
        if let Some(what) = M::difference(&self, &other) {
            return Err(FitError::Unlike(what));
        }
        let own = Part::whole(self.sums, self.model.classes());
        self.model.combine(vec![own, Part { sums: other.sums, factor: 1.0, classes }], run)
    }

    fn part(&self, samples: &dyn Samples, run: &Run) -> Result<Part<M::Sums>, FitError> {
        if samples.class_weights()?.iter().all(|&weight| weight == 0.0) {
            return Err(FitError::Empty);
        }
        Ok(Part::whole(self.model.sum(&self.sums, samples, run)?, samples.classes()))
    }
}

/// Where a [`Run`] holds the sums that it was handed.
pub(crate) type Kept = Mutex<Option<Box<dyn Any + Send>>>;

impl Run {
    /// The same run, asking its learner for the sums. The parts of a composite are not asked.
    pub fn keeping(&self) -> Self {
        let mut run = self.clone();
        run.kept = Some(Default::default());
        run
    }

    /// Hands over the [`Updatable::Sums`] of the model that is being fitted, in place of earlier
    /// ones. `sums` is called only if they were asked for, so a plain fit pays nothing.
    pub fn keep<S: Send + 'static>(
        &self,
        sums: impl FnOnce() -> Result<S, FitError>,
    ) -> Result<(), FitError> {
        if let Some(kept) = &self.kept {
            let sums = Box::new(sums()?);
            *kept.lock().unwrap_or_else(PoisonError::into_inner) = Some(sums);
        }
        Ok(())
    }

    /// What [`Run::keep`] was last handed, if that was an `S`.
    pub fn take_kept<S: 'static>(&self) -> Option<S> {
        let sums = self.kept.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        sums.downcast().ok().map(|sums| *sums)
    }
}
