//! Follows the two ends of a TCP connection, to name its state and history as Zeek does.

use super::packet::Segment;
use crate::tcp_flags::{ACK, FIN, RST, SYN};
use crate::{State, Word};

/// A SYN or RST that is further than this from the data says nothing about how much was sent.
const WILD: i64 = 1 << 20;

impl Segment {
    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    pub fn is_opening(&self) -> bool {
        self.flags & (SYN | ACK) == SYN
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Silent,
    SynSent,
    /// It opened with a SYN-ACK.
    SynAckSent,
    /// First seen after the handshake.
    Midway,
    Established,
    Closed,
    Reset,
    /// It sent FIN and then RST, which is an orderly end if the peer's FIN follows.
    ClosedThenReset,
}

use Phase::{Closed, ClosedThenReset, Established, Midway, Reset, Silent, SynAckSent, SynSent};

#[derive(Clone, Copy, Debug, Default)]
struct End {
    phase: Phase,
    /// The sequence number of its SYN: seen, or worked out from its data or its peer's ACK.
    first: Option<u32>,
    /// How far past `first` it has sent, and its peer has acknowledged.
    sent: i64,
    acknowledged: i64,
    has_sent_fin: bool,
    /// A bit for each letter that it has in the history.
    letters: u32,
    /// The sequence numbers of its last SYN, FIN and RST.
    marks: [u32; 3],
    retransmissions: u16,
    zero_windows: u16,
}

impl End {
    fn begin_at(&mut self, first: u32) {
        (self.first, self.sent, self.acknowledged) = (Some(first), 1, 0);
    }

    /// How far `seq` is past `first`, allowing for numbers that wrap.
    fn offset(&self, seq: u32) -> i64 {
        let reach = self.sent.max(self.acknowledged);
        let nearby = self.first.unwrap_or(0).wrapping_add(reach as u32);
        reach + i64::from(seq.wrapping_sub(nearby) as i32)
    }

    fn payload(&self) -> u64 {
        (self.sent.max(self.acknowledged) - 1 - i64::from(self.has_sent_fin)).max(0) as u64
    }

    fn is_reset(&self) -> bool {
        matches!(self.phase, Reset | ClosedThenReset)
    }

    fn is_done(&self) -> bool {
        self.phase == Closed || self.is_reset()
    }

    /// The letter for this kind of segment, if it is the first such, or has a new sequence number.
    fn letter(&mut self, segment: &Segment) -> Option<u8> {
        let (letter, mark) = match segment.flags & (SYN | FIN | RST) {
            0 if segment.payload > 0 => (b'D', None),
            0 if segment.has(ACK) => (b'A', None),
            0 => return None,
            SYN => (if segment.has(ACK) { b'H' } else { b'S' }, Some((0, segment.seq))),
            FIN => (b'F', Some((1, segment.seq.wrapping_add(segment.payload)))),
            RST => (b'R', Some((2, segment.seq))),
            several if several & (FIN | RST) == FIN | RST => (b'I', None),
            _ => (b'Q', None),
        };
        let bit = 1 << (letter - b'A');
        let is_first = self.letters & bit == 0;
        self.letters |= bit;
        let has_moved =
            mark.is_some_and(|(at, seq)| std::mem::replace(&mut self.marks[at], seq) != seq);
        (is_first || has_moved).then_some(letter)
    }

    /// Counts the segment's data, and tells whether all of it was sent before.
    fn send(&mut self, segment: &Segment) -> bool {
        if segment.has(SYN) && !self.is_done() && self.first != Some(segment.seq) {
            self.begin_at(segment.seq);
        } else if self.phase == Silent {
            self.begin_at(segment.seq.wrapping_sub((!segment.has(SYN)).into()));
        }
        let data = if segment.has(RST) { 0 } else { segment.payload };
        let controls = i64::from(segment.has(SYN)) + i64::from(segment.has(FIN));
        let end = self.offset(segment.seq) + i64::from(data) + controls;
        self.has_sent_fin |= segment.has(FIN);
        if self.is_reset() || segment.has(SYN | RST) && (end - self.sent).abs() > WILD {
            return false;
        }
        let is_old = end <= self.sent && segment.payload > 0 && !segment.has(RST);
        self.sent = self.sent.max(end);
        is_old
    }

    fn receive_ack(&mut self, segment: &Segment) {
        if self.phase == Silent {
            self.begin_at(segment.ack.wrapping_sub(1));
        } else if !segment.has(RST) && segment.ack != 0 {
            self.acknowledged = self.acknowledged.max(self.offset(segment.ack));
        }
    }

    fn advance(&mut self, peer: &mut Self, segment: &Segment, is_originator: bool) {
        if self.phase == Silent {
            self.phase = self.first_phase(peer, segment, is_originator);
        } else if self.phase == Midway && peer.phase == Silent && segment.is_opening() {
            self.phase = SynSent;
        }
        if segment.has(RST) {
            self.phase = match self.phase {
                Closed if peer.phase == Closed => Closed,
                Closed | ClosedThenReset => ClosedThenReset,
                _ => Reset,
            };
        } else if segment.has(FIN) && !self.is_done() {
            self.phase = Closed;
            if peer.phase == ClosedThenReset {
                peer.phase = Closed;
            }
        }
    }

    fn first_phase(&self, peer: &mut Self, segment: &Segment, is_originator: bool) -> Phase {
        if !segment.has(SYN) {
            return match peer.phase {
                // Some stacks acknowledge a SYN before they send their own.
                SynSent if segment.payload == 0 => Silent,
                Established if segment.has(ACK) => Established,
                _ => Midway,
            };
        }
        match peer.phase {
            SynSent | SynAckSent => {
                peer.phase = Established;
                Established
            }
            Established => Established,
            _ if !is_originator => Established,
            _ if segment.has(ACK) => SynAckSent,
            _ => SynSent,
        }
    }
}

/// How near a connection is to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// One side has sent SYN or FIN, and the other nothing.
    Unanswered,
    Open,
    /// Both sides have sent FIN, or one RST.
    Over,
}

/// The originator's end, and then the responder's.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tcp([End; 2]);

impl Tcp {
    /// Takes a segment from end `from`.
    #[inline]
    pub fn add(&mut self, from: usize, segment: &Segment, history: &mut Word) {
        let [originator, responder] = &mut self.0;
        let (end, peer) = if from == 0 { (originator, responder) } else { (responder, originator) };
        let mut record = |letter: u8| history.push(letter + 32 * from as u8);
        if let Some(letter) = end.letter(segment) {
            record(letter);
        }
        let window_matters = !segment.has(RST) && !end.is_reset() && peer.phase != Closed;
        if segment.has_zero_window && window_matters && is_milestone(&mut end.zero_windows) {
            record(b'W');
        }
        if end.send(segment) && is_milestone(&mut end.retransmissions) {
            record(b'T');
        }
        if segment.has(ACK) {
            peer.receive_ack(segment);
        }
        end.advance(peer, segment, from == 0);
    }

    /// Whether this is the SYN that the other end has already been seen to answer.
    pub fn is_late_request(&self, from: usize, segment: &Segment) -> bool {
        let end = &self.0[from];
        segment.is_opening() && end.phase == Silent && end.first == Some(segment.seq)
    }

    /// Whether the segment begins another connection between the same ports.
    pub fn is_reuse(&self, from: usize, segment: &Segment) -> bool {
        if !segment.has(SYN) || self.is_late_request(from, segment) {
            return false;
        }
        if segment.has(ACK) && self.0[0].phase != Silent {
            return false;
        }
        self.0.iter().any(End::is_done) || self.0[from].first.is_some_and(|seq| seq != segment.seq)
    }

    pub fn swap_ends(&mut self) {
        self.0.reverse();
    }

    /// Whether both ends have closed, after which Zeek's duration stands still.
    pub fn is_done(&self) -> bool {
        self.0.iter().all(End::is_done)
    }

    pub fn stage(&self) -> Stage {
        match self.0.map(|end| end.phase) {
            [Reset | ClosedThenReset, _] | [_, Reset | ClosedThenReset] | [Closed, Closed] => {
                Stage::Over
            }
            [SynSent | SynAckSent | Closed, Silent] | [Silent, Closed] => Stage::Unanswered,
            _ => Stage::Open,
        }
    }

    pub fn payload(&self, of: usize) -> u64 {
        self.0[of].payload()
    }

    pub fn state(&self) -> State {
        let has_data = self.payload(0) > 0 || self.payload(1) > 0;
        let has = |letter: u8| self.0[0].letters & 1 << (letter - b'A') != 0;
        match self.0.map(|end| if end.is_reset() { Reset } else { end.phase }) {
            [SynSent | SynAckSent, Reset] => State::Rej,
            [Reset, Reset] if !has_data => State::Rej,
            [Silent | Midway, Reset] => State::Rstrh,
            [_, Reset] => State::Rstr,
            [Reset, Silent | Midway] if has(b'S') && !has(b'A') && !has(b'F') => State::Rstos0,
            [Reset, Silent | Midway] => State::Oth,
            [Reset, _] => State::Rsto,
            [Closed, Closed] => State::Sf,
            [Closed, Silent | Midway] => State::Sh,
            [Closed, _] => State::S2,
            [Silent | Midway, Closed] => State::Shr,
            [_, Closed] => State::S3,
            [SynSent, Silent] => State::S0,
            [Established, Established] => State::S1,
            _ => State::Oth,
        }
    }
}

/// Counts an event. The history notes the first, the tenth, the hundredth and so on.
fn is_milestone(count: &mut u16) -> bool {
    *count = count.saturating_add(1);
    matches!(*count, 1 | 10 | 100 | 1000 | 10_000)
}
