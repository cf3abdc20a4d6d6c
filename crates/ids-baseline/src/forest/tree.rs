use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Steps that all rows take before those that have arrived are set aside.
const STRIDE: usize = 4;

/// A question about one coordinate of a point: is it above `low`, and at most `high`?
///
/// That one form covers both a threshold on a number and a match of a category code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    pub feature: u32,
    pub low: f32,
    pub high: f32,
    /// Where a no leads. A yes leads to the node after that.
    pub next: u32,
}

impl Node {
    /// A leaf always answers no, and leads to itself, so that a walk needs no branch.
    pub(super) fn leaf(at: usize) -> Self {
        Self { feature: 0, low: 0.0, high: 0.0, next: at as u32 }
    }
}

/// A decision tree. The first node is its root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// For each node, its run of `shares`. Only a leaf has any.
    pub spans: Vec<Range<u32>>,
    /// A class, and its share of a leaf's weight.
    pub shares: Vec<(u32, f32)>,
}

/// One point on its way down one tree.
#[derive(Clone, Copy)]
struct Walker<'a> {
    nodes: &'a [Node],
    /// Where its point starts.
    point: u32,
    at: u32,
    leaf: u32,
}

/// Finds the leaf of each of `points` in each of `trees`, tree after tree. All walk in step, so
/// that none waits on its own loads.
pub(super) fn walk(trees: &[Tree], points: &[f32], width: usize, leaves: &mut [u32]) {
    let mut walkers = Vec::with_capacity(leaves.len());
    for tree in trees {
        let places = (0..points.len() as u32).step_by(width).zip(walkers.len() as u32..);
        walkers.extend(places.map(|(point, leaf)| Walker {
            nodes: &tree.nodes,
            point,
            at: 0,
            leaf,
        }));
    }
    while !walkers.is_empty() {
        for _ in 0..STRIDE {
            for Walker { nodes, point, at, .. } in &mut walkers {
                let node = &nodes[*at as usize];
                let x = points[*point as usize + node.feature as usize];
                *at = node.next + u32::from((x > node.low) & (x <= node.high));
            }
        }
        let mut walking = 0;
        for place in 0..walkers.len() {
            let walker @ Walker { nodes, at, leaf, .. } = walkers[place];
            leaves[leaf as usize] = at;
            walkers[walking] = walker;
            walking += usize::from(nodes[at as usize].next != at);
        }
        walkers.truncate(walking);
    }
}

impl Tree {
    pub(super) fn is_consistent(&self, features: usize, classes: usize) -> bool {
        let leads_on = |(at, node): (usize, &Node)| {
            let splits = (at + 1..self.nodes.len() - 1).contains(&(node.next as usize));
            (node.feature as usize) < features && (splits || *node == Node::leaf(at))
        };
        (!self.nodes.is_empty() && self.spans.len() == self.nodes.len())
            && self.nodes.iter().enumerate().all(leads_on)
            && self.spans.iter().all(|s| s.start <= s.end && s.end as usize <= self.shares.len())
            && self.shares.iter().all(|&(class, _)| (class as usize) < classes)
    }

    /// The memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.nodes.capacity() * size_of::<Node>()
            + self.spans.capacity() * size_of::<Range<u32>>()
            + self.shares.capacity() * size_of::<(u32, f32)>()
    }

    /// Gives the leaf `at` its shares, from its weight by class.
    pub(super) fn set_shares(&mut self, at: usize, weights: &[f64]) {
        let (start, total) = (self.shares.len() as u32, weights.iter().sum::<f64>());
        let present = (0..).zip(weights).filter(|&(_, &weight)| weight > 0.0);
        self.shares.extend(present.map(|(class, weight)| (class, (weight / total) as f32)));
        self.spans.resize(self.nodes.len(), 0..0);
        self.spans[at] = start..self.shares.len() as u32;
    }

    pub(super) fn shares(&self, leaf: u32) -> &[(u32, f32)] {
        let span = &self.spans[leaf as usize];
        &self.shares[span.start as usize..span.end as usize]
    }
}
