use std::path::PathBuf;

use anyhow::{Result, ensure};
use ids_core::Seed;
use ids_data::Table;
use ids_detector::{DEFAULT_ALGORITHM, Model, Registry, Settings, check_destination};

use crate::data::{DataFlags, Gaps, inputs};
use crate::inspect::describe_finding;
use crate::progress::watched_run;
use crate::text::{count, note};

#[derive(clap::Args)]
pub struct Args {
    /// Labelled files, or - for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The algorithm; `ids models` lists them
    #[arg(long, value_name = "NAME", default_value = DEFAULT_ALGORITHM)]
    model: String,
    /// A setting of the algorithm, such as hidden=1000
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// A setting of the encoder, such as scaling=min_max
    #[arg(long, value_name = "KEY=VALUE")]
    encode: Vec<String>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    flags: DataFlags,
}

pub fn run(args: Args, registry: &Registry) -> Result<()> {
    let trainer = registry.trainer(&args.model, &Settings::parse(&args.set)?)?;
    let (options, encoding) = args.flags.resolve();
    let encoding = Settings::parse(&args.encode)?.apply("the encoder", &encoding)?;
    ensure!(args.output.as_os_str() != "-", "a model is saved to a file; give -o a file name");
    check_destination(&args.output)?;

    let table = Table::read(&inputs(&args.data), &options)?;
    let model = Model::train(&table, &encoding, &trainer, &watched_run(Seed(args.seed), ""))?;
    model.save(&args.output)?;

    for (column, reason) in &table.recipe().ignored {
        note(format_args!("left out {column:?}: {reason}"));
    }
    Gaps::report_on(&table, &model.encoder().encode(&table)?);
    for (name, finding) in model.findings() {
        if let Some(text) = describe_finding(finding) {
            note(format_args!("{name}: {text}"));
        }
    }
    note(format_args!(
        "trained {} on {} of {} in {} classes; saved {}",
        trainer.name(),
        count(table.len(), "row"),
        count(model.encoder().layout().features(), "feature"),
        model.encoder().classes().names().len(),
        args.output.display()
    ));
    Ok(())
}
