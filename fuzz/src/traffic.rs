//! Captures, connection logs, and the rules that label or silence connections.

use std::sync::LazyLock;

use ids_core::Seed;
use ids_data::source::Setup;
use ids_data::{Encoding, Input, Purpose, ReadOptions};
use ids_flow::capture::{self, Assembler};
use ids_flow::write::{Format, Writer};
use ids_flow::{Connection, Connections, Rules, Sensor, simulate};

use crate::text::encode;
use crate::{Outcome, file_of};

/// Besides: how the bytes arrive must not change the connections.
pub fn capture(bytes: &[u8]) -> Outcome {
    let [whole, in_pieces] = [bytes.len().max(1), 37].map(|size| {
        let (mut assembler, mut closed) = (Assembler::with_cap(4), Vec::new());
        let pushed = bytes.chunks(size).try_for_each(|piece| assembler.push(piece, &mut closed));
        let outcome = pushed.and_then(|()| assembler.end_capture());
        assembler.finish(&mut closed);
        (closed, outcome)
    });
    assert_eq!(whole.0, in_pieces.0);
    write(&whole.0, Sensor::Packets);
    Ok(whole.1.map(drop)?)
}

pub fn log(bytes: &[u8]) -> Outcome {
    let inputs = [Input::bytes("log", bytes)];
    let mut stream = Connections::open(&inputs, Setup::default())?;
    while let Some((connections, _)) = stream.next_batch()? {
        write(&connections, stream.sensor());
    }
    let options = ReadOptions { normal_only: true, ..ReadOptions::default() };
    encode(&ids_flow::read(&inputs, Purpose::Train(&options), None)?, &Encoding::default())
}

pub fn rules(bytes: &[u8]) -> Outcome {
    static CONNECTIONS: LazyLock<Vec<Connection>> = LazyLock::new(|| {
        capture::connections(&simulate::scanned(Seed(1)).pcap()).unwrap_or_default()
    });
    let rules = Rules::load(file_of(bytes)?.path())?;
    for connection in CONNECTIONS.iter().step_by(100) {
        assert!(rules.find(connection, |_| true).is_none_or(|at| at < rules.all().len()));
    }
    Ok(())
}

fn write(connections: &[Connection], sensor: Sensor) {
    for format in [Format::Zeek, Format::Csv, Format::Kdd] {
        let (mut writer, mut text) = (Writer::new(format), String::new());
        connections.iter().for_each(|connection| writer.write(connection, sensor, &mut text));
        assert_eq!(text.lines().count(), connections.len());
    }
}
