//! IP and transport headers. Sizes come from the headers, so a snap length changes nothing.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::Skip;
use super::link::{after, be16, field};
use crate::{Protocol, icmp};

const IPV6_FRAGMENT: u8 = 44;
const AUTHENTICATION: u8 = 51;

/// The two addresses of a packet, the sender's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hosts {
    pub addresses: [u128; 2],
    pub is_v6: bool,
}

/// What an IP header says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Datagram<'a> {
    pub hosts: Hosts,
    pub protocol: u8,
    pub header_length: usize,
    /// The length of what follows the header, and as much of that as was captured.
    pub length: usize,
    pub body: &'a [u8],
    pub fragment: Option<Fragment>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    pub id: u32,
    pub offset: usize,
    pub is_last: bool,
}

impl<'a> Datagram<'a> {
    /// Reads an IP packet that had `cut` more bytes on the wire.
    #[inline]
    pub fn read(bytes: &'a [u8], cut: usize) -> Result<Self, Skip> {
        let [first] = field(bytes, 0)?;
        let is_v6 = match first >> 4 {
            4 => false,
            6 => true,
            _ => return Err(Skip::NotIp),
        };
        let (addresses, protocol, header_length, stated, fragment) = if is_v6 {
            let addresses = [field(bytes, 8)?, field(bytes, 24)?].map(u128::from_be_bytes);
            let stated = usize::from(be16(bytes, 4)?);
            let total = if stated == 0 { 0 } else { 40 + stated };
            (addresses, bytes[6], 40, total, None)
        } else {
            let addresses = [field(bytes, 12)?, field(bytes, 16)?].map(u32::from_be_bytes);
            let fragment = match be16(bytes, 6)? & 0x3fff {
                0 => None,
                bits => Some(Fragment {
                    id: be16(bytes, 4)?.into(),
                    offset: 8 * usize::from(bits & 0x1fff),
                    is_last: bits & 0x2000 == 0,
                }),
            };
            let header_length = 4 * usize::from(first & 15);
            (addresses.map(u128::from), bytes[9], header_length, be16(bytes, 2)?.into(), fragment)
        };
        // A sender that leaves the cutting of segments to its network card states no length.
        let total = if stated == 0 { bytes.len().saturating_add(cut) } else { stated };
        if header_length < 20 || total < header_length {
            return Err(Skip::Malformed);
        }
        let body = after(&bytes[..total.min(bytes.len())], header_length)?;
        let (hosts, length) = (Hosts { addresses, is_v6 }, total - header_length);
        Self { hosts, protocol, header_length, length, body, fragment }.past_extensions()
    }

    /// Steps over extension headers, as far as the transport header or a fragment's data.
    #[inline]
    pub fn past_extensions(mut self) -> Result<Self, Skip> {
        while self.fragment.is_none() {
            let size = match (self.protocol, self.hosts.is_v6) {
                (0 | 43 | 60, true) => 8 + 8 * usize::from(be16(self.body, 0)? & 255),
                (AUTHENTICATION, _) => 8 + 4 * usize::from(be16(self.body, 0)? & 255),
                (IPV6_FRAGMENT, true) => 8,
                _ => break,
            };
            self.length = self.length.checked_sub(size).ok_or(Skip::Malformed)?;
            if self.protocol == IPV6_FRAGMENT {
                let (bits, id) = (be16(self.body, 2)?, u32::from_be_bytes(field(self.body, 4)?));
                let (offset, is_last) = (usize::from(bits & !7), bits & 1 == 0);
                self.fragment = Some(Fragment { id, offset, is_last });
            } else {
                self.header_length += size;
            }
            (self.protocol, self.body) = (self.body[0], after(self.body, size)?);
        }
        Ok(self)
    }
}

/// Which connection a packet belongs to. Index 0 is the sender, until it is [`Self::sorted`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tuple {
    pub addresses: [u128; 2],
    pub ports: [u16; 2],
    pub protocol: Protocol,
    pub is_v6: bool,
}

impl Tuple {
    /// The form that both directions share, and the sender's index in it.
    #[inline]
    pub fn sorted(mut self) -> (Self, usize) {
        let is_one_way =
            self.protocol.is_icmp() && icmp::counterpart(self.protocol, self.ports[0]).is_none();
        if is_one_way || (self.addresses[0], self.ports[0]) <= (self.addresses[1], self.ports[1]) {
            return (self, 0);
        }
        self.addresses.reverse();
        self.ports.reverse();
        (self, 1)
    }

    pub fn end(&self, at: usize) -> SocketAddr {
        let address: IpAddr = match self.addresses[at] {
            bits if self.is_v6 => Ipv6Addr::from_bits(bits).into(),
            bits => Ipv4Addr::from_bits(bits as u32).into(),
        };
        SocketAddr::new(address, self.ports[at])
    }
}

/// A TCP header's fields. Other packets have only the payload's length.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Segment {
    pub payload: u32,
    pub seq: u32,
    pub ack: u32,
    pub flags: u8,
    pub has_zero_window: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Packet {
    pub tuple: Tuple,
    pub ip_bytes: u64,
    pub segment: Segment,
    pub wrong_fragments: u16,
}

impl Packet {
    #[inline]
    pub fn read(datagram: &Datagram<'_>) -> Result<Self, Skip> {
        let &Datagram { hosts, header_length, length, body, .. } = datagram;
        let (protocol, mut segment) = (Protocol(datagram.protocol), Segment::default());
        let shortest = match protocol {
            Protocol::TCP => 20,
            Protocol::UDP | Protocol::ICMP | Protocol::ICMP6 => 8,
            _ => return Err(Skip::OtherProtocol),
        };
        if length < shortest {
            return Err(Skip::Malformed);
        }
        let ports = if protocol.is_icmp() {
            let [kind, code] = field(body, 0)?.map(u16::from);
            [kind, icmp::counterpart(protocol, kind).unwrap_or(code)]
        } else {
            [be16(body, 0)?, be16(body, 2)?]
        };
        let mut header = shortest;
        if protocol == Protocol::TCP {
            let [offset, flags, window @ ..] = field::<4>(body, 12)?;
            let [seq, ack] = [field(body, 4)?, field(body, 8)?].map(u32::from_be_bytes);
            segment = Segment { payload: 0, seq, ack, flags, has_zero_window: window == [0, 0] };
            header = 4 * usize::from(offset >> 4);
            if !(shortest..=length).contains(&header) {
                return Err(Skip::Malformed);
            }
        }
        segment.payload = (length - header) as u32;
        let tuple = Tuple { addresses: hosts.addresses, ports, protocol, is_v6: hosts.is_v6 };
        Ok(Self { tuple, ip_bytes: (header_length + length) as u64, segment, wrong_fragments: 0 })
    }
}
