//! Alerts for a person at a terminal.

use std::net::SocketAddr;

use ids_data::ANOMALY_NAME;
use ids_flow::{Connection, SECOND, Side};

use super::fields::timestamp;
use super::{Alert, Group};
use crate::text::{count, plain};

pub fn write<'a>(
    alert: &Alert,
    class: &str,
    group: Option<Group>,
    identifiers: impl Iterator<Item = (&'a str, &'a str)>,
    line: &mut String,
) {
    let verdict = match alert.is_known {
        Some(true) => format!("known {class}"),
        Some(false) if class == ANOMALY_NAME => "novel".to_owned(),
        Some(false) => format!("novel, nearest to {class}"),
        None => class.to_owned(),
    };
    let mut parts = match &alert.traffic {
        Some((connection, _)) => {
            let start = group.map_or(connection.start, |group| group.span.0);
            let time = timestamp(start).strftime("%Y-%m-%d %H:%M:%SZ").to_string();
            let number = group.map(|group| format!("#{}", group.number));
            let what = match group.filter(|group| group.alerts > 1) {
                Some(group) => several(connection, &group),
                None => one(connection),
            };
            [Some(time), number, Some(verdict), Some(what)].into_iter().flatten().collect()
        }
        None => {
            let known = identifiers.map(|(name, value)| format!("{name} {value}"));
            [format!("row {}", alert.row), verdict].into_iter().chain(known).collect::<Vec<_>>()
        }
    };
    parts.push(match alert.p_value {
        Some(p_value) => format!("p {}", format!("{p_value:.1e}").parse().unwrap_or(p_value)),
        None => format!("score {:.2}", alert.score),
    });
    line.push_str(&plain(&parts.join("  ")));
    for reason in &alert.reasons {
        line.extend(["\n    ", &plain(&reason.to_string())]);
    }
}

fn one(connection: &Connection) -> String {
    let Connection { originator: from, responder: to, protocol, state, .. } = connection;
    if protocol.is_icmp() {
        return format!("{} -> {} icmp type {}", from.address, to.address, from.port);
    }
    let end = |side: &Side| SocketAddr::new(side.address, side.port);
    format!("{} -> {} {} {}", end(from), end(to), protocol.name(), state.name())
}

fn several(connection: &Connection, group: &Group) -> String {
    let Connection { originator: from, responder: to, protocol, .. } = connection;
    let hosts = if group.hosts == 1 { to.address.to_string() } else { count(group.hosts, "host") };
    let ports = match group.ports {
        1 if protocol.is_icmp() => "icmp".to_owned(),
        1 => format!("port {}", to.port),
        ports => count(ports, "port"),
    };
    let seconds = group.span.1.abs_diff(group.span.0).div_ceil(SECOND as u64).max(1);
    let now = if group.is_update { "now " } else { "" };
    format!("{} -> {hosts}, {ports}  {now}{} alerts in {seconds} s", from.address, group.alerts)
}
