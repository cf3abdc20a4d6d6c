//! What only all the rows of a training table can tell: the type of a column that starts out
//! empty, and which columns are the label under another name.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::classes::is_normal;
use crate::guards::{ENOUGH_ROWS, Leak, describes_traffic};
use crate::names::{column_key, label_key, same_column};
use crate::schema::has;
use crate::table::Cells;
use crate::{DataError, Problem, ReadOptions, Recipe, Table};

/// Reasons to leave a column out that more rows could take away.
const EMPTY: &str = "it holds no values";
const CONSTANT: &str = "it is the same in every row";

/// `table` with its final columns. `late_columns` are those that its first rows did not have.
pub(crate) fn settle(
    table: Table,
    options: &ReadOptions,
    late_columns: &BTreeSet<String>,
) -> Result<Table, DataError> {
    let mut recipe = table.recipe().clone();
    let numeric = recipe.numbers.len();
    let mut is_kept = vec![true; recipe.features().count()];
    for (category, name) in recipe.categories.iter().enumerate() {
        let Some(number) = recipe.numbers.iter().position(|other| other == name) else { continue };
        let word = table.dictionaries()[category].keys().find(|value| !value.is_empty());
        let has_numbers = has_numbers(&table, number)?;
        if let Some(value) = word.filter(|_| has_numbers) {
            let (files, column, value) = (table.files(), name.clone(), value.clone());
            return Err(DataError::MixedColumn { files, column, value });
        }
        (is_kept[number], is_kept[numeric + category]) = (has_numbers, word.is_some());
        if word.is_none() && !has_numbers {
            if has(&options.keep, name) && has(&recipe.optional, name) {
                let columns = recipe.features().filter(|&other| other != name).cloned().collect();
                return Err(
                    Problem::NoSuchColumn { column: name.clone(), columns }.at(&table.files(), 1)
                );
            }
            recipe.ignored.push((name.clone(), EMPTY.to_owned()));
        }
    }

    let names: Vec<String> = recipe.features().cloned().collect();
    let is_suspect = |&feature: &usize| {
        let name = &names[feature];
        let is_published =
            recipe.schema.as_ref().is_some_and(|schema| schema.features.contains(name));
        is_kept[feature]
            && !is_published
            && !has(&options.keep, name)
            && !describes_traffic(&column_key(name))
    };
    let suspects: Vec<usize> = (0..names.len()).filter(is_suspect).collect();
    let mut leave_out = |feature: usize, reason: &str| {
        is_kept[feature] = false;
        recipe.ignored.push((names[feature].clone(), reason.to_owned()));
    };
    // A remark or a sensor's name says nothing, and later files should not have to repeat it.
    let is_remark = |&&feature: &&usize| {
        let values = feature.checked_sub(numeric).map(|at| table.dictionaries()[at].len());
        values == Some(1) && table.len() >= ENOUGH_ROWS
    };
    suspects.iter().filter(is_remark).for_each(|&at| leave_out(at, CONSTANT));
    twins(&table, suspects)?.into_iter().for_each(|at| leave_out(at, Leak::LabelTwin.reason()));
    if !is_kept.contains(&true) {
        return Err(Problem::NoFeatures.at(&table.files(), 1));
    }
    let late = |name: &String| (name.clone(), "the first rows do not have it".to_owned());
    recipe.ignored.extend(late_columns.iter().map(late));
    table.select(&is_kept, recipe.ignored)
}

impl Recipe {
    /// The recipe of two tables that were read apart, of which this one's comes first.
    ///
    /// A column that is constant within each may yet differ between them, so it is kept.
    pub fn joined(mut self, other: &Self) -> Self {
        let twin = Leak::LabelTwin.reason();
        for (name, reason) in std::mem::take(&mut self.ignored) {
            let is_constant = reason == CONSTANT || other.is_ignored(&name, CONSTANT);
            match reason.as_str() {
                EMPTY if has(&other.numbers, &name) => self.numbers.push(name),
                EMPTY | CONSTANT if is_constant || has(&other.categories, &name) => {
                    self.categories.push(name)
                }
                _ => self.ignored.push((name, reason)),
            }
        }
        for features in [&mut self.numbers, &mut self.categories] {
            let twins = features.extract_if(.., |name| other.is_ignored(name, twin));
            self.ignored.extend(twins.map(|name| (name, twin.to_owned())));
            let published = self.schema.as_ref().map_or(&[][..], |schema| &schema.features);
            let place = |name: &String| published.iter().position(|known| known == name);
            features
                .sort_by_cached_key(|name| (place(name).unwrap_or(usize::MAX), column_key(name)));
        }
        self
    }

    fn is_ignored(&self, column: &str, why: &str) -> bool {
        self.ignored.iter().any(|(name, reason)| reason == why && same_column(name, column))
    }
}

fn has_numbers(table: &Table, column: usize) -> Result<bool, DataError> {
    for cells in table.runs() {
        let width = table.recipe().numbers.len();
        if cells?.numbers.iter().skip(column).step_by(width).any(|number| !number.is_nan()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The `suspects` that have one value in all normal rows and in no other. A number must also be a
/// small code that is the same throughout a class, since a real measurement may part classes too.
fn twins(table: &Table, suspects: Vec<usize>) -> Result<Vec<usize>, DataError> {
    let labels: Vec<(&str, usize)> = table.label_counts().collect();
    let normal = table.recipe().normal().map(label_key);
    let mut normal: Vec<bool> = labels
        .iter()
        .map(|(label, _)| normal.as_ref().map_or(is_normal(label), |key| *key == label_key(label)))
        .collect();
    if !normal.contains(&true) {
        // It has an unusual name, and is most likely the commonest.
        let most = labels.iter().map(|&(_, rows)| rows).max();
        normal = labels.iter().map(|&(_, rows)| Some(rows) == most).collect();
    }
    let normal_rows: usize =
        labels.iter().zip(&normal).map(|(&(_, rows), &is)| rows * usize::from(is)).sum();
    if normal_rows.min(table.len() - normal_rows) < ENOUGH_ROWS / 2 {
        return Ok(Vec::new());
    }
    let mut suspects: Vec<Suspect> = suspects.into_iter().map(Suspect::new).collect();
    for cells in table.runs() {
        if suspects.is_empty() {
            break;
        }
        let cells = cells?;
        suspects.retain_mut(|suspect| suspect.holds_in(&cells, table, &normal));
    }
    Ok(suspects.into_iter().map(|suspect| suspect.feature).collect())
}

struct Suspect {
    feature: usize,
    normal_value: Option<u32>,
    attack_values: BTreeSet<u32>,
    by_label: HashMap<u32, u32>,
}

impl Suspect {
    fn new(feature: usize) -> Self {
        Self {
            feature,
            normal_value: None,
            attack_values: BTreeSet::new(),
            by_label: HashMap::default(),
        }
    }

    fn holds_in(&mut self, cells: &Cells, table: &Table, normal: &[bool]) -> bool {
        let (numeric, texts) = (table.recipe().numbers.len(), table.dictionaries().len());
        cells.codes.chunks_exact(texts).enumerate().all(|(row, codes)| {
            let label = codes[texts - 1];
            let value = match self.feature.checked_sub(numeric) {
                Some(category) => codes[category],
                None => {
                    let number = cells.numbers[row * numeric + self.feature];
                    let is_code = number.is_nan()
                        || number.fract() == 0.0 && number.abs() <= normal.len() as f32;
                    if !is_code
                        || *self.by_label.entry(label).or_insert(number.to_bits())
                            != number.to_bits()
                    {
                        return false;
                    }
                    number.to_bits()
                }
            };
            if normal[label as usize] {
                *self.normal_value.get_or_insert(value) == value
                    && !self.attack_values.contains(&value)
            } else {
                self.attack_values.insert(value);
                self.normal_value != Some(value)
            }
        })
    }
}
