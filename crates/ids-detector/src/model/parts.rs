//! One fit on rows that lie in parts, perhaps on many machines. It gives the model that
//! [`Model::train_with_sums`] gives on the parts joined in order, up to rounding.
//!
//! Each step takes a part or joins some results, and the caller moves them about as [`Message`]s.
//!
//! | For each part | Then, for all |
//! |---|---|
//! | [`Summary::of`] | [`Summary::joined`], and [`Brief::new`] |
//! | with a budget, [`Job::survey`] | [`Job::draws`] |
//! | [`Job::sample`] | [`Job::join_samples`], [`Job::check`] and [`Job::layer`] |
//! | [`Job::sum`] | [`Job::join_sums`], and [`Job::finish`] |

use ids_core::{Dataset, Features, Finding, FitError, NORMAL, Run, Samples, in_one_block};
use ids_data::{DataError, Encoder, Encoding, Profile, Recipe, Summary, Table};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Model, Provenance};
use crate::budget::{HeldOut, Split};
use crate::updater::{Change, Packed, Revised};
use crate::{Draws, Error, FileProblem, Registry, Settings, Survey, Trainer, Updater, codec};

/// What passes between the steps of a [`Job`]. Both ends must be one version of `ids`.
pub trait Message: Serialize + DeserializeOwned {
    /// Its form on the wire.
    fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(codec::encode(self)?)
    }

    /// The way back.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(codec::decode(bytes)?)
    }
}

impl Message for Summary {}
impl Message for Brief {}
impl Message for Survey {}
impl Message for Draws {}
impl Message for Sample {}
impl Message for Layer {}
impl Message for PartSums {}

/// What every part must know of a [`Job`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brief {
    algorithm: String,
    /// As JSON, since bincode cannot read values of any type.
    settings: String,
    seed: u64,
    encoding: Encoding,
    encoder: Encoder,
    rows: usize,
}

/// The few rows of some parts that are needed in one place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// Those that the nodes are drawn from.
    rows: (Features, Vec<u32>, Vec<f64>),
    /// The weight of each class in all the rows, and in those that are not held out.
    weights: [Vec<f64>; 2],
    /// With a budget: the held-out rows, and what chose them.
    held_out: Option<(HeldOut, Draws)>,
    /// Of the part with the most normal rows, and their weight.
    profile: (Option<Profile>, f64),
}

/// The hidden layer that all parts share, within a model of the sample alone.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layer {
    model: Packed,
    findings: Vec<(String, Finding)>,
}

/// The sums of some parts, or none if these had no row to learn.
#[derive(Clone, Serialize, Deserialize)]
pub struct PartSums(#[serde(with = "serde_bytes")] Option<Vec<u8>>);

/// A fit in parts, once its encoder is known.
pub struct Job {
    brief: Brief,
    trainer: Trainer,
    updater: Updater,
    run: Run,
}

impl Brief {
    /// For a fit of `trainer` on the rows that `summary` stands for.
    pub fn new(summary: &Summary, trainer: &Trainer, seed: u64) -> Result<Self, Error> {
        if summary.rows() == 0 {
            return Err(FitError::Empty.into());
        }
        Ok(Self {
            algorithm: trainer.name.clone(),
            settings: serde_json::json!(trainer.settings).to_string(),
            seed,
            encoding: summary.encoding().clone(),
            encoder: summary.encoder()?,
            rows: summary.rows(),
        })
    }
}

impl Job {
    /// The job of `brief`, whose algorithm must be one that can be merged. `run` watches it.
    pub fn new(brief: Brief, registry: &Registry, run: &Run) -> Result<Self, Error> {
        let settings: Settings =
            serde_json::from_str(&brief.settings).map_err(FileProblem::damaged)?;
        let trainer = registry.trainer(&brief.algorithm, &settings)?;
        let (updater, run) = (registry.updater(&brief.algorithm)?, run.reseeded(brief.seed));
        Ok(Self { brief, trainer, updater, run })
    }

    /// The columns that each part must be read with.
    pub fn recipe(&self) -> &Recipe {
        self.brief.encoder.recipe()
    }

    /// What [`Job::draws`] needs to know of one part.
    pub fn survey(&self, part: &Table) -> Result<Survey, Error> {
        self.with_samples(part, |samples| Ok(Survey::of(samples, self.brief.rows)?))
    }

    /// The rows to hold out of each part, from the surveys of all in order; none, with no budget.
    pub fn draws(&self, surveys: Vec<Survey>) -> Result<Vec<Draws>, Error> {
        let Some(budget) = self.trainer.budget else { return Ok(Vec::new()) };
        Ok(Split::draws_of_parts(surveys, budget, self.run.seed())?)
    }

    /// The sample of one part. With a budget it needs the part's `draws`.
    pub fn sample(&self, part: &Table, draws: Option<Draws>) -> Result<Sample, Error> {
        let all = self.brief.encoder.encode(part)?.class_weights()?;
        let profile = (self.brief.encoder.profile(part)?, all[NORMAL as usize]);
        let pick = |rest: &dyn Samples| {
            Ok((self.trainer.learner.sample(rest, &self.run)?, rest.class_weights()?))
        };
        let ((rows, learned), held_out) = self.holding_out(part, draws, pick)?;
        Ok(Sample { rows: apart(&rows), weights: [all, learned], held_out, profile })
    }

    /// The sample of the parts of both.
    pub fn join_samples(&self, mut left: Sample, right: Sample) -> Result<Sample, Error> {
        let ((own, labels, weights), others) = (left.rows, right.rows);
        let features = Features::concat(&[own.rows(), others.0.rows()])?;
        let both = (features, [labels, others.1].concat(), [weights, others.2].concat());
        left.rows = apart(&self.trainer.learner.sample(&self.dataset(both)?, &self.run)?);
        let weights = left.weights.iter_mut().flatten().zip(right.weights.iter().flatten());
        weights.for_each(|(total, weight)| *total += weight);
        if let (Some((own, _)), Some((other, _)), Some(budget)) =
            (&mut left.held_out, &right.held_out, self.trainer.budget)
        {
            *own = own.joined(1.0, other, budget)?;
        }
        if right.profile.1 > left.profile.1 {
            left.profile = right.profile;
        }
        Ok(left)
    }

    /// Refuses the `sample` of all parts where one fit would refuse their rows: for too few classes,
    /// or too few normal rows. A model that is to be updated before its use can do without this.
    pub fn check(&self, sample: &Sample) -> Result<(), Error> {
        let weights = &sample.weights[0];
        let suffices = self.trainer.learner.traits().takes_one_class && weights[0] > 0.0;
        if weights.iter().filter(|&&weight| weight > 0.0).count() < 2 && !suffices {
            return Err(FitError::OneClass.into());
        }
        if let Some(((_, draws), budget)) = sample.held_out.as_ref().zip(self.trainer.budget) {
            budget.require(Split::fewest_rows(budget), draws.normal_rows)?;
        }
        Ok(())
    }

    /// Draws, tunes or searches for the nodes on the `sample` of all parts.
    pub fn layer(&self, sample: &Sample) -> Result<Layer, Error> {
        let (rows, totals) = (self.dataset(sample.rows.clone())?, &sample.weights[1]);
        if rows.is_empty() {
            return Err(FitError::Empty.into());
        }
        // Each class weighs what it does in all the rows, since settings are chosen by that.
        let drawn = rows.class_weights()?;
        let scaled = |(&class, weight): (&u32, &f64)| {
            weight * (totals[class as usize] / drawn[class as usize])
        };
        let weights = rows.labels().iter().zip(rows.weights()).map(scaled).collect();
        let run = self.run.keeping();
        let payload = self.trainer.learner.learn(&rows.with_weights(weights)?, &run)?.payload()?;
        let sums = (self.updater.take_sums)(&run)?.ok_or(FitError::NoSums)?;
        Ok(Layer { model: Packed { payload, sums }, findings: run.findings() })
    }

    /// The sums of one part, with the `draws` that its sample had.
    pub fn sum(&self, layer: Layer, part: &Table, draws: Option<Draws>) -> Result<PartSums, Error> {
        let sum = |rest: &dyn Samples| match rest.class_weights()?.iter().sum::<f64>() > 0.0 {
            true => (self.updater.sum)(layer.model, rest, &self.run).map(Some),
            false => Ok(None),
        };
        Ok(PartSums(self.holding_out(part, draws, sum)?.0))
    }

    /// The total of `parts`.
    pub fn join_sums(&self, layer: Layer, parts: Vec<PartSums>) -> Result<PartSums, Error> {
        if parts.iter().all(|part| part.0.is_none()) {
            return Ok(PartSums(None));
        }
        Ok(PartSums(Some(self.total(layer.model, parts, false)?.1)))
    }

    /// The model of all parts, from their `sample` and the sums that are left to be added.
    pub fn finish(self, layer: Layer, sample: Sample, sums: Vec<PartSums>) -> Result<Model, Error> {
        layer.findings.into_iter().for_each(|(name, finding)| self.run.report(&name, finding));
        let chooses_ridge = self.trainer.settings.get("ridge").is_some_and(|ridge| ridge == "auto");
        let (classifier, sums) = self.total(layer.model, sums, chooses_ridge)?;
        let mut classifier = self.trainer.fitted(classifier);
        if let Some(((held_out, draws), budget)) = sample.held_out.zip(self.trainer.budget) {
            let drawn = held_out.features.rows().len();
            self.run.report("held_out", Finding::Text(draws.describe(drawn)));
            classifier = classifier.calibrated(held_out, budget)?;
        }
        let Brief { seed, encoding, encoder, .. } = self.brief;
        let rows = sample.weights[0].iter().map(|&weight| weight as usize);
        let class_rows = encoder.classes().names().iter().cloned().zip(rows).collect();
        let provenance = Provenance::new(seed, &encoding, class_rows);
        let (findings, profile) = (self.run.findings(), sample.profile.0);
        let mut model = Model { encoder, classifier, provenance, findings, profile, sums: None };
        model.keep(sums)?;
        Ok(model)
    }

    fn total(&self, model: Packed, sums: Vec<PartSums>, new_ridge: bool) -> Result<Revised, Error> {
        let parts = sums.into_iter().filter_map(|part| part.0).collect();
        (self.updater.revise)(model, Change::Total { parts, new_ridge }, &self.run)
    }

    fn with_samples<T>(
        &self,
        part: &Table,
        step: impl FnOnce(&dyn Samples) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let samples = self.brief.encoder.encode(part)?;
        if let Some(new) = samples.class_names().get(self.brief.encoder.classes().names().len()) {
            let reason = format!("the class {new:?} appeared after the rows were first read");
            return Err(DataError::Unfit { file: "a part of the data".to_owned(), reason }.into());
        }
        step(in_one_block(&samples)?.as_deref().map_or(&samples, |all| all))
    }

    /// What `step` makes of the rows of `part` that `draws` leave, and the others.
    fn holding_out<T>(
        &self,
        part: &Table,
        draws: Option<Draws>,
        step: impl FnOnce(&dyn Samples) -> Result<T, Error>,
    ) -> Result<(T, Option<(HeldOut, Draws)>), Error> {
        self.with_samples(part, |samples| {
            let Some(draws) = draws else { return Ok((step(samples)?, None)) };
            let split = Split::by(samples, draws.clone())?;
            Ok((split.learn_rest(step)?, Some((split.held_out, draws))))
        })
    }

    fn dataset(&self, rows: (Features, Vec<u32>, Vec<f64>)) -> Result<Dataset, Error> {
        let classes = self.brief.encoder.classes().names().len();
        Ok(Dataset::new(rows.0, rows.1, classes)?.with_weights(rows.2)?)
    }
}

fn apart(rows: &Dataset) -> (Features, Vec<u32>, Vec<f64>) {
    (rows.rows().select(0..rows.len()), rows.labels().to_vec(), rows.weights().to_vec())
}
