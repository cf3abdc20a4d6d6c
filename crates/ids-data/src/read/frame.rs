//! Columns that are in memory already, such as those of a pandas frame. They get the types, the
//! schema and the guards that the head of a file with the same cells would get.

use std::sync::Arc;

use indexmap::IndexSet;

use super::Columns;
use super::formats::Sink;
use super::number::{DecimalMark, hint, is_missing};
use super::record::Fields;
use super::sample::Sample;
use crate::names::Spelling;
use crate::table::Lent;
use crate::{
    DataError, Numbers, Problem, ReadOptions, Recipe, Schema, Table, guards, limits, parse_time,
};

/// What messages call a frame.
const NAME: &str = "the data";
/// The rows that columns are judged by.
const HEAD_ROWS: usize = 200;

/// One column of a [`Frame`].
#[derive(Clone)]
pub enum Column {
    /// Numbers, which are read where they lie.
    Numbers(Arc<dyn Numbers>),
    /// Distinct values, and each row's place among them. A row with no such place has no value.
    Texts(Vec<String>, Arc<dyn Numbers>),
}

/// Named columns of one length.
pub struct Frame {
    names: Vec<String>,
    columns: Vec<Column>,
    rows: usize,
    times: Option<Column>,
}

impl Frame {
    /// A frame of `columns`, in which a label is a column like any other.
    pub fn new(columns: Vec<(String, Column)>) -> Result<Self, DataError> {
        let rows = columns.first().map_or(0, |(_, column)| column.rows());
        columns.iter().try_for_each(|(name, column)| column.expect_rows(name, rows))?;
        let (names, columns) = columns.into_iter().unzip();
        Ok(Self { names, columns, rows, times: None })
    }

    /// The same rows with these `times`, in place of those of a column.
    pub fn with_times(self, times: Column) -> Result<Self, DataError> {
        times.expect_rows("times", self.rows)?;
        Ok(Self { times: Some(times), ..self })
    }

    /// Works out which columns are features. `schema` is tried before the built-in ones.
    pub fn recipe(
        &self,
        options: &ReadOptions,
        schema: Option<Schema>,
    ) -> Result<Recipe, DataError> {
        let schemas = Schema::before_built_in(schema.into_iter().collect())?;
        let mut columns = Columns::new(&self.names, 0);
        if let Some(schema) = schemas.iter().find(|schema| schema.matches(&columns)) {
            columns.adopt(schema);
        }
        columns.sample = self.head()?.into();
        let mut recipe = Recipe::infer(&mut columns, options).map_err(unfit)?;
        // Where the first rows are empty, the column's own type tells.
        let is_text = |name: &String| {
            columns.find(name).is_some_and(|at| matches!(self.columns[at], Column::Texts(..)))
        };
        recipe.numbers.retain(|name| !(recipe.categories.contains(name) && is_text(name)));
        recipe.categories.retain(|name| !recipe.numbers.contains(name));
        Ok(recipe)
    }

    /// A table of the columns of `recipe`, which are found by name. It holds no copy of the numbers,
    /// and does not count the missing ones.
    pub fn table(&self, recipe: &Recipe) -> Result<Table, DataError> {
        let mut columns = Columns::new(&self.names, 0);
        recipe.schema.iter().for_each(|schema| columns.adopt(&Arc::new(schema.clone())));
        let find = |name: &String| match columns.require(name) {
            Ok(at) => Ok(self.columns[at].clone()),
            Err(_) if recipe.optional.contains(name) => {
                Ok(Column::Numbers(Arc::new(vec![f32::NAN; self.rows])))
            }
            Err(missing) => Err(unfit(missing)),
        };
        let numbers = recipe.numbers.iter().map(|name| find(name)?.numbers(name));
        let numbers = numbers.collect::<Result<_, _>>()?;

        let (mut values, mut codes) = (Vec::new(), Vec::new());
        for name in &recipe.categories {
            let spelling = Spelling::of(name, recipe.schema.as_ref());
            let key = |text: &String| match is_missing(text.as_bytes()) {
                true => String::new(),
                false => spelling.key(text),
            };
            let (texts, places) = find(name)?.texts(name)?;
            values.push(texts.iter().map(key).collect());
            codes.push(places);
        }
        let mut times = Vec::new();
        if let Some(name) = &recipe.label {
            let (texts, places) = find(name)?.texts(name)?;
            if let Some(row) = places.iter().position(|&at| texts[at as usize].is_empty()) {
                return Err(at_row(row, Problem::NoLabel { column: name.clone() }));
            }
            values.push(texts);
            codes.push(places);
            times = self.times(columns)?.unwrap_or_default();
        }
        Table::lent(NAME, recipe.clone(), Lent { rows: self.rows, numbers, codes, times }, values)
    }

    fn head(&self) -> Result<Sample, DataError> {
        let (mut sample, mut fields) = (Sample::new(self.columns.len(), 0), Fields::default());
        for row in 0..self.rows.min(HEAD_ROWS) {
            fields.reset(0, &[]);
            self.columns.iter().for_each(|column| fields.push(column.text(row).as_bytes()));
            sample.row(fields.record()).map_err(unfit)?;
        }
        Ok(sample)
    }

    /// The time of each row, if every row has one.
    fn times(&self, mut columns: Columns) -> Result<Option<Vec<f64>>, DataError> {
        columns.sample = self.head()?.into();
        let own = || guards::time_column(&columns).map(|at| &self.columns[at]);
        let parse = |column: &Column| {
            (0..self.rows).map(|row| parse_time(column.text(row).as_bytes())).collect()
        };
        Ok(self.times.as_ref().or_else(own).and_then(parse))
    }
}

impl Column {
    fn rows(&self) -> usize {
        let (Self::Numbers(cells) | Self::Texts(_, cells)) = self;
        cells.rows()
    }

    fn expect_rows(&self, name: &str, rows: usize) -> Result<(), DataError> {
        match self.rows() {
            found if found == rows => Ok(()),
            found => Err(unfit(format!("column {name:?} has {found} rows, and others {rows}"))),
        }
    }

    /// One cell as a file would hold it.
    fn text(&self, row: usize) -> String {
        match self {
            Self::Numbers(numbers) => number_text(numbers.at(row)),
            Self::Texts(values, places) => {
                values.get(place(places.at(row), values.len())).cloned().unwrap_or_default()
            }
        }
    }

    /// Its distinct values, and each row's place among them.
    fn texts(self, name: &str) -> Result<(Vec<String>, Vec<u32>), DataError> {
        let rows = 0..self.rows();
        let (values, places): (Vec<String>, Vec<u32>) = match self {
            Self::Texts(mut values, places) => {
                let places: Vec<_> =
                    rows.map(|row| place(places.at(row), values.len()) as u32).collect();
                values.extend(places.contains(&(values.len() as u32)).then(String::new));
                (values, places)
            }
            Self::Numbers(numbers) => {
                let mut seen = IndexSet::<u64, foldhash::fast::RandomState>::default();
                let places = rows.map(|row| seen.insert_full(numbers.at(row).to_bits()).0 as u32);
                let places = places.collect();
                (seen.into_iter().map(f64::from_bits).map(number_text).collect(), places)
            }
        };
        if values.iter().any(|value| value.len() > limits::TEXT_BYTES) {
            return Err(unfit(Problem::LongText { column: name.to_owned() }));
        }
        Ok((values, places))
    }

    fn numbers(self, name: &str) -> Result<Arc<dyn Numbers>, DataError> {
        if let Self::Numbers(numbers) = self {
            return Ok(numbers);
        }
        let (values, places) = self.texts(name)?;
        let parsed: Vec<_> =
            values.iter().map(|value| DecimalMark::Point.parse(value.as_bytes())).collect();
        let number = |(row, at): (usize, u32)| {
            parsed[at as usize].ok_or_else(|| {
                let (column, value) = (name.to_owned(), values[at as usize].clone());
                at_row(row, Problem::NotANumber { column, hint: hint(&value), value })
            })
        };
        Ok(Arc::new(places.into_iter().enumerate().map(number).collect::<Result<Vec<f32>, _>>()?))
    }
}

/// The place that `code` gives among so many `values`, or the one after them.
fn place(code: f64, values: usize) -> usize {
    if code >= 0.0 { values.min(code as usize) } else { values }
}

fn number_text(number: f64) -> String {
    if number.is_finite() { number.to_string() } else { String::new() }
}

fn unfit(reason: impl ToString) -> DataError {
    DataError::Unfit { file: NAME.to_owned(), reason: reason.to_string() }
}

fn at_row(row: usize, problem: Problem) -> DataError {
    DataError::Unfit { file: format!("{NAME}, row {row}"), reason: problem.to_string() }
}
