//! What is known about published data sets, as TOML that a user can also write.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::DataError;
use crate::names::same_column;
use crate::read::Columns;

/// The first that fits a file is taken.
const BUILT_IN: [&str; 5] = [
    include_str!("../schemas/kdd.toml"),
    include_str!("../schemas/unsw-nb15.toml"),
    include_str!("../schemas/cic-ids2017.toml"),
    include_str!("../schemas/iot-23.toml"),
    include_str!("../schemas/zeek.toml"),
];

/// What is known about one data set. Names match whatever their case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schema {
    /// What it is called.
    pub name: String,
    /// Its features, in their published order. A file that has most of them is this data set.
    pub features: Vec<String>,
    /// Columns that a file must also have to be this data set.
    pub requires: Vec<String>,
    /// The features whose values are categories. The others are numbers.
    pub categorical: Vec<String>,
    /// The categorical features in which `S` and `s` differ.
    pub case_sensitive: Vec<String>,
    /// The features that a file may lack.
    pub optional: Vec<String>,
    /// Its label columns, the finest first.
    pub labels: Vec<String>,
    /// The label of normal traffic, if it is not a usual one.
    pub normal: Option<String>,
    /// The columns of a file with no header, if it may have none.
    pub headerless: Vec<String>,
    /// Columns that may follow those, or the features if `headerless` is empty.
    pub trailing: Vec<String>,
    /// The columns that must not be features, and why.
    pub ignore: BTreeMap<String, String>,
    /// A column to be ignored that goes by many names: the top of its scale of whole numbers.
    pub scales: BTreeMap<String, u32>,
    /// The column that each other name stands for.
    pub aliases: BTreeMap<String, String>,
    /// The attacks of each family.
    pub families: BTreeMap<String, Vec<String>>,
}

impl Schema {
    /// `own`, and then the built-in schemas.
    pub(crate) fn before_built_in(own: Vec<Self>) -> Result<Vec<Arc<Self>>, DataError> {
        static SCHEMAS: LazyLock<Result<Vec<Arc<Schema>>, String>> = LazyLock::new(|| {
            BUILT_IN.iter().map(|text| Schema::parse(text).map(Arc::new)).collect()
        });
        let broken =
            |cause: &String| DataError::Schema { file: "built in".into(), cause: cause.clone() };
        let built_in = SCHEMAS.as_ref().map_err(broken)?.iter().cloned();
        Ok(own.into_iter().map(Arc::new).chain(built_in).collect())
    }

    pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Self>, DataError> {
        let load = |path: &PathBuf| {
            let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
            let schema = text.and_then(|text| Self::parse(&text));
            schema.map_err(|cause| DataError::Schema { file: path.display().to_string(), cause })
        };
        paths.iter().map(load).collect()
    }

    /// `extends = "NAME"` takes from a built-in schema each key that `text` lacks.
    fn parse(text: &str) -> Result<Self, String> {
        let table = |text: &str| {
            text.parse::<toml::Table>().map_err(|error| {
                let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
                format!("line {}: {}", before.split(|&byte| byte == b'\n').count(), error.message())
            })
        };
        let mut keys = table(text)?;
        if let Some(base) = keys.remove("extends") {
            let mut tables = BUILT_IN.iter().filter_map(|text| table(text).ok());
            let found = tables.find(|table| table.get("name") == Some(&base));
            let mut inherited =
                found.ok_or(format!("there is no built-in schema {base} to extend"))?;
            inherited.extend(keys);
            keys = inherited;
            if keys.contains_key("extends") {
                return Self::parse(&keys.to_string());
            }
        }
        let schema: Self = keys.try_into().map_err(|error| error.to_string().replace('\n', " "))?;
        if schema.name.is_empty() || schema.features.is_empty() {
            return Err("it needs a `name` and a list of `features`".to_owned());
        }
        let mut named =
            schema.categorical.iter().chain(&schema.case_sensitive).chain(&schema.optional);
        match named.find(|name| !has(&schema.features, name)) {
            Some(stray) => Err(format!("{stray:?} is not among its `features`")),
            None => Ok(schema),
        }
    }

    /// Whether `columns` are this data set. People drop a few features, and their files still have
    /// its labels and its leaks.
    pub(crate) fn matches(&self, columns: &Columns) -> bool {
        let is_there = |name: &String| {
            let mut aliases = self.aliases.iter().filter(|&(_, meant)| meant == name);
            columns.find(name).is_some() || aliases.any(|(alias, _)| columns.find(alias).is_some())
        };
        let found = self.features.iter().filter(|name| is_there(name)).count();
        // One row of a JSON log may leave out nearly all that is optional.
        let is_bare_log = columns.is_log
            && self.features.iter().all(|name| is_there(name) || self.is_optional(name));
        (2 * found > self.features.len() || is_bare_log) && self.requires.iter().all(is_there)
    }

    /// The names of `width` unnamed columns, if `is_text(column)` fits this data set.
    pub(crate) fn names_for(
        &self,
        width: usize,
        is_text: impl Fn(usize) -> bool,
    ) -> Option<Vec<String>> {
        let has_list = !self.headerless.is_empty();
        let names = if has_list { &self.headerless } else { &self.features };
        let texts = || (0..names.len()).filter(|&at| self.is_categorical(&names[at]));
        // Other data may have as many columns, so it must have words where a built-in schema has
        // categories. A user who gives a schema has vouched for it.
        let fits = (has_list || !self.trailing.is_empty())
            && (names.len()..=names.len() + self.trailing.len()).contains(&width)
            && (2 * texts().filter(|&at| is_text(at)).count() >= texts().count()
                || !self.is_built_in());
        fits.then(|| names.iter().chain(&self.trailing).take(width).cloned().collect())
    }

    fn is_built_in(&self) -> bool {
        Self::before_built_in(Vec::new())
            .is_ok_and(|all| all.iter().any(|known| known.name == self.name))
    }

    pub(crate) fn is_categorical(&self, name: &str) -> bool {
        has(&self.categorical, name)
    }

    pub(crate) fn is_optional(&self, name: &str) -> bool {
        has(&self.optional, name)
    }
}

pub(crate) fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|other| other == name || same_column(other, name))
}
