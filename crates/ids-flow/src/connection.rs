//! The one record that packets, Zeek logs and Suricata logs all become.

use std::net::{IpAddr, SocketAddr};

use crate::Word;

/// A span of time, or a time since 1970 in UTC, in microseconds.
pub type Micros = i64;

/// One second.
pub const SECOND: Micros = 1_000_000;

/// A two-way connection, as Zeek understands one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Connection {
    /// The time of the first packet.
    pub start: Micros,
    /// Never negative. It is 0 where Zeek leaves it unset.
    pub duration: Micros,
    /// What IP carried.
    pub protocol: Protocol,
    /// How far it got.
    pub state: State,
    /// The side that began it.
    pub originator: Side,
    /// The other side.
    pub responder: Side,
    /// Whether the sides' packets and IP bytes are known. A log may leave them out.
    pub is_counted: bool,
    /// Zeek's letters for the kinds of packet seen, in order. Suricata gives none.
    pub history: Word,
    /// The application protocol that a log names. Packets give none.
    pub service: Word,
    /// A log's own identifier. Packets give none.
    pub uid: Word,
    /// Fragments that overlapped or were malformed. Only packets give it.
    pub wrong_fragments: u16,
    /// Packets with TCP's urgent flag. Only packets give it.
    pub urgent: u16,
}

impl Connection {
    /// An unanswered attempt with nothing counted yet.
    pub fn new(start: Micros, protocol: Protocol, from: SocketAddr, to: SocketAddr) -> Self {
        Self {
            start,
            duration: 0,
            protocol,
            state: State::S0,
            originator: Side::new(from),
            responder: Side::new(to),
            is_counted: true,
            history: Word::default(),
            service: Word::default(),
            uid: Word::default(),
            wrong_fragments: 0,
            urgent: 0,
        }
    }

    /// The start plus the duration.
    pub fn end(&self) -> Micros {
        self.start.saturating_add(self.duration)
    }
}

/// One end of a connection, and what it sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    /// Its address.
    pub address: IpAddr,
    /// Its port. For ICMP, as in Zeek, the originator has the type, and the responder has the
    /// type of the reply if there is such a thing, or else the code.
    pub port: u16,
    /// Packets sent.
    pub packets: u64,
    /// Bytes sent, from the IP header on.
    pub ip_bytes: u64,
    /// Bytes of payload sent, retransmissions aside. Suricata gives none.
    pub payload_bytes: Option<u64>,
}

impl Side {
    /// A side that has sent nothing.
    pub fn new(at: SocketAddr) -> Self {
        Self { address: at.ip(), port: at.port(), packets: 0, ip_bytes: 0, payload_bytes: None }
    }
}

/// An IP protocol number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Protocol(pub u8);

impl Protocol {
    /// ICMP over IPv4.
    pub const ICMP: Self = Self(1);
    /// TCP.
    pub const TCP: Self = Self(6);
    /// UDP.
    pub const UDP: Self = Self(17);
    /// ICMP over IPv6.
    pub const ICMP6: Self = Self(58);

    /// Whether it is either ICMP.
    pub fn is_icmp(self) -> bool {
        matches!(self, Self::ICMP | Self::ICMP6)
    }

    /// Zeek's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::TCP => "tcp",
            Self::UDP => "udp",
            Self::ICMP | Self::ICMP6 => "icmp",
            _ => "unknown_transport",
        }
    }
}

/// Zeek's `conn_state`, which is also KDD's `flag`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    /// An attempt, and no reply.
    S0,
    /// Established, and not closed.
    S1,
    /// Established and closed.
    Sf,
    /// The attempt was refused.
    Rej,
    /// Established, and closed by the originator alone.
    S2,
    /// Established, and closed by the responder alone.
    S3,
    /// Established, and reset by the originator.
    Rsto,
    /// Established, and reset by the responder.
    Rstr,
    /// The originator sent SYN and RST, with no reply.
    Rstos0,
    /// The responder sent SYN-ACK and RST, with no SYN seen.
    Rstrh,
    /// The originator sent SYN and FIN, with no reply.
    Sh,
    /// The responder sent SYN-ACK and FIN, with no SYN seen.
    Shr,
    /// Anything else, such as a connection seen from its middle.
    Oth,
}

impl State {
    /// Every state, in the order of `state as usize`.
    pub const ALL: [Self; 13] = {
        use State::*;
        [S0, S1, Sf, Rej, S2, S3, Rsto, Rstr, Rstos0, Rstrh, Sh, Shr, Oth]
    };

    /// Zeek's names, in the same order.
    pub const NAMES: [&str; 13] = [
        "S0", "S1", "SF", "REJ", "S2", "S3", "RSTO", "RSTR", "RSTOS0", "RSTRH", "SH", "SHR", "OTH",
    ];

    /// Zeek's name for it.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// That of a UDP connection, which goes by who has sent anything.
    pub(crate) fn of_udp(originator: &Side, responder: &Side) -> Self {
        match (originator.packets, responder.packets) {
            (_, 0) => Self::S0,
            (0, _) => Self::Shr,
            _ => Self::Sf,
        }
    }

    /// The state that Zeek calls `name`.
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name().as_bytes() == name)
    }
}
