//! Classes that the caller has chosen already, as in scikit-learn: one for each label.

use super::{Encoder, Encoding};
use crate::names::label_key;
use crate::{ClassLevel, Classes, DataError, NORMAL_NAME, Recipe, Table, is_normal};

impl Encoding {
    /// This encoding, changed so that each of `labels` is a class of its own, and `normal` is that
    /// of normal traffic. Where it can, it still sorts the labels of later files into families.
    pub fn with_classes(
        &self,
        recipe: &Recipe,
        labels: &[String],
        normal: &str,
    ) -> Result<Self, DataError> {
        let has_family = |label: &String| recipe.families.contains_key(&label_key(label));
        let classes =
            if labels.iter().any(has_family) { ClassLevel::Attack } else { ClassLevel::Family };
        let is_evident = is_normal(normal)
            && labels.iter().all(|label| is_normal(label) == (label == normal))
            && (recipe.normal().is_none() || label_key(normal) == NORMAL_NAME);
        let encoding =
            Self { classes, normal: (!is_evident).then(|| normal.to_owned()), ..self.clone() };
        let table = of_labels(recipe, labels)?;
        one_each(&Classes::of(&table, classes, encoding.normal.as_deref())?, &table)?;
        Ok(encoding)
    }
}

impl Encoder {
    /// The class of each of `labels`, of which no two may be one class. Those that it does not know
    /// are numbered on from its own.
    pub fn classes_of(&self, labels: &[String]) -> Result<Vec<u32>, DataError> {
        one_each(&self.classes, &of_labels(&self.recipe, labels)?)
    }
}

fn of_labels(recipe: &Recipe, labels: &[String]) -> Result<Table, DataError> {
    let mut counts = vec![Vec::new(); recipe.categories.len()];
    counts.push(labels.iter().map(|label| (label.clone(), 1)).collect());
    Table::counted("the labels", recipe, [counts])
}

fn one_each(classes: &Classes, table: &Table) -> Result<Vec<u32>, DataError> {
    let (names, found) = classes.classify(table);
    let mut owners = vec![None; names.len()];
    for ((label, _), &class) in table.label_counts().zip(&found) {
        if let Some(first) = owners[class as usize].replace(label) {
            let name = &names[class as usize];
            let reason =
                format!("{first:?} and {label:?} are both the class {name:?}; write them alike");
            return Err(DataError::Unfit { file: table.files(), reason });
        }
    }
    Ok(found)
}
