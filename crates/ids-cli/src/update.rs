//! `ids update`: more rows for a model.

use std::path::PathBuf;

use anyhow::Result;
use ids_detector::{Model, Registry};

use crate::data::{LabelNames, LabelsFlag};
use crate::lesson::{Lesson, load_updatable};

#[derive(clap::Args)]
pub struct Args {
    /// A file from `ids train`
    model: PathBuf,
    /// Files or folders, or - for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to save the result, which may be the model itself
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Multiply the weight of the rows learned so far by this; 1 forgets nothing
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, allow_negative_numbers = true)]
    forget: f64,
    /// Take the threshold and the usual values from these normal rows alone, as on a new network
    #[arg(long)]
    recalibrate: bool,
    /// Take unlabelled rows to be clean, and leave out labelled attacks
    #[arg(long)]
    normal_only: bool,
    #[command(flatten)]
    naming: LabelNames,
    #[command(flatten)]
    labels: LabelsFlag,
}

pub fn run(args: Args, registry: &Registry) -> Result<()> {
    let Args { model, data, output, forget, recalibrate, normal_only, naming, labels } = &args;
    let lesson = Lesson { data, naming, labels, normal_only: *normal_only, output, registry };
    if *recalibrate {
        let model = Model::load(model, registry)?;
        lesson.teach(model, |model, table, run| model.recalibrate(table, *forget, registry, run))
    } else {
        let model = load_updatable(model, registry)?;
        lesson.teach(model, |model, table, run| model.update(table, *forget, registry, run))
    }
}
