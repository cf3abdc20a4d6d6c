//! `cargo xtask reproduce`: runs each `results/NAME/experiment.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ids_core::{Run, Seed};
use ids_detector::Registry;
use ids_eval::experiment::{Bench, Experiment, Figures, Sheet, Tier, Watcher, html_report};

use crate::data::Store;
use crate::progress::watched_run;
use crate::render::{self, FIGURES};

const SCRATCH: &str = "target/reproduce";
const REPORT: &str = "report.html";
/// The experiment that needs no real data.
const SIMULATED: &str = "simulated";

#[derive(clap::Args)]
pub struct Args {
    /// Folders of results/ [default: all]
    names: Vec<String>,
    /// Run the full tier of experiments that have one
    #[arg(long)]
    full: bool,
    /// Fail unless the figures match the committed ones
    #[arg(long, conflicts_with = "bless")]
    check: bool,
    /// Rewrite the committed figures, tables and charts
    #[arg(long)]
    bless: bool,
}

pub fn run(args: &Args, root: &Path, store: &Store) -> Result<()> {
    let known = render::experiments(root)?;
    let find = |name: &str| {
        known.iter().find(|known| known.0 == name).with_context(|| {
            let names: Vec<&str> = known.iter().map(|known| known.0.as_str()).collect();
            format!("there is no experiment {name:?}; choose from {}", names.join(", "))
        })
    };
    let chosen: Vec<_> = match &args.names[..] {
        [] => known.iter().collect(),
        names => names.iter().map(|name| find(name)).collect::<Result<_>>()?,
    };
    let mut session = Session {
        args,
        root,
        store,
        obstacles: BTreeMap::new(),
        skipped: Vec::new(),
        mismatches: 0,
        measured: Vec::new(),
    };
    for (name, experiment) in &chosen {
        session.reproduce(name, experiment).with_context(|| format!("experiment {name}"))?;
    }
    if args.bless {
        render::run(&render::Args { check: false }, root)?;
    }

    if !session.skipped.is_empty() {
        let is_strict = args.check || args.bless;
        if !is_strict && !chosen.iter().any(|(name, _)| name == SIMULATED) {
            session.reproduce(SIMULATED, &find(SIMULATED)?.1)?;
        }
        eprintln!(
            "These tables were skipped for want of data:\n  {}",
            session.skipped.join("\n  ")
        );
        for (file, obstacle) in &session.obstacles {
            eprintln!("{file}: {obstacle}");
        }
        ensure!(!is_strict, "data is missing. {}", store.advice());
        eprintln!("{}", store.advice());
    }
    if !session.measured.is_empty() {
        eprintln!("The report on all of them is {}", root.join(SCRATCH).join(REPORT).display());
    }
    let failures: usize =
        session.measured.iter().map(|(_, figures)| figures.failures().len()).sum();
    ensure!(failures == 0, "{failures} models failed; their tables say why");
    ensure!(
        session.mismatches == 0,
        "{} figures differ; if they should, run --bless",
        session.mismatches
    );
    if args.check {
        eprintln!("All figures match the committed ones.");
    }
    Ok(())
}

struct Session<'a> {
    args: &'a Args,
    root: &'a Path,
    store: &'a Store,
    /// Why each missing file is missing. None is tried twice.
    obstacles: BTreeMap<String, String>,
    skipped: Vec<String>,
    mismatches: usize,
    measured: Vec<(&'a Experiment, Figures)>,
}

impl<'a> Session<'a> {
    fn reproduce(&mut self, name: &str, experiment: &'a Experiment) -> Result<()> {
        if !experiment.files().into_iter().all(|file| self.has(file)) {
            self.skipped.extend(experiment.table_titles().map(|title| format!("{name}: {title}")));
            return Ok(());
        }
        let (tier, folder) = match self.args.full && experiment.has_full_tier() {
            true => (Tier::Full, Path::new(name).join("full")),
            false => (Tier::Quick, PathBuf::from(name)),
        };
        let committed = self.root.join("results").join(&folder);

        print(&format!("# {}\n", experiment.title));
        let locate = |file: &str| self.store.input(file);
        let (scratch, registry) = (self.root.join(SCRATCH), &Registry::built_in());
        let journal = scratch.join(".journal");
        let bench = Bench { registry, locate: &locate, tier, journal: Some(&journal) };
        let measured = experiment.run(&bench, &mut Printer)?;
        let figures = measured.shown_by(experiment);
        self.measured.push((experiment, measured));
        self.write_report(&scratch)?;

        if self.args.check {
            for mismatch in render::read_figures(&committed)?.mismatches(&figures) {
                eprintln!("{name}: {mismatch}");
                self.mismatches += 1;
            }
        }
        let is_blessed = self.args.bless && figures.failures().is_empty();
        let out = if is_blessed { committed } else { scratch.join(folder) };
        fs::create_dir_all(&out)?;
        fs::write(out.join(FIGURES), figures.to_json()?)?;
        for page in experiment.pages(&figures)? {
            fs::write(out.join(page.name), page.text)?;
        }
        eprintln!("Tables and charts are in {}\n", out.display());
        Ok(())
    }

    /// One page for all that has run so far.
    fn write_report(&self, folder: &Path) -> Result<()> {
        let all: Vec<_> =
            self.measured.iter().map(|(experiment, figures)| (*experiment, figures)).collect();
        fs::create_dir_all(folder)?;
        Ok(fs::write(folder.join(REPORT), html_report("The experiments of ids", &all)?)?)
    }

    fn has(&mut self, file: &str) -> bool {
        if !self.obstacles.contains_key(file)
            && let Err(error) = self.store.fetch(file)
        {
            self.obstacles.insert(file.to_owned(), format!("{error:#}"));
        }
        !self.obstacles.contains_key(file)
    }
}

struct Printer;

impl Watcher for Printer {
    fn run(&mut self, description: &str, seed: Seed) -> Run {
        watched_run(seed, &format!("{description}: "))
    }

    fn table(&mut self, sheet: &Sheet) {
        print(&sheet.markdown());
    }

    fn note(&mut self, note: &str) {
        eprintln!("{note}");
    }
}

/// The pages are written to files too, so a closed pipe is no reason to stop.
fn print(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}
