use std::path::PathBuf;

use anyhow::{Result, anyhow};
use ids_core::Seed;
use ids_detector::Registry;

use crate::lesson::{check_output, describe, load_updatable};
use crate::progress::watched_run;
use crate::text::{count, note};

#[derive(clap::Args)]
pub struct Args {
    /// Models that share an encoder and a hidden layer, as `ids train --like` makes them
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Where to save the result, which may be one of the models
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

pub fn run(args: Args, registry: &Registry) -> Result<()> {
    check_output(&args.output)?;
    let first = &args.models[0];
    let mut total = load_updatable(first, registry)?;
    let run = watched_run(Seed(total.provenance().seed), "");
    for path in &args.models[1..] {
        total = total.merge(&load_updatable(path, registry)?, registry, &run).map_err(|error| {
            anyhow!("cannot merge {} and {}: {error}", first.display(), path.display())
        })?;
    }
    total.save(&args.output)?;
    let models = count(args.models.len(), "model");
    note(format_args!("merged {models}; {}", describe(&total, &args.output)));
    Ok(())
}
