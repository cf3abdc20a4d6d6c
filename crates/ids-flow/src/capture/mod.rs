//! From the bytes of pcap and pcapng captures to connections.

mod clock;
mod file;
mod flow;
mod fragments;
mod link;
mod packet;
mod table;
mod tcp;
mod timers;
mod totals;

use std::time::Duration;

use self::clock::Clock;
pub use self::file::is_capture;
use self::file::{Container, Frame};
use self::fragments::{Fragments, Pieces};
use self::packet::{Datagram, Packet};
use self::table::FlowTable;
pub use self::totals::{CaptureError, Skip, Totals};
use crate::{Connection, Micros};

/// How many connections may be open at once, unless [`Assembler::with_cap`] says otherwise.
pub const FLOW_CAP: usize = 500_000;

/// The connections of one whole capture, in the order in which they closed.
pub fn connections(capture: &[u8]) -> Result<Vec<Connection>, CaptureError> {
    let (mut assembler, mut closed) = (Assembler::default(), Vec::new());
    assembler.push(capture, &mut closed)?;
    assembler.end_capture()?;
    assembler.finish(&mut closed);
    Ok(closed)
}

/// Turns captures into connections. Several captures in a row form one stream.
///
/// Each method appends the connections that it closes to `closed`. Their order depends on the
/// packets alone, and not on how the bytes were cut up.
#[derive(Debug)]
pub struct Assembler {
    container: Container,
    tracker: Tracker,
}

impl Default for Assembler {
    fn default() -> Self {
        Self::with_cap(FLOW_CAP)
    }
}

impl Assembler {
    /// One that closes connections early to keep at most `cap` open.
    pub fn with_cap(cap: usize) -> Self {
        let tracker = Tracker {
            clock: Clock::default(),
            fragments: Fragments::default(),
            table: FlowTable::new(cap),
            totals: Totals::default(),
        };
        Self { container: Container::default(), tracker }
    }

    /// Takes the next bytes of the current capture, uncompressed and cut anywhere. After an error,
    /// [`Self::finish`] still gives what came before it.
    pub fn push(&mut self, bytes: &[u8], closed: &mut Vec<Connection>) -> Result<(), CaptureError> {
        self.tracker.clock.wake();
        self.container.push(bytes, &mut |frame| self.tracker.add(&frame, closed))
    }

    /// Ends the current capture; its open connections go on into the next. Returns a note for the
    /// user if it ended in mid-packet.
    pub fn end_capture(&mut self) -> Result<Option<String>, CaptureError> {
        let left = std::mem::take(&mut self.container).end()?;
        Ok((left > 0).then(|| "the capture ends in mid-packet; all before that is read".to_owned()))
    }

    /// Tells it that a live pipe has been quiet for `quiet` in all since its last bytes, so that
    /// connections time out. Never call it for a file.
    pub fn idle(&mut self, quiet: Duration, closed: &mut Vec<Connection>) {
        self.tracker.clock.idle(quiet.as_micros().try_into().unwrap_or(Micros::MAX));
        self.tracker.expire(closed);
    }

    /// Closes every connection that is still open, as a long silence would.
    pub fn finish(&mut self, closed: &mut Vec<Connection>) {
        self.finish_up_to(usize::MAX, closed);
    }

    /// The same, but it stops once `closed` holds the `most`. A further call goes on.
    pub fn finish_up_to(&mut self, most: usize, closed: &mut Vec<Connection>) {
        while let Some(pieces) = self.tracker.fragments.give_up(Micros::MAX) {
            self.tracker.add_joined(&pieces, closed);
        }
        self.tracker.clock.wake();
        self.tracker.clock.idle(Micros::MAX);
        self.tracker.table.expire(self.tracker.clock.now, most, closed);
    }

    /// What has been read so far.
    pub fn totals(&self) -> Totals {
        let Tracker { table, totals, .. } = &self.tracker;
        Totals { connections: table.given, evicted: table.evicted, ..totals.clone() }
    }
}

/// From frames to connections.
#[derive(Debug)]
struct Tracker {
    clock: Clock,
    fragments: Fragments,
    table: FlowTable,
    totals: Totals,
}

impl Tracker {
    #[inline]
    fn add(&mut self, frame: &Frame<'_>, closed: &mut Vec<Connection>) {
        let time = frame.time.unwrap_or(self.clock.latest);
        self.clock.see(time);
        self.expire(closed);
        self.totals.packets += 1;
        if let Err(reason) = self.follow(frame, time, closed) {
            self.totals.skipped[reason as usize] += 1;
        }
    }

    #[inline]
    fn follow(
        &mut self,
        frame: &Frame<'_>,
        time: Micros,
        closed: &mut Vec<Connection>,
    ) -> Result<(), Skip> {
        let ip = frame.link.ok_or(Skip::UnknownLink)?.ip_packet(frame.bytes)?;
        let datagram = Datagram::read(ip, frame.cut)?;
        let Some(fragment) = datagram.fragment else {
            return self.table.add(&Packet::read(&datagram)?, time, self.clock.now, closed);
        };
        if let Some(pieces) = self.fragments.add(&datagram, fragment, time, self.clock.now) {
            self.add_joined(&pieces, closed);
        }
        Ok(())
    }

    fn add_joined(&mut self, pieces: &Pieces, closed: &mut Vec<Connection>) {
        let add = |packet| self.table.add(&packet, pieces.time, self.clock.now, closed);
        if let Err(reason) = pieces.packet().and_then(add) {
            self.totals.skipped[reason as usize] += pieces.count;
        }
    }

    #[inline]
    fn expire(&mut self, closed: &mut Vec<Connection>) {
        self.table.expire(self.clock.now, usize::MAX, closed);
        while let Some(pieces) = self.fragments.give_up(self.clock.now) {
            self.add_joined(&pieces, closed);
        }
    }
}
