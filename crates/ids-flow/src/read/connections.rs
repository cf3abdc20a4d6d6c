//! Captures and logs, one after another, as one stream of connections.

use std::collections::BTreeMap;

use ids_data::source::{Chunk, Event, Section, Setup, Source};
use ids_data::{BadLine, DataError, Input, Problem, Purpose, Recipe};
use rayon::prelude::*;

use crate::capture::{Assembler, CaptureError, is_capture};
use crate::logs::{Arrivals, Log};
use crate::{Connection, Sensor};

/// The end of a capture may close a whole flow table, which is then handed over in parts.
const MOST_AT_ONCE: usize = 1 << 15;

type Part = (Vec<Connection>, Vec<BadLine>);

/// Which column of a log, if any, is read as the label.
#[derive(Clone, Debug)]
pub(super) enum LogLabels {
    Unread,
    /// The one with this name if there is one, and otherwise the one that looks like a label.
    Read {
        name: Option<String>,
        /// No other column will do.
        is_exact: bool,
        /// Input may have none.
        is_optional: bool,
    },
}

enum Current {
    Capture,
    Log(Box<Log>),
    /// One of Zeek's other logs, joined to a `conn.log`.
    OtherLog,
}

/// The connections of captures, Zeek logs and Suricata logs, in the order in which they end.
pub struct Connections {
    source: Source,
    labels: LogLabels,
    current: Current,
    pub(super) file: String,
    pub(super) sensor: Sensor,
    has_logs: bool,
    assembler: Assembler,
    closed: std::vec::IntoIter<Connection>,
    notes: Vec<String>,
    passed_over: BTreeMap<&'static str, usize>,
    /// It waits until the connections before it have been handed over.
    ending: Option<Result<(), DataError>>,
}

impl Connections {
    /// Opens the first of `inputs`. As in detection, a bad line does not end the stream.
    pub fn open(inputs: &[Input], setup: Setup) -> Result<Self, DataError> {
        let setup = Setup { is_raw: is_capture, ..setup };
        let mut source = Source::start(inputs, Purpose::Detect(&Recipe::default()), setup)?;
        let first = source.first()?;
        Self::resume(source, first, LogLabels::Unread)
    }

    pub(super) fn resume(
        source: Source,
        first: Event,
        labels: LogLabels,
    ) -> Result<Self, DataError> {
        let mut connections = Self {
            source,
            labels,
            current: Current::OtherLog,
            file: String::new(),
            sensor: Sensor::Packets,
            has_logs: false,
            assembler: Assembler::default(),
            closed: Vec::new().into_iter(),
            notes: Vec::new(),
            passed_over: BTreeMap::new(),
            ending: None,
        };
        connections.take(first, &mut Arrivals::default())?;
        Ok(connections)
    }

    /// The next connections and the bad lines among them, or `None` after the last.
    pub fn next_batch(&mut self) -> Result<Option<Part>, DataError> {
        Ok(self.next_arrivals()?.map(|arrivals| (arrivals.connections, arrivals.bad_lines)))
    }

    /// What made the input that is being read.
    pub fn sensor(&self) -> Sensor {
        self.sensor
    }

    /// What has been skipped or cut short so far, as sentences for the user.
    pub fn notes(&self) -> Vec<String> {
        let totals = self.assembler.totals();
        let lines = self.passed_over.iter().map(|(kind, n)| format!("passed over {kind}: {n}"));
        let twice = (self.has_logs && totals.packets > 0).then(|| {
            "both captures and logs were read; traffic that is in both counts twice".to_owned()
        });
        let own = self.source.notes().iter().chain(&self.notes).cloned();
        own.chain(lines).chain(totals.notes()).chain(twice).collect()
    }

    pub(super) fn is_live(&self) -> bool {
        self.source.is_live()
    }

    /// The section that is being read, unless it is a capture.
    pub(super) fn log(&self) -> Option<&Log> {
        if let Current::Log(log) = &self.current { Some(log) } else { None }
    }

    /// What the next event brings, which may be nothing.
    pub(super) fn next_arrivals(&mut self) -> Result<Option<Arrivals>, DataError> {
        let mut arrivals = Arrivals::default();
        if self.closed.len() == 0 && self.ending.is_some() {
            self.assemble(|assembler, closed| assembler.finish_up_to(MOST_AT_ONCE, closed));
        }
        if self.closed.len() == 0 {
            if let Some(ending) = self.ending.take() {
                self.ending = Some(Ok(()));
                return ending.map(|()| None);
            }
            let outcome =
                self.source.next_event().and_then(|event| self.take(event, &mut arrivals));
            if let Err(failure) = outcome {
                self.ending = Some(Err(failure));
            }
        }
        arrivals.connections.extend(self.closed.by_ref().take(MOST_AT_ONCE));
        for (kind, count) in &arrivals.passed_over {
            *self.passed_over.entry(kind).or_default() += count;
        }
        Ok(Some(arrivals))
    }

    fn take(&mut self, event: Event, arrivals: &mut Arrivals) -> Result<(), DataError> {
        match event {
            Event::Section(section) => self.begin_log(*section)?,
            Event::Raw { file, .. } => {
                if matches!(self.labels, LogLabels::Read { is_optional: false, .. }) {
                    let reason = "a capture has no labels; give them with --labels FILE, \
                        or train on clean traffic with --normal-only";
                    return Err(DataError::Unfit { file, reason: reason.to_owned() });
                }
                (self.current, self.file, self.sensor) = (Current::Capture, file, Sensor::Packets);
            }
            Event::Chunk(first) => {
                let chunks = self.source.batch(first);
                self.read(&chunks, arrivals)?;
                chunks.into_iter().for_each(|chunk| self.source.recycle(chunk));
            }
            Event::RawEnd => {
                let note = self.assembler.end_capture().map_err(|cause| self.damaged(&cause))?;
                self.notes.extend(note.map(|note| format!("{}: {note}", self.file)));
            }
            Event::BadLine(error) => arrivals.bad_lines.push(BadLine { rows_before: 0, error }),
            Event::Quiet(quiet) => self.assemble(|assembler, closed| assembler.idle(quiet, closed)),
            Event::End => self.ending = Some(Ok(())),
        }
        Ok(())
    }

    fn begin_log(&mut self, section: Section) -> Result<(), DataError> {
        if !Log::is_one(&section) {
            if section.format == "zeek" && section.file == self.file {
                self.current = Current::OtherLog;
                return Ok(());
            }
            let reason = format!(
                "connections are needed here: a capture, Suricata's eve.json, or Zeek's conn.log \
                 with the fields {}",
                Log::NEEDED.join(", ")
            );
            return Err(DataError::Unfit { file: section.file, reason });
        }
        let mut log = Log::new(section)?;
        if let LogLabels::Read { name, is_exact, is_optional } = &self.labels {
            let section = &log.section;
            let name = name.as_deref().filter(|name| *is_exact || section.find(name).is_some());
            log.label_columns = section.label_columns(name).map_err(|p| section.at_header(p))?;
            if log.label_columns.is_empty() && !is_optional {
                return Err(section.at_header(Problem::UnlabelledLog));
            }
        }
        self.assemble(|assembler, closed| assembler.finish(closed));
        (self.file, self.sensor, self.has_logs) = (log.section.file.clone(), log.sensor(), true);
        self.current = Current::Log(Box::new(log));
        Ok(())
    }

    fn read(&mut self, chunks: &[Chunk], arrivals: &mut Arrivals) -> Result<(), DataError> {
        match &self.current {
            Current::Log(log) => {
                let parts: Vec<_> =
                    chunks.par_iter().with_max_len(1).map(|chunk| log.read(chunk)).collect();
                let rows = parts.iter().flatten().map(|part| part.connections.len()).sum();
                arrivals.connections.reserve(rows);
                parts.into_iter().try_for_each(|part| part.map(|part| arrivals.append(part)))
            }
            Current::Capture => {
                let push = |assembler: &mut Assembler, closed: &mut _| {
                    chunks.iter().try_for_each(|chunk| assembler.push(chunk.bytes(), closed))
                };
                self.assemble(push).map_err(|cause| self.damaged(&cause))
            }
            Current::OtherLog => {
                let lines = chunks.iter().map(|chunk| chunk.lines).sum();
                arrivals.passed_over.insert("lines of Zeek's other logs", lines);
                Ok(())
            }
        }
    }

    /// Queues the connections that `step` closes.
    fn assemble<T>(&mut self, step: impl FnOnce(&mut Assembler, &mut Vec<Connection>) -> T) -> T {
        let mut closed = Vec::from_iter(std::mem::take(&mut self.closed));
        let outcome = step(&mut self.assembler, &mut closed);
        self.closed = closed.into_iter();
        outcome
    }

    fn damaged(&self, cause: &CaptureError) -> DataError {
        DataError::Unfit { file: self.file.clone(), reason: cause.to_string() }
    }
}
