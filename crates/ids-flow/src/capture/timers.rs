//! Time-outs. There are few lengths, so a queue for each keeps deadlines in order with no sorting.

use crate::{Micros, SECOND};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Timer {
    /// A TCP connection has ended, and its last packets may be on their way.
    #[default]
    Closing,
    /// It has been given out. Zeek waits five seconds in all, which is too long for an alert, so
    /// for the rest of that time stragglers are only kept from starting a connection.
    Closed,
    /// A SYN or a FIN has had no answer.
    Attempt,
    /// A name lookup over UDP.
    Lookup,
    /// Other UDP, and ICMP.
    Datagram,
    /// Other TCP.
    Stream,
}

impl Timer {
    const ALL: [Self; 6] =
        [Self::Closing, Self::Closed, Self::Attempt, Self::Lookup, Self::Datagram, Self::Stream];

    pub fn length(self) -> Micros {
        [500, 4500, 5000, 10_000, 60_000, 300_000][self as usize] * (SECOND / 1000)
    }

    /// Whether each packet starts it again.
    fn measures_silence(self) -> bool {
        matches!(self, Self::Lookup | Self::Datagram | Self::Stream)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    deadline: Micros,
    before: u32,
    after: u32,
    timer: Timer,
}

const HEADS: u32 = Timer::ALL.len() as u32;

/// A timer for each slot of the flow table.
#[derive(Debug)]
pub(super) struct Timers {
    /// Rings of linked nodes: first the head of each queue, then a node for each slot.
    nodes: Vec<Node>,
    lengths: [u32; Timer::ALL.len()],
    /// No deadline is earlier.
    earliest: Micros,
}

impl Default for Timers {
    fn default() -> Self {
        let head = |at| Node { deadline: Micros::MAX, before: at, after: at, ..Node::default() };
        let nodes = (0..HEADS).map(head).collect();
        Self { nodes, lengths: Default::default(), earliest: Micros::MAX }
    }
}

impl Timers {
    fn node(&mut self, at: u32) -> &mut Node {
        &mut self.nodes[at as usize]
    }

    pub fn timer(&self, slot: u32) -> Timer {
        self.nodes[(slot + HEADS) as usize].timer
    }

    /// Starts the timer of a slot that has none.
    #[inline]
    pub fn start(&mut self, slot: u32, timer: Timer, now: Micros) {
        let (at, head) = (slot + HEADS, timer as u32);
        if self.nodes.len() <= at as usize {
            self.nodes.resize(at as usize + 1, Node::default());
        }
        let (deadline, before) = (now + timer.length(), self.node(head).before);
        *self.node(at) = Node { deadline, before, after: head, timer };
        self.node(before).after = at;
        self.node(head).before = at;
        self.lengths[timer as usize] += 1;
        self.earliest = self.earliest.min(deadline);
    }

    #[inline]
    pub fn stop(&mut self, slot: u32) {
        let Node { before, after, timer, .. } = *self.node(slot + HEADS);
        self.node(before).after = after;
        self.node(after).before = before;
        self.lengths[timer as usize] -= 1;
    }

    /// The slot's flow has had a packet, or has changed, and `timer` now applies.
    #[inline]
    pub fn renew(&mut self, slot: u32, timer: Timer, now: Micros) {
        if timer.measures_silence() || timer != self.timer(slot) {
            self.stop(slot);
            self.start(slot, timer, now);
        }
    }

    /// The slot with the earliest deadline, and that deadline, if it has come.
    #[inline]
    pub fn due(&mut self, now: Micros) -> Option<(u32, Micros)> {
        if now < self.earliest {
            return None;
        }
        let firsts = self.nodes[..HEADS as usize].iter().map(|head| head.after);
        let first = firsts.min_by_key(|&at| self.nodes[at as usize].deadline)?;
        self.earliest = self.node(first).deadline;
        (first >= HEADS && self.earliest <= now).then(|| (first - HEADS, self.earliest))
    }

    /// The oldest slot of the longest queue. A flood fills one queue, and so evicts its own kind.
    pub fn most_crowded(&self) -> Option<u32> {
        let longest = Timer::ALL.into_iter().max_by_key(|&timer| self.lengths[timer as usize])?;
        self.nodes[longest as usize].after.checked_sub(HEADS)
    }
}
