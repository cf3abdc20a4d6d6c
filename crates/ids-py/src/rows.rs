//! Rows in memory or in files, which become a table only where the work is done.

use std::path::PathBuf;
use std::sync::Arc;

use ids_data::{
    Classes, Column, DataError, Encoding, Frame, Input, Numbers, Purpose, ReadOptions, Recipe,
    Table,
};
use ids_flow::Rules;
use pyo3::prelude::*;
use serde_json::json;

use crate::buffer::{Lent, Packed};
use crate::error::{Outcome, malformed};
use crate::model::Model;
use crate::work;

#[pyclass(frozen, from_py_object, module = "ids_elm._engine")]
#[derive(Clone)]
pub struct Rows(Arc<Source>);

enum Source {
    Frame { frame: Frame, weights: Option<Arc<dyn Numbers>> },
    Files { inputs: Vec<Input>, labels: Option<PathBuf> },
}

/// A table as Python takes it over. `texts` ends with the classes, if the rows have labels.
#[derive(IntoPyObject)]
struct Contents {
    recipe: String,
    rows: usize,
    numbers: Packed<f32>,
    texts: Vec<(Vec<String>, Packed<u32>)>,
    times: Option<Packed<f64>>,
    notes: Vec<String>,
}

impl Rows {
    /// Their table, with labels if `recipe` names a column of them.
    pub fn table(&self, recipe: &Recipe) -> Result<Table, DataError> {
        match &*self.0 {
            Source::Frame { frame, weights: None } => frame.table(recipe),
            Source::Frame { frame, weights: Some(weights) } => {
                let weights = (0..weights.rows()).map(|row| weights.at(row)).collect();
                frame.table(recipe)?.with_weights(weights)
            }
            Source::Files { inputs, labels } => match recipe.label {
                Some(_) => read(inputs, labels, Purpose::Evaluate(recipe)),
                None => read(inputs, &None, Purpose::Detect(recipe)),
            },
        }
    }

    pub fn unlabelled_table(&self, recipe: &Recipe) -> Result<Table, DataError> {
        self.table(&Recipe { label: None, ..recipe.clone() })
    }
}

#[pymethods]
impl Rows {
    /// A column is a name, its numbers, and for text the values that these are places among.
    #[staticmethod]
    fn of_columns(
        columns: Vec<(String, Lent, Option<Vec<String>>)>,
        times: Option<Lent>,
        weights: Option<Lent>,
    ) -> Outcome<Self> {
        let column = |(name, Lent(cells), values)| match values {
            Some(values) => (name, Column::Texts(values, cells)),
            None => (name, Column::Numbers(cells)),
        };
        let mut frame = Frame::new(columns.into_iter().map(column).collect())?;
        if let Some(Lent(times)) = times {
            frame = frame.with_times(Column::Numbers(times))?;
        }
        Ok(Self(Arc::new(Source::Frame { frame, weights: weights.map(|Lent(it)| it) })))
    }

    #[staticmethod]
    fn of_files(paths: Vec<PathBuf>, labels: Option<PathBuf>) -> Self {
        Self(Arc::new(Source::Files {
            inputs: paths.into_iter().map(Input::path).collect(),
            labels,
        }))
    }

    /// Which columns to train on. `schema` is for a frame, and `options` name those of files.
    fn recipe(
        &self,
        py: Python<'_>,
        options: &str,
        schema: &str,
        threads: usize,
    ) -> PyResult<String> {
        let options: ReadOptions = serde_json::from_str(options).map_err(malformed)?;
        let (source, schema) = (self.0.clone(), serde_json::from_str(schema).map_err(malformed)?);
        let recipe = work::run(py, threads, move |_| match &*source {
            Source::Frame { frame, .. } => Ok(frame.recipe(&options, schema)?),
            Source::Files { inputs, labels } => {
                Ok(read(inputs, labels, Purpose::Train(&options))?.recipe().clone())
            }
        })?;
        Ok(json!(recipe).to_string())
    }

    /// Reads files with the columns that they show, and the classes that `encoding` asks for.
    #[staticmethod]
    fn read(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        labels: Option<PathBuf>,
        options: &str,
        encoding: &str,
        threads: usize,
    ) -> PyResult<Contents> {
        let options: ReadOptions = serde_json::from_str(options).map_err(malformed)?;
        let encoding: Encoding = serde_json::from_str(encoding).map_err(malformed)?;
        let inputs: Vec<_> = paths.into_iter().map(Input::path).collect();
        work::run(py, threads, move |_| {
            let table = read(&inputs, &labels, Purpose::Inspect(&options))?;
            let (classes, _) =
                Classes::survey(&table, encoding.classes, encoding.normal.as_deref());
            Contents::of(&table, &classes)
        })
    }

    /// Reads them with the columns and the classes of `model`.
    fn read_like(
        &self,
        py: Python<'_>,
        model: Model,
        labelled: bool,
        threads: usize,
    ) -> PyResult<Contents> {
        let rows = self.clone();
        work::run(py, threads, move |_| {
            let (recipe, classes) = (model.0.encoder().recipe(), model.0.encoder().classes());
            let table = if labelled { rows.table(recipe) } else { rows.unlabelled_table(recipe) };
            Contents::of(&table?, classes)
        })
    }
}

impl Contents {
    fn of(table: &Table, classes: &Classes) -> Outcome<Self> {
        let ids_data::Contents { numbers, mut texts } = table.contents()?;
        if let Some((labels, codes)) = texts.get_mut(table.recipe().categories.len()) {
            let (names, class_of) = classes.classify(table);
            codes.iter_mut().for_each(|code| *code = class_of[*code as usize]);
            *labels = names;
        }
        Ok(Self {
            recipe: json!(table.recipe()).to_string(),
            rows: table.len(),
            numbers: Packed(numbers),
            texts: texts.into_iter().map(|(values, codes)| (values, Packed(codes))).collect(),
            times: table.times()?.map(Packed),
            notes: table.notes().to_vec(),
        })
    }
}

fn read(inputs: &[Input], labels: &Option<PathBuf>, why: Purpose<'_>) -> Result<Table, DataError> {
    ids_flow::read(inputs, why, labels.as_deref().map(Rules::load).transpose()?.as_ref())
}

pub fn parse_recipe(text: &str) -> Outcome<Recipe> {
    serde_json::from_str(text).map_err(malformed)
}

#[pyfunction]
pub fn join_recipes(first: &str, others: Vec<String>) -> Outcome<String> {
    let join = |all: Recipe, next: &String| parse_recipe(next).map(|next| all.joined(&next));
    Ok(json!(others.iter().try_fold(parse_recipe(first)?, join)?).to_string())
}
