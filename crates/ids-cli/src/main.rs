//! The `ids` command: arguments, printing and progress bars.

mod alerts;
mod bad_lines;
mod budget;
mod compare;
mod completions;
mod data;
mod detect;
mod eval;
mod examples;
mod flows;
mod inspect;
mod interrupt;
mod lesson;
mod merge;
mod models;
mod output;
mod progress;
mod stdout;
mod text;
mod train;
mod update;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use ids_detector::Registry;

use crate::stdout::{Stdout, is_closed_pipe};

/// It reuses memory and takes it in huge pages. Page faults would be a third of a short fit's work.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Intrusion detection with extreme learning machines
#[derive(Parser)]
#[command(name = "ids", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to compute on [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Learn a model from labelled data, or from clean traffic
    Train(train::Args),
    /// Teach a model more rows
    Update(update::Args),
    /// Add up models that were trained on shards
    Merge(merge::Args),
    /// Measure a model on labelled data
    Eval(eval::Args),
    /// Train and test several models on the same data
    Compare(Box<compare::Args>),
    /// Write an alert for each row that looks like an attack
    Detect(detect::Args),
    /// Write the connections of captures or logs
    Flows(flows::Args),
    /// Describe a data file or a model
    Inspect(inspect::Args),
    /// List the algorithms, with their settings and defaults
    Models,
    /// Write a script that lets a shell complete commands and flags
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !ids_data::is_catching_panics() {
            report(panic);
        }
    }));
    let matches = examples::added_to(Cli::command()).get_matches();
    match run(Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            text::note(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    let (registry, out) = (Registry::built_in(), &mut Stdout::lock());
    match cli.command {
        Command::Train(args) => train::run(args, &registry),
        Command::Update(args) => update::run(args, &registry),
        Command::Merge(args) => merge::run(args, &registry),
        Command::Eval(args) => eval::run(args, &registry, out),
        Command::Compare(args) => compare::run(*args, &registry, out),
        Command::Detect(args) => detect::run(args, &registry, out),
        Command::Flows(args) => flows::run(args, out),
        Command::Inspect(args) => inspect::run(args, &registry, out),
        Command::Models => models::run(&registry, out),
        Command::Completions(args) => completions::run(args, Cli::command(), &registry, out),
    }?;
    Ok(out.flush()?)
}
