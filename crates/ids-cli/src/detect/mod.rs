//! `ids detect`: one thread reads and makes features, while the others score what it has read.

mod incidents;
mod silence;
mod watch;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use anyhow::{Result, ensure};
use ids_data::DataError;
use ids_data::source::Setup;
use ids_detector::{Model, Registry};
use ids_flow::Stream;

use self::incidents::Incidents;
use self::silence::Silence;
use self::watch::Watch;
use crate::alerts::{AlertWriter, Format, Shape};
use crate::budget::BudgetFlags;
use crate::data::inputs;
use crate::interrupt::stop_on_signal;
use crate::text::note;

/// The gap that ends an incident in the readable view.
const READABLE_GAP: u32 = 60;

#[derive(clap::Args)]
pub struct Args {
    /// A file from `ids train`
    model: PathBuf,
    /// Captures, logs, tables or folders of them, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// Write every row, not only the alerts
    #[arg(long, conflicts_with = "group")]
    all: bool,
    /// The form of the output [default: text on a terminal, else jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write one incident for the alerts of a source and class, until this long passes without one;
    /// 0 writes each alert [default: 60 for text, else 0]
    #[arg(long, value_name = "SECONDS")]
    group: Option<u32>,
    /// A table of subnets, ports and classes whose alerts are counted and not written
    #[arg(long, value_name = "FILE")]
    ignore_file: Option<PathBuf>,
    /// Leave out the reasons, which is faster where alerts are many
    #[arg(long)]
    no_reasons: bool,
    #[command(flatten)]
    budget: BudgetFlags,
}

pub fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> Result<()> {
    let mut model = Model::load(&args.model, registry)?;
    args.budget.apply_to(&mut model)?;
    let classes = model.encoder().classes().names().to_vec();
    let silence =
        args.ignore_file.as_ref().map(|path| Silence::load(path, &classes)).transpose()?;
    let usual = if io::stdout().is_terminal() { Format::Text } else { Format::Jsonl };
    let format = args.format.unwrap_or(usual);
    ensure!(!(args.all && format == Format::Eve), "EVE holds alerts only; leave out --all");

    let stop = stop_on_signal()?;
    let setup = Setup { stop: Arc::clone(&stop), not_data: args.ignore_file, ..Setup::default() };
    let mut stream = match Stream::open(&inputs(&args.input), model.encoder().recipe(), setup) {
        Err(DataError::NoData { .. }) if stop.load(Ordering::Relaxed) => {
            note("interrupted: 0 alerts in 0 rows");
            return Ok(());
        }
        stream => stream?,
    };
    let is_traffic = stream.sensor().is_some();
    let needs = [
        ("--format eve", format == Format::Eve),
        ("--group", args.group > Some(0)),
        (
            "an ignore file with addresses, ports or times",
            silence.iter().any(Silence::needs_connections),
        ),
    ];
    for (what, is_asked) in needs {
        ensure!(
            is_traffic || !is_asked,
            "{what} needs a capture or a connection log, not a plain table"
        );
    }
    let is_readable = is_traffic && format == Format::Text && !args.all;
    let gap = args.group.or(is_readable.then_some(READABLE_GAP)).filter(|&seconds| seconds > 0);
    let incidents = gap.map(|seconds| Incidents::new(Duration::from_secs(seconds.into())));

    let has_reasons = !args.no_reasons;
    let shape = Shape { format, classes, has_reasons, is_grouped: gap.is_some() };
    let writer = AlertWriter::new(shape, stream.sensor(), &stream.identifier_names());
    out.write_all(writer.header().as_bytes())?;
    let mut watch = Watch::new(&model, writer, silence, incidents, args.all, has_reasons);
    let outcome = follow(&mut stream, &mut watch, &stop, out);
    watch.end_incidents(out)?;
    outcome?;

    stream.notes().iter().for_each(note);
    watch.report(stop.load(Ordering::Relaxed))
}

fn follow(
    stream: &mut Stream<'_>,
    watch: &mut Watch<'_>,
    stop: &AtomicBool,
    out: &mut dyn Write,
) -> Result<()> {
    std::thread::scope(|scope| {
        let (sender, batches) = sync_channel(0);
        scope.spawn(move || {
            while let Some(batch) = stream.next_batch().transpose() {
                let has_failed = batch.is_err();
                if sender.send(batch).is_err() || has_failed {
                    break;
                }
            }
        });
        let outcome = batches.into_iter().try_for_each(|batch| watch.take(&batch?, out));
        // The reading thread may be waiting on a quiet pipe.
        outcome.inspect_err(|_| stop.store(true, Ordering::Relaxed))
    })
}
