//! Ways to part rows into those to train on and those to test on.
//!
//! ```
//! use ids_eval::split::{Side, Splitter};
//!
//! let (labels, rows) = ([0, 0, 0, 0, 1, 1], ["a", "a", "b", "b", "c", "d"]);
//! let sides = Splitter::keeping_together(&labels, rows)?.hold_out(0.5, 1.into())?;
//! assert_eq!(sides.iter().filter(|&&side| side == Side::Test).count(), 3);
//! assert_eq!(sides[0], sides[1]);
//! # Ok::<(), ids_eval::MetricError>(())
//! ```

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use ids_core::Seed;

use crate::{MetricError, same_length};

/// With fewer turns than this, each still tests on only a fifth of the rows that are not held out.
const FEWEST_FOLDS: usize = 5;

/// What a split does with a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// It is trained on.
    Train,
    /// It is tested on.
    Test,
    /// Neither, because a copy of it is on the other side.
    Unused,
}

/// Labelled rows in groups that no split parts.
#[derive(Clone, Debug)]
pub struct Splitter {
    labels: Vec<u32>,
    group_of: Vec<u32>,
    groups: Vec<Group>,
}

#[derive(Clone, Copy, Debug)]
struct Group {
    /// That of its first row.
    label: u32,
    rows: usize,
}

/// The group of each key, numbered from zero in the order in which they first occur.
pub fn groups_of<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Vec<u32> {
    let mut known = HashMap::new();
    let number = |key| {
        let next = known.len() as u32;
        *known.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

impl Splitter {
    /// Rows with the same key, such as duplicates, never land on both sides.
    pub fn keeping_together<K: Hash + Eq>(
        labels: &[u32],
        keys: impl IntoIterator<Item = K>,
    ) -> Result<Self, MetricError> {
        let group_of = groups_of(keys);
        same_length(labels.len(), group_of.len())?;
        Ok(Self::new(labels, group_of))
    }

    /// Each row goes its own way, so a model may be tested on a copy of a row that it has learned.
    pub fn of_rows(labels: &[u32]) -> Self {
        Self::new(labels, (0..labels.len() as u32).collect())
    }

    fn new(labels: &[u32], group_of: Vec<u32>) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for (&label, &group) in labels.iter().zip(&group_of) {
            match groups.get_mut(group as usize) {
                Some(group) => group.rows += 1,
                None => groups.push(Group { label, rows: 1 }),
            }
        }
        Self { labels: labels.to_vec(), group_of, groups }
    }

    /// Tests on `share` of every label, as nearly as the groups allow. A label keeps at least one
    /// group for training.
    pub fn hold_out(&self, share: f64, seed: Seed) -> Result<Vec<Side>, MetricError> {
        check_share(share)?;
        let mut is_held = vec![false; self.groups.len()];
        for alike in self.shuffled(seed).chunk_by(|&a, &b| self.have_one_label(a, b)) {
            let rows: usize = alike.iter().map(|&group| self.groups[group].rows).sum();
            let (wanted, mut held) = ((rows as f64 * share).round() as usize, 0);
            for &group in alike {
                let more = held + self.groups[group].rows;
                if more < rows && more.abs_diff(wanted) < held.abs_diff(wanted) {
                    (is_held[group], held) = (true, more);
                }
            }
        }
        self.sides(|_, group| if is_held[group] { Side::Test } else { Side::Train })
    }

    /// A split for each fold. Every row is tested once, and the folds share each label evenly.
    pub fn folds(&self, folds: usize, seed: Seed) -> Result<Vec<Vec<Side>>, MetricError> {
        let fold_of = self.deal(folds, seed)?;
        let side =
            |fold, group: usize| if fold_of[group] == fold { Side::Test } else { Side::Train };
        (0..folds).map(|fold| self.sides(|_, group| side(fold, group))).collect()
    }

    /// Tests on the latest `share` of the rows, with all that tie with the first of them. A late
    /// row whose group began earlier is unused.
    pub fn by_time(&self, times: &[f64], share: f64) -> Result<Vec<Side>, MetricError> {
        check_share(share)?;
        same_length(self.labels.len(), times.len())?;
        let mut sorted = times.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let early = ((1.0 - share) * times.len() as f64).round() as usize;
        let start = sorted.get(early).copied().unwrap_or(f64::INFINITY);
        let began_early = self.groups_with(|row| times[row] < start);
        self.sides(|row, group| match (times[row] < start, began_early[group]) {
            (true, _) => Side::Train,
            (false, true) => Side::Unused,
            (false, false) => Side::Test,
        })
    }

    /// A split for each of `turns`, which lists the labels that its training lacks. It tests on
    /// all of their rows, and on a fold of the rest that no other turn tests on.
    pub fn hold_out_labels(
        &self,
        turns: &[Vec<u32>],
        seed: Seed,
    ) -> Result<Vec<Vec<Side>>, MetricError> {
        let fold_of = self.deal(turns.len().max(FEWEST_FOLDS), seed)?;
        let split = |(turn, held): (usize, &Vec<u32>)| {
            let is_held = |row: usize| held.contains(&self.labels[row]);
            let has_held = self.groups_with(is_held);
            self.sides(|row, group| match is_held(row) || fold_of[group] == turn {
                true => Side::Test,
                false if has_held[group] => Side::Unused,
                false => Side::Train,
            })
        };
        turns.iter().enumerate().map(split).collect()
    }

    /// The fold of each group: large groups first, each to the fold with the least of its label.
    fn deal(&self, folds: usize, seed: Seed) -> Result<Vec<usize>, MetricError> {
        if folds < 2 || folds > self.groups.len() {
            return Err(MetricError::Folds { folds, rows: self.groups.len() });
        }
        let (mut fold_of, mut in_all) = (vec![0; self.groups.len()], vec![0; folds]);
        for alike in self.shuffled(seed).chunk_by_mut(|&a, &b| self.have_one_label(a, b)) {
            alike.sort_by_key(|&group| Reverse(self.groups[group].rows));
            let mut in_label = vec![0; folds];
            for &group in &*alike {
                let fold = (0..folds).min_by_key(|&at| (in_label[at], in_all[at])).unwrap_or(0);
                fold_of[group] = fold;
                in_label[fold] += self.groups[group].rows;
                in_all[fold] += self.groups[group].rows;
            }
        }
        Ok(fold_of)
    }

    /// The groups by label, and at random within a label.
    fn shuffled(&self, seed: Seed) -> Vec<usize> {
        let mut groups: Vec<usize> = (0..self.groups.len()).collect();
        seed.stream("split").shuffle(&mut groups);
        groups.sort_by_key(|&group| self.groups[group].label);
        groups
    }

    fn have_one_label(&self, a: usize, b: usize) -> bool {
        self.groups[a].label == self.groups[b].label
    }

    /// Whether each group has a row for which `holds`.
    fn groups_with(&self, holds: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut has = vec![false; self.groups.len()];
        self.group_of.iter().enumerate().for_each(|(row, &at)| has[at as usize] |= holds(row));
        has
    }

    /// `side(row, group)` for each row.
    fn sides(&self, side: impl Fn(usize, usize) -> Side) -> Result<Vec<Side>, MetricError> {
        let rows = self.group_of.iter().enumerate();
        let sides: Vec<Side> = rows.map(|(row, &group)| side(row, group as usize)).collect();
        match (sides.contains(&Side::Train), sides.contains(&Side::Test)) {
            (false, _) => Err(MetricError::EmptySide("train")),
            (_, false) => Err(MetricError::EmptySide("test")),
            _ => Ok(sides),
        }
    }
}

fn check_share(share: f64) -> Result<(), MetricError> {
    if share > 0.0 && share < 1.0 { Ok(()) } else { Err(MetricError::Share(share)) }
}
