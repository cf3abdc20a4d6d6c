//! Rules as a table with a header, which a spreadsheet can edit.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use csv_core::ReadRecordResult;
use ids_data::{Problem, parse_time, same_column};
use ipnet::IpNet;

use super::Rule;
use crate::Micros;
use crate::logs::{micros, protocol};

/// A quote that is open for more lines than this was never closed.
const QUOTED_LINES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Source,
    Destination,
    EitherEnd,
    SourcePort,
    Port,
    Protocol,
    Earliest,
    Latest,
    Class,
    Note,
}

/// Each column's own name, and then those that logs and alerts have for it.
const NAMES: [(Column, &[&str]); 10] = [
    (Column::Source, &["src", "source", "src_ip", "id.orig_h"]),
    (Column::Destination, &["dst", "destination", "dst_ip", "dest_ip", "id.resp_h"]),
    (Column::EitherEnd, &["host"]),
    (Column::SourcePort, &["src_port", "source_port", "id.orig_p"]),
    (Column::Port, &["port", "dst_port", "dest_port", "destination_port", "id.resp_p"]),
    (Column::Protocol, &["proto", "protocol"]),
    (Column::Earliest, &["start", "start_time"]),
    (Column::Latest, &["end", "end_time"]),
    (Column::Class, &["label", "class"]),
    (Column::Note, &["note", "notes", "comment", "reason", "remarks", "description"]),
];

/// An error comes with its line.
pub(super) fn rules(text: &str) -> Result<Vec<Rule>, (usize, Problem)> {
    let mut lines = (1..).zip(text.lines());
    let Some((first, header)) = lines.find(|(_, line)| is_filled(line) && !is_comment(line)) else {
        return Ok(Vec::new());
    };
    let separator = [b';', b'\t'].into_iter().find(|&byte| header.as_bytes().contains(&byte));
    let mut splitter = csv_core::ReaderBuilder::new().delimiter(separator.unwrap_or(b',')).build();
    let names = fields(&mut splitter, header, &mut lines).map_err(|problem| (first, problem))?;
    let columns = columns(&names).map_err(|problem| (first, problem))?;
    let mut rules = Vec::new();
    while let Some((line, start)) = lines.find(|(_, line)| is_filled(line)) {
        if !is_comment(start) {
            let values = fields(&mut splitter, start, &mut lines);
            let rule = values.and_then(|values| Rule::of(values, &columns, &names));
            rules.push(Rule { line, ..rule.map_err(|problem| (line, problem))? });
        } else if columns[0] == Column::Note
            && let Ok(values @ [value, _, ..]) =
                fields(&mut splitter, start, &mut lines.clone()).as_deref()
            && Rule::of(values.to_vec(), &columns, &names).is_ok()
        {
            let expected = "plainly a note or a comment; move the notes to another column".into();
            let (column, value) = (names[0].clone(), value.clone());
            return Err((line, Problem::BadValue { column, value, expected }));
        }
    }
    Ok(rules)
}

fn is_filled(line: &str) -> bool {
    line.contains(|c: char| !c.is_whitespace() && !",;\"".contains(c))
}

/// A spreadsheet may start with `sep=;`.
fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '"']);
    line.starts_with('#') || line.starts_with("sep=")
}

/// The fields of a row, up to the last that is filled. A note in quotes may run on from its `first`
/// line into `later` ones.
fn fields<'a>(
    splitter: &mut csv_core::Reader,
    first: &'a str,
    later: &mut impl Iterator<Item = (usize, &'a str)>,
) -> Result<Vec<String>, Problem> {
    let mut row = String::new();
    for line in [first].into_iter().chain(later.map(|(_, line)| line)).take(QUOTED_LINES) {
        row.extend([line, "\n"]);
        let (mut text, mut ends) = (vec![0; row.len()], vec![0; row.len() + 1]);
        splitter.reset();
        let (outcome, _, _, count) = splitter.read_record(row.as_bytes(), &mut text, &mut ends);
        if outcome == ReadRecordResult::Record {
            // What seemed to close the quote opened one in the next rule.
            if row.len() > first.len() + 1 && row.matches('"').count() % 2 == 1 {
                break;
            }
            let starts = [0].into_iter().chain(ends.iter().copied());
            let field = |(start, &end)| String::from_utf8_lossy(&text[start..end]).trim().into();
            let mut fields: Vec<String> = starts.zip(&ends[..count]).map(field).collect();
            let last = fields.iter().rposition(|field| !field.is_empty());
            fields.truncate(last.unwrap_or_default() + 1);
            return Ok(fields);
        }
    }
    Err(Problem::Syntax { format: "CSV", expected: "a closing quote" })
}

fn columns(names: &[String]) -> Result<Vec<Column>, Problem> {
    let mut columns = Vec::new();
    for (at, name) in names.iter().enumerate() {
        let is_it = |(_, names): &&(_, &[&str])| names.iter().any(|known| same_column(known, name));
        match NAMES.iter().find(is_it).filter(|(column, _)| !columns.contains(column)) {
            Some(&(column, _)) => columns.push(column),
            None => {
                let known = NAMES.map(|(_, names)| names[0]).join(", ");
                let expected =
                    format!("a name for the header, where each of {known} may stand once");
                let (column, value) = ((at + 1).to_string(), name.clone());
                return Err(Problem::BadValue { column, value, expected });
            }
        }
    }
    Ok(columns)
}

impl Rule {
    fn of(values: Vec<String>, columns: &[Column], names: &[String]) -> Result<Self, Problem> {
        let (found, expected) = (values.len(), names.len());
        if found > expected {
            let column = names[expected - 1].clone();
            return Err(Problem::ExtraFields { column, found, expected });
        }
        let mut rule = Self::default();
        for ((value, &column), name) in values.into_iter().zip(columns).zip(names) {
            if let Err(expected) = rule.set(column, &value) {
                let (column, expected) = (name.clone(), expected.to_owned());
                return Err(Problem::BadValue { column, value, expected });
            }
        }
        Ok(rule)
    }

    /// An error says what was expected.
    fn set(&mut self, column: Column, value: &str) -> Result<(), &'static str> {
        match column {
            _ if matches!(value, "" | "*") => {}
            Column::Source => self.source = Some(subnet(value)?),
            Column::Destination => self.destination = Some(subnet(value)?),
            Column::EitherEnd => self.either_end = Some(subnet(value)?),
            Column::SourcePort => self.source_ports = Some(ports(value)?),
            Column::Port => self.ports = Some(ports(value)?),
            Column::Protocol => {
                let expected = "tcp, udp, icmp or a protocol's number";
                self.protocol = Some(protocol(value.as_bytes()).ok_or(expected)?);
            }
            Column::Earliest => self.earliest = Some(time(value)?),
            Column::Latest => self.latest = Some(time(value)?),
            Column::Class => self.class = Some(value.to_owned()),
            Column::Note => {}
        }
        let is_reversed = self.earliest.zip(self.latest).is_some_and(|(start, end)| end < start);
        if is_reversed { Err("a time that leaves the start before the end") } else { Ok(()) }
    }
}

fn subnet(text: &str) -> Result<IpNet, &'static str> {
    let address = || text.parse::<IpAddr>().map(|address| address.to_canonical().into());
    text.parse().or_else(|_| address()).map_err(|_| "an address, or a subnet such as 10.0.0.0/24")
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    // A data frame writes a column with gaps as `80.0`.
    let port = |text: &str| text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse().ok();
    let range = port(low).zip(port(high)).filter(|(low, high)| low <= high);
    range.map(|(low, high)| low..=high).ok_or("a port, or a range such as 6000-6063")
}

/// A time with no zone is most likely local, and taken as UTC it would label the wrong hours.
fn time(text: &str) -> Result<Micros, &'static str> {
    let is_plain = text.parse::<f64>().is_ok() || text.parse::<jiff::Timestamp>().is_ok();
    let seconds = parse_time(text.as_bytes()).filter(|_| is_plain);
    seconds.map(micros).ok_or("seconds since 1970, or a time with its zone: 2024-03-01T14:00+01:00")
}
