//! `ids completions`: a script that lets a shell complete commands, flags and model names.

use std::io::Write;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use ids_detector::Registry;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write the script for
    shell: Shell,
}

pub fn run(args: Args, ids: Command, registry: &Registry, out: &mut dyn Write) -> Result<()> {
    let names = PossibleValuesParser::new(registry.iter().map(|(name, _)| name.to_owned()));
    let offer_names = |flag: Arg| match flag.get_long() {
        Some("model" | "models") => flag.value_parser(names.clone()),
        _ => flag,
    };
    let mut ids = ids.mut_subcommands(|command| command.mut_args(offer_names));
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut ids, "ids", &mut script);
    Ok(out.write_all(&script)?)
}
