//! Zeek's `conn.log`, in any format that keeps its column names.

use ids_data::source::Section;
use ids_data::{Problem, parse_time};

use super::required;
use super::row::{Row, address};
use crate::{Connection, Protocol, Side, State};

pub(super) struct Zeek {
    start: usize,
    protocol: usize,
    state: usize,
    duration: Option<usize>,
    uid: Option<usize>,
    service: Option<usize>,
    history: Option<usize>,
    protocol_number: Option<usize>,
    sides: [SideColumns; 2],
}

struct SideColumns {
    address: usize,
    port: Option<usize>,
    packets: Option<usize>,
    ip_bytes: Option<usize>,
    payload_bytes: Option<usize>,
}

impl Zeek {
    pub fn is_unmasked(section: &Section) -> bool {
        let has_any = |name: &str, is_real: fn(&[u8]) -> bool| {
            let mut values =
                section.find(name).into_iter().flat_map(|at| section.first_values(at)).peekable();
            values.peek().is_none() || values.any(|value| is_real(value.as_bytes()))
        };
        has_any("ts", |text| parse_time(text).is_some() || text.contains(&b','))
            && has_any("id.orig_h", |text| address(text).is_some())
    }

    pub fn of(section: &mut Section) -> Result<Self, Problem> {
        let mut side = |name: &str| {
            Ok(SideColumns {
                address: required(section, &format!("id.{name}_h"))?,
                port: section.expect(&format!("id.{name}_p")),
                packets: section.expect(&format!("{name}_pkts")),
                ip_bytes: section.expect(&format!("{name}_ip_bytes")),
                payload_bytes: section.expect(&format!("{name}_bytes")),
            })
        };
        Ok(Self {
            sides: [side("orig")?, side("resp")?],
            start: required(section, "ts")?,
            protocol: required(section, "proto")?,
            state: required(section, "conn_state")?,
            duration: section.expect("duration"),
            uid: section.expect("uid"),
            service: section.expect("service"),
            history: section.expect("history"),
            protocol_number: section.expect("ip_proto"),
        })
    }

    #[inline(always)]
    pub fn connection(&self, row: &Row<'_>) -> Result<Connection, Problem> {
        let start = row.time(self.start)?;
        let [originator, responder] = [self.sides[0].side(row)?, self.sides[1].side(row)?];
        let protocol = match row.protocol(self.protocol)? {
            Protocol::ICMP if originator.address.is_ipv6() => Protocol::ICMP6,
            named @ (Protocol::TCP | Protocol::UDP | Protocol::ICMP) => named,
            other => {
                let number = row.count(self.protocol_number)?.and_then(|n| n.try_into().ok());
                number.map_or(other, Protocol)
            }
        };
        let state =
            |text: &[u8]| State::named(text).or_else(|| State::named(&text.to_ascii_uppercase()));
        let is_counted = |side: &SideColumns| row.has(side.packets) && row.has(side.ip_bytes);
        Ok(Connection {
            start,
            duration: row.duration(self.duration)?,
            protocol,
            state: row.required(self.state, "one of Zeek's states, such as SF or S0", state)?,
            originator,
            responder,
            is_counted: is_counted(&self.sides[0]) && is_counted(&self.sides[1]),
            history: row.word(self.history),
            service: row.word(self.service),
            uid: row.word(self.uid),
            wrong_fragments: 0,
            urgent: 0,
        })
    }
}

impl SideColumns {
    #[inline(always)]
    fn side(&self, row: &Row<'_>) -> Result<Side, Problem> {
        Ok(Side {
            address: row.address(self.address)?,
            port: row.port(self.port)?,
            packets: row.count(self.packets)?.unwrap_or_default(),
            ip_bytes: row.count(self.ip_bytes)?.unwrap_or_default(),
            payload_bytes: row.count(self.payload_bytes)?,
        })
    }
}
