//! Which columns of a file are features, which is the label, and which are left out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::guards::{LABELS, Leak};
use crate::names::column_key;
use crate::read::{Columns, looks_numeric};
use crate::schema::Schema;

/// What the user says about the columns of training data. Names match whatever their case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The label column, where its name does not tell.
    pub label: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to use although they would be left out.
    pub keep: Vec<String>,
    /// Columns whose values are categories although they look like numbers.
    pub categorical: Vec<String>,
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
}

impl Recipe {
    /// Works the recipe out from a file's column names and first rows.
    pub(crate) fn infer(
        columns: &Columns,
        schema: Option<&Schema>,
        options: &ReadOptions,
    ) -> Result<Self, Problem> {
        let find_all = |names: &[String]| -> Result<Vec<usize>, Problem> {
            names.iter().map(|name| columns.require(name)).collect()
        };
        let (ignore, keep) = (find_all(&options.ignore)?, find_all(&options.keep)?);
        let categorical = find_all(&options.categorical)?;
        let label = match &options.label {
            Some(name) => Some(columns.require(name)?),
            None => find_label(columns, |at| !ignore.contains(&at) && !keep.contains(&at))?,
        };
        let published = |at: usize| {
            schema?.features.iter().position(|name| column_key(name) == columns.keys[at])
        };

        // An order of their own, so that the same columns give the same model however they are saved.
        let mut order: Vec<usize> =
            (0..columns.names.len()).filter(|&at| Some(at) != label).collect();
        order.sort_by_cached_key(|&at| (published(at).unwrap_or(usize::MAX), &columns.keys[at]));

        let mut recipe =
            Self { label: label.map(|at| columns.names[at].clone()), ..Self::default() };
        for at in order {
            let (key, values) = (&columns.keys[at], &columns.first_values[at]);
            let known =
                schema.zip(published(at)).map(|(schema, at)| (schema, &schema.features[at]));
            let name = known.map_or(&columns.names[at], |(_, name)| name).clone();
            let reason = if ignore.contains(&at) {
                Some("left out on request".to_owned())
            } else if keep.contains(&at) || known.is_some() {
                None
            } else {
                let foreign =
                    schema.map(|schema| format!("not a feature of the {} data", schema.name));
                Leak::of(key, values).map(|leak| leak.reason().to_owned()).or(foreign)
            };
            let is_text = match known {
                Some((schema, name)) => schema.categorical.contains(name),
                None => {
                    2 * values.iter().filter(|value| looks_numeric(value)).count() < values.len()
                }
            };
            match reason {
                Some(reason) => recipe.ignored.push((name, reason)),
                None if is_text || categorical.contains(&at) => recipe.categories.push(name),
                None => recipe.numbers.push(name),
            }
        }
        for (family, attacks) in schema.iter().flat_map(|schema| &schema.families) {
            recipe.families.extend(attacks.iter().map(|attack| (attack.clone(), family.clone())));
        }
        if recipe.features().next().is_none() { Err(Problem::NoFeatures) } else { Ok(recipe) }
    }

    /// The names of the features: numbers first, then categories.
    pub fn features(&self) -> impl Iterator<Item = &String> {
        self.numbers.iter().chain(&self.categories)
    }
}

/// The one `eligible` column that is named like a label.
pub(crate) fn find_label(
    columns: &Columns,
    eligible: impl Fn(usize) -> bool,
) -> Result<Option<usize>, Problem> {
    let is_candidate = |&at: &usize| eligible(at) && LABELS.contains(&columns.keys[at].as_str());
    let candidates: Vec<usize> = (0..columns.names.len()).filter(is_candidate).collect();
    if candidates.len() > 1 {
        let candidates = candidates.iter().map(|&at| columns.names[at].clone()).collect();
        return Err(Problem::AmbiguousLabel { candidates });
    }
    Ok(candidates.first().copied())
}
