//! Counts over recent connections, in constant time a record and bounded memory.
//!
//! A window sorts records into groups, such as "to this host". For each record it tallies that
//! record's group: how many records there are, how many have each of `F` flags, and how each of `V`
//! values (a port, an address) varies. A tally includes its own record and no later arrival, so the
//! same sequence of records gives the same tallies from a file and from a pipe.

mod last;
mod recent;
mod time;

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

pub use self::last::LastWindow;
pub use self::time::TimeWindow;

/// A number that stands for `value`, as a group or as one of a [`Mark`]'s values. It is keyed
/// afresh in each process, so that traffic cannot be made to collide.
pub fn fingerprint(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    KEY.hash_one(value)
}

/// What a window is told about one record.
#[derive(Clone, Copy, Debug)]
pub struct Mark<const V: usize, const F: usize> {
    /// The records that it is counted with.
    pub group: u64,
    /// Values that are compared within the group.
    pub values: [u64; V],
    /// Facts that are counted within the group.
    pub flags: [bool; F],
}

/// A record's group within a window, the record included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally<const V: usize, const F: usize> {
    /// Records; at least 1.
    pub count: u32,
    /// For each value, the records that share it with this one.
    pub same: [u32; V],
    /// For each value, how many different ones there are.
    pub distinct: [u32; V],
    /// For each flag, the records that have it.
    pub flagged: [u32; F],
}

impl<const V: usize, const F: usize> Tally<V, F> {
    /// `part` as a share of the records.
    pub fn share(&self, part: u32) -> f32 {
        part as f32 / self.count as f32
    }
}

impl<const V: usize, const F: usize> Default for Tally<V, F> {
    fn default() -> Self {
        Self { count: 0, same: [0; V], distinct: [0; V], flagged: [0; F] }
    }
}
