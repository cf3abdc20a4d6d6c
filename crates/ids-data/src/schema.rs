use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::DataError;
use crate::names::column_key;

const BUILT_IN: [&str; 1] = [include_str!("../schemas/kdd.toml")];

/// What is known about a published data set.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schema {
    pub name: String,
    /// The only columns that may be features, in their published order.
    pub features: Vec<String>,
    pub categorical: Vec<String>,
    /// Columns that may follow the features in a file with no header.
    pub trailing: Vec<String>,
    /// The attacks of each family.
    pub families: BTreeMap<String, Vec<String>>,
}

impl Schema {
    pub fn built_in() -> Result<&'static [Self], DataError> {
        static SCHEMAS: LazyLock<Result<Vec<Schema>, toml::de::Error>> =
            LazyLock::new(|| BUILT_IN.into_iter().map(toml::from_str).collect());
        SCHEMAS.as_deref().map_err(|error| DataError::Schema(error.to_string()))
    }

    /// Whether columns with these `keys` are this data set. People drop a few features, and their
    /// files still have its labels and its leaks.
    pub fn matches(&self, keys: &[String]) -> bool {
        let found = self.features.iter().filter(|name| keys.contains(&column_key(name))).count();
        2 * found > self.features.len()
    }

    /// The names of `width` unnamed columns, if `is_text(column)` fits this data set.
    pub fn names_for(&self, width: usize, is_text: impl Fn(usize) -> bool) -> Option<Vec<String>> {
        let fits = (self.features.len()..=self.features.len() + self.trailing.len())
            .contains(&width)
            && (self.features.iter().enumerate())
                .all(|(at, name)| !self.categorical.contains(name) || is_text(at));
        fits.then(|| self.features.iter().chain(&self.trailing).take(width).cloned().collect())
    }
}
