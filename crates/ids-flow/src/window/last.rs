//! "The last hundred connections" of each group.

use super::recent::Recent;
use super::{Mark, Tally};

/// A group is remembered until at least this many records have come without it.
const PATIENCE: u32 = 50_000;

/// Records held, past which groups are forgotten sooner.
const MOST_HELD: usize = 1_000_000;

/// Tallies the last records of a record's own group, in their order of arrival.
///
/// Times play no part, and other groups' traffic does not push a record out. So a scan shows
/// however slow it is, and however its records are mixed with others.
#[derive(Debug)]
pub struct LastWindow<const V: usize, const F: usize> {
    length: usize,
    groups: Recent<Group<V, F>>,
    /// Since the groups were last aged: records added, and records that touched groups hold.
    added: u32,
    held: usize,
    age: u64,
}

#[derive(Debug, Default)]
struct Group<const V: usize, const F: usize> {
    /// A ring, once it is full.
    records: Vec<([u64; V], [bool; F])>,
    oldest: usize,
    tally: Tally<V, F>,
    age: u64,
}

impl<const V: usize, const F: usize> LastWindow<V, F> {
    /// An empty window of `length` records a group.
    pub fn new(length: u8) -> Self {
        Self { length: length.max(1).into(), groups: Recent::default(), added: 0, held: 0, age: 0 }
    }

    /// Adds a record, and tallies its group.
    pub fn add(&mut self, mark: &Mark<V, F>) -> Tally<V, F> {
        if self.added == PATIENCE || self.held >= MOST_HELD {
            self.groups.age();
            (self.added, self.held, self.age) = (0, 0, self.age + 1);
        }
        self.added += 1;
        let group = self.groups.touch(mark.group);
        if std::mem::replace(&mut group.age, self.age) != self.age {
            self.held += group.records.len();
        }
        self.held += usize::from(group.records.len() < self.length);
        group.add(mark, self.length)
    }
}

impl<const V: usize, const F: usize> Group<V, F> {
    fn add(&mut self, mark: &Mark<V, F>, length: usize) -> Tally<V, F> {
        let record = (mark.values, mark.flags);
        let dropped = if self.records.len() < length {
            self.records.push(record);
            None
        } else {
            let at = self.oldest;
            self.oldest = (at + 1) % length;
            Some(std::mem::replace(&mut self.records[at], record))
        };
        let Self { records, tally, .. } = self;
        tally.count = records.len() as u32;
        for at in 0..F {
            tally.flagged[at] += u32::from(mark.flags[at]);
            tally.flagged[at] -= u32::from(dropped.is_some_and(|(_, flags)| flags[at]));
        }
        for (at, value) in mark.values.into_iter().enumerate() {
            let having = |value| records.iter().filter(move |(values, _)| values[at] == value);
            tally.same[at] = having(value).count() as u32;
            let gone = dropped.map(|(values, _)| values[at]);
            if gone != Some(value) {
                tally.distinct[at] += u32::from(tally.same[at] == 1);
                tally.distinct[at] -= u32::from(gone.is_some_and(|v| having(v).next().is_none()));
            }
        }
        *tally
    }
}
