//! A k-d tree. Traffic lies in tight clumps, so a search skips nearly all of it.

use ids_core::{Layout, Rows};
use ids_linalg::{dot, vectorised};

use super::nearest::Nearest;
use crate::points::{BLOCK, Blocks, category_gap, points};

/// Rows from which a node judges where to split.
const SAMPLE_ROWS: usize = 32;
/// A split leaves at least one row in this many on each side, which bounds the depth.
const MOST_UNEVEN: usize = 32;
/// Queries of a block that show whether the tree helps the others.
const TRIAL_QUERIES: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct KdTree {
    numbers: usize,
    rows: usize,
    root: Node,
}

/// Some rows, and the corners of the smallest box around them.
#[derive(Clone, Debug, PartialEq)]
struct Node {
    low: Vec<f32>,
    high: Vec<f32>,
    content: Content,
}

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Leaf { points: Blocks, rows: Vec<usize> },
    Split(Box<[Node; 2]>),
}

impl KdTree {
    pub(super) fn new(rows: Rows<'_>) -> Self {
        let builder = Builder { layout: rows.layout(), points: points(rows) };
        let root = builder.node(&mut (0..rows.len()).collect::<Vec<_>>());
        Self { numbers: rows.layout().numbers(), rows: rows.len(), root }
    }

    /// Offers each of `queries` every row that could be its neighbour.
    pub(super) fn search_all(&self, queries: &mut [(&[f32], Nearest<'_>)]) {
        let (first, rest) = queries.split_at_mut(TRIAL_QUERIES.min(queries.len()));
        let met: usize = first.iter_mut().map(|(query, nearest)| self.search(query, nearest)).sum();
        if 2 * met > self.rows * first.len() {
            self.scan(rest);
        } else {
            rest.iter_mut().for_each(|(query, nearest)| _ = self.search(query, nearest));
        }
    }

    /// Where rows do not clump, the boxes rule out little. Then each leaf is loaded once for all.
    fn scan(&self, queries: &mut [(&[f32], Nearest<'_>)]) {
        let mut pending = vec![&self.root];
        vectorised(
            #[inline(always)]
            || {
                while let Some(node) = pending.pop() {
                    match &node.content {
                        Content::Split(children) => pending.extend(&**children),
                        Content::Leaf { points, rows } => {
                            for (query, nearest) in &mut *queries {
                                nearest.offer(&points.distances(0, query), rows);
                            }
                        }
                    }
                }
            },
        );
    }

    /// It returns how many rows it had to measure.
    fn search(&self, query: &[f32], nearest: &mut Nearest<'_>) -> usize {
        let mut met = 0;
        // A box and a row add their terms in different orders, so their sums may round apart.
        let slack = 1.0 - 2.0 * query.len() as f32 * f32::EPSILON;
        let mut excess = vec![0.0; self.numbers];
        let mut pending = Vec::with_capacity(64);
        pending.push((0.0, &self.root));
        vectorised(
            #[inline(always)]
            || {
                while let Some((gap, node)) = pending.pop() {
                    match &node.content {
                        _ if gap * slack > nearest.radius() => {}
                        Content::Leaf { points, rows } => {
                            nearest.offer(&points.distances(0, query), rows);
                            met += rows.len();
                        }
                        Content::Split(children) => {
                            let [left, right] = &**children;
                            let left = (left.gap(query, &mut excess), left);
                            let right = (right.gap(query, &mut excess), right);
                            // The nearer goes on top: it may shrink the radius.
                            pending.extend(if left.0 < right.0 {
                                [right, left]
                            } else {
                                [left, right]
                            });
                        }
                    }
                }
            },
        );
        met
    }
}

impl Node {
    /// A squared distance from `query` that no row in the box is under. `excess` is working
    /// space, a place for each number.
    #[inline(always)]
    fn gap(&self, query: &[f32], excess: &mut [f32]) -> f32 {
        let sides = || query.iter().zip(self.low.iter().zip(&self.high));
        for (excess, (x, (low, high))) in excess.iter_mut().zip(sides()) {
            *excess = (low - x).max(x - high).max(0.0);
        }
        let mut gap = dot(excess, excess);
        for (&code, (&low, &high)) in sides().skip(excess.len()) {
            // If the box holds an unknown category, which is nearer than any other, it is `low`.
            gap += if code < low || code > high { category_gap(code, low) } else { 0.0 };
        }
        gap
    }
}

struct Builder<'a> {
    layout: &'a Layout,
    points: Vec<f32>,
}

impl Builder<'_> {
    fn point(&self, row: usize) -> &[f32] {
        &self.points[row * self.layout.features()..][..self.layout.features()]
    }

    fn node(&self, rows: &mut [usize]) -> Node {
        if rows.len() <= BLOCK {
            let points = || rows.iter().map(|&row| self.point(row));
            let (low, high) = self.corners(points());
            let points = Blocks::new(self.layout, points());
            return Node { low, high, content: Content::Leaf { points, rows: rows.to_vec() } };
        }
        let cut = self.partition(rows);
        let (left, right) = rows.split_at_mut(cut);
        let (left, right) = rayon::join(|| self.node(left), || self.node(right));
        let corners = [&left.low[..], &left.high, &right.low, &right.high];
        let (low, high) = self.corners(corners.into_iter());
        Node { low, high, content: Content::Split(Box::new([left, right])) }
    }

    fn corners<'p>(&self, points: impl Iterator<Item = &'p [f32]>) -> (Vec<f32>, Vec<f32>) {
        // A loaded layout can claim any width if it comes with no rows.
        let width = self.layout.features().min(self.points.len());
        let (mut low, mut high) = (vec![f32::MAX; width], vec![f32::MIN; width]);
        for point in points {
            for ((low, high), &x) in low.iter_mut().zip(&mut high).zip(point) {
                (*low, *high) = (low.min(x), high.max(x));
            }
        }
        (low, high)
    }

    /// Orders `rows` into two groups along their widest feature, and returns the first's size.
    fn partition(&self, rows: &mut [usize]) -> usize {
        let sample: [&[f32]; SAMPLE_ROWS] =
            std::array::from_fn(|at| self.point(rows[at * (rows.len() / SAMPLE_ROWS)]));
        let feature = self.widest_feature(&sample);
        let value = |row: usize| self.point(row)[feature];

        // The mean tends to fall between clumps, where the median would cut through one.
        let mean = sample.iter().map(|point| point[feature]).sum::<f32>() / SAMPLE_ROWS as f32;
        let mut cut = 0;
        for at in 0..rows.len() {
            let goes_left = value(rows[at]) <= mean;
            rows.swap(at, cut);
            cut += usize::from(goes_left);
        }
        if cut.min(rows.len() - cut) * MOST_UNEVEN < rows.len() {
            cut = rows.len() / 2;
            rows.select_nth_unstable_by(cut, |&a, &b| value(a).total_cmp(&value(b)));
        }
        cut
    }

    /// The feature that adds most to the distances between points of `sample`.
    fn widest_feature(&self, sample: &[&[f32]]) -> usize {
        let mut spreads = vec![0.0; self.layout.features()];
        for pair in sample.windows(2) {
            for (feature, (spread, (&a, &b))) in
                spreads.iter_mut().zip(pair[0].iter().zip(pair[1])).enumerate()
            {
                let is_number = feature < self.layout.numbers();
                *spread += if is_number { (a - b) * (a - b) } else { category_gap(a, b) };
            }
        }
        (0..spreads.len()).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b])).unwrap_or_default()
    }
}
