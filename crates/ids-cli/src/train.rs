use std::path::PathBuf;

use anyhow::Result;
use ids_core::Seed;
use ids_data::Purpose;
use ids_detector::{DEFAULT_ALGORITHM, Model, Registry, Settings};

use crate::data::{DataFlags, Gaps, LabelsFlag};
use crate::inspect::describe_finding;
use crate::progress::watched_run;
use crate::text::{count, note};
use crate::update::{check_output, learn_more};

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
    /// Train on a shard with this model's encoder, hidden layer and ridge, for `ids merge`
    #[arg(long, value_name = "MODEL")]
    #[arg(conflicts_with_all = ["model", "set", "encode", "seed", "no_sums", "DataFlags"])]
    like: Option<PathBuf>,
    /// Save a smaller model, which cannot be updated or merged
    #[arg(long)]
    no_sums: bool,
    #[command(flatten)]
    labels: LabelsFlag,
    #[command(flatten)]
    flags: DataFlags,
}

pub fn run(args: Args, registry: &Registry) -> Result<()> {
    if let Some(like) = &args.like {
        return learn_more(
            like,
            &args.data,
            &args.labels,
            &args.output,
            registry,
            |model, table, run| model.shard(table, registry, run),
        );
    }
    let trainer = registry.trainer(&args.model, &Settings::parse(&args.set)?)?;
    let (options, encoding) = args.flags.resolve();
    let encoding = Settings::parse(&args.encode)?.apply("the encoder", &encoding)?;
    check_output(&args.output)?;

    let table = args.labels.read(&args.data, Purpose::Train(&options))?;
    let train = if args.no_sums { Model::train } else { Model::train_with_sums };
    let model = train(&table, &encoding, &trainer, &watched_run(Seed(args.seed), ""))?;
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
