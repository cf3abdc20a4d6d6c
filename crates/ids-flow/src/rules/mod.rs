//! Files that pick out connections by address, port and time: labels, and noise to ignore.

mod darpa;
mod table;

use std::fs::File;
use std::io::Read;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use foldhash::HashMap;
use ids_data::DataError;
use ipnet::IpNet;

use crate::{Connection, Micros, Protocol};

/// The label of connections that are left out, once they have counted in the windows.
pub(crate) const SKIP: &str = "skip";
/// A larger file is data that was given in the wrong place.
const MOST_BYTES: u64 = 256 << 20;

/// One line of such a file. What it does not give matches anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    /// Its line in the file.
    pub line: usize,
    /// Its label, or the class of alert that it silences.
    pub class: Option<String>,
    source: Option<IpNet>,
    destination: Option<IpNet>,
    either_end: Option<IpNet>,
    source_ports: Option<RangeInclusive<u16>>,
    ports: Option<RangeInclusive<u16>>,
    protocol: Option<Protocol>,
    earliest: Option<Micros>,
    latest: Option<Micros>,
}

impl Rule {
    /// Whether it asks nothing of a connection, and so can apply to the rows of any table.
    pub fn is_for_any_connection(&self) -> bool {
        *self == Self { line: self.line, class: self.class.clone(), ..Self::default() }
    }

    fn matches(&self, connection: &Connection) -> bool {
        let Connection { originator: from, responder: to, protocol, start, .. } = connection;
        let holds = |net: Option<IpNet>, address| net.is_none_or(|net| net.contains(address));
        let spans = |ports: &Option<RangeInclusive<u16>>, port| {
            ports.as_ref().is_none_or(|ports| ports.contains(port))
        };
        holds(self.source, &from.address)
            && holds(self.destination, &to.address)
            && (holds(self.either_end, &from.address) || holds(self.either_end, &to.address))
            && spans(&self.source_ports, &from.port)
            && spans(&self.ports, &to.port)
            && self.protocol.is_none_or(|p| p == *protocol || p.is_icmp() && protocol.is_icmp())
            && self.earliest.is_none_or(|earliest| earliest <= *start)
            && self.latest.is_none_or(|latest| *start <= latest)
    }

    fn shelf(&self) -> Shelf {
        match (&self.source_ports, self.source) {
            (Some(ports), _) if ports.start() == ports.end() => Shelf::SourcePort(*ports.start()),
            (_, Some(net)) if net.prefix_len() == net.max_prefix_len() => Shelf::Source(net.addr()),
            _ => Shelf::Other,
        }
    }
}

/// A file may list every session, so a connection is tried only against the rules that could match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shelf {
    SourcePort(u16),
    Source(IpAddr),
    Other,
}

/// The rules of one file, of which the first that matches counts.
#[derive(Clone, Debug)]
pub struct Rules {
    path: PathBuf,
    rules: Vec<Rule>,
    shelves: HashMap<Shelf, Vec<usize>>,
}

impl Rules {
    /// Reads a table of rules, or a session list of the DARPA evaluations.
    pub fn load(path: &Path) -> Result<Self, DataError> {
        let file = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|raw| DecodeReaderBytes::new(raw).take(MOST_BYTES).read_to_end(&mut bytes))
            .map_err(|cause| DataError::Io { file: file.clone(), cause })?;
        if bytes.len() as u64 == MOST_BYTES {
            let reason = format!("a file of rules must be under {} MiB", MOST_BYTES >> 20);
            return Err(DataError::Unfit { file, reason });
        }
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let rules = if darpa::is_list(&text) { darpa::rules(&text) } else { table::rules(&text) };
        let rules = rules.map_err(|(line, problem)| problem.at(&file, line))?;
        let mut shelves = HashMap::<_, Vec<_>>::default();
        for (at, rule) in rules.iter().enumerate() {
            shelves.entry(rule.shelf()).or_default().push(at);
        }
        Ok(Self { path: path.to_owned(), rules, shelves })
    }

    /// The file that they came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// All of them, in the order of the file.
    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    /// The place in [`Rules::all`] of the first that matches `connection`, among the `eligible`.
    pub fn find(&self, connection: &Connection, eligible: impl Fn(usize) -> bool) -> Option<usize> {
        let from = &connection.originator;
        let first = |shelf| {
            let mut places = self.shelves.get(&shelf)?.iter().copied();
            places.find(|&at| eligible(at) && self.rules[at].matches(connection))
        };
        let shelves = [Shelf::SourcePort(from.port), Shelf::Source(from.address), Shelf::Other];
        shelves.into_iter().filter_map(first).min()
    }
}
