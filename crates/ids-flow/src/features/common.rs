//! The features that packets, Zeek and Suricata all give.
//!
//! Windows give counts and not shares. A window that has only just started then looks quiet, where
//! "one of one connections went to a new port" would look like a scan. For the same reason
//! the windows by count tally only failures: anything else would be unusually low until they filled.

use crate::window::{LastWindow, Mark, TimeWindow, fingerprint};
use crate::{Connection, SECOND, Side, State, Word};

pub const NUMBERS: [&str; 18] = [
    "duration",
    "orig_pkts",
    "resp_pkts",
    "orig_ip_bytes",
    "resp_ip_bytes",
    "orig_pkt_size",
    "resp_pkt_size",
    "src_conns_2s",
    "src_hosts_2s",
    "src_ports_2s",
    "src_failed_2s",
    "src_failed_hosts_100",
    "src_failed_ports_100",
    "src_failed_100",
    "srv_conns_2s",
    "srv_sources_2s",
    "srv_failed_2s",
    "srv_failed_100",
];
pub const CATEGORIES: [&str; 3] = ["id.resp_p", "proto", "conn_state"];

/// Ethernet pads a smaller packet to this, and Suricata counts the padding.
const LEAST_PACKET_BYTES: u64 = 46;

/// The host and the port of every connection that did not fail, in the window of failures.
const NO_TARGET: u64 = u64::MAX;

#[derive(Debug)]
pub struct Common {
    source_now: TimeWindow<2, 1>,
    source_last: LastWindow<2, 1>,
    /// By host and port, since by host alone a scan would put its victim's clients under suspicion.
    server_now: TimeWindow<1, 1>,
    server_last: LastWindow<0, 1>,
}

impl Default for Common {
    fn default() -> Self {
        Self {
            source_now: TimeWindow::new(2 * SECOND),
            source_last: LastWindow::new(100),
            server_now: TimeWindow::new(2 * SECOND),
            server_last: LastWindow::new(100),
        }
    }
}

impl Common {
    pub fn row(&mut self, connection: &Connection) -> ([f32; 18], [Word; 3]) {
        let Connection { start, protocol, state, originator: from, responder: to, .. } = connection;
        let has_failed = matches!(state, State::S0 | State::Rej | State::Rstos0 | State::Sh)
            || protocol.is_icmp() && to.packets == 0;
        let port = if protocol.is_icmp() { from.port } else { to.port };
        let service = u64::from(protocol.0) << 16 | u64::from(port);
        let (source, host, flags) =
            (fingerprint(from.address), fingerprint(to.address), [has_failed]);

        let by_source = Mark { group: source, values: [host, service], flags };
        let source_now = self.source_now.add(*start, &by_source);
        let values = if has_failed { by_source.values } else { [NO_TARGET; 2] };
        let source_last = self.source_last.add(&Mark { values, ..by_source });
        let has_others = source_last.count > source_last.flagged[0];
        let failed_targets = source_last.distinct.map(|count| count - u32::from(has_others));
        let group = fingerprint((host, service));
        let server_now = self.server_now.add(*start, &Mark { group, values: [source], flags });
        let server_last = self.server_last.add(&Mark { group, values: [], flags });

        let [sent, received] =
            [from, to].map(|side| if connection.is_counted { sizes(side) } else { [f32::NAN; 3] });
        let numbers = [
            (connection.duration as f64 / SECOND as f64) as f32,
            sent[0],
            received[0],
            sent[1],
            received[1],
            sent[2],
            received[2],
            source_now.count as f32,
            source_now.distinct[0] as f32,
            source_now.distinct[1] as f32,
            source_now.flagged[0] as f32,
            failed_targets[0] as f32,
            failed_targets[1] as f32,
            source_last.flagged[0] as f32,
            server_now.count as f32,
            server_now.distinct[0] as f32,
            server_now.flagged[0] as f32,
            server_last.flagged[0] as f32,
        ];
        let mut port_name = Word::new(if protocol.is_icmp() { "type " } else { "" });
        itoa::Buffer::new().format(port).bytes().for_each(|digit| port_name.push(digit));
        (numbers, [port_name, Word::new(protocol.name()), Word::new(state.name())])
    }
}

/// Packets, bytes, and bytes a packet.
fn sizes(side: &Side) -> [f32; 3] {
    let bytes = side.ip_bytes.max(side.packets.saturating_mul(LEAST_PACKET_BYTES)) as f32;
    [side.packets as f32, bytes, bytes / side.packets.max(1) as f32]
}
