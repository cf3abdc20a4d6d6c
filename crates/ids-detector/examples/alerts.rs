//! Trains the default model, saves and loads it, and explains its first alerts.
//!
//! `cargo run -p ids-detector --example alerts`

use std::error::Error;
use std::io::{Write, stdout};

use ids_core::{NORMAL, Run, Seed};
use ids_data::simulate::{Part, kdd};
use ids_data::{Encoding, Input, ReadOptions, Table};
use ids_detector::{DEFAULT_ALGORITHM, Model, Reason, Registry, Settings};

fn main() -> Result<(), Box<dyn Error>> {
    let simulated = |part| [Input::bytes("simulated", kdd(part, 5000, Seed(1)))];
    let (registry, folder) = (Registry::built_in(), tempfile::tempdir()?);
    let path = folder.path().join("model.ids");

    let train = Table::read(&simulated(Part::Train), &ReadOptions::default())?;
    let trainer = registry.trainer(DEFAULT_ALGORITHM, &Settings::default())?;
    Model::train(&train, &Encoding::default(), &trainer, &Run::new(1))?.save(&path)?;

    let model = Model::load(&path, &registry)?;
    let traffic = Table::read_like(&simulated(Part::Test), model.encoder().recipe())?;
    let assessment = model.assess(&traffic)?;
    let verdicts = assessment.scores().verdicts();
    let alerts: Vec<usize> =
        (0..traffic.len()).filter(|&row| verdicts[row] != NORMAL).take(3).collect();
    for (&row, explanation) in alerts.iter().zip(assessment.explain(&alerts)?) {
        let class = &model.encoder().classes().names()[verdicts[row] as usize];
        writeln!(stdout(), "row {}: {class}", row + 1)?;
        for Reason { feature, value, usual, .. } in explanation.reasons {
            writeln!(stdout(), "  {feature} is {value}, and usually {usual}")?;
        }
    }
    Ok(())
}
