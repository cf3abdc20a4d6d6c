//! Connections as text: Zeek's conn.log, CSV, or KDD rows.

use std::fmt::{self, Display, Write};
use std::net::IpAddr;

use xxhash_rust::xxh3::xxh3_128;

use crate::{Connection, Micros, SECOND, Sensor, Word, kdd};

/// The columns of a conn.log, with Zeek's types.
const COLUMNS: [(&str, &str); 22] = [
    ("ts", "time"),
    ("uid", "string"),
    ("id.orig_h", "addr"),
    ("id.orig_p", "port"),
    ("id.resp_h", "addr"),
    ("id.resp_p", "port"),
    ("proto", "enum"),
    ("service", "string"),
    ("duration", "interval"),
    ("orig_bytes", "count"),
    ("resp_bytes", "count"),
    ("conn_state", "string"),
    ("local_orig", "bool"),
    ("local_resp", "bool"),
    ("missed_bytes", "count"),
    ("history", "string"),
    ("orig_pkts", "count"),
    ("orig_ip_bytes", "count"),
    ("resp_pkts", "count"),
    ("resp_ip_bytes", "count"),
    ("tunnel_parents", "set[string]"),
    ("ip_proto", "count"),
];

const PREAMBLE: &str =
    "#separator \\x09\n#set_separator\t,\n#empty_field\t(empty)\n#unset_field\t-\n#path\tconn\n";

/// A way to write connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Zeek's tab-separated conn.log.
    Zeek,
    /// The same columns as CSV.
    Csv,
    /// CSV of the features in [`kdd::NAMES`].
    Kdd,
}

/// Writes a stream of connections, a line each.
#[derive(Debug)]
pub struct Writer {
    format: Format,
    features: kdd::Features,
}

impl Writer {
    /// A writer at the start of a stream.
    pub fn new(format: Format) -> Self {
        Self { format, features: kdd::Features::default() }
    }

    /// What comes before the first line.
    pub fn header(&self) -> String {
        let (names, types) = (COLUMNS.map(|column| column.0), COLUMNS.map(|column| column.1));
        match self.format {
            Format::Zeek => {
                format!("{PREAMBLE}#fields\t{}\n#types\t{}\n", names.join("\t"), types.join("\t"))
            }
            Format::Csv => names.join(",") + "\n",
            Format::Kdd => kdd::NAMES.join(",") + "\n",
        }
    }

    /// Appends the line of the next connection, which came from `sensor`, to `text`.
    pub fn write(&mut self, connection: &Connection, sensor: Sensor, text: &mut String) {
        let mut line = Line { text, is_zeek: self.format == Format::Zeek };
        match self.format {
            Format::Kdd => {
                for (name, value) in kdd::NAMES.into_iter().zip(self.features.row(connection)) {
                    line.add_optional(kdd::is_given(name, connection, sensor).then_some(value));
                }
            }
            Format::Zeek | Format::Csv => line.add_connection(connection),
        }
        text.pop();
        text.push('\n');
    }
}

struct Line<'a> {
    text: &'a mut String,
    is_zeek: bool,
}

impl Line<'_> {
    fn add(&mut self, field: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.text, "{field}");
        self.text.push(if self.is_zeek { '\t' } else { ',' });
    }

    fn add_unset(&mut self) {
        self.text.push_str(if self.is_zeek { "-\t" } else { "," });
    }

    fn add_optional(&mut self, field: Option<impl Display>) {
        match field {
            Some(field) => self.add(field),
            None => self.add_unset(),
        }
    }

    /// A log's text keeps only characters that mean nothing to a spreadsheet or a terminal.
    fn add_word(&mut self, word: Word) {
        if word.is_empty() {
            return self.add_unset();
        }
        let quote = if !self.is_zeek && word.as_bytes().contains(&b',') { "\"" } else { "" };
        self.text.push_str(quote);
        self.text.extend(word.as_str().char_indices().map(|(at, c)| match c {
            '-' | ',' | '.' if at > 0 => c,
            'a'..='z' | 'A'..='Z' | '0'..='9' | '^' => c,
            _ => '_',
        }));
        self.add(quote);
    }

    fn add_connection(&mut self, connection: &Connection) {
        let sides = [connection.originator, connection.responder];
        self.add(Seconds(connection.start));
        self.add_word(connection.uid_or_own());
        for side in &sides {
            self.add(side.address);
            self.add(side.port);
        }
        self.add(connection.protocol.name());
        self.add_word(connection.service);
        // Zeek leaves these three unset for a connection that took no time.
        let is_set = connection.duration > 0 || !self.is_zeek;
        self.add_optional(is_set.then_some(Seconds(connection.duration)));
        sides.iter().for_each(|side| self.add_optional(side.payload_bytes.filter(|_| is_set)));
        self.add(connection.state.name());
        // local_orig, local_resp and missed_bytes.
        (0..3).for_each(|_| self.add_unset());
        self.add_word(connection.history);
        for side in &sides {
            self.add_optional(connection.is_counted.then_some(side.packets));
            self.add_optional(connection.is_counted.then_some(side.ip_bytes));
        }
        self.add_unset();
        self.add(connection.protocol.0);
    }
}

impl Connection {
    /// The log's identifier, or else one like Zeek's that is the same on every run.
    pub fn uid_or_own(&self) -> Word {
        const DIGITS: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
        if !self.uid.is_empty() {
            return self.uid;
        }
        let mut facts = Vec::with_capacity(64);
        facts.extend(self.start.to_le_bytes());
        facts.push(self.protocol.0);
        for side in [&self.originator, &self.responder] {
            match side.address {
                IpAddr::V4(address) => facts.extend(address.octets()),
                IpAddr::V6(address) => facts.extend(address.octets()),
            }
            facts.extend(side.port.to_le_bytes());
        }
        let (bits, mut uid) = (xxh3_128(&facts), Word::new("C"));
        (0..17).for_each(|at| uid.push(DIGITS[(bits >> (5 * at)) as usize % 32]));
        uid
    }
}

struct Seconds(Micros);

impl Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        write!(f, "{sign}{}.{:06}", (self.0 / SECOND).abs(), (self.0 % SECOND).abs())
    }
}

impl Display for kdd::Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Name(name) => f.write_str(name),
            Self::Count(count) => count.fmt(f),
            Self::Percent(percent) => write!(f, "{}.{:02}", percent / 100, percent % 100),
        }
    }
}
