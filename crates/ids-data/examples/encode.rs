//! Reads labelled files of any format, and shows the first row as a model would get it.
//!
//! `cargo run -p ids-data --example encode -- FILE...`, or with no file for simulated rows.

use std::error::Error;
use std::io::{Write, stdout};

use ids_core::Seed;
use ids_data::simulate::{Part, kdd};
use ids_data::{Encoder, Encoding, Input, ReadOptions, Table};

fn main() -> Result<(), Box<dyn Error>> {
    let mut inputs: Vec<Input> = std::env::args_os().skip(1).map(Input::path).collect();
    if inputs.is_empty() {
        inputs.push(Input::bytes("simulated", kdd(Part::Train, 1000, Seed(1))));
    }
    let table = Table::read(&inputs, &ReadOptions::default())?;
    let encoder = Encoder::fit(&table, &Encoding::default())?;
    let first = encoder.encode(&table)?.features(0..1)?;

    let mut out = stdout().lock();
    writeln!(out, "{} rows of the classes {:?}", table.len(), encoder.classes().names())?;
    let numbers = first.rows().numbers(0).iter().map(|number| format!("{number:.3}"));
    let codes = first.rows().codes(0).iter().map(|code| format!("category {code}"));
    for (name, value) in encoder.feature_names().iter().zip(numbers.chain(codes)) {
        writeln!(out, "{name:?}: {value}")?;
    }
    Ok(())
}
