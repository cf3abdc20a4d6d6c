//! The flow events of Suricata's `eve.json`, put in Zeek's terms.

use ids_data::Problem;
use ids_data::source::Section;

use super::required;
use super::row::Row;
use crate::tcp_flags::{ACK, FIN, RST, SYN};
use crate::{Connection, Protocol, Side, State, Word, icmp};

/// Suricata counts whole frames, and does not say of which link. Nearly all are Ethernet.
const ETHERNET_BYTES: u64 = 14;
const VLAN_BYTES: u64 = 4;

pub(super) struct Suricata {
    /// The event's own `timestamp` is when it was written, which may be hours later.
    start: usize,
    end: usize,
    protocol: usize,
    flow_id: Option<usize>,
    service: Option<usize>,
    vlan: Option<usize>,
    icmp_type: Option<usize>,
    icmp_code: Option<usize>,
    sides: [SideColumns; 2],
}

struct SideColumns {
    address: usize,
    port: Option<usize>,
    packets: Option<usize>,
    frame_bytes: Option<usize>,
    flags: Option<usize>,
}

impl Suricata {
    pub fn of(section: &mut Section) -> Result<Self, Problem> {
        let mut side = |end: &str, towards: &str, short: &str| {
            Ok(SideColumns {
                address: required(section, &format!("{end}_ip"))?,
                port: section.expect(&format!("{end}_port")),
                packets: section.expect(&format!("flow.pkts_{towards}")),
                frame_bytes: section.expect(&format!("flow.bytes_{towards}")),
                flags: section.expect(&format!("tcp.tcp_flags_{short}")),
            })
        };
        Ok(Self {
            sides: [side("src", "toserver", "ts")?, side("dest", "toclient", "tc")?],
            start: required(section, "flow.start")?,
            end: required(section, "flow.end")?,
            protocol: required(section, "proto")?,
            flow_id: section.expect("flow_id"),
            service: section.expect("app_proto"),
            vlan: section.expect("vlan"),
            icmp_type: section.expect("icmp_type"),
            icmp_code: section.expect("icmp_code"),
        })
    }

    pub fn connection(&self, row: &Row<'_>) -> Result<Connection, Problem> {
        let (start, protocol) = (row.time(self.start)?, row.protocol(self.protocol)?);
        let tags = self.vlan.and_then(|at| row.record.value(at));
        let tags = tags.map_or(0, |list| list.split(|&byte| byte == b',').count() as u64);
        let [from, to] = &self.sides;
        let link_bytes = ETHERNET_BYTES + VLAN_BYTES * tags;
        let (mut originator, mut responder) =
            (from.side(row, link_bytes)?, to.side(row, link_bytes)?);
        if protocol.is_icmp() {
            originator.port = row.port(self.icmp_type)?;
            let code = row.port(self.icmp_code)?;
            responder.port = icmp::counterpart(protocol, originator.port).unwrap_or(code);
        }
        let state = match protocol {
            Protocol::TCP => tcp_state(from.flags(row)?, to.flags(row)?),
            Protocol::UDP => State::of_udp(&originator, &responder),
            _ => State::Oth,
        };
        let service = Some(row.word(self.service)).filter(|name| name.as_str() != "failed");
        Ok(Connection {
            start,
            duration: (row.time(self.end)? - start).max(0),
            protocol,
            state,
            originator,
            responder,
            is_counted: self
                .sides
                .iter()
                .all(|side| row.has(side.packets) && row.has(side.frame_bytes)),
            history: Word::default(),
            service: service.unwrap_or_default(),
            uid: row.word(self.flow_id),
            wrong_fragments: 0,
            urgent: 0,
        })
    }
}

impl SideColumns {
    fn side(&self, row: &Row<'_>, link_bytes: u64) -> Result<Side, Problem> {
        let packets = row.count(self.packets)?.unwrap_or_default();
        let frame_bytes = row.count(self.frame_bytes)?.unwrap_or_default();
        Ok(Side {
            address: row.address(self.address)?,
            port: row.port(self.port)?,
            packets,
            ip_bytes: frame_bytes.saturating_sub(packets.saturating_mul(link_bytes)),
            payload_bytes: None,
        })
    }

    fn flags(&self, row: &Row<'_>) -> Result<u8, Problem> {
        let hex = |text: &[u8]| u8::from_str_radix(str::from_utf8(text).ok()?, 16).ok();
        Ok(row.optional(self.flags, "TCP's flags in hexadecimal", hex)?.unwrap_or_default())
    }
}

/// Zeek's state, as far as all the flags that each side sent can tell it without their order.
fn tcp_state(sent: u8, received: u8) -> State {
    let [asked, answered] = [sent, received].map(|flags| flags & SYN != 0);
    let [closed, was_closed] = [sent, received].map(|flags| flags & FIN != 0);
    let [reset, was_reset] = [sent, received].map(|flags| flags & RST != 0);
    match (asked, answered) {
        _ if closed && was_closed => State::Sf,
        (true, false) if was_reset => State::Rej,
        (true, false) if reset && received == 0 => State::Rstos0,
        (true, false) if sent & ACK == 0 && !closed && !reset => State::S0,
        (_, false) if closed && received == 0 => State::Sh,
        (false, true) if was_reset => State::Rstrh,
        (false, true) if was_closed => State::Shr,
        _ if was_reset => State::Rstr,
        _ if reset => State::Rsto,
        (true, true) if closed => State::S2,
        (true, true) if was_closed => State::S3,
        (true, true) => State::S1,
        _ => State::Oth,
    }
}
