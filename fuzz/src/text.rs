//! Tables in every format, and the small languages that configure a run.

use ids_data::{Encoder, Encoding, Input, Purpose, ReadOptions, Reader, Repeats, Table};
use ids_detector::{Registry, Settings};
use ids_eval::experiment::Experiment;

use crate::{Outcome, file_of};

pub fn table(bytes: &[u8]) -> Outcome {
    read_and_encode(bytes, &ReadOptions::default(), &Encoding::default())
}

const TABLE: &[u8] = b"bytes,proto,port,label\n10,tcp,80,normal\n,udp,53,flood\n7,tcp,22,normal\n";

pub fn schema(bytes: &[u8]) -> Outcome {
    let file = file_of(bytes)?;
    let options = ReadOptions { schemas: vec![file.path().into()], ..ReadOptions::default() };
    read_and_encode(TABLE, &options, &Encoding::default())
}

/// The first word names an algorithm or the encoder, and the others are its settings.
pub fn settings(bytes: &[u8]) -> Outcome {
    let mut words = str::from_utf8(bytes)?.split_whitespace();
    let (name, settings) = (words.next().unwrap_or_default(), Settings::parse(words)?);
    if name == "encoder" {
        let encoding = settings.apply(name, &Encoding::default())?;
        return read_and_encode(TABLE, &ReadOptions::default(), &encoding);
    }
    Ok(Registry::built_in().trainer(name, &settings).map(drop)?)
}

pub fn experiment(bytes: &[u8]) -> Outcome {
    Ok(Experiment::parse(str::from_utf8(bytes)?).map(drop)?)
}

fn read_and_encode(bytes: &[u8], options: &ReadOptions, encoding: &Encoding) -> Outcome {
    let inputs = [Input::bytes("table", bytes)];
    let table = Reader::new(&inputs, Purpose::Inspect(options))?.read_all()?;
    // Detection reads by other rules: it goes on after a bad line.
    let mut stream = Reader::new(&inputs, Purpose::Detect(table.recipe()))?;
    while stream.next_batch()?.is_some() {}
    Repeats::of(&table, encoding.classes, None)?;
    encode(&table, encoding)
}

pub fn encode(table: &Table, encoding: &Encoding) -> Outcome {
    let encoder = Encoder::fit(table, encoding)?;
    assert!(encoder.is_consistent());
    encoder.encode(table)?.features(0..table.len())?;
    Ok(encoder.profile(table).map(drop)?)
}
