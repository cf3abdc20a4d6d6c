//! The fields of an alert in JSON and CSV.

use std::fmt::{self, Display};

use ids_flow::{Connection, Micros, Sensor};
use jiff::Timestamp;

use super::record::Record;
use super::{Alert, Group};

pub const VERDICT_FIELDS: [&str; 6] = ["row", "alert", "class", "score", "p_value", "kind"];
pub const GROUP_FIELDS: [&str; 6] = ["incident", "count", "first", "last", "hosts", "ports"];

/// Each log's own names. Captures have Zeek's.
pub fn connection_names(sensor: Sensor) -> [&'static str; 7] {
    match sensor {
        Sensor::Suricata => {
            ["flow.start", "flow_id", "src_ip", "src_port", "dest_ip", "dest_port", "proto"]
        }
        _ => ["ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto"],
    }
}

pub fn verdict(alert: &Alert, class: &str, record: &mut Record<'_>) {
    let [row, is_alert, class_name, score, p_value, kind] = VERDICT_FIELDS;
    record.bare(row, alert.row);
    record.bare(is_alert, alert.is_alert);
    record.text(class_name, class);
    record.bare(score, Millionths((alert.score * 1e6).round() as i64));
    match alert.p_value {
        Some(value) => record.bare(p_value, value as f32),
        None => record.absent(p_value),
    }
    match alert.is_known {
        Some(is_known) => record.word(kind, if is_known { "known" } else { "novel" }),
        None => record.absent(kind),
    }
}

pub fn connection(connection: &Connection, sensor: Sensor, record: &mut Record<'_>) {
    let [start, uid, source, source_port, destination, port, protocol] = connection_names(sensor);
    match sensor {
        Sensor::Suricata => record.word(start, eve_time(connection.start)),
        _ => record.bare(start, Millionths(connection.start)),
    }
    record.text(uid, connection.uid_or_own().as_str());
    record.word(source, connection.originator.address);
    record.bare(source_port, connection.originator.port);
    record.word(destination, connection.responder.address);
    record.bare(port, connection.responder.port);
    record.word(protocol, connection.protocol.name());
}

pub fn group(group: &Group, record: &mut Record<'_>) {
    let [incident, count, first, last, hosts, ports] = GROUP_FIELDS;
    record.bare(incident, group.number);
    record.bare(count, group.alerts);
    record.bare(first, Millionths(group.span.0));
    record.bare(last, Millionths(group.span.1));
    record.bare(hosts, group.hosts);
    record.bare(ports, group.ports);
}

/// A time as Suricata writes it.
pub fn eve_time(time: Micros) -> impl Display {
    timestamp(time).strftime("%Y-%m-%dT%H:%M:%S%.6f+0000")
}

pub fn timestamp(time: Micros) -> Timestamp {
    Timestamp::from_microsecond(time).unwrap_or_default()
}

/// Six decimals. Whole numbers print several times as fast as floats.
struct Millionths(i64);

impl Display for Millionths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(f, "{sign}{}.{:06}", size / 1_000_000, size % 1_000_000)
    }
}
