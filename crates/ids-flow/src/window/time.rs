//! "The last two seconds", for records that come in any order.

use super::recent::Recent;
use super::{Mark, Tally, fingerprint};
use crate::Micros;

/// A group is remembered until at least this many records have come without it.
const PATIENCE: u32 = 50_000;

/// Tallies the records whose times are near a record's own.
///
/// Time is cut into stretches of one span that overlap by half, so each record lies in two. Its
/// tally is that of the stretch in which more of its group have arrived. For records in order, that
/// reaches back between a half and a whole span. A record that is hours late still meets the others
/// of its own moment, as long as one of them came within the last 50,000 records.
#[derive(Debug)]
pub struct TimeWindow<const V: usize, const F: usize> {
    half_span: Micros,
    groups: Recent<Tally<V, F>>,
    /// How often each value has come in each group.
    values: Recent<u32>,
    added: u32,
}

impl<const V: usize, const F: usize> TimeWindow<V, F> {
    /// An empty window of `span` microseconds.
    pub fn new(span: Micros) -> Self {
        let half_span = (span / 2).max(1);
        Self { half_span, groups: Recent::default(), values: Recent::default(), added: 0 }
    }

    /// Adds a record, and tallies its group.
    pub fn add(&mut self, time: Micros, mark: &Mark<V, F>) -> Tally<V, F> {
        if self.added == PATIENCE {
            self.groups.age();
            self.values.age();
            self.added = 0;
        }
        self.added += 1;
        let stretch = time.div_euclid(self.half_span);
        let earlier = self.add_to(stretch.wrapping_sub(1), mark);
        let later = self.add_to(stretch, mark);
        if later.count > earlier.count { later } else { earlier }
    }

    fn add_to(&mut self, stretch: i64, mark: &Mark<V, F>) -> Tally<V, F> {
        let group = fingerprint((stretch, mark.group));
        let tally = self.groups.touch(group);
        tally.count = tally.count.saturating_add(1);
        for (flagged, flag) in tally.flagged.iter_mut().zip(mark.flags) {
            *flagged = flagged.saturating_add(flag.into());
        }
        for (at, value) in mark.values.into_iter().enumerate() {
            let same = self.values.touch(fingerprint((group, at, value)));
            *same = same.saturating_add(1);
            tally.same[at] = *same;
            tally.distinct[at] = tally.distinct[at].saturating_add((*same == 1).into());
        }
        *tally
    }
}
