//! What normal rows usually hold, in the data's own units, for explaining alerts.

use std::cmp::Reverse;
use std::fmt;

use ids_core::{Features, Layout, Rows, UNKNOWN_CATEGORY};
use serde::{Deserialize, Serialize};

use super::Encoder;
use crate::{DataError, Pace, Table};

/// Normal rows that are looked at, evenly spaced.
const SAMPLE_ROWS: usize = 4096;
/// The share of normal rows that is not usual: half of it at each end of a range.
const UNUSUAL: f64 = 0.05;
const MOST_VALUES: usize = 5;

/// One cell, as the data has it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// It is empty.
    Missing,
    /// A number.
    Number(f32),
    /// A category.
    Text(String),
}

/// The usual values of one feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Usual {
    /// The middle 95% of the numbers.
    Range(f32, f32),
    /// The commonest categories, until they cover 95% or number five. None, for an empty column.
    Values(Vec<String>),
}

impl Usual {
    /// Whether `cell` is one of them.
    pub fn holds(&self, cell: &Cell) -> bool {
        match (self, cell) {
            (Self::Range(low, high), Cell::Number(number)) => (low..=high).contains(&number),
            (Self::Values(values), Cell::Text(text)) => values.contains(text),
            _ => false,
        }
    }
}

/// Normal traffic in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// For each feature of an encoded row.
    pub usual: Vec<Usual>,
    /// One encoded row, of each feature's median or commonest value.
    pub typical: Features,
    /// How fast its rows come, if they have times.
    pub pace: Option<Pace>,
}

impl Profile {
    /// Whether it describes rows of `layout`, which one from a file need not.
    pub fn fits(&self, layout: &Layout) -> bool {
        let typical = self.typical.rows();
        typical.layout() == layout && typical.len() == 1 && self.usual.len() == layout.features()
    }
}

impl Encoder {
    /// The profile of the normal rows of `table`, if it has any.
    pub fn profile(&self, table: &Table) -> Result<Option<Profile>, DataError> {
        let sample = self.classes.normal_rows(table, SAMPLE_ROWS)?;
        if sample.is_empty() {
            return Ok(None);
        }
        let (cells, numeric) = (sample.cells(0..sample.len())?, self.recipe.numbers.len());
        let usual = |feature: usize| match feature.checked_sub(numeric) {
            None => usual_range(cells.numbers.iter().skip(feature).step_by(numeric).copied()),
            Some(column) => {
                let mut counts: Vec<_> = sample.dictionaries()[column].iter().collect();
                counts.sort_by_key(|&(value, rows)| (Reverse(rows), value));
                let mut left = sample.len();
                let is_needed = |&(_, rows): &(&String, &usize)| {
                    left -= rows;
                    (left + rows) as f64 > UNUSUAL * sample.len() as f64
                };
                let values = counts.into_iter().take(MOST_VALUES).take_while(is_needed);
                Usual::Values(values.map(|(value, _)| value.clone()).collect())
            }
        };
        let encoded = self.encode(&sample)?.features(0..sample.len())?;
        let usual = self.sources().map(usual).collect();
        let pace = Pace::of(table, &self.classes)?;
        Ok(Some(Profile { usual, typical: typical(encoded.rows())?, pace }))
    }

    /// The cells of one `row` of `table` that give these `features` of an encoded row.
    pub fn cells(
        &self,
        table: &Table,
        row: usize,
        features: &[usize],
    ) -> Result<Vec<Cell>, DataError> {
        let cells = table.cells(row..row + 1)?;
        let cell = |&feature: &usize| {
            let source = self.sources().nth(feature)?;
            let Some(column) = source.checked_sub(self.recipe.numbers.len()) else {
                return cells.numbers.get(source).filter(|x| !x.is_nan()).map(|&x| Cell::Number(x));
            };
            let code = *cells.codes.get(column)? as usize;
            let (text, _) = table.dictionaries().get(column)?.get_index(code)?;
            (!text.is_empty()).then(|| Cell::Text(text.clone()))
        };
        Ok(features.iter().map(|feature| cell(feature).unwrap_or(Cell::Missing)).collect())
    }
}

fn usual_range(numbers: impl Iterator<Item = f32>) -> Usual {
    let mut numbers: Vec<f32> = numbers.filter(|number| !number.is_nan()).collect();
    let Some(last) = numbers.len().checked_sub(1) else { return Usual::Values(Vec::new()) };
    let tail = (UNUSUAL / 2.0 * numbers.len() as f64) as usize;
    let mut nth = |at| *numbers.select_nth_unstable_by(at, f32::total_cmp).1;
    Usual::Range(nth(tail), nth(last - tail))
}

fn typical(rows: Rows<'_>) -> Result<Features, DataError> {
    let layout = rows.layout();
    let median = |column: usize| {
        let mut numbers: Vec<f32> = (0..rows.len()).map(|row| rows.numbers(row)[column]).collect();
        *numbers.select_nth_unstable_by(rows.len() / 2, f32::total_cmp).1
    };
    let commonest = |column: usize| {
        let mut codes: Vec<u32> = (0..rows.len()).map(|row| rows.codes(row)[column]).collect();
        codes.sort_unstable();
        let longest = codes.chunk_by(u32::eq).max_by_key(|run| run.len());
        longest.map_or(UNKNOWN_CATEGORY, |run| run[0])
    };
    let numbers = (0..layout.numbers()).map(median).collect();
    let codes = (0..layout.categories().len()).map(commonest).collect();
    Ok(Features::new(layout.clone(), numbers, codes)?)
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("none"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for Usual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Range(low, high) if low == high => write!(f, "{low}"),
            Self::Range(low, high) => write!(f, "{low} to {high}"),
            Self::Values(values) if values.is_empty() => f.write_str("none"),
            Self::Values(values) => {
                let shown =
                    values.iter().map(|value| if value.is_empty() { "none" } else { value });
                f.write_str(&shown.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
