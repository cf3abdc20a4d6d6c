//! The `tcpdump.list` files that label the sessions of the DARPA evaluations.

use std::net::{IpAddr, Ipv4Addr};

use ids_data::{NORMAL_NAME, Problem};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use super::{Rule, SKIP};
use crate::SECOND;

/// The lists are in the local time of Massachusetts, under the rules of 1998.
const ZONE: &str = "EST5EDT,M4.1.0,M10.5.0";
/// Their times are whole seconds.
const SLACK: i64 = 2 * SECOND;

/// Some copies have been given a header.
pub(super) fn is_list(text: &str) -> bool {
    text.lines().take(2).any(|line| session(0, line).is_some())
}

/// A connection that is no listed session has no known label, and is left out.
pub(super) fn rules(text: &str) -> Result<Vec<Rule>, (usize, Problem)> {
    let is_header = |line: usize, text: &str| line == 1 && text.starts_with(char::is_alphabetic);
    let lines = (1..).zip(text.lines());
    let sessions = lines.filter(|&(line, text)| !text.trim().is_empty() && !is_header(line, text));
    let rule = |(line, text): (usize, &str)| {
        let (column, expected) = ("1".to_owned(), "a session of a DARPA list".to_owned());
        session(line, text)
            .ok_or((line, Problem::BadValue { column, value: text.into(), expected }))
    };
    let rest = Rule { class: Some(SKIP.to_owned()), ..Rule::default() };
    sessions.map(rule).chain([Ok(rest)]).collect()
}

fn session(line: usize, text: &str) -> Option<Rule> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let &[_, date, time, length, _, source_port, port, source, destination, score, attack] =
        &fields[..]
    else {
        return None;
    };
    let local = DateTime::strptime("%m/%d/%Y %H:%M:%S", format!("{date} {time}")).ok()?;
    let start = TimeZone::posix(ZONE).ok()?.to_timestamp(local).ok()?.as_microsecond();
    let length = length.parse::<Time>().map_or(0, |t| t.duration_since(Time::midnight()).as_secs());
    let one = |port: &str| port.parse().ok().map(|port| port..=port);
    Some(Rule {
        line,
        class: Some(if score == "0" { NORMAL_NAME } else { attack }.to_owned()),
        source: Some(address(source)?.into()),
        destination: Some(address(destination)?.into()),
        source_ports: one(source_port),
        ports: one(port),
        earliest: Some(start - SLACK),
        latest: Some(start + length * SECOND + SLACK),
        ..Rule::default()
    })
}

/// Some lists pad each part with zeros.
fn address(text: &str) -> Option<IpAddr> {
    let parts: Vec<u8> = text.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    Some(Ipv4Addr::from(<[u8; 4]>::try_from(parts).ok()?).into())
}
