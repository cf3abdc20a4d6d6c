//! Joins IP fragments. Only their extents and the transport header are kept.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::Skip;
use super::packet::{Datagram, Fragment, Hosts, Packet};
use crate::{Micros, SECOND};

/// How long Linux waits for the rest of a datagram.
const PATIENCE: Micros = 30 * SECOND;
const MOST_WAITING: usize = 8192;
/// A datagram in more pieces than this is taken as it stands.
const MOST_PIECES: usize = 256;
const HEAD: usize = 64;

type Key = (Hosts, u32, u8);

/// Datagrams that lack a fragment.
#[derive(Debug, Default)]
pub(super) struct Fragments {
    numbers: HashMap<Key, u64>,
    /// By number, which is the order of arrival.
    waiting: BTreeMap<u64, Pieces>,
    next_number: u64,
}

#[derive(Debug)]
pub(super) struct Pieces {
    key: Key,
    deadline: Micros,
    /// The time of the latest fragment.
    pub time: Micros,
    header_length: usize,
    /// Sorted by start.
    extents: Vec<Range<usize>>,
    length: Option<usize>,
    /// The first bytes, and a bit for each that has come. Scanners split the TCP header itself.
    head: [u8; HEAD],
    known: u64,
    pub count: u64,
    wrong: u16,
}

impl Fragments {
    /// Adds a fragment, and returns its datagram if that is now whole.
    pub fn add(
        &mut self,
        datagram: &Datagram<'_>,
        fragment: Fragment,
        time: Micros,
        now: Micros,
    ) -> Option<Pieces> {
        let key = (datagram.hosts, fragment.id, datagram.protocol);
        self.next_number += 1;
        let number = *self.numbers.entry(key).or_insert(self.next_number);
        let pieces = self.waiting.entry(number).or_insert_with(|| Pieces {
            key,
            deadline: now + PATIENCE,
            time,
            header_length: datagram.header_length,
            extents: Vec::new(),
            length: None,
            head: [0; HEAD],
            known: 0,
            count: 0,
            wrong: 0,
        });
        pieces.time = time;
        pieces.add(datagram, fragment);
        if !pieces.is_whole() && pieces.extents.len() < MOST_PIECES {
            return None;
        }
        self.numbers.remove(&key);
        self.waiting.remove(&number)
    }

    /// The oldest datagram, if it has waited too long or too many are waiting.
    #[inline]
    pub fn give_up(&mut self, now: Micros) -> Option<Pieces> {
        if self.waiting.is_empty() {
            return None;
        }
        let is_crowded = self.waiting.len() > MOST_WAITING;
        let oldest = self.waiting.first_entry()?;
        let pieces = (is_crowded || oldest.get().deadline <= now).then(|| oldest.remove())?;
        self.numbers.remove(&pieces.key);
        Some(pieces)
    }
}

impl Pieces {
    fn add(&mut self, datagram: &Datagram<'_>, fragment: Fragment) {
        let extent = fragment.offset..fragment.offset.saturating_add(datagram.length);
        self.count += 1;
        if self.extents.contains(&extent) {
            return;
        }
        let overlaps = self.extents.iter().any(|e| e.start < extent.end && extent.start < e.end);
        let is_ragged = !fragment.is_last && !datagram.length.is_multiple_of(8);
        self.wrong += u16::from(overlaps || is_ragged || extent.end > 65_535);
        for (at, &byte) in (extent.start..HEAD).zip(datagram.body) {
            self.head[at] = byte;
            self.known |= 1 << at;
        }
        if fragment.is_last {
            self.length = Some(extent.end);
        }
        self.extents.insert(self.extents.partition_point(|e| e.start < extent.start), extent);
    }

    fn is_whole(&self) -> bool {
        let join = |end: usize, e: &Range<usize>| if e.start <= end { end.max(e.end) } else { end };
        self.length.is_some_and(|length| self.extents.iter().fold(0, join) >= length)
    }

    /// The datagram as one packet. One that lacks a piece counts as far as it goes, and as wrong.
    pub fn packet(&self) -> Result<Packet, Skip> {
        if self.known & 1 == 0 {
            return Err(Skip::StrayFragment);
        }
        let (hosts, _, protocol) = self.key;
        let datagram = Datagram {
            hosts,
            protocol,
            header_length: self.header_length,
            length: self.extents.iter().map(|extent| extent.end).max().unwrap_or(0),
            body: &self.head[..self.known.trailing_ones() as usize],
            fragment: None,
        };
        let wrong_fragments = self.wrong + u16::from(!self.is_whole());
        Ok(Packet { wrong_fragments, ..Packet::read(&datagram.past_extensions()?)? })
    }
}
