//! `cargo xtask data`, and the store that the other tasks get their files from.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Subcommand;
use flate2::read::GzDecoder;
use ids_core::Seed;
use ids_data::simulate::{self, Part};
use ids_data::{Input, Purpose, ReadOptions};
use ids_flow::simulate as captures;

use crate::download::download;
use crate::manifest::{DataFile, Manifest};

const MIRROR_VARIABLE: &str = "IDS_DATA_MIRROR";
const SIMULATED: [(&str, Part, usize); 2] =
    [("simulated/train.csv", Part::Train, 20_000), ("simulated/test.csv", Part::Test, 10_000)];

#[derive(Subcommand)]
pub enum Task {
    /// Put the data sets in datasets/, from the folder that IDS_DATA_MIRROR names or by download
    Fetch {
        /// Only files whose path starts like this, such as nsl-kdd
        only: Vec<String>,
    },
    /// Check the checksum and the row count of each file in datasets/
    Verify {
        /// Only files whose path starts like this
        only: Vec<String>,
    },
    /// Write simulated rows, shaped like NSL-KDD, and two captures to datasets/simulated/
    Simulate,
}

pub fn run(task: Task, store: &Store) -> Result<()> {
    match task {
        Task::Fetch { only } => {
            store.for_each_file(&only, |file| store.fetch(&file.path).map(drop))?;
            for set in &store.manifest.sets {
                println!("\n{}\n  {}\n  {}", set.name, set.citation, set.terms);
            }
        }
        Task::Verify { only } => store.for_each_file(&only, |file| {
            let path = store.path(&file.path);
            ensure!(path.exists(), "it is missing; `cargo xtask data fetch` gets it");
            file.verify(&path)?;
            let Some(expected) = file.rows else { return Ok(()) };
            let rows = ids_flow::read(
                &[Input::Path(path)],
                Purpose::Inspect(&ReadOptions::default()),
                None,
            )?
            .len();
            ensure!(rows == expected, "it reads as {rows} rows, not {expected}");
            Ok(())
        })?,
        Task::Simulate => {
            fs::create_dir_all(store.path("simulated"))?;
            for (name, _, rows) in SIMULATED {
                fs::write(store.path(name), simulated(name).unwrap_or_default())?;
                println!("wrote {rows} simulated rows to {}", store.path(name).display());
            }
            let (clean, scan) = (captures::clean(Seed(1)), captures::scanned(Seed(1)));
            for (name, recording) in
                [("simulated/clean.pcap", clean), ("simulated/scan.pcap", scan)]
            {
                let (path, packets) = (store.path(name), recording.packets.len());
                fs::write(&path, recording.pcap())?;
                println!("wrote {packets} simulated packets to {}", path.display());
            }
        }
    }
    Ok(())
}

/// The text of a simulated file, if `name` is one.
fn simulated(name: &str) -> Option<String> {
    let &(_, part, rows) = SIMULATED.iter().find(|(simulated, ..)| *simulated == name)?;
    Some(simulate::kdd(part, rows, Seed(1)))
}

/// `datasets/`, and the ways to fill it.
pub struct Store {
    folder: PathBuf,
    manifest: Manifest,
    mirror: Option<PathBuf>,
    offline: bool,
}

impl Store {
    pub fn open(folder: &Path, offline: bool) -> Result<Self> {
        let manifest = Manifest::read(&folder.join("manifest.toml"))?;
        let mirror =
            std::env::var_os(MIRROR_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        Ok(Self { folder: folder.to_owned(), manifest, mirror, offline })
    }

    /// A fetched file, or a simulated one, which is made in memory.
    pub fn input(&self, name: &str) -> Input {
        simulated(name)
            .map_or_else(|| Input::Path(self.path(name)), |text| Input::bytes(name, text))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The path of a file that is there and right: from the cache, a mirror or a download.
    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        if let Some(file) = self.manifest.files().find(|file| file.path == name) {
            if file.verify(&path).is_err() {
                self.obtain(file, &path)?;
            }
        } else if simulated(name).is_none() {
            // A user's own experiment may name any file that they have put there.
            ensure!(path.is_file(), "it is not in datasets/, and the manifest does not list it");
        }
        Ok(path)
    }

    fn obtain(&self, file: &DataFile, path: &Path) -> Result<()> {
        let mut failures = Vec::new();
        if path.exists() {
            failures.push("the copy in datasets/ does not match its checksum".to_owned());
        }
        let install = |copy: &Path| match file.gzipped_in_mirror {
            Some(_) => file.install(GzDecoder::new(File::open(copy)?), path),
            None => file.install(File::open(copy)?, path),
        };
        let name = file.gzipped_in_mirror.as_ref().unwrap_or(&file.path);
        match self.mirror.as_ref().map(|mirror| mirror.join(name)) {
            None => failures.push(format!("{MIRROR_VARIABLE} is not set")),
            Some(copy) => match install(&copy) {
                Ok(()) => return Ok(()),
                Err(error) => failures.push(format!("{}: {error:#}", copy.display())),
            },
        }
        if self.offline {
            bail!("{}; --offline forbids a download", failures.join("; "));
        }
        for url in &file.urls {
            eprintln!("downloading {url}");
            match download(file, url, path) {
                Ok(()) => return Ok(()),
                Err(error) => failures.push(format!("{url}: {error:#}")),
            }
        }
        bail!("{}", failures.join("; "))
    }

    /// How a user gets files that could not be fetched.
    pub fn advice(&self) -> String {
        format!(
            "To get the data, run `cargo xtask data fetch` with a network, or set {MIRROR_VARIABLE} to a \
             folder that holds the files under the paths that datasets/manifest.toml lists."
        )
    }

    fn for_each_file(
        &self,
        only: &[String],
        check: impl Fn(&DataFile) -> Result<()>,
    ) -> Result<()> {
        for start in only {
            (self.manifest.files().find(|file| file.path.starts_with(start))).with_context(
                || format!("no path in datasets/manifest.toml starts with {start:?}"),
            )?;
        }
        let is_wanted = |file: &&DataFile| {
            only.is_empty() || only.iter().any(|start| file.path.starts_with(start))
        };
        let mut failures = 0;
        for file in self.manifest.files().filter(is_wanted) {
            let outcome = check(file);
            failures += usize::from(outcome.is_err());
            println!(
                "{}: {}",
                file.path,
                outcome.map_or_else(|error| format!("{error:#}"), |()| "ok".to_owned())
            );
        }
        ensure!(failures == 0, "{failures} of the files failed. {}", self.advice());
        Ok(())
    }
}
