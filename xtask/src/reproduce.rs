//! `cargo xtask reproduce`: runs each `results/NAME/experiment.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ids_core::{Run, Seed};
use ids_detector::Registry;
use ids_eval::experiment::{Bench, Experiment, Figures, Tier, Watcher};

use crate::data::Store;
use crate::progress::watched_run;

const DEFINITION: &str = "experiment.toml";
const FIGURES: &str = "figures.json";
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
    let known = experiment_names(&root.join("results"))?;
    for name in &args.names {
        ensure!(
            known.contains(name),
            "there is no experiment {name:?}; choose from {}",
            known.join(", ")
        );
    }
    let names = if args.names.is_empty() { &known } else { &args.names };
    let mut session = Session {
        args,
        root,
        store,
        obstacles: BTreeMap::new(),
        skipped: Vec::new(),
        mismatches: 0,
    };
    for name in names {
        session.reproduce(name).with_context(|| format!("experiment {name}"))?;
    }

    if !session.skipped.is_empty() {
        let is_strict = args.check || args.bless;
        if !is_strict && !names.iter().any(|name| name == SIMULATED) {
            session.reproduce(SIMULATED)?;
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

/// Real data first, and by name.
fn experiment_names(results: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(results).with_context(|| results.display().to_string())? {
        let entry = entry?;
        if entry.path().join(DEFINITION).is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort_by_key(|name| (name == SIMULATED, name.clone()));
    Ok(names)
}

struct Session<'a> {
    args: &'a Args,
    root: &'a Path,
    store: &'a Store,
    /// Why each missing file is missing. None is tried twice.
    obstacles: BTreeMap<String, String>,
    skipped: Vec<String>,
    mismatches: usize,
}

impl Session<'_> {
    fn reproduce(&mut self, name: &str) -> Result<()> {
        let definition = fs::read_to_string(self.root.join("results").join(name).join(DEFINITION))?;
        let experiment = Experiment::parse(&definition)?;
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
        let bench = Bench { registry: &Registry::built_in(), locate: &locate, tier };
        let figures = experiment.run(&bench, &mut Printer)?;

        if self.args.check {
            let path = committed.join(FIGURES);
            let json = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
            for mismatch in Figures::from_json(&json)?.mismatches(&figures) {
                eprintln!("{name}: {mismatch}");
                self.mismatches += 1;
            }
        }
        let out = if self.args.bless {
            committed
        } else {
            self.root.join("target/reproduce").join(folder)
        };
        fs::create_dir_all(&out)?;
        fs::write(out.join(FIGURES), figures.to_json()?)?;
        for page in experiment.pages(&figures)? {
            fs::write(out.join(page.name), page.text)?;
        }
        eprintln!("Tables and charts are in {}\n", out.display());
        Ok(())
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

    fn table(&mut self, markdown: &str) {
        print(markdown);
    }
}

/// The pages are written to files too, so a closed pipe is no reason to stop.
fn print(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}
