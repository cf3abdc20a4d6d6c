//! The steps of [`ids_detector::parts`], from bytes to bytes, for Dask to move and to schedule.

use ids_core::FitError;
use ids_data::{Summary, Table};
use ids_detector::Error;
use ids_detector::parts::{self, Brief, Message};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes as Bytes;

use crate::error::Outcome;
use crate::model::Model;
use crate::plan::Plan;
use crate::rows::{Rows, parse_recipe};
use crate::{REGISTRY, work};

#[pyclass(frozen, module = "ids_elm._engine")]
pub struct Job {
    brief: Brief,
    threads: usize,
}

#[pyfunction]
pub fn summarise(
    py: Python<'_>,
    rows: Rows,
    recipe: &str,
    plan: Plan,
    threads: usize,
) -> PyResult<Vec<u8>> {
    let recipe = parse_recipe(recipe)?;
    work::run(py, threads, move |_| {
        Ok(Summary::of(&rows.table(&recipe)?, &plan.encoding()?)?.to_bytes()?)
    })
}

#[pyfunction]
pub fn join_summaries(py: Python<'_>, summaries: Vec<Bytes>) -> Outcome<Vec<u8>> {
    py.detach(|| joined(&summaries, |all: Summary, next| Ok(all.joined(next)?)))
}

#[pymethods]
impl Job {
    #[new]
    fn new(brief: &[u8], threads: usize) -> Outcome<Self> {
        Ok(Self { brief: Brief::from_bytes(brief)?, threads })
    }

    fn __getnewargs__(&self) -> Outcome<(Vec<u8>, usize)> {
        Ok((self.brief.to_bytes()?, self.threads))
    }

    #[staticmethod]
    fn of(summary: &[u8], plan: Plan, threads: usize) -> Outcome<Self> {
        let summary = plan.declared_in(Summary::from_bytes(summary)?)?;
        Ok(Self { brief: Brief::new(&summary, &plan.trainer()?, plan.seed)?, threads })
    }

    fn survey(&self, py: Python<'_>, rows: Rows) -> PyResult<Vec<u8>> {
        self.on_part(py, rows, |job, part| job.survey(part)?.to_bytes())
    }

    fn draws(&self, py: Python<'_>, surveys: Vec<Bytes>) -> PyResult<Vec<Vec<u8>>> {
        self.step(py, move |job| {
            let draws = job.draws(each(&surveys)?)?;
            Ok(draws.iter().map(Message::to_bytes).collect::<Result<_, _>>()?)
        })
    }

    fn sample(&self, py: Python<'_>, rows: Rows, draws: Option<Bytes>) -> PyResult<Vec<u8>> {
        self.on_part(py, rows, move |job, part| {
            job.sample(part, each(draws.as_slice())?.pop())?.to_bytes()
        })
    }

    fn join_samples(&self, py: Python<'_>, samples: Vec<Bytes>) -> PyResult<Vec<u8>> {
        self.step(py, move |job| joined(&samples, |all, next| job.join_samples(all, next)))
    }

    fn layer(&self, py: Python<'_>, sample: Bytes) -> PyResult<Vec<u8>> {
        self.step(py, move |job| {
            let sample = Message::from_bytes(&sample)?;
            job.check(&sample)?;
            Ok(job.layer(&sample)?.to_bytes()?)
        })
    }

    fn sum(
        &self,
        py: Python<'_>,
        rows: Rows,
        draws: Option<Bytes>,
        layer: Bytes,
    ) -> PyResult<Vec<u8>> {
        self.on_part(py, rows, move |job, part| {
            job.sum(Message::from_bytes(&layer)?, part, each(draws.as_slice())?.pop())?.to_bytes()
        })
    }

    fn join_sums(&self, py: Python<'_>, layer: Bytes, sums: Vec<Bytes>) -> PyResult<Vec<u8>> {
        self.step(py, move |job| {
            Ok(job.join_sums(Message::from_bytes(&layer)?, each(&sums)?)?.to_bytes()?)
        })
    }

    fn finish(
        &self,
        py: Python<'_>,
        plan: Plan,
        layer: Bytes,
        sample: Bytes,
        sums: Bytes,
    ) -> PyResult<Model> {
        self.step(py, move |job| {
            let (layer, sample) = (Message::from_bytes(&layer)?, Message::from_bytes(&sample)?);
            let model = job.finish(layer, sample, each(&[sums])?)?;
            Ok(Model(plan.finished(model).into()))
        })
    }
}

impl Job {
    fn step<T: Send + 'static>(
        &self,
        py: Python<'_>,
        step: impl FnOnce(parts::Job) -> Outcome<T> + Send + 'static,
    ) -> PyResult<T> {
        let brief = self.brief.clone();
        work::run(py, self.threads, move |run| step(parts::Job::new(brief, &REGISTRY, run)?))
    }

    fn on_part(
        &self,
        py: Python<'_>,
        rows: Rows,
        step: impl FnOnce(&parts::Job, &Table) -> Result<Vec<u8>, Error> + Send + 'static,
    ) -> PyResult<Vec<u8>> {
        self.step(py, move |job| Ok(step(&job, &rows.table(job.recipe())?)?))
    }
}

fn each<M: Message>(messages: &[Bytes]) -> Result<Vec<M>, Error> {
    messages.iter().map(|bytes| M::from_bytes(bytes)).collect()
}

fn joined<M: Message>(
    messages: &[Bytes],
    join: impl Fn(M, M) -> Result<M, Error>,
) -> Outcome<Vec<u8>> {
    let mut messages = each(messages)?.into_iter();
    let first = messages.next().ok_or(FitError::Empty)?;
    Ok(messages.try_fold(first, join)?.to_bytes()?)
}
