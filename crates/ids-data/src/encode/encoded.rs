use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use ids_core::{Dataset, Features, FitError, Layout, Samples, UNKNOWN_CATEGORY};
use ids_linalg::signed_log1p;
use rayon::prelude::*;

use super::{Encoder, TASK_ROWS};
use crate::{DataError, Table};

/// A table seen through an [`Encoder`]. With labels, it is [`Samples`] to learn from.
pub struct Encoded<'a> {
    encoder: &'a Encoder,
    table: &'a Table,
    layout: Layout,
    /// For each categorical column, the encoder's code for each of the table's.
    codes: Vec<Vec<u32>>,
    class_names: Vec<String>,
    /// The class of each of the table's labels.
    classes: Vec<u32>,
}

/// The cells of a categorical column whose values the encoder does not know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfamiliar {
    /// The column.
    pub column: String,
    /// How many rows hold such a value.
    pub rows: usize,
}

/// Rows before scaling: a value for every feature of the recipe, NaN where there is none.
pub(super) struct Plain {
    pub values: Vec<f32>,
    /// As places in [`Table::label_counts`]; empty for a table without labels.
    pub labels: Vec<u32>,
}

impl<'a> Encoded<'a> {
    pub(super) fn new(encoder: &'a Encoder, table: &'a Table) -> Self {
        let columns = encoder.vocabularies.iter().zip(table.dictionaries());
        let codes = columns
            .map(|(vocabulary, dictionary)| {
                let known: HashMap<&String, u32> = vocabulary.iter().zip(0..).collect();
                dictionary
                    .keys()
                    .map(|value| *known.get(value).unwrap_or(&UNKNOWN_CATEGORY))
                    .collect()
            })
            .collect();
        let (class_names, classes) = encoder.classes.classify(table);
        Self { encoder, table, layout: encoder.layout(), codes, class_names, classes }
    }

    /// The encoder's classes, and after them any that only this table has.
    pub fn class_names(&self) -> &[String] {
        &self.class_names
    }

    /// The columns that hold values which the encoder does not know.
    pub fn unfamiliar(&self) -> Vec<Unfamiliar> {
        let columns =
            self.encoder.recipe.categories.iter().zip(self.table.dictionaries()).zip(&self.codes);
        let counted = columns.map(|((column, dictionary), codes)| {
            let unknown =
                dictionary.values().zip(codes).filter(|&(_, &code)| code == UNKNOWN_CATEGORY);
            Unfamiliar { column: column.clone(), rows: unknown.map(|(rows, _)| rows).sum() }
        });
        counted.filter(|unfamiliar| unfamiliar.rows > 0).collect()
    }

    /// The features of `rows`, made on all threads.
    pub fn features(&self, rows: Range<usize>) -> Result<Features, DataError> {
        Ok(self.features_and_classes(rows)?.0)
    }

    /// The features and classes of `rows`, made on all threads.
    pub fn dataset(&self, rows: Range<usize>) -> Result<Dataset, DataError> {
        self.table.recipe().label.as_ref().ok_or(DataError::Unlabelled)?;
        let (features, classes) = self.features_and_classes(rows.clone())?;
        let mut dataset = Dataset::new(features, classes, self.class_names.len())?;
        if let Some(weights) = self.table.weights_of(rows.clone()) {
            dataset = dataset.with_weights(weights.to_vec())?;
        }
        Ok(match self.table.times_of(rows)? {
            Some(times) => dataset.with_times(times)?,
            None => dataset,
        })
    }

    fn features_and_classes(&self, rows: Range<usize>) -> Result<(Features, Vec<u32>), DataError> {
        let width = self.layout.numbers();
        let mut numbers = vec![0.0; rows.len() * width];
        let mut rest = &mut numbers[..];
        let task = |start: usize| {
            let task = start..rows.end.min(start + TASK_ROWS);
            let out = rest.split_off_mut(..task.len() * width).unwrap_or_default();
            (task, out)
        };
        let tasks: Vec<_> = rows.clone().step_by(TASK_ROWS).map(task).collect();
        let encode = |(rows, numbers)| self.encode_task(rows, numbers);
        let (codes, classes): (Vec<_>, Vec<_>) =
            tasks.into_par_iter().map(encode).collect::<Result<_, _>>()?;
        Ok((Features::new(self.layout.clone(), numbers, codes.concat())?, classes.concat()))
    }

    /// Fills in `numbers`, and returns the category codes and the classes.
    fn encode_task(
        &self,
        rows: Range<usize>,
        numbers: &mut [f32],
    ) -> Result<(Vec<u32>, Vec<u32>), DataError> {
        let Encoder { recipe, numbers: scales, one_hot, clip, .. } = self.encoder;
        let (plain, numeric) = (self.plain(rows)?, recipe.numbers.len());
        let rows = || plain.values.chunks_exact(numeric + recipe.categories.len());
        for (row, out) in rows().zip(numbers.chunks_exact_mut(scales.len().max(1))) {
            for (out, scale) in out.iter_mut().zip(scales) {
                *out = scale.encode(row[scale.feature], *clip);
            }
        }
        let code =
            |ordinal: f32| if ordinal.is_nan() { UNKNOWN_CATEGORY } else { ordinal as u32 - 1 };
        let codes = rows().flat_map(|row| one_hot.iter().map(move |at| code(row[numeric + at])));
        let classes = plain.labels.iter().map(|&label| self.classes[label as usize]);
        Ok((codes.collect(), classes.collect()))
    }

    pub(super) fn plain(&self, rows: Range<usize>) -> Result<Plain, DataError> {
        let mut cells = self.table.cells(rows)?;
        if self.encoder.log {
            signed_log1p(&mut cells.numbers);
        }
        let (numeric, texts) = (self.encoder.recipe.numbers.len(), self.table.dictionaries().len());
        let mut values = Vec::with_capacity(cells.rows * (numeric + self.codes.len()));
        let mut labels = Vec::with_capacity(cells.rows);
        for row in 0..cells.rows {
            let texts = &cells.codes[row * texts..][..texts];
            values.extend_from_slice(&cells.numbers[row * numeric..][..numeric]);
            values.extend(self.codes.iter().zip(texts).map(|(codes, &at)| {
                match codes[at as usize] {
                    UNKNOWN_CATEGORY => f32::NAN,
                    code => (code + 1) as f32,
                }
            }));
            labels.extend(texts.get(self.codes.len()));
        }
        Ok(Plain { values, labels })
    }
}

impl Samples for Encoded<'_> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn classes(&self) -> usize {
        self.class_names.len()
    }

    fn len(&self) -> usize {
        self.table.len()
    }

    fn read(&self, rows: Range<usize>) -> Result<Cow<'_, Dataset>, FitError> {
        self.dataset(rows).map(Cow::Owned).map_err(|error| FitError::Source(error.into()))
    }

    fn class_weights(&self) -> Result<Vec<f64>, FitError> {
        let mut totals = vec![0.0; self.classes()];
        for (&class, weight) in self.classes.iter().zip(self.table.label_weights()) {
            totals[class as usize] += weight;
        }
        Ok(totals)
    }
}
