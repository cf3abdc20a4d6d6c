//! The Community ID, by which Zeek, Suricata and others name the same flow alike.

use std::net::IpAddr;

use base64::Engine;
use sha1::{Digest, Sha1};

use crate::{Connection, Protocol, icmp};

const SCTP: Protocol = Protocol(132);

impl Connection {
    /// Version 1 of the [Community ID](https://github.com/corelight/community-id-spec), with the
    /// default seed of 0.
    pub fn community_id(&self) -> String {
        let protocol = self.protocol;
        let mut ends = [self.originator, self.responder].map(|side| (side.address, side.port));
        let reply = icmp::counterpart(protocol, self.originator.port);
        ends[1].1 = reply.unwrap_or(ends[1].1);
        if reply.is_some() || !protocol.is_icmp() {
            ends.sort_unstable();
        }
        let mut hash = Sha1::new_with_prefix([0, 0]);
        for (address, _) in ends {
            match address {
                IpAddr::V4(address) => hash.update(address.octets()),
                IpAddr::V6(address) => hash.update(address.octets()),
            }
        }
        hash.update([protocol.0, 0]);
        if protocol.is_icmp() || matches!(protocol, Protocol::TCP | Protocol::UDP | SCTP) {
            ends.iter().for_each(|(_, port)| hash.update(port.to_be_bytes()));
        }
        format!("1:{}", base64::engine::general_purpose::STANDARD.encode(hash.finalize()))
    }
}
