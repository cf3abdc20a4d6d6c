use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ids_core::{Classifier, NORMAL};
use ids_data::{Purpose, Reader};
use ids_detector::{Model, Registry};
use rayon::prelude::*;

use crate::alerts::{Alert, AlertWriter, Format};
use crate::data::{Gaps, inputs};
use crate::text::{count, note};

/// Rows whose lines one task writes.
const TASK_ROWS: usize = 2048;

#[derive(clap::Args)]
pub struct Args {
    /// A file from `ids train`
    model: PathBuf,
    /// Files or folders to score, or - for standard input; labels are not needed
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// Write every row, not only the alerts
    #[arg(long)]
    all: bool,
    /// The form of the output
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
}

pub fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> Result<()> {
    let model = Model::load(&args.model, registry)?;
    let inputs = inputs(&args.input);
    let mut reader = Reader::new(&inputs, Purpose::Detect(model.encoder().recipe()))?;
    let mut writer = AlertWriter::new(
        args.format,
        model.encoder().classes().names(),
        &reader.identifier_names(),
    );
    out.write_all(writer.header().as_bytes())?;

    let (mut rows, mut alerts, mut gaps) = (0, 0, Gaps::default());
    while let Some(table) = reader.next_batch()? {
        let encoded = model.encoder().encode(&table)?;
        let scores = model.classifier().scores(encoded.features(0..table.len())?.rows())?;
        let verdicts = scores.verdicts();
        writer.read_from(table.identifier_names());
        let lines = |(task, verdicts): (usize, &[u32])| {
            let mut lines = String::new();
            for (at, &class) in (task * TASK_ROWS..).zip(verdicts) {
                if args.all || class != NORMAL {
                    let alert = Alert { row: rows + at + 1, class, score: scores.attack_score(at) };
                    writer.write(&alert, |column| table.identifier(at, column), &mut lines);
                }
            }
            lines
        };
        for lines in verdicts.par_chunks(TASK_ROWS).enumerate().map(lines).collect::<Vec<_>>() {
            out.write_all(lines.as_bytes())?;
        }
        // The next rows of a live log may be hours away.
        out.flush()?;
        rows += table.len();
        alerts += verdicts.iter().filter(|&&class| class != NORMAL).count();
        gaps.add(&table, &encoded);
    }
    reader.notes().iter().for_each(note);
    gaps.report();
    note(format_args!("{} in {}", count(alerts, "alert"), count(rows, "row")));
    Ok(())
}
