//! Which columns of a file are features, which is the label, and which are left out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::guards::{self, Leak};
use crate::names::label_key;
use crate::read::{Columns, is_no_number, looks_numeric};
use crate::{Problem, Schema, label};

/// Stands for the label's column where labels came from none.
pub const NO_LABEL_COLUMN: &str = "(none)";
/// Why a column that the user did not want is left out.
pub const ON_REQUEST: &str = "left out on request";

/// What the user says about the columns of training data. Names match whatever their case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The label column, where its name does not tell.
    pub label: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// If there are any, the only columns to use.
    pub only: Vec<String>,
    /// Columns to use although they would be left out.
    pub keep: Vec<String>,
    /// Columns whose values are categories although they look like numbers.
    pub categorical: Vec<String>,
    /// Input without labels is taken to be clean, and its rows get the label `normal`. Labelled
    /// rows keep theirs, so that [`Classes::normal_rows`](crate::Classes::normal_rows) can drop attacks.
    pub normal_only: bool,
    /// TOML files that each hold a [`Schema`]. One of them must fit the data.
    pub schemas: Vec<PathBuf>,
}

/// The columns that a table is made of. A model keeps it, to read new files the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// The numeric features.
    pub numbers: Vec<String>,
    /// The categorical features.
    pub categories: Vec<String>,
    /// The label column, if there is one.
    pub label: Option<String>,
    /// Each column that is left out, and why.
    pub ignored: Vec<(String, String)>,
    /// The family of each attack, where the data set is a known one.
    pub families: BTreeMap<String, String>,
    /// The features that a file may lack, and then has no values of.
    #[serde(default)]
    pub optional: Vec<String>,
    /// The data set, if it is a known one.
    #[serde(default)]
    pub schema: Option<Schema>,
    /// Whether input that has no labels is taken to be normal traffic.
    #[serde(default)]
    pub normal_only: bool,
    /// Whether each input must have `label` itself. Otherwise any column that looks like a label will do.
    #[serde(skip)]
    pub label_is_exact: bool,
}

impl Recipe {
    /// Works the recipe out from a file's column names and first rows. A column that has no value
    /// in them is listed as both a number and a category, until all rows have been read.
    pub(crate) fn infer(columns: &mut Columns, options: &ReadOptions) -> Result<Self, Problem> {
        if columns.is_keyed {
            // The key may come after the head.
            options.keep.iter().for_each(|name| _ = columns.add(name));
        }
        let columns = &*columns;
        let find_all = |names: &[String]| -> Result<Vec<usize>, Problem> {
            names.iter().map(|name| columns.require(name)).collect()
        };
        let (ignore, keep) = (find_all(&options.ignore)?, find_all(&options.keep)?);
        let (only, categorical) = (find_all(&options.only)?, find_all(&options.categorical)?);
        let label = match &options.label {
            Some(name) => Some(columns.require(name)?),
            None => label::find(columns, |at| !ignore.contains(&at) && !keep.contains(&at))?,
        };
        let schema = columns.schema.as_deref();
        let features = schema.map_or(&[][..], |schema| &schema.features);
        let places = features
            .iter()
            .enumerate()
            .filter_map(|(place, name)| Some((columns.find(name)?, place)));
        let published: BTreeMap<usize, usize> = places.collect();

        // An order of their own, so that the same columns give the same model however they are saved.
        let mut order: Vec<usize> =
            (0..columns.names.len()).filter(|&at| Some(at) != label).collect();
        order.sort_by_key(|at| (published.get(at).unwrap_or(&usize::MAX), &columns.keys[*at]));

        let label = label.map(|at| columns.names[at].clone());
        let normal_only = options.normal_only;
        let label = label.or_else(|| normal_only.then(|| NO_LABEL_COLUMN.to_owned()));
        let mut recipe = Self { label, schema: schema.cloned(), normal_only, ..Self::default() };
        for at in order {
            let known = schema.zip(published.get(&at).map(|&place| &features[place]));
            let name = known.map_or(&columns.names[at], |(_, name)| name);
            let reason = if ignore.contains(&at) || !(only.is_empty() || only.contains(&at)) {
                Some(ON_REQUEST.to_owned())
            } else if keep.contains(&at) || known.is_some() {
                None
            } else {
                reason_to_ignore(columns, at)
            };
            if let Some(reason) = reason {
                recipe.ignored.push((name.clone(), reason));
                continue;
            }
            let is_text = match known {
                _ if categorical.contains(&at) => Some(true),
                None if keep.contains(&at) && Leak::of(columns, at) == Some(Leak::Address) => {
                    Some(true)
                }
                Some((schema, name)) => Some(schema.is_categorical(name)),
                None => holds_categories(columns, at),
            };
            let is_optional = known.is_some_and(|(schema, name)| schema.is_optional(name))
                || columns.is_keyed && columns.sample.has_gaps(at);
            recipe.numbers.extend((is_text != Some(true)).then(|| name.clone()));
            recipe.categories.extend((is_text != Some(false)).then(|| name.clone()));
            recipe.optional.extend(is_optional.then(|| name.clone()));
        }
        recipe.ignored.extend(columns.lists.iter().map(|name| (name.clone(), "a list".to_owned())));
        for (family, attacks) in schema.iter().flat_map(|schema| &schema.families) {
            recipe
                .families
                .extend(attacks.iter().map(|attack| (label_key(attack), family.clone())));
        }
        if recipe.features().next().is_none() { Err(Problem::NoFeatures) } else { Ok(recipe) }
    }

    /// The names of the features: numbers first, then categories.
    pub fn features(&self) -> impl Iterator<Item = &String> {
        self.numbers.iter().chain(&self.categories)
    }

    /// Whether a column was left out as a time, usable or not.
    pub fn has_time_column(&self) -> bool {
        self.ignored.iter().any(|(_, reason)| reason == Leak::Time.reason())
    }

    /// The schema's label of normal traffic.
    pub(crate) fn normal(&self) -> Option<&str> {
        self.schema.as_ref()?.normal.as_deref()
    }
}

/// Why a column that no schema lists as a feature is left out.
fn reason_to_ignore(columns: &Columns, at: usize) -> Option<String> {
    // Most partitions are periods, and every later period would look new.
    let is_partition =
        columns.partitions.contains(&at) && !guards::describes_traffic(&columns.keys[at]);
    let partition = is_partition.then_some("it comes from a folder's name");
    let leak = || Leak::of(columns, at).map(Leak::reason).or(partition).map(String::from);
    let Some(schema) = &columns.schema else { return leak() };
    let is_on_scale = |top: u32| {
        let values = columns.sample.values(at).map(|value| value.parse::<u32>().ok());
        let highest =
            values.collect::<Option<Vec<_>>>().and_then(|values| values.into_iter().max());
        highest == Some(top)
    };
    let is_this = |name: &&String| match columns.find(name) {
        Some(found) => found == at,
        None => schema.scales.get(*name).is_some_and(|&top| is_on_scale(top)),
    };
    let listed = schema.ignore.iter().find(|(name, _)| is_this(name));
    // A model must not depend on the fields that one site's sensor adds.
    let foreign = || columns.is_log.then(|| format!("not a feature of {} logs", schema.name));
    listed.map(|(_, reason)| reason.clone()).or_else(leak).or_else(foreign)
}

/// `None` if the first rows do not tell.
fn holds_categories(columns: &Columns, at: usize) -> Option<bool> {
    if columns.nominal.contains(&at) || guards::is_code(columns, at) {
        return Some(true);
    }
    let values = || columns.sample.values(at).filter(|value| !is_no_number(value.as_bytes()));
    let numbers = values().filter(|value| looks_numeric(value)).count();
    values().next().map(|_| 2 * numbers < values().count())
}
