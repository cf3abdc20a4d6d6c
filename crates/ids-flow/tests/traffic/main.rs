//! Captures and logs as tables of features.
#![cfg(test)]

mod features;
mod labels;
mod logs;

use std::collections::BTreeMap;
use std::io::Write;

use ids_data::source::Setup;
use ids_data::{DataError, Encoder, Encoding, Input, Purpose, ReadOptions, Scaling, Table};
use ids_flow::write::{Format, Writer};
use ids_flow::{Connection, Connections, Micros, Protocol, Sensor, State};

fn clean() -> ReadOptions {
    ReadOptions { normal_only: true, ..ReadOptions::default() }
}

fn read(inputs: &[Input]) -> Result<Table, DataError> {
    ids_flow::read(inputs, Purpose::Train(&clean()), None)
}

#[track_caller]
fn table(bytes: impl AsRef<[u8]>) -> Table {
    read(&[Input::bytes("traffic", bytes)]).unwrap()
}

#[track_caller]
fn connections(bytes: impl AsRef<[u8]>) -> Vec<Connection> {
    let mut stream =
        Connections::open(&[Input::bytes("traffic", bytes)], Setup::default()).unwrap();
    let parts = std::iter::from_fn(|| stream.next_batch().unwrap());
    parts.inspect(|(_, bad)| assert!(bad.is_empty(), "{bad:?}")).flat_map(|part| part.0).collect()
}

/// Each feature's values: numbers as they are, and categories as their alphabetical places.
fn columns(table: &Table) -> BTreeMap<String, Vec<f32>> {
    let plain = Encoding { log: false, scaling: Scaling::None, ..Encoding::default() };
    let encoder = Encoder::fit(table, &plain).unwrap();
    let features = encoder.encode(table).unwrap().features(0..table.len()).unwrap();
    let (mut columns, names) = (BTreeMap::<_, Vec<_>>::new(), encoder.feature_names());
    for at in 0..table.len() {
        let codes = features.rows().codes(at).iter().map(|&code| code as f32);
        for (name, value) in
            names.iter().zip(features.rows().numbers(at).iter().copied().chain(codes))
        {
            columns.entry(name.clone()).or_default().push(value);
        }
    }
    columns
}

/// A TCP connection of one packet.
fn connection(start: Micros, from: &str, to: &str, state: State) -> Connection {
    let [from, to] = [from, to].map(|end| end.parse().unwrap());
    let mut connection = Connection { state, ..Connection::new(start, Protocol::TCP, from, to) };
    (connection.originator.packets, connection.originator.ip_bytes) = (1, 60);
    connection
}

fn written(format: Format, connections: &[Connection]) -> String {
    let mut writer = Writer::new(format);
    let mut text = writer.header();
    connections.iter().for_each(|connection| writer.write(connection, Sensor::Packets, &mut text));
    text
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}
