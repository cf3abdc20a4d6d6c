//! An open connection: who began it, what each side has sent, and what ends it.

use super::packet::{Packet, Tuple};
use super::tcp::{Stage, Tcp};
use super::timers::Timer;
use crate::tcp_flags::{SYN, URG};
use crate::{Connection, Micros, Protocol, Side, State, Word, icmp};

#[derive(Clone, Copy, Debug, Default)]
struct Sent {
    packets: u64,
    ip_bytes: u64,
    payload: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    /// In sorted form.
    pub tuple: Tuple,
    /// The originator's index in the tuple. The other arrays have the originator first.
    originator: u8,
    start: Micros,
    last: Micros,
    sent: [Sent; 2],
    tcp: Tcp,
    history: Word,
    wrong_fragments: u16,
    urgent: u16,
}

impl Flow {
    /// The flow that `packet` begins, which does not count it yet. `sender` indexes `tuple`.
    pub fn new(tuple: Tuple, sender: usize, packet: &Packet, time: Micros) -> Self {
        let is_reply = looks_like_reply(packet);
        Self {
            tuple,
            originator: sender as u8 ^ u8::from(is_reply),
            start: time,
            last: time,
            sent: Default::default(),
            tcp: Tcp::default(),
            history: Word::new(if is_reply { "^" } else { "" }),
            wrong_fragments: 0,
            urgent: 0,
        }
    }

    /// 0 for the originator, and 1 for the responder.
    fn role(&self, sender: usize) -> usize {
        sender ^ usize::from(self.originator)
    }

    /// Whether `packet` belongs to another connection between the same ports.
    #[inline]
    pub fn is_replaced_by(&self, sender: usize, packet: &Packet, time: Micros) -> bool {
        // Only a jump in the capture's time leaves a flow open over such a gap.
        let is_far_off = (time - self.last).abs() > 2 * Timer::Stream.length();
        is_far_off || self.tcp.is_reuse(self.role(sender), &packet.segment)
    }

    #[inline]
    pub fn add(&mut self, sender: usize, packet: &Packet, time: Micros) {
        let (protocol, segment) = (self.tuple.protocol, &packet.segment);
        if self.role(sender) == 1
            && self.sent[1].packets == 0
            && (self.tcp.is_late_request(1, segment)
                || icmp::is_echo_request(protocol, packet.tuple.ports[0]))
        {
            self.swap_roles();
        }
        let role = self.role(sender);
        self.start = self.start.min(time);
        if !self.tcp.is_done() {
            self.last = self.last.max(time);
        }
        let sent = &mut self.sent[role];
        sent.packets += 1;
        sent.ip_bytes += packet.ip_bytes;
        sent.payload += u64::from(segment.payload);
        self.wrong_fragments = self.wrong_fragments.saturating_add(packet.wrong_fragments);
        self.urgent = self.urgent.saturating_add(segment.has(URG).into());
        match protocol {
            Protocol::TCP => self.tcp.add(role, segment, &mut self.history),
            Protocol::UDP if sent.packets == 1 => self.history.push(b"Dd"[role]),
            _ => {}
        }
    }

    fn swap_roles(&mut self) {
        self.originator ^= 1;
        self.sent.reverse();
        self.tcp.swap_ends();
        let before = std::mem::take(&mut self.history);
        if self.tuple.protocol == Protocol::TCP {
            self.history.push(b'^');
            let letters = before.as_bytes().iter().filter(|letter| letter.is_ascii_alphabetic());
            letters.for_each(|letter| self.history.push(letter ^ 32));
        }
    }

    /// The time-out that now applies.
    #[inline]
    pub fn timer(&self) -> Timer {
        match self.tuple.protocol {
            Protocol::TCP => match self.tcp.stage() {
                Stage::Unanswered => Timer::Attempt,
                Stage::Open => Timer::Stream,
                Stage::Over => Timer::Closing,
            },
            Protocol::UDP if NAME_PORTS.contains(&self.tuple.ports[self.role(1)]) => Timer::Lookup,
            _ => Timer::Datagram,
        }
    }

    pub fn connection(&self) -> Connection {
        let protocol = self.tuple.protocol;
        let [originator, responder] = [0, 1].map(|role| {
            let Sent { packets, ip_bytes, payload } = self.sent[role];
            let payload = if protocol == Protocol::TCP { self.tcp.payload(role) } else { payload };
            let side = Side::new(self.tuple.end(self.role(role)));
            Side { packets, ip_bytes, payload_bytes: Some(payload), ..side }
        });
        let state = match protocol {
            Protocol::TCP => self.tcp.state(),
            Protocol::UDP => State::of_udp(&originator, &responder),
            _ => State::Oth,
        };
        Connection {
            start: self.start,
            duration: self.last - self.start,
            protocol,
            state,
            originator,
            responder,
            is_counted: true,
            history: self.history,
            service: Word::default(),
            uid: Word::default(),
            wrong_fragments: self.wrong_fragments,
            urgent: self.urgent,
        }
    }
}

/// DNS, NetBIOS names, multicast DNS and LLMNR.
const NAME_PORTS: [u16; 4] = [53, 137, 5353, 5355];

/// The ports that Zeek takes for a server's, since it has an analyser for them.
const TCP_SERVERS: &[u16] = &[
    21, 22, 25, 53, 80, 81, 88, 135, 139, 143, 389, 443, 445, 502, 563, 585, 587, 614, 631, 636,
    989, 990, 992, 993, 995, 1080, 1434, 1883, 2811, 3128, 3268, 3306, 3389, 5060, 5222, 5223,
    5269, 5432, 6666, 6667, 6668, 6669, 8000, 8080, 8888, 20_000,
];
const UDP_SERVERS: &[u16] = &[
    53, 67, 88, 123, 137, 161, 162, 389, 443, 514, 1812, 2123, 2152, 3389, 3544, 4011, 4789, 5060,
    5072, 5353, 5355, 6081, 20_000,
];

/// Whether the first packet seen of a connection seems to come from its responder.
fn looks_like_reply(packet: &Packet) -> bool {
    let Tuple { ports: [from, to], protocol, addresses, .. } = packet.tuple;
    match protocol {
        Protocol::TCP if !packet.segment.is_opening() && TCP_SERVERS.contains(&from) => {
            !TCP_SERVERS.contains(&to) || !packet.segment.has(SYN) && from < to
        }
        Protocol::UDP => {
            let is_broadcast = addresses[1] == u32::MAX.into();
            UDP_SERVERS.contains(&from) && !UDP_SERVERS.contains(&to) && !is_broadcast
        }
        _ => false,
    }
}
