//! From the rows of Zeek's and Suricata's logs to connections.

mod row;
mod suricata;
mod zeek;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use ids_data::source::{Chunk, Record, Section, Sink};
use ids_data::{BadLine, DataError, Problem, limits};

use self::row::Row;
pub(crate) use self::row::{micros, protocol};
use self::suricata::Suricata;
use self::zeek::Zeek;
use crate::Connection;

/// What made the connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensor {
    /// This crate, from a capture.
    Packets,
    /// Zeek.
    Zeek,
    /// Suricata.
    Suricata,
}

/// Connections in the order in which they came, and what else their lines held.
#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    pub connections: Vec<Connection>,
    /// One for each connection, or none.
    pub labels: Vec<Arc<str>>,
    pub bad_lines: Vec<BadLine>,
    /// How many lines of each kind were no connections.
    pub passed_over: BTreeMap<&'static str, usize>,
}

impl Arrivals {
    pub fn append(&mut self, mut later: Self) {
        later.bad_lines.iter_mut().for_each(|bad| bad.rows_before += self.connections.len());
        self.bad_lines.append(&mut later.bad_lines);
        self.connections.append(&mut later.connections);
        self.labels.append(&mut later.labels);
        for (kind, count) in later.passed_over {
            *self.passed_over.entry(kind).or_default() += count;
        }
    }
}

/// A section of a log, and where a connection's parts are in it.
pub(crate) struct Log {
    pub section: Section,
    layout: Layout,
    /// The label's columns, the finest first. Empty if labels are not read.
    pub label_columns: Vec<usize>,
}

enum Layout {
    Zeek(Zeek),
    Suricata(Suricata),
}

impl Log {
    /// What a table needs to be taken for Zeek's `conn.log`.
    pub const NEEDED: [&str; 6] =
        ["ts", "id.orig_h", "id.resp_h", "id.resp_p", "proto", "conn_state"];

    /// Whether `section` has the columns of a connection log.
    pub fn is_one(section: &Section) -> bool {
        section.format == "suricata" || Self::NEEDED.iter().all(|name| section.find(name).is_some())
    }

    /// Whether its times and addresses are real, and not masked or turned into codes.
    pub fn is_unmasked(section: &Section) -> bool {
        section.format == "suricata" || Zeek::is_unmasked(section)
    }

    pub fn new(mut section: Section) -> Result<Self, DataError> {
        let layout = match section.format {
            "suricata" => Suricata::of(&mut section).map(Layout::Suricata),
            _ => Zeek::of(&mut section).map(Layout::Zeek),
        };
        let layout = layout.map_err(|problem| section.at_header(problem))?;
        Ok(Self { section, layout, label_columns: Vec::new() })
    }

    pub fn sensor(&self) -> Sensor {
        match self.layout {
            Layout::Zeek(_) => Sensor::Zeek,
            Layout::Suricata(_) => Sensor::Suricata,
        }
    }

    pub fn read(&self, chunk: &Chunk) -> Result<Arrivals, DataError> {
        let connections = Vec::with_capacity(chunk.lines.min(chunk.bytes().len() / 32) + 1);
        let arrivals = Arrivals { connections, ..Arrivals::default() };
        let mut gatherer = Gatherer { log: self, arrivals, labels: HashMap::default() };
        self.section.read(chunk, &mut gatherer)?;
        Ok(gatherer.arrivals)
    }
}

/// The place of a column that every row needs.
fn required(section: &mut Section, name: &str) -> Result<usize, Problem> {
    let place = section.expect(name);
    place.ok_or_else(|| Problem::NoSuchColumn {
        column: name.to_owned(),
        columns: section.names().to_vec(),
    })
}

struct Gatherer<'a> {
    log: &'a Log,
    arrivals: Arrivals,
    labels: HashMap<Box<[u8]>, Arc<str>>,
}

impl Gatherer<'_> {
    fn label(&mut self, record: Record<'_>, finest: usize) -> Result<Arc<str>, Problem> {
        let column = || self.log.section.names()[finest].clone();
        let written = self.log.label_columns.iter().find_map(|&at| record.value(at));
        let written = written.ok_or_else(|| Problem::NoLabel { column: column() })?;
        if let Some(known) = self.labels.get(written) {
            return Ok(Arc::clone(known));
        }
        if written.len() > limits::TEXT_BYTES {
            return Err(Problem::LongText { column: column() });
        }
        let label: Arc<str> = String::from_utf8_lossy(written).into();
        self.labels.insert(written.into(), Arc::clone(&label));
        Ok(label)
    }
}

impl Sink for Gatherer<'_> {
    fn row(&mut self, record: Record<'_>) -> Result<(), Problem> {
        let row = Row { record, section: &self.log.section };
        let connection = match &self.log.layout {
            Layout::Zeek(zeek) => zeek.connection(&row),
            Layout::Suricata(suricata) => suricata.connection(&row),
        }?;
        if let Some(&finest) = self.log.label_columns.first() {
            let label = self.label(record, finest)?;
            self.arrivals.labels.push(label);
        }
        self.arrivals.connections.push(connection);
        Ok(())
    }

    fn bad_line(&mut self, error: DataError) {
        let rows_before = self.arrivals.connections.len();
        self.arrivals.bad_lines.push(BadLine { rows_before, error });
    }

    fn pass_over(&mut self, kind: &'static str) {
        *self.arrivals.passed_over.entry(kind).or_default() += 1;
    }
}
