//! `cargo xtask bench`: criterion's benchmarks, and races against the Python peers.

mod arena;
mod baselines;
mod binary;
mod bindings;
mod detector;
mod elm;
mod formats;
mod kernel;
mod online;
mod packets;
mod python;
mod search;
mod shapes;

use anyhow::{Result, ensure};

use self::arena::Arena;
use self::python::Python;
use crate::data::Store;
use crate::{cargo, succeed};

type Race = fn(&mut Arena<'_>) -> Result<()>;

const RACES: &[(&str, Race)] = &[
    ("fit", elm::fit),
    ("train", elm::train),
    ("read", elm::read),
    ("zeek", formats::zeek),
    ("alerts", formats::alerts),
    ("formats", formats::saved),
    ("score", elm::score),
    ("precision", elm::precision),
    ("detector", detector::detector),
    ("exact", kernel::exact),
    ("landmarks", kernel::landmarks),
    ("tuners", kernel::tuners),
    ("baselines", baselines::baselines),
    ("split", baselines::file_to_score),
    ("krill", search::candidate),
    ("sequential", online::sequential),
    ("update", online::update),
    ("merge", online::merge),
    ("stream", online::stream),
    ("packets", packets::packets),
    ("flood", packets::flood),
    ("shapes", shapes::shapes),
    ("growth", shapes::growth),
    ("start", shapes::start),
    ("python", bindings::against_rust),
];

#[derive(clap::Args)]
pub struct Args {
    /// Race pinned Python peers on real data, and print the ratios (needs python3)
    #[arg(long)]
    peers: bool,
    /// Only these races, or only criterion benchmarks that match this
    names: Vec<String>,
}

pub fn run(args: &Args, store: &Store, offline: bool) -> Result<()> {
    if !args.peers {
        return succeed(cargo("bench --workspace --bench * --").args(&args.names));
    }
    let known: Vec<&str> = RACES.iter().map(|(name, _)| *name).collect();
    for name in &args.names {
        ensure!(
            known.contains(&name.as_str()),
            "there is no race {name:?}; choose from {}",
            known.join(", ")
        );
    }
    let mut arena = Arena::new(store, Python::install(offline)?)?;
    for (name, race) in RACES {
        if args.names.is_empty() || args.names.iter().any(|wanted| wanted == name) {
            eprintln!("racing: {name}");
            race(&mut arena)?;
        }
    }
    println!("{}", arena.results()?);
    Ok(())
}
