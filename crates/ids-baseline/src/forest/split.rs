//! The best Gini split of a node on one feature.

use super::columns::Column;

/// A histogram beats sorting while it has at most this many cells for each row.
const CELLS_PER_ROW: usize = 16;

/// A row of a tree's sample.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub row: u32,
    pub class: u32,
    pub weight: f64,
}

/// A node's weight by class, at each rank of one feature that occurs in it.
#[derive(Default)]
pub(super) struct Tally {
    /// In rising order.
    ranks: Vec<u32>,
    /// A run of classes for each of `ranks`.
    weights: Vec<f64>,
    keys: Vec<u64>,
}

/// Rows whose rank is at most `rank` (or for a category, equal to it) go one way.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub rank: u32,
    /// The next rank that occurs in the node.
    pub next_rank: u32,
    /// The sum of both sides' [`purity`].
    pub purity: f64,
}

impl Tally {
    pub(super) fn count(&mut self, column: &Column, members: &[Member], classes: usize) {
        self.ranks.clear();
        self.weights.clear();
        let rank = |member: &Member| column.ranks[member.row as usize];
        let first = rank(&members[0]);
        if members.iter().all(|member| rank(member) == first) {
            return;
        }
        if column.values.len() * classes <= CELLS_PER_ROW * members.len() {
            self.weights.resize(column.values.len() * classes, 0.0);
            for member in members {
                self.weights[rank(member) as usize * classes + member.class as usize] +=
                    member.weight;
            }
            for rank in 0..column.values.len() {
                let cells = rank * classes..(rank + 1) * classes;
                if self.weights[cells.clone()].iter().sum::<f64>() > 0.0 {
                    self.weights.copy_within(cells, self.ranks.len() * classes);
                    self.ranks.push(rank as u32);
                }
            }
        } else {
            self.keys.clear();
            self.keys.extend(members.iter().zip(0..).map(|(m, at)| u64::from(rank(m)) << 32 | at));
            self.keys.sort_unstable_by_key(|key| key >> 32);
            for run in self.keys.chunk_by(|a, b| a >> 32 == b >> 32) {
                let start = self.weights.len();
                self.ranks.push((run[0] >> 32) as u32);
                self.weights.resize(start + classes, 0.0);
                for member in run.iter().map(|&key| &members[key as u32 as usize]) {
                    self.weights[start + member.class as usize] += member.weight;
                }
            }
        }
    }

    /// The best threshold on a number, unless it is constant. `totals` is the node's weight by class.
    pub(super) fn best_threshold(&self, totals: &[f64]) -> Option<Cut> {
        if self.ranks.is_empty() {
            return None;
        }
        let mut left = vec![0.0; totals.len()];
        let mut best: Option<Cut> = None;
        for (ranks, weights) in self.ranks.windows(2).zip(self.weights.chunks_exact(totals.len())) {
            left.iter_mut().zip(weights).for_each(|(left, weight)| *left += weight);
            let purity = split_purity(&left, totals);
            if best.is_none_or(|best| purity > best.purity) {
                best = Some(Cut { rank: ranks[0], next_rank: ranks[1], purity });
            }
        }
        best
    }

    /// The split of one category from the rest, unless the node has all of it or none.
    pub(super) fn one_against_rest(&self, code: u32, totals: &[f64]) -> Option<Cut> {
        let at = self.ranks.binary_search(&code).ok()?;
        let purity = split_purity(&self.weights[at * totals.len()..][..totals.len()], totals);
        Some(Cut { rank: code, next_rank: code, purity })
    }
}

/// `Σ w² / Σ w`: the total weight less its weighted Gini impurity.
pub(super) fn purity(weights: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    if sum > 0.0 { squares / sum } else { 0.0 }
}

fn split_purity(left: &[f64], totals: &[f64]) -> f64 {
    // Rounding can leave a class slightly below nothing.
    let right = totals.iter().zip(left).map(|(total, left)| (total - left).max(0.0));
    purity(left.iter().copied()) + purity(right)
}
