//! An encoder meets rows and encoders that came after its fit. Only its classes ever change.

use super::Encoder;
use crate::names::label_key;
use crate::{DataError, Table, limits};

impl Encoder {
    /// This encoder once it has seen the labels of `table`. New classes follow the old ones, as
    /// in [`Encoded::class_names`](super::Encoded::class_names).
    pub fn with_labels_of(&self, table: &Table) -> Result<Self, DataError> {
        let mut encoder = self.clone();
        encoder.classes.names = self.classes.classify(table).0;
        let labels = table.label_counts().filter(|&(_, rows)| rows > 0);
        encoder.classes.seen_keys.extend(labels.map(|(label, _)| label_key(label)));
        encoder.within_limits(table.files())
    }

    /// This encoder with all of its classes, but as if it had seen no label.
    pub fn without_labels(&self) -> Self {
        let mut encoder = self.clone();
        encoder.classes.seen_keys.clear();
        encoder
    }

    /// This encoder with the classes and labels of `other` too, and its class for each of
    /// `other`'s. Classes are matched by name, since two updates can give one number to two.
    pub fn joined_with(&self, other: &Self) -> Result<(Self, Vec<usize>), DataError> {
        let mut encoder = self.clone();
        let names = &mut encoder.classes.names;
        let place = |name: &String| {
            let key = label_key(name);
            names.iter().position(|known| label_key(known) == key).unwrap_or_else(|| {
                names.push(name.clone());
                names.len() - 1
            })
        };
        let places = other.classes.names.iter().map(place).collect();
        encoder.classes.seen_keys.extend(other.classes.seen_keys.iter().cloned());
        Ok((encoder.within_limits("the models".to_owned())?, places))
    }

    /// What keeps `other` from encoding rows as this one does, such as `columns`.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let mut other = other.without_labels();
        other.classes.names.clone_from(&self.classes.names);
        let own = self.without_labels();
        let tests = [
            (own.recipe == other.recipe, "columns"),
            (own.classes == other.classes, "ways of sorting labels into classes"),
            (own.vocabularies == other.vocabularies, "categories in their encoders"),
            (own == other, "features or scales in their encoders"),
        ];
        tests.into_iter().find(|(is_same, _)| !is_same).map(|(_, what)| what)
    }

    fn within_limits(self, files: String) -> Result<Self, DataError> {
        let found = self.classes.names.len();
        if found > limits::CLASSES {
            let column = self.recipe.label.unwrap_or_default();
            return Err(DataError::TooManyClasses { files, column, found });
        }
        Ok(self)
    }
}
