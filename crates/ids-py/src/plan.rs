//! What an estimator asks to have fitted.

use ids_core::Finding;
use ids_data::{Encoding, Recipe, Summary};
use ids_detector::{Model, Settings, Trainer};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::REGISTRY;
use crate::error::{Outcome, malformed};

/// The finding that holds an estimator's labels, where the names of the classes do not give them.
const LABELS: &str = "labels";

/// The attributes of Python's `Plan`.
#[derive(FromPyObject)]
pub struct Plan {
    algorithm: String,
    settings: String,
    encoding: String,
    pub seed: u64,
    /// The labels, which are each to be a class, and the text of the normal one.
    labels: Option<(Labels, String)>,
}

/// An estimator's `classes_`, from a list in JSON.
pub struct Labels(Vec<Value>);

impl FromPyObject<'_, '_> for Labels {
    type Error = PyErr;

    fn extract(list: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(serde_json::from_str(list.extract()?).map_err(malformed)?))
    }
}

impl Labels {
    pub fn texts(&self) -> Vec<String> {
        let text = |label: &Value| label.as_str().map_or_else(|| label.to_string(), str::to_owned);
        self.0.iter().map(text).collect()
    }

    /// `model`, from whose file these labels can be had back.
    pub fn kept_in(&self, model: Model) -> Model {
        let names = model.encoder().classes().names();
        match self.0.iter().all(|label| names.iter().any(|name| label == name)) {
            true => model,
            false => model.with_finding(LABELS, Finding::Text(json!(self.0).to_string())),
        }
    }
}

impl Plan {
    pub fn trainer(&self) -> Outcome<Trainer> {
        let settings = serde_json::from_str(&self.settings).map_err(malformed)?;
        Ok(REGISTRY.trainer(&self.algorithm, &settings)?)
    }

    /// The encoding, before it is told of the labels.
    pub fn encoding(&self) -> Outcome<Encoding> {
        let changes: Settings = serde_json::from_str(&self.encoding).map_err(malformed)?;
        Ok(changes.apply("the encoder", &Encoding::default())?)
    }

    pub fn encoding_for(&self, recipe: &Recipe) -> Outcome<Encoding> {
        let Some((labels, normal)) = &self.labels else { return self.encoding() };
        Ok(self.encoding()?.with_classes(recipe, &labels.texts(), normal)?)
    }

    /// `summary` with a class for every label, whether or not a row has it.
    pub fn declared_in(&self, summary: Summary) -> Outcome<Summary> {
        let Some((labels, normal)) = &self.labels else { return Ok(summary) };
        Ok(summary.with_classes(&labels.texts(), normal)?)
    }

    pub fn finished(&self, model: Model) -> Model {
        self.labels.iter().fold(model, |model, (labels, _)| labels.kept_in(model))
    }
}

#[pyfunction]
pub fn default_settings(algorithm: &str) -> Outcome<String> {
    Ok(json!(REGISTRY.trainer(algorithm, &Settings::default())?.settings()).to_string())
}

#[pyfunction]
pub fn default_encoding() -> String {
    json!(Settings::of(&Encoding::default())).to_string()
}

#[pyfunction]
pub fn can_merge(algorithm: &str) -> bool {
    REGISTRY.updater(algorithm).is_ok()
}

#[pyfunction]
pub fn is_normal(label: &str) -> bool {
    ids_data::is_normal(label)
}
