//! A trained model, which never changes.

use std::path::PathBuf;
use std::sync::Arc;

use ids_core::Run;
use ids_data::{Summary, Table};
use ids_detector::parts::{Brief, Job};
use ids_detector::{Assessment, Error, Explanation};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::prelude::*;
use serde_json::json;

use crate::buffer::Packed;
use crate::error::Outcome;
use crate::plan::{Labels, Plan};
use crate::rows::{Rows, parse_recipe};
use crate::{REGISTRY, work};

#[pyclass(frozen, from_py_object, module = "ids_elm._engine")]
#[derive(Clone)]
pub struct Model(pub Arc<ids_detector::Model>);

#[pymethods]
impl Model {
    /// From the bytes of a model file, which is also how it is unpickled.
    #[new]
    fn new(py: Python<'_>, bytes: PyBackedBytes) -> Outcome<Self> {
        py.detach(|| Ok(Self(ids_detector::Model::from_bytes(&bytes, &REGISTRY)?.into())))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Outcome<(Vec<u8>,)> {
        py.detach(|| Ok((self.0.to_bytes()?,)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Outcome<Self> {
        py.detach(|| Ok(Self(ids_detector::Model::load(&path, &REGISTRY)?.into())))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Outcome<()> {
        py.detach(|| Ok(self.0.save(&path)?))
    }

    /// With `is_partial`, the rows may lack any of the plan's labels.
    #[staticmethod]
    fn train(
        py: Python<'_>,
        rows: Rows,
        recipe: &str,
        plan: Plan,
        is_partial: bool,
        threads: usize,
    ) -> PyResult<Self> {
        let recipe = parse_recipe(recipe)?;
        work::run(py, threads, move |run| {
            let (trainer, encoding) = (plan.trainer()?, plan.encoding_for(&recipe)?);
            let (table, run) = (rows.table(&recipe)?, run.reseeded(plan.seed));
            let model = match is_partial {
                true => train_as_one_part(&table, &plan, &run)?,
                false => ids_detector::Model::train_with_sums(&table, &encoding, &trainer, &run)?,
            };
            Ok(Self(plan.finished(model).into()))
        })
    }

    fn update(
        &self,
        py: Python<'_>,
        rows: Rows,
        labels: Labels,
        forgetting: f64,
        threads: usize,
    ) -> PyResult<Self> {
        let model = self.0.clone();
        work::run(py, threads, move |run| {
            model.encoder().classes_of(&labels.texts())?;
            let table = rows.table(model.encoder().recipe())?;
            let run = run.reseeded(model.provenance().seed);
            Ok(Self(labels.kept_in(model.update(&table, forgetting, &REGISTRY, &run)?).into()))
        })
    }

    /// Fails if it has too few normal rows for its budget.
    fn check_ready(&self) -> Outcome<()> {
        Ok(self.0.check_ready()?)
    }

    fn describe(&self) -> String {
        let (model, encoder) = (&self.0, self.0.encoder());
        let description = json!({
            "algorithm": model.classifier().name(),
            "settings": model.classifier().settings(),
            "encoding": model.provenance().encoding,
            "seed": model.provenance().seed,
            "classes": encoder.classes().names(),
            "recipe": encoder.recipe(),
            "findings": model.findings(),
        });
        description.to_string()
    }

    fn classes_of(&self, labels: Labels) -> Outcome<Vec<u32>> {
        Ok(self.0.encoder().classes_of(&labels.texts())?)
    }

    fn verdicts(&self, py: Python<'_>, rows: Rows, threads: usize) -> PyResult<Packed<u32>> {
        self.assess(py, rows, threads, |it| {
            let rows = (0..it.scores().len()).into_par_iter().with_min_len(4096);
            Ok(Packed(rows.map(|row| it.scores().verdict(row)).collect()))
        })
    }

    fn scores(&self, py: Python<'_>, rows: Rows, threads: usize) -> PyResult<Packed<f32>> {
        self.assess(py, rows, threads, |it| Ok(Packed(it.scores().values().to_vec())))
    }

    fn probabilities(&self, py: Python<'_>, rows: Rows, threads: usize) -> PyResult<Packed<f64>> {
        self.assess(py, rows, threads, |it| {
            let rows = (0..it.scores().len()).into_par_iter();
            Ok(Packed(rows.flat_map_iter(|row| it.scores().probabilities(row)).collect()))
        })
    }

    fn p_values(&self, py: Python<'_>, rows: Rows, threads: usize) -> PyResult<Packed<f64>> {
        self.assess(py, rows, threads, |it| {
            let p_values: Option<_> = (0..it.scores().len()).map(|row| it.p_value(row)).collect();
            Ok(Packed(p_values.ok_or(Error::NoBudget)?))
        })
    }

    /// In JSON, for each row: whether it resembles a known attack, and its reasons.
    fn explain(&self, py: Python<'_>, rows: Rows, threads: usize) -> PyResult<String> {
        let shown = |Explanation { is_known, reasons }: Explanation<'_>| {
            let reasons = reasons.iter().map(|it| {
                let usual = it.usual.to_string();
                json!({ "feature": it.feature, "value": it.value, "usual": usual, "weight": it.weight })
            });
            json!({ "is_known": is_known, "reasons": Vec::from_iter(reasons) })
        };
        self.assess(py, rows, threads, move |it| {
            let all = it.explain(&Vec::from_iter(0..it.scores().len()))?;
            Ok(serde_json::Value::from_iter(all.into_iter().map(shown)).to_string())
        })
    }
}

impl Model {
    fn assess<T: Send + 'static>(
        &self,
        py: Python<'_>,
        rows: Rows,
        threads: usize,
        take: impl FnOnce(&Assessment<'_>) -> Outcome<T> + Send + 'static,
    ) -> PyResult<T> {
        let model = self.0.clone();
        work::run(py, threads, move |_| {
            take(&model.assess(&rows.unlabelled_table(model.encoder().recipe())?)?)
        })
    }
}

/// A part, unlike a whole table, may lack classes.
fn train_as_one_part(table: &Table, plan: &Plan, run: &Run) -> Outcome<ids_detector::Model> {
    let summary = plan.declared_in(Summary::of(table, &plan.encoding()?)?)?;
    let job = Job::new(Brief::new(&summary, &plan.trainer()?, plan.seed)?, &REGISTRY, run)?;
    let draws = job.draws(vec![job.survey(table)?])?.pop();
    let sample = job.sample(table, draws.clone())?;
    let layer = job.layer(&sample)?;
    let sums = job.sum(layer.clone(), table, draws)?;
    Ok(job.finish(layer, sample, vec![sums])?)
}
