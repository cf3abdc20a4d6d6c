//! The flags that describe labelled data, and the notes on what was read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::ValueEnum;
use ids_core::NORMAL;
use ids_data::{
    ClassLevel, Classes, DataError, Encoded, Encoding, Input, Purpose, ReadOptions, Recipe, Table,
};
use ids_detector::Model;
use ids_flow::{Rules, kdd};

use crate::text::{count, note};

#[derive(clap::Args, Clone, PartialEq)]
#[command(next_help_heading = "Columns and classes")]
pub struct DataFlags {
    /// The label column, where its name does not tell
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The label of normal traffic, in which * stands for any text [default: normal, benign, 0 or false]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    normal: Option<String>,
    /// How finely to tell attacks apart
    #[arg(long, value_enum, value_name = "LEVEL", default_value = "family")]
    classes: Level,
    /// Leave a column out
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Use a column that would be left out
    #[arg(long, value_name = "COLUMN")]
    keep: Vec<String>,
    /// Read a column as categories, although it looks like numbers
    #[arg(long, value_name = "COLUMN")]
    categorical: Vec<String>,
    /// A TOML file that describes the data set
    #[arg(long, value_name = "FILE")]
    schema: Vec<PathBuf>,
    /// Use only the 28 of KDD's features that packets give, so that the model can score captures
    #[arg(long)]
    packet_features: bool,
}

#[derive(clap::Args, PartialEq)]
pub struct LabelsFlag {
    /// A table that labels connections by address, port and time
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
}

impl LabelsFlag {
    /// Reads all of `paths`, whatever their kind.
    pub fn read(&self, paths: &[PathBuf], purpose: Purpose<'_>) -> Result<Table, DataError> {
        let labels = self.labels.as_deref().map(Rules::load).transpose()?;
        ids_flow::read(&inputs(paths), purpose, labels.as_ref())
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Level {
    /// Normal or attack
    Binary,
    /// The attack's family where the data set has families, else its label
    Family,
    /// The label itself
    Attack,
}

impl DataFlags {
    /// How to read the data, and the default encoding with these classes.
    pub fn resolve(self) -> (ReadOptions, Encoding) {
        let Self { label, normal, classes, ignore, keep, categorical, schema, packet_features } =
            self;
        let only = if packet_features { kdd::NAMES.map(String::from).into() } else { Vec::new() };
        let classes = match classes {
            Level::Binary => ClassLevel::Binary,
            Level::Family => ClassLevel::Family,
            Level::Attack => ClassLevel::Attack,
        };
        (
            ReadOptions {
                label,
                ignore,
                only,
                keep,
                categorical,
                schemas: schema,
                normal_only: false,
            },
            Encoding { classes, normal, ..Encoding::default() },
        )
    }
}

/// How further rows for a model are labelled.
#[derive(clap::Args, Default)]
pub struct LabelNames {
    /// The label column, where it has another name than in training
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The label of normal traffic, where it is another than in training; * stands for any text
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    normal: Option<String>,
}

impl LabelNames {
    /// Reads rows for `model`. Those without labels are taken to be clean only if `normal_only`.
    pub fn read_for(
        &self,
        model: &Model,
        paths: &[PathBuf],
        labels: &LabelsFlag,
        normal_only: bool,
    ) -> Result<Table, DataError> {
        let (own, classes) = (model.encoder().recipe(), model.encoder().classes());
        let label = self.label.clone().or(own.label.clone());
        let recipe =
            Recipe { label, label_is_exact: self.label.is_some(), normal_only, ..own.clone() };
        let mut table = labels.read(paths, Purpose::Evaluate(&recipe))?;
        if let Some(normal) = &self.normal {
            table = classes.with_normal_label(&table, normal)?;
        }
        if normal_only { keep_normal(table, classes) } else { Ok(table) }
    }
}

/// `table` without the rows that are labelled as attacks.
pub fn keep_normal(table: Table, classes: &Classes) -> Result<Table, DataError> {
    if classes.classify(&table).1.iter().all(|&class| class == NORMAL) {
        return Ok(table);
    }
    let normal = classes.normal_rows(&table, usize::MAX)?;
    let column = table.recipe().label.as_deref().filter(|&name| name != ids_data::NO_LABEL_COLUMN);
    let place = column.map(|name| format!(" in {name:?}")).unwrap_or_default();
    note(format_args!(
        "left out {} labelled as attacks{place}",
        count(table.len() - normal.len(), "row")
    ));
    Ok(normal.with_notes(table.notes().to_vec()))
}

pub fn inputs(paths: &[PathBuf]) -> Vec<Input> {
    paths.iter().map(Input::path).collect()
}

/// The cells that a model could not use as they were.
#[derive(Default)]
pub struct Gaps {
    missing_cells: usize,
    unfamiliar_rows: BTreeMap<String, usize>,
}

impl Gaps {
    pub fn add(&mut self, table: &Table, encoded: &Encoded<'_>) {
        self.missing_cells += table.missing_cells();
        for unfamiliar in encoded.unfamiliar() {
            *self.unfamiliar_rows.entry(unfamiliar.column).or_default() += unfamiliar.rows;
        }
    }

    pub fn report(&self) {
        if self.missing_cells > 0 {
            note(format_args!(
                "{} filled with the training mean",
                count(self.missing_cells, "missing number")
            ));
        }
        for (column, &rows) in &self.unfamiliar_rows {
            note(format_args!(
                "{} with a value of {column:?} that the model does not know",
                count(rows, "row")
            ));
        }
    }

    /// Reports the gaps of one whole table.
    pub fn report_on(table: &Table, encoded: &Encoded<'_>) {
        table.notes().iter().for_each(note);
        let mut gaps = Self::default();
        gaps.add(table, encoded);
        gaps.report();
    }
}
