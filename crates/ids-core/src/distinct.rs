//! Work on distinct rows. Each result is the same for a row of weight 3 as for three copies.

use std::collections::BTreeMap;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Dataset, FitError, NORMAL, Samples, Seed, blocks};

impl Dataset {
    /// The first of each set of identical rows (label included), with the set's summed weight.
    /// Rows of weight zero are left out.
    pub fn distinct(&self) -> Vec<(usize, f64)> {
        let (rows, labels) = (self.rows(), self.labels());
        let hashes = self.row_hashes(0);
        let mut distinct: Vec<(usize, f64)> = Vec::new();
        let mut seen = HashTable::<usize>::with_capacity(self.len());
        for (row, &weight) in self.weights().iter().enumerate().filter(|(_, w)| **w > 0.0) {
            let same = |&at: &usize| {
                let first = distinct[at].0;
                labels[first] == labels[row]
                    && rows.numbers(first) == rows.numbers(row)
                    && rows.codes(first) == rows.codes(row)
            };
            match seen.entry(hashes[row], same, |&at| hashes[distinct[at].0]) {
                Entry::Occupied(entry) => distinct[*entry.get()].1 += weight,
                Entry::Vacant(entry) => {
                    entry.insert(distinct.len());
                    distinct.push((row, weight));
                }
            }
        }
        distinct
    }

    /// A copy in which identical rows are one weighted row.
    pub fn folded(&self) -> Self {
        let mut folded = Self::empty(self.layout().clone(), self.classes());
        self.distinct().into_iter().for_each(|(row, weight)| folded.push(self, row, weight));
        folded
    }

    /// Up to `count` rows, for which the classes take turns until they run out. An attack class
    /// gives one row a turn, and the normal class `normal_rows`.
    pub fn dealt(&self, count: usize, normal_rows: usize) -> Self {
        let mut given = vec![0; self.classes()];
        let turn = |&label: &u32| {
            given[label as usize] += 1;
            (given[label as usize] - 1) / if label == NORMAL { normal_rows.max(1) } else { 1 }
        };
        let mut rows: Vec<(usize, usize)> = self.labels().iter().map(turn).zip(0..).collect();
        rows.sort_unstable();
        self.select(rows.into_iter().take(count).map(|(_, row)| row))
    }

    fn row_hashes(&self, key: u64) -> Vec<u64> {
        let rows = self.rows();
        let hash = |(row, &label): (usize, &u32)| {
            let key = key.wrapping_add(label.into());
            let key = xxh3_64_with_seed(bytemuck::cast_slice(rows.codes(row)), key);
            xxh3_64_with_seed(bytemuck::cast_slice(rows.numbers(row)), key)
        };
        self.labels().par_iter().enumerate().with_min_len(4096).map(hash).collect()
    }
}

/// Up to `count` distinct rows, chosen uniformly and in random order, in one pass.
///
/// Each carries the summed weight of its copies. The choice goes by a keyed hash of the row, so
/// it does not depend on the order of the rows, and a flood of one row cannot crowd out the rest.
pub fn pick_distinct(samples: &dyn Samples, count: usize, seed: Seed) -> Result<Dataset, FitError> {
    pick_lowest_hashes(samples, &[count], |_| 0, seed)
}

/// As [`pick_distinct`], with up to `counts[class]` rows of each class, class after class.
pub fn pick_distinct_per_class(
    samples: &dyn Samples,
    counts: &[usize],
    seed: Seed,
) -> Result<Dataset, FitError> {
    crate::features::expect_length("class counts", samples.classes(), counts.len())?;
    pick_lowest_hashes(samples, counts, |label| label as usize, seed)
}

fn pick_lowest_hashes(
    samples: &dyn Samples,
    counts: &[usize],
    group_of: impl Fn(u32) -> usize,
    seed: Seed,
) -> Result<Dataset, FitError> {
    let key = seed.stream("distinct rows").next_u64();
    let empty = || Dataset::empty(samples.layout().clone(), samples.classes());
    // A row's number runs through the rows kept so far, and on into the current block.
    let mut groups = vec![BTreeMap::<u64, (usize, f64)>::new(); counts.len()];
    let mut kept = empty();
    for block in blocks(samples) {
        let block = block?;
        for (row, hash) in block.row_hashes(key).into_iter().enumerate() {
            let (weight, group) = (block.weights()[row], group_of(block.labels()[row]));
            let (lowest, count) = (&mut groups[group], counts[group]);
            let beats_the_last = || lowest.last_key_value().is_some_and(|(&last, _)| hash <= last);
            if weight > 0.0 && (lowest.len() < count || beats_the_last()) {
                lowest.entry(hash).or_insert((kept.len() + row, 0.0)).1 += weight;
                if lowest.len() > count {
                    lowest.pop_last();
                }
            }
        }
        let mut next = empty();
        for (row, weight) in groups.iter_mut().flat_map(BTreeMap::values_mut) {
            match row.checked_sub(kept.len()) {
                Some(in_block) => next.push(&block, in_block, *weight),
                None => next.push(&kept, *row, *weight),
            }
            *row = next.len() - 1;
        }
        kept = next;
    }
    Ok(kept)
}
