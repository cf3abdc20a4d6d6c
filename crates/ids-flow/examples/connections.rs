//! Prints the connections of a capture as a Zeek conn.log, while reading it in pieces.
//!
//! `cargo run -p ids-flow --example connections -- FILE`, or with no file for a simulated scan.

use std::error::Error;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};

use ids_core::Seed;
use ids_flow::capture::Assembler;
use ids_flow::write::{Format, Writer};
use ids_flow::{Sensor, simulate};

fn main() -> Result<(), Box<dyn Error>> {
    let mut capture: Box<dyn Read> = match std::env::args_os().nth(1) {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(Cursor::new(simulate::scanned(Seed(1)).pcap())),
    };
    let (mut assembler, mut writer) = (Assembler::default(), Writer::new(Format::Zeek));
    let (mut buffer, mut closed, mut text) = (vec![0; 1 << 16], Vec::new(), writer.header());
    let (mut notes, mut is_open) = (Vec::new(), true);
    while is_open {
        let length = capture.read(&mut buffer)?;
        assembler.push(&buffer[..length], &mut closed)?;
        is_open = length > 0;
        if !is_open {
            notes.extend(assembler.end_capture()?);
            assembler.finish(&mut closed);
        }
        closed
            .drain(..)
            .for_each(|connection| writer.write(&connection, Sensor::Packets, &mut text));
        io::stdout().write_all(std::mem::take(&mut text).as_bytes())?;
    }
    notes.extend(assembler.totals().notes());
    Ok(notes.iter().try_for_each(|note| writeln!(io::stderr(), "{note}"))?)
}
