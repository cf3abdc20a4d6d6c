//! What an encoder needs to know of the training rows, in a form that parts of them add up to.

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::{Encoder, Encoding};
use crate::table::Counts;
use crate::{Classes, DataError, Recipe, Table};

/// What messages call the rows of a summary.
const NAME: &str = "the data";

/// The counts and moments of some labelled rows. Its size does not depend on how many they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    recipe: Recipe,
    encoding: Encoding,
    rows: usize,
    counts: Vec<Counts>,
    /// Of the numeric features alone, since a category's code is not known yet.
    moments: Moments,
}

impl Summary {
    /// The summary of `table`, which may lack any class or category, or have no rows.
    pub fn of(table: &Table, encoding: &Encoding) -> Result<Self, DataError> {
        if encoding.min_correlation.is_some() || encoding.max_dependence.is_some() {
            let advice = "min_correlation and max_dependence need all rows in one table; \
                          choose the features on a sample, and list the others in `without`";
            return Err(DataError::Encoding(advice.to_owned()));
        }
        let recipe = table.recipe().clone();
        recipe.label.as_ref().ok_or(DataError::Unlabelled)?;
        let (classes, _) = Classes::survey(table, encoding.classes, encoding.normal.as_deref());
        let encoder = Encoder::unscaled(table, classes, encoding)?;
        let mut moments = encoder.moments(table, &vec![0.0; table.label_counts().count()])?;
        moments.truncate(recipe.numbers.len());
        let (encoding, rows, counts) = (encoding.clone(), table.len(), table.counts());
        Ok(Self { recipe, encoding, rows, counts, moments })
    }

    /// The summary of the rows of both, which must have one recipe and one encoding.
    pub fn joined(mut self, other: Self) -> Result<Self, DataError> {
        if (&self.recipe, &self.encoding) != (&other.recipe, &other.encoding) {
            return Err(DataError::OtherColumns);
        }
        self.counts = Table::counted(NAME, &self.recipe, [self.counts, other.counts])?.counts();
        self.moments.add(&other.moments);
        self.rows += other.rows;
        Ok(self)
    }

    /// How many rows it stands for.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The settings of its encoder.
    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    /// Each label that some row has, as the data spells it.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let counts = self.counts.last().into_iter().flatten();
        counts.filter(|(_, rows)| *rows > 0).map(|(label, _)| label.as_str())
    }

    /// The same summary, in which each of `labels` is a class of its own, and `normal` is that of
    /// normal traffic. No row need have them.
    pub fn with_classes(mut self, labels: &[String], normal: &str) -> Result<Self, DataError> {
        self.encoding = self.encoding.with_classes(&self.recipe, labels, normal)?;
        let lacking = labels.iter().filter(|&label| self.labels().all(|own| own != label));
        let lacking: Vec<_> = lacking.map(|label| (label.clone(), 1)).collect();
        self.counts.last_mut().into_iter().for_each(|counts| counts.extend_from_slice(&lacking));
        Ok(self)
    }

    /// The encoder that [`Encoder::fit`] gives on all of the rows, up to rounding. Ordinal codes
    /// are scaled as if the rows had no weights.
    pub fn encoder(&self) -> Result<Encoder, DataError> {
        let table = Table::counted(NAME, &self.recipe, [self.counts.clone()])?;
        let classes = Classes::of(&table, self.encoding.classes, self.encoding.normal.as_deref())?;
        let encoder = Encoder::unscaled(&table, classes, &self.encoding)?;
        let mut moments = self.moments.clone();
        for (vocabulary, counts) in encoder.vocabularies.iter().zip(table.dictionaries()) {
            let codes: Vec<f32> = (1..=vocabulary.len()).map(|code| code as f32).collect();
            let rows: Vec<f64> = vocabulary.iter().map(|value| counts[value] as f64).collect();
            moments.append(Moments::of(1, &codes, &vec![0.0; codes.len()], Some(&rows)));
        }
        encoder.scaled(&moments, &self.encoding, |_| true)?.unless_featureless()
    }
}
