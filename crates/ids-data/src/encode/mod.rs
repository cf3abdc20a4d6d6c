//! From a table to the rows that a model takes.

mod dependence;
mod encoded;
mod fit;
mod later;
mod moments;
mod named;
mod settings;
mod summary;
mod usual;

use ids_core::Layout;
use serde::{Deserialize, Serialize};

pub use self::encoded::{Encoded, Unfamiliar};
pub use self::settings::{Categories, Encoding, Scaling};
pub use self::summary::Summary;
pub use self::usual::{Cell, Profile, Usual};
use crate::{Classes, DataError, Recipe, Table, limits};

/// Rows that one task encodes. Fixed, so that sums over them do not depend on the threads.
const TASK_ROWS: usize = 4096;
/// Stands in for no clipping: far out, yet a model's products with it stay finite.
const NO_CLIP: f32 = 1e15;

/// All that was learned from the training table in order to encode any table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoder {
    recipe: Recipe,
    classes: Classes,
    log: bool,
    /// The known values of each categorical column, in the order of their codes.
    vocabularies: Vec<Vec<String>>,
    numbers: Vec<Number>,
    /// The categorical columns that stay codes.
    one_hot: Vec<usize>,
    clip: f32,
}

/// One number of an encoded row: `(x − centre) × gain`, with `fill` for a missing `x`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Number {
    /// Its place in [`Recipe::features`]. A categorical column gives its ordinal code.
    feature: usize,
    fill: f32,
    centre: f32,
    gain: f32,
    /// The lowest and the highest that training gave, before clipping.
    seen: [f32; 2],
}

impl Number {
    /// What lies beyond all that training saw goes on past `clip`, toward twice that. Otherwise an
    /// enormous value could look no odder than the largest normal one.
    #[inline(always)]
    fn encode(&self, value: f32, clip: f32) -> f32 {
        let value = if value.is_nan() { self.fill } else { value };
        let score = ((value - self.centre) * self.gain).clamp(-NO_CLIP, NO_CLIP);
        if score.abs() <= clip {
            return score;
        }
        let edge = self.seen[usize::from(score > 0.0)].abs().max(clip);
        let beyond = (score.abs() - edge).max(0.0);
        (clip + clip * beyond / (beyond + clip)).copysign(score)
    }
}

impl Encoder {
    /// The columns that a table must be read with.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The classes of the training table.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// The shape of an encoded row.
    pub fn layout(&self) -> Layout {
        let values = self.one_hot.iter().map(|&column| self.vocabularies[column].len() as u32);
        Layout::new(self.numbers.len(), values.collect())
    }

    /// The name of each feature of an encoded row: numbers first, then categories.
    pub fn feature_names(&self) -> Vec<String> {
        (0..self.layout().features()).map(|at| self.feature_name(at).to_owned()).collect()
    }

    /// One of [`Encoder::feature_names`].
    pub fn feature_name(&self, feature: usize) -> &str {
        let name = self.sources().nth(feature).and_then(|at| self.recipe.features().nth(at));
        name.map_or("", String::as_str)
    }

    /// The place in [`Recipe::features`] of each feature of an encoded row.
    fn sources(&self) -> impl Iterator<Item = usize> {
        let categories = self.one_hot.iter().map(|column| self.recipe.numbers.len() + column);
        self.numbers.iter().map(|number| number.feature).chain(categories)
    }

    /// Whether its parts fit together, so that encoding cannot panic. Loaders ask.
    pub fn is_consistent(&self) -> bool {
        self.vocabularies.len() == self.recipe.categories.len()
            && self.clip > 0.0
            && self.one_hot.iter().all(|&column| column < self.vocabularies.len())
            && self.numbers.iter().all(|number| number.feature < self.recipe.features().count())
    }

    /// `table` as encoded rows, which are made on demand.
    pub fn encode<'a>(&'a self, table: &'a Table) -> Result<Encoded<'a>, DataError> {
        if !table.recipe().features().eq(self.recipe.features())
            || table.recipe().numbers.len() != self.recipe.numbers.len()
        {
            return Err(DataError::OtherColumns);
        }
        let encoded = Encoded::new(self, table);
        let found = encoded.class_names().len();
        if found > self.classes.names().len() + limits::CLASSES {
            let column = table.recipe().label.clone().unwrap_or_default();
            return Err(DataError::TooManyClasses { files: table.files(), column, found });
        }
        Ok(encoded)
    }
}
