//! `cargo xtask`: the project's chores.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "printing is this program's job")]

mod bench;
mod ci;
mod data;
mod download;
mod manifest;
#[path = "../../crates/ids-cli/src/progress.rs"]
mod progress;
mod render;
mod reproduce;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

/// Data, experiments, benchmarks and checks for ids
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
struct Cli {
    #[command(subcommand)]
    task: Task,
    /// Never open a network connection
    #[arg(long, global = true)]
    offline: bool,
    /// Threads to compute on [default: one a core]
    #[arg(long, global = true, value_name = "N", default_value_t = 0, hide_default_value = true)]
    threads: usize,
    /// The folder that holds datasets/ and results/ [default: this checkout]
    #[arg(long, global = true, value_name = "FOLDER")]
    root: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Task {
    /// Fetch, verify or simulate data
    #[command(subcommand)]
    Data(data::Task),
    /// Run the experiments in results/ and print their tables
    Reproduce(reproduce::Args),
    /// Rewrite the tables, charts and verdicts from the committed figures
    Render(render::Args),
    /// Run the criterion benchmarks, or race the Python peers
    Bench(bench::Args),
    /// Run the format, lint, documentation and test checks
    Ci,
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads).build_global()?;
    let root = cli.root.as_deref().unwrap_or(checkout());
    let store = || data::Store::open(&root.join("datasets"), cli.offline);
    match cli.task {
        Task::Data(task) => data::run(task, &store()?),
        Task::Reproduce(args) => reproduce::run(&args, root, &store()?),
        Task::Render(args) => render::run(&args, root),
        Task::Bench(args) => bench::run(&args, &store()?, cli.offline),
        Task::Ci => ci::run(),
    }
}

fn checkout() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo with `arguments`, parted by spaces, in the checkout.
fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments.split(' ')).current_dir(checkout());
    // These describe xtask's own package. Build scripts that watch them would run again.
    let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in inherited
        .filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

fn succeed(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(
        status.success(),
        "{:?} {:?} failed",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok(())
}
