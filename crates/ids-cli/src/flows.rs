//! `ids flows`: the connections of captures and logs, as text.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;
use clap::ValueEnum;
use ids_data::DataError;
use ids_data::source::Setup;
use ids_flow::Connections;
use ids_flow::write::{self, Writer};

use crate::bad_lines::BadLines;
use crate::data::inputs;
use crate::interrupt::stop_on_signal;
use crate::text::{count, note};

#[derive(clap::Args)]
pub struct Args {
    /// Captures, connection logs or folders of them, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The form of the output
    #[arg(long, value_enum, default_value = "zeek")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Zeek's conn.log
    Zeek,
    /// The same columns as CSV
    Csv,
    /// CSV of the 28 KDD features that packets can give
    Kdd,
}

pub fn run(args: Args, out: &mut dyn Write) -> Result<()> {
    let mut writer = Writer::new(match args.format {
        Format::Zeek => write::Format::Zeek,
        Format::Csv => write::Format::Csv,
        Format::Kdd => write::Format::Kdd,
    });
    let stop = stop_on_signal()?;
    let setup = Setup { stop: Arc::clone(&stop), ..Setup::default() };
    let mut stream = match Connections::open(&inputs(&args.input), setup) {
        Err(DataError::NoData { .. }) if stop.load(Ordering::Relaxed) => {
            note("interrupted: 0 connections");
            return Ok(());
        }
        stream => stream?,
    };
    let (mut text, mut written, mut bad_lines) = (writer.header(), 0, BadLines::default());
    while let Some((connections, bad)) = stream.next_batch()? {
        bad_lines.report(&bad);
        connections.iter().for_each(|one| writer.write(one, stream.sensor(), &mut text));
        written += connections.len();
        out.write_all(text.as_bytes())?;
        out.flush()?;
        text.clear();
    }

    stream.notes().iter().for_each(note);
    let start = if stop.load(Ordering::Relaxed) { "interrupted: " } else { "" };
    let bad = bad_lines.total().map(|total| format!("; {total}"));
    note(format_args!("{start}{}{}", count(written, "connection"), bad.unwrap_or_default()));
    bad_lines.check_beside(written)
}
