//! `cargo xtask render`: every page that is made from the committed figures.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ids_eval::experiment::{Experiment, Figures};

const DEFINITION: &str = "experiment.toml";
pub const FIGURES: &str = "figures.json";
/// In the README, `<!-- table NAME: TITLE -->` starts a copy of a table, which this line ends.
const TABLE_START: &str = "<!-- table ";
const TABLE_END: &str = "<!-- end of table -->";

const INTRODUCTION: &str = "# Results

`cargo xtask render` writes this page from the figures beside it, which `cargo xtask reproduce`
measures. A measurement is the mean ± standard deviation over the seeds. A claim holds or fails if
the whole 95% interval of that mean, or of a difference paired by seed, lies on one side of it.
[The papers](../docs/papers.md) says how we read each one.
";

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a page is stale
    #[arg(long)]
    pub check: bool,
}

/// An experiment and its committed figures.
struct Committed {
    name: String,
    experiment: Experiment,
    quick: Figures,
    full: Option<Figures>,
}

/// Each experiment in `results/`, by its `order` and then by name.
pub fn experiments(root: &Path) -> Result<Vec<(String, Experiment)>> {
    let (results, mut experiments) = (root.join("results"), Vec::new());
    for entry in fs::read_dir(&results).with_context(|| results.display().to_string())? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path().join(DEFINITION)))?;
        if path.is_file() {
            let experiment = Experiment::parse(&fs::read_to_string(&path)?);
            let experiment = experiment.with_context(|| path.display().to_string())?;
            experiments.push((name.to_string_lossy().into_owned(), experiment));
        }
    }
    experiments.sort_by_key(|(name, experiment)| (experiment.order, name.clone()));
    Ok(experiments)
}

pub fn read_figures(folder: &Path) -> Result<Figures> {
    let path = folder.join(FIGURES);
    let json = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    Figures::from_json(&json).with_context(|| path.display().to_string())
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    for (path, text) in pages(root, args.check)? {
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            ensure!(!args.check, "{} is stale; run `cargo xtask render`", path.display());
            fs::write(&path, text).with_context(|| path.display().to_string())?;
        }
    }
    Ok(())
}

/// Unless `needs_all`, an experiment that has not been blessed yet is passed over.
fn pages(root: &Path, needs_all: bool) -> Result<Vec<(PathBuf, String)>> {
    let (mut pages, mut all) = (Vec::new(), Vec::new());
    for (name, experiment) in experiments(root)? {
        let mut render = |folder: PathBuf| -> Result<Option<Figures>> {
            if !needs_all && !folder.join(FIGURES).exists() {
                return Ok(None);
            }
            let figures = read_figures(&folder)?;
            let rendered = experiment.pages(&figures)?.into_iter();
            pages.extend(rendered.map(|page| (folder.join(page.name), page.text)));
            Ok(Some(figures))
        };
        let folder = root.join("results").join(&name);
        let full = if experiment.has_full_tier() { render(folder.join("full"))? } else { None };
        all.extend(render(folder)?.map(|quick| Committed { name, experiment, quick, full }));
    }
    pages.push((root.join("results/README.md"), overview(&all)?));
    if let Ok(readme) = fs::read_to_string(root.join("README.md")) {
        pages.push((root.join("README.md"), with_tables(&readme, &all)?));
    }
    Ok(pages)
}

fn overview(all: &[Committed]) -> Result<String> {
    let mut page = INTRODUCTION.to_owned();
    for Committed { name, experiment, quick, full } in all {
        write!(page, "\n## {}\n\n[Tables and charts]({name}/tables.md)", experiment.title)?;
        if experiment.pages(quick)?.iter().any(|page| page.name == "timings.md") {
            write!(page, ", [timings]({name}/timings.md)")?;
        }
        if full.is_some() {
            write!(page, ", and [the full tier]({name}/full/tables.md), which is judged here")?;
        }
        page.push_str(".\n");
        if let Some(verdicts) = experiment.verdicts(full.as_ref().unwrap_or(quick)) {
            write!(page, "\n{verdicts}\n")?;
        }
    }
    Ok(page)
}

/// `readme` with each marked table as the figures have it.
fn with_tables(readme: &str, all: &[Committed]) -> Result<String> {
    let mut parts = readme.split(TABLE_START);
    let mut page = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let ends = part.split_once(" -->").zip(part.split_once(TABLE_END));
        let ((wanted, _), (_, rest)) = ends.context("a table in README.md has no end mark")?;
        let table_of = |Committed { name, experiment, quick, .. }: &Committed| {
            let mut sheets = experiment.sheets(quick).into_iter();
            sheets.find(|sheet| format!("{name}: {}", sheet.title) == wanted)
        };
        let sheet = all.iter().find_map(table_of);
        let sheet =
            sheet.with_context(|| format!("README.md shows {wanted:?}, which is no table"))?;
        write!(page, "{TABLE_START}{wanted} -->\n\n{}\n{TABLE_END}{rest}", sheet.markdown_body())?;
    }
    Ok(page)
}
