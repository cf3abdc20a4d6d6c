//! What `update`, `merge` and `train` share: loading a model that can learn, and saving the result.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ids_core::{Run, Seed};
use ids_data::Table;
use ids_detector::{Error, Model, Registry, check_destination};

use crate::data::{Gaps, LabelNames, LabelsFlag};
use crate::progress::watched_run;
use crate::text::{count, note};

/// The share of new rows with unknown categories from which a fresh fit is worth its cost.
const MANY_UNFAMILIAR: f64 = 0.05;

/// More rows for a model, and where the result goes.
pub struct Lesson<'a> {
    pub data: &'a [PathBuf],
    pub naming: &'a LabelNames,
    pub labels: &'a LabelsFlag,
    pub normal_only: bool,
    pub output: &'a Path,
    pub registry: &'a Registry,
}

impl Lesson<'_> {
    /// Saves what `learn` makes of `old` and of the rows, and says what was new. `learn` drops
    /// the old model, since Windows cannot replace a file that is open.
    pub fn teach(
        &self,
        old: Model,
        learn: impl FnOnce(Model, &Table, &Run) -> Result<Model, Error>,
    ) -> Result<()> {
        check_output(self.output)?;
        let table = self.naming.read_for(&old, self.data, self.labels, self.normal_only)?;
        let known = old.encoder().classes().names().len();
        let can_learn = old.check_updatable(self.registry).is_ok();
        let verb = if can_learn { "learned" } else { "set only the threshold, from" };
        let run = watched_run(Seed(old.provenance().seed), "");
        let new = learn(old, &table, &run)?;
        new.save(self.output)?;

        let encoded = new.encoder().encode(&table)?;
        Gaps::report_on(&table, &encoded);
        let unfamiliar = encoded.unfamiliar().into_iter().map(|column| column.rows).max();
        let share = unfamiliar.unwrap_or_default() as f64 / table.len() as f64;
        if share >= MANY_UNFAMILIAR {
            note(format_args!(
                "warning: at least {:.0}% of these rows hold categories that the encoder does not \
                 know. It stays as first fitted; to tell them apart, train a new model on all rows",
                (100.0 * share).floor()
            ));
        }
        for name in &new.encoder().classes().names()[known..] {
            note(format_args!("new class: {name}, as an attack"));
        }
        note(format_args!("{verb} {}; {}", count(table.len(), "row"), describe(&new, self.output)));
        Ok(())
    }
}

/// Fails now, before a long fit, if a model cannot be saved at `output`.
pub fn check_output(output: &Path) -> Result<()> {
    ensure!(output.as_os_str() != "-", "a model is saved to a file; give -o a file name");
    Ok(check_destination(output)?)
}

pub fn load_updatable(path: &Path, registry: &Registry) -> Result<Model> {
    let model = Model::load(path, registry)?;
    match model.check_updatable(registry) {
        Ok(()) => Ok(model),
        Err(error) => anyhow::bail!("{}: {error}", path.display()),
    }
}

/// What `model` has learned in all, and where it is.
pub fn describe(model: &Model, output: &Path) -> String {
    let (classes, total) = (model.provenance().classes(), model.provenance().rows());
    format!(
        "saved {}, {} of {} in {classes} class{}",
        output.display(),
        model.classifier().name(),
        count(total, "row"),
        if classes == 1 { "" } else { "es" }
    )
}
