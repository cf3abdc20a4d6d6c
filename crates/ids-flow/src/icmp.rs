//! ICMP's types, which stand in for ports.

use crate::Protocol;

/// The type that answers `kind`, or that `kind` answers. One-way messages have none.
pub fn counterpart(protocol: Protocol, kind: u16) -> Option<u16> {
    let pairs: &[(u16, u16)] = match protocol {
        Protocol::ICMP => &[(8, 0), (13, 14), (15, 16), (10, 9), (17, 18)],
        Protocol::ICMP6 => {
            &[(128, 129), (133, 134), (135, 136), (130, 131), (139, 140), (144, 145)]
        }
        _ => &[],
    };
    let mut both_ways = pairs.iter().flat_map(|&(ask, answer)| [(ask, answer), (answer, ask)]);
    both_ways.find(|&(one, _)| one == kind).map(|(_, other)| other)
}

/// Whether `kind` is a ping.
pub fn is_echo_request(protocol: Protocol, kind: u16) -> bool {
    matches!((protocol, kind), (Protocol::ICMP, 8) | (Protocol::ICMP6, 128))
}
