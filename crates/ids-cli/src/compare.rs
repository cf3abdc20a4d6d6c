//! `ids compare`: an experiment, from flags or from its file.

mod formats;
mod plan;

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use ids_core::{Run, Seed};
use ids_data::Input;
use ids_detector::Registry;
use ids_eval::experiment::{Bench, Experiment, REPORT_START, Scored, Tier, Watcher};

use self::formats::{Format, SCORES_HEADER, write_scores};
use self::plan::Plan;
use crate::output::{Output, command_line};
use crate::progress::watched_run;
use crate::text::{count, note, plain};

#[derive(clap::Args)]
pub struct Args {
    /// Labelled files or folders, - for standard input, or one experiment's .toml file
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// How to write the tables
    #[arg(long, value_enum, default_value = "markdown")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Show each seed's figures too
    #[arg(long)]
    per_seed: bool,
    /// Save each model's verdict on each test row
    #[arg(long, value_name = "FILE.csv")]
    scores: Option<PathBuf>,
    /// Save a page with the tables, curves and provenance
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Where an experiment file's data is [default: beside it]
    #[arg(long, value_name = "FOLDER")]
    data_folder: Option<PathBuf>,
    /// Use the `full` settings of an experiment file
    #[arg(long)]
    full: bool,
    /// Where finished fits wait until the run ends, so that it can resume [default: your cache]
    #[arg(long, value_name = "FOLDER")]
    journal: Option<PathBuf>,
    #[command(flatten)]
    plan: Plan,
}

pub fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> Result<()> {
    let (file, is_planned) = (&args.data[0], args.plan.is_given()?);
    let is_file =
        args.data.len() == 1 && file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    let (experiment, folder) = if is_file {
        let name = file.display();
        ensure!(
            !is_planned,
            "{name} says which models run on which data, so no flag may say it too"
        );
        (read_experiment(file)?, file.parent().map(Path::to_owned))
    } else {
        (Experiment::parse(&args.plan.definition(&args.data, registry)?)?, None)
    };
    let folder = args.data_folder.or(folder).unwrap_or_default();
    let path = |name: &str| if name == "-" { name.into() } else { folder.join(name) };
    let inputs: Vec<PathBuf> = experiment.files().into_iter().map(path).chain(args.data).collect();
    let report = Output::claim(args.report.as_deref(), REPORT_START, &inputs)?;
    let scores = Output::claim(args.scores.as_deref(), SCORES_HEADER, &inputs)?;
    ensure!(report.is_none() || report != scores, "--report and --scores need a file each");

    let journal = args.journal.or_else(|| Some(dirs::cache_dir()?.join("ids").join("journal")));
    let bench = Bench {
        registry,
        locate: &|name| Input::path(path(name)),
        tier: if args.full { Tier::Full } else { Tier::Quick },
        journal: journal.as_deref(),
    };
    let spool = scores.as_ref().map(|_| tempfile::tempfile().map_err(unspooled)).transpose()?;
    let mut console = Console { spool: spool.map(BufWriter::new) };
    let mut figures = experiment.run(&bench, &mut console)?;
    figures.provenance.command = command_line();
    for source in &figures.provenance.data {
        source.notes.iter().for_each(note);
    }
    for (column, reason) in figures.provenance.data.iter().take(1).flat_map(|it| &it.ignored) {
        note(format_args!("left out {column:?}: {reason}"));
    }

    // The tables come first, so that a full disk loses none; a closed pipe loses no file.
    let format = if args.json { Format::Json } else { args.format };
    let printed = format.write(&experiment, &figures, args.per_seed, out);
    if let Some(report) = report {
        report.save_report(&experiment, &figures)?;
    }
    if let (Some(scores), Some(spool)) = (scores, console.spool) {
        let mut spool = spool.into_inner().map_err(|failure| unspooled(failure.into_error()))?;
        spool.rewind()?;
        scores.save(io::Read::chain(SCORES_HEADER.as_bytes(), spool))?;
    }
    let failures = figures.failures();
    failures.iter().for_each(|(model, cause)| note(format_args!("{model}: {cause}")));
    ensure!(failures.is_empty(), "{} failed", count(failures.len(), "model"));
    Ok(printed?)
}

fn read_experiment(file: &Path) -> Result<Experiment> {
    let read = || Ok(Experiment::parse(&fs::read_to_string(file)?)?);
    read().map_err(|error: anyhow::Error| anyhow!("{}: {error}", file.display()))
}

fn unspooled(cause: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot keep the scores in a temporary file (TMPDIR says where): {cause}"
    ))
}

/// Shows progress, and gathers the scores of each row if they are wanted.
struct Console {
    spool: Option<BufWriter<File>>,
}

impl Watcher for Console {
    fn run(&mut self, description: &str, seed: Seed) -> Run {
        watched_run(seed, &format!("{}: ", plain(description)))
    }

    fn scored(&mut self, scored: &Scored<'_>) -> io::Result<()> {
        self.spool.as_mut().map_or(Ok(()), |spool| write_scores(scored, spool)).map_err(unspooled)
    }

    fn note(&mut self, text: &str) {
        note(text);
    }
}
