//! Grows one tree, depth first.

use ids_core::{Layout, Random};

use super::columns::Column;
use super::split::{Cut, Member, Tally, purity};
use super::tree::{Node, Tree};

/// What all trees share.
pub(super) struct Plan<'a> {
    pub layout: &'a Layout,
    pub columns: Vec<Column>,
    pub classes: usize,
    /// How many one-hot columns a node draws.
    pub draws: usize,
    pub max_depth: usize,
}

/// A one-hot column: a number, or one code of a category.
#[derive(Clone, Copy)]
struct Candidate {
    feature: usize,
    code: Option<u32>,
}

pub(super) struct Grower<'a> {
    plan: &'a Plan<'a>,
    random: Random,
    candidates: Vec<Candidate>,
    number_tally: Tally,
    /// For each category, its latest tally and the node that it is of. Its codes share it.
    category_tallies: Vec<(Option<usize>, Tally)>,
    spare: Vec<Member>,
}

impl<'a> Grower<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, random: Random) -> Self {
        let (numbers, categories) = (plan.layout.numbers(), plan.layout.categories());
        let mut candidates: Vec<_> =
            (0..numbers).map(|feature| Candidate { feature, code: None }).collect();
        for (feature, &codes) in (numbers..).zip(categories) {
            candidates.extend((0..codes).map(|code| Candidate { feature, code: Some(code) }));
        }
        let category_tallies = categories.iter().map(|_| Default::default()).collect();
        let (number_tally, spare) = Default::default();
        Self { plan, random, candidates, number_tally, category_tallies, spare }
    }

    /// The tree, and the impurity that each feature removed.
    pub(super) fn grow(mut self, members: &mut [Member]) -> (Tree, Vec<f64>) {
        let mut tree = Tree { nodes: vec![Node::leaf(0)], ..Tree::default() };
        let mut gains = vec![0.0; self.plan.columns.len()];
        let mut totals = vec![0.0; self.plan.classes];
        self.spare = members.to_vec();
        let mut pending = vec![(0, 0, members)];
        while let Some((at, depth, members)) = pending.pop() {
            let classes = class_totals(members, &mut totals);
            let may_split = classes > 1 && depth < self.plan.max_depth;
            match may_split.then(|| self.best_split(at, members, &totals)).flatten() {
                Some((candidate, cut)) => {
                    gains[candidate.feature] +=
                        (cut.purity - purity(totals.iter().copied())).max(0.0);
                    let next = tree.nodes.len();
                    tree.nodes[at] = self.question(candidate, cut, next);
                    tree.nodes.extend([Node::leaf(next), Node::leaf(next + 1)]);
                    let (yes, no) = self.partition(members, candidate, cut);
                    pending.extend([(next, depth + 1, no), (next + 1, depth + 1, yes)]);
                }
                None => tree.set_shares(at, &totals),
            }
        }
        (tree, gains)
    }

    /// As in scikit-learn, a constant column uses up a draw, but drawing goes on until one varies.
    fn best_split(
        &mut self,
        node: usize,
        members: &[Member],
        totals: &[f64],
    ) -> Option<(Candidate, Cut)> {
        let mut best: Option<(Candidate, Cut)> = None;
        for drawn in 0..self.candidates.len() {
            if drawn >= self.plan.draws && best.is_some() {
                break;
            }
            let pick = drawn + self.random.below(self.candidates.len() - drawn);
            self.candidates.swap(drawn, pick);
            let candidate = self.candidates[drawn];
            let column = &self.plan.columns[candidate.feature];
            let cut = if let Some(code) = candidate.code {
                let group = candidate.feature - self.plan.layout.numbers();
                let (counted, tally) = &mut self.category_tallies[group];
                if counted.replace(node) != Some(node) {
                    tally.count(column, members, totals.len());
                }
                tally.one_against_rest(code, totals)
            } else {
                self.number_tally.count(column, members, totals.len());
                self.number_tally.best_threshold(totals)
            };
            if let Some(cut) = cut.filter(|cut| best.is_none_or(|best| cut.purity > best.1.purity))
            {
                best = Some((candidate, cut));
            }
        }
        best
    }

    fn question(&self, candidate: Candidate, cut: Cut, next: usize) -> Node {
        let values = &self.plan.columns[candidate.feature].values;
        let (value, above) = (values[cut.rank as usize], values[cut.next_rank as usize]);
        let (low, high) = match candidate.code {
            Some(_) => (value - 0.5, value),
            // The midpoint of neighbouring floats may round up to the higher one.
            None => (f32::NEG_INFINITY, value.midpoint(above).min(above.next_down())),
        };
        Node { feature: candidate.feature as u32, low, high, next: next as u32 }
    }

    /// The members that answer yes, and the others. Both stay in row order, which the cache likes.
    fn partition<'m>(
        &mut self,
        members: &'m mut [Member],
        candidate: Candidate,
        cut: Cut,
    ) -> (&'m mut [Member], &'m mut [Member]) {
        let ranks = &self.plan.columns[candidate.feature].ranks;
        let lowest = candidate.code.unwrap_or(0);
        let mut yeses = 0;
        for at in 0..members.len() {
            let member = members[at];
            members[yeses] = member;
            self.spare[at - yeses] = member;
            yeses +=
                usize::from(ranks[member.row as usize].wrapping_sub(lowest) <= cut.rank - lowest);
        }
        let (yes, no) = members.split_at_mut(yeses);
        no.copy_from_slice(&self.spare[..no.len()]);
        (yes, no)
    }
}

/// Fills `totals` with the weight of each class, and returns how many classes have any.
fn class_totals(members: &[Member], totals: &mut [f64]) -> usize {
    totals.fill(0.0);
    members.iter().for_each(|member| totals[member.class as usize] += member.weight);
    totals.iter().filter(|&&total| total > 0.0).count()
}
