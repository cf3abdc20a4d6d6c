//! The open connections. The hash only finds a flow; the timers' queues decide every order.

use std::hash::{BuildHasher, RandomState};

use foldhash::SharedSeed;
use foldhash::fast::SeedableRandomState;
use hashbrown::HashTable;

use super::Skip;
use super::flow::Flow;
use super::packet::{Packet, Tuple};
use super::timers::{Timer, Timers};
use crate::{Connection, Micros};

#[derive(Debug)]
pub(super) struct FlowTable {
    cap: usize,
    key: SeedableRandomState,
    index: HashTable<u32>,
    slots: Vec<Flow>,
    free: Vec<u32>,
    timers: Timers,
    pub given: u64,
    pub evicted: u64,
}

impl FlowTable {
    pub fn new(cap: usize) -> Self {
        // The standard library's key comes from the operating system.
        let seed = RandomState::new().hash_one(());
        Self {
            cap: cap.clamp(1, 1 << 31),
            key: SeedableRandomState::with_seed(seed, SharedSeed::global_random()),
            index: HashTable::new(),
            slots: Vec::new(),
            free: Vec::new(),
            timers: Timers::default(),
            given: 0,
            evicted: 0,
        }
    }

    /// Adds a packet that bears `time`, when the clock shows `now`.
    #[inline]
    pub fn add(
        &mut self,
        packet: &Packet,
        time: Micros,
        now: Micros,
        closed: &mut Vec<Connection>,
    ) -> Result<(), Skip> {
        let (tuple, sender) = packet.tuple.sorted();
        let hashed = hash(&self.key, &tuple);
        if let Some(&slot) = self.index.find(hashed, |&at| self.slots[at as usize].tuple == tuple) {
            let flow = &mut self.slots[slot as usize];
            if flow.is_replaced_by(sender, packet, time) {
                self.remove(slot, closed);
            } else if self.timers.timer(slot) == Timer::Closed {
                return Err(Skip::AfterClose);
            } else {
                flow.add(sender, packet, time);
                self.timers.renew(slot, flow.timer(), now);
                return Ok(());
            }
        }
        let mut flow = Flow::new(tuple, sender, packet, time);
        flow.add(sender, packet, time);
        self.insert(flow, hashed, now, closed);
        Ok(())
    }

    fn insert(&mut self, flow: Flow, hashed: u64, now: Micros, closed: &mut Vec<Connection>) {
        if self.index.len() >= self.cap
            && let Some(slot) = self.timers.most_crowded()
        {
            self.evicted += u64::from(self.timers.timer(slot) != Timer::Closed);
            self.remove(slot, closed);
        }
        let slot = self.free.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(free) => *free = flow,
            None => self.slots.push(flow),
        }
        self.index
            .insert_unique(hashed, slot, |&at| hash(&self.key, &self.slots[at as usize].tuple));
        self.timers.start(slot, flow.timer(), now);
    }

    /// Closes the flows whose time is up at `now`, in the order of their deadlines, until `closed`
    /// holds the `most`.
    #[inline]
    pub fn expire(&mut self, now: Micros, most: usize, closed: &mut Vec<Connection>) {
        while closed.len() < most
            && let Some((slot, deadline)) = self.timers.due(now)
        {
            if self.timers.timer(slot) == Timer::Closing {
                self.give(slot, closed);
                self.timers.renew(slot, Timer::Closed, deadline);
            } else {
                self.remove(slot, closed);
            }
        }
    }

    fn give(&mut self, slot: u32, closed: &mut Vec<Connection>) {
        closed.push(self.slots[slot as usize].connection());
        self.given += 1;
    }

    fn remove(&mut self, slot: u32, closed: &mut Vec<Connection>) {
        if self.timers.timer(slot) != Timer::Closed {
            self.give(slot, closed);
        }
        let hashed = hash(&self.key, &self.slots[slot as usize].tuple);
        if let Ok(entry) = self.index.find_entry(hashed, |&at| at == slot) {
            entry.remove();
        }
        self.timers.stop(slot);
        self.free.push(slot);
    }
}

#[inline]
fn hash(key: &SeedableRandomState, tuple: &Tuple) -> u64 {
    let Tuple { addresses: [low, high], ports: [from, to], protocol, .. } = *tuple;
    key.hash_one((low, high, u64::from(from) << 24 | u64::from(to) << 8 | u64::from(protocol.0)))
}
