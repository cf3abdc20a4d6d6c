//! Link layers: from a frame to the IP packet in it.

use super::Skip;

#[derive(Clone, Copy, Debug)]
pub(super) enum Link {
    Ethernet,
    Cooked,
    Cooked2,
    Loopback,
    Raw,
}

impl Link {
    /// The link with this number in tcpdump's list of link types.
    pub fn of(link_type: u16) -> Option<Self> {
        match link_type {
            1 => Some(Self::Ethernet),
            113 => Some(Self::Cooked),
            276 => Some(Self::Cooked2),
            0 | 108 => Some(Self::Loopback),
            12 | 14 | 101 | 228 | 229 => Some(Self::Raw),
            _ => None,
        }
    }

    /// The frame from its IP header on.
    #[inline]
    pub fn ip_packet(self, frame: &[u8]) -> Result<&[u8], Skip> {
        let (mut kind, mut rest) = match self {
            Self::Ethernet => (be16(frame, 12)?, after(frame, 14)?),
            Self::Cooked => (be16(frame, 14)?, after(frame, 16)?),
            Self::Cooked2 => (be16(frame, 0)?, after(frame, 20)?),
            // Systems number the address families differently, so IP's own version decides.
            Self::Loopback => return after(frame, 4),
            Self::Raw => return Ok(frame),
        };
        loop {
            (kind, rest) = match kind {
                IPV4 | IPV6 => return Ok(rest),
                VLAN | OUTER_VLAN | OLD_OUTER_VLAN => (be16(rest, 2)?, after(rest, 4)?),
                MPLS | MPLS_MULTICAST => {
                    let is_last_label = be16(rest, 1)? & 1 == 1;
                    (if is_last_label { IPV4 } else { MPLS }, after(rest, 4)?)
                }
                PPPOE if matches!(be16(rest, 6)?, 0x21 | 0x57) => return after(rest, 8),
                _ => return Err(Skip::NotIp),
            };
        }
    }
}

const IPV4: u16 = 0x0800;
const IPV6: u16 = 0x86dd;
const VLAN: u16 = 0x8100;
const OUTER_VLAN: u16 = 0x88a8;
const OLD_OUTER_VLAN: u16 = 0x9100;
const MPLS: u16 = 0x8847;
const MPLS_MULTICAST: u16 = 0x8848;
const PPPOE: u16 = 0x8864;

#[inline]
pub(super) fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N], Skip> {
    after(bytes, at)?.first_chunk().copied().ok_or(Skip::CutShort)
}

#[inline]
pub(super) fn be16(bytes: &[u8], at: usize) -> Result<u16, Skip> {
    field(bytes, at).map(u16::from_be_bytes)
}

#[inline]
pub(super) fn after(bytes: &[u8], at: usize) -> Result<&[u8], Skip> {
    bytes.get(at..).ok_or(Skip::CutShort)
}
