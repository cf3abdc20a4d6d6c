//! The 28 of KDD Cup 99's 41 features that packet headers can give.
//!
//! Where KDD's description and its published rows disagree, this follows the rows, since those are
//! what a model has learned. `docs/packets.md` lists the cases.

mod service;

use crate::window::{LastWindow, Mark, Tally, TimeWindow, fingerprint};
use crate::{Connection, Protocol, SECOND, Sensor, Side, State};

/// The features' names, in KDD's order: the 9 basic ones and the 19 about traffic.
pub const NAMES: [&str; 28] = [
    "duration",
    "protocol_type",
    "service",
    "flag",
    "src_bytes",
    "dst_bytes",
    "land",
    "wrong_fragment",
    "urgent",
    "count",
    "srv_count",
    "serror_rate",
    "srv_serror_rate",
    "rerror_rate",
    "srv_rerror_rate",
    "same_srv_rate",
    "diff_srv_rate",
    "srv_diff_host_rate",
    "dst_host_count",
    "dst_host_srv_count",
    "dst_host_same_srv_rate",
    "dst_host_diff_srv_rate",
    "dst_host_same_src_port_rate",
    "dst_host_srv_diff_host_rate",
    "dst_host_serror_rate",
    "dst_host_srv_serror_rate",
    "dst_host_rerror_rate",
    "dst_host_srv_rerror_rate",
];

/// The highest `count` and `dst_host_count` in KDD's rows.
const MOST_IN_TIME: u32 = 511;
const LAST: u8 = 255;

/// One feature of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A category.
    Name(&'static str),
    /// A whole number.
    Count(u64),
    /// A rate, which KDD rounds to hundredths.
    Percent(u8),
}

/// Turns a stream of connections into KDD rows.
#[derive(Debug)]
pub struct Features {
    host_now: TimeWindow<1, 2>,
    service_now: TimeWindow<1, 2>,
    host_last: LastWindow<2, 2>,
    service_last: LastWindow<1, 2>,
}

impl Default for Features {
    fn default() -> Self {
        Self {
            host_now: TimeWindow::new(2 * SECOND),
            service_now: TimeWindow::new(2 * SECOND),
            host_last: LastWindow::new(LAST),
            service_last: LastWindow::new(LAST),
        }
    }
}

impl Features {
    /// The next connection's row, in the order of [`NAMES`].
    pub fn row(&mut self, connection: &Connection) -> [Value; 28] {
        let Connection { start, protocol, originator, responder, .. } = *connection;
        let state = if protocol == Protocol::TCP { connection.state } else { State::Sf };
        let is_syn_error =
            matches!(state, State::S0 | State::S1 | State::S2 | State::S3 | State::Sh);
        let is_reset = matches!(state, State::Rej | State::Rsto | State::Rstr | State::Rstos0);
        let flags = [is_syn_error, is_reset];

        // `private` and `other` are each many services.
        let port = if protocol.is_icmp() { originator.port } else { responder.port };
        let (host, service) = (fingerprint(responder.address), fingerprint((protocol, port)));
        let by_service = Mark { group: service, values: [host], flags };
        let host_now = self.host_now.add(start, &Mark { group: host, values: [service], flags });
        let service_now = self.service_now.add(start, &by_service);
        let values = [service, originator.port.into()];
        let host_last = self.host_last.add(&Mark { group: host, values, flags });
        let service_last = self.service_last.add(&by_service);

        let is_land = originator.address == responder.address && originator.port == responder.port;
        [
            Value::Count((connection.duration / SECOND).unsigned_abs()),
            Value::Name(protocol.name()),
            Value::Name(service::name(connection)),
            Value::Name(flag(state)),
            Value::Count(data_bytes(connection, &originator)),
            Value::Count(data_bytes(connection, &responder)),
            Value::Count(is_land.into()),
            Value::Count(connection.wrong_fragments.into()),
            Value::Count(connection.urgent.into()),
            Value::Count(host_now.count.min(MOST_IN_TIME).into()),
            Value::Count(service_now.count.min(MOST_IN_TIME).into()),
            rate(&host_now, host_now.flagged[0]),
            rate(&service_now, service_now.flagged[0]),
            rate(&host_now, host_now.flagged[1]),
            rate(&service_now, service_now.flagged[1]),
            rate(&host_now, host_now.same[0]),
            variety(&host_now),
            variety(&service_now),
            Value::Count(host_last.count.into()),
            Value::Count(service_last.count.into()),
            rate(&host_last, host_last.same[0]),
            variety(&host_last),
            rate(&host_last, host_last.same[1]),
            variety(&service_last),
            rate(&host_last, host_last.flagged[0]),
            rate(&service_last, service_last.flagged[0]),
            rate(&host_last, host_last.flagged[1]),
            rate(&service_last, service_last.flagged[1]),
        ]
    }
}

fn rate<const V: usize>(tally: &Tally<V, 2>, part: u32) -> Value {
    Value::Percent((100.0 * tally.share(part)).round() as u8)
}

/// KDD's "different" rates: how many kinds there are for each record, or 0 if there is one kind.
fn variety<const V: usize>(tally: &Tally<V, 2>) -> Value {
    rate(tally, if tally.distinct[0] > 1 { tally.distinct[0] } else { 0 })
}

/// KDD lacks the two states in which the responder alone is seen.
fn flag(state: State) -> &'static str {
    if matches!(state, State::Rstrh | State::Shr) { State::Oth } else { state }.name()
}

/// KDD counts ICMP's header as data.
fn data_bytes(connection: &Connection, side: &Side) -> u64 {
    let header = if connection.protocol.is_icmp() { side.packets.saturating_mul(8) } else { 0 };
    side.payload_bytes.unwrap_or(0).saturating_add(header)
}

/// Whether the feature `name` is known for a connection from `sensor`. In a row, others are 0.
pub fn is_given(name: &str, connection: &Connection, sensor: Sensor) -> bool {
    match name {
        "wrong_fragment" | "urgent" => sensor == Sensor::Packets,
        "src_bytes" => connection.originator.payload_bytes.is_some(),
        "dst_bytes" => connection.responder.payload_bytes.is_some(),
        _ => true,
    }
}
