use std::io::Write;

use anyhow::Result;
use ids_data::Encoding;
use ids_detector::{DEFAULT_ALGORITHM, Registry, Settings};

pub fn run(registry: &Registry, out: &mut dyn Write) -> Result<()> {
    for (name, algorithm) in registry.iter() {
        let mark = if name == DEFAULT_ALGORITHM { " (the default)" } else { "" };
        let defaults = registry.trainer(name, &Settings::default())?;
        writeln!(out, "{name}{mark}: {}\n    {}\n", algorithm.summary(), defaults.settings())?;
    }
    writeln!(
        out,
        "Change a setting with --set KEY=VALUE. The encoder's settings go with --encode:"
    )?;
    Ok(writeln!(out, "    {}", Settings::of(&Encoding::default()))?)
}
