//! Rows as points: the numbers, then each category code as one more coordinate.
//!
//! Distances between points equal those between the one-hot rows. They come from differences,
//! so they lose no digits between close points.

use ids_core::{Layout, Rows, UNKNOWN_CATEGORY};

/// Points that are measured at once.
pub(crate) const BLOCK: usize = 64;

/// The coordinate of an unknown category. It is below those of all known ones.
const UNKNOWN: f32 = -1.0;

/// A code as a coordinate. Codes stay distinct up to 2²⁴ values a feature.
#[inline(always)]
pub(crate) fn coordinate(code: u32) -> f32 {
    if code == UNKNOWN_CATEGORY { UNKNOWN } else { code as f32 }
}

/// All of `rows` as points, one after another.
pub(crate) fn points(rows: Rows<'_>) -> Vec<f32> {
    let mut points = Vec::with_capacity(rows.len() * rows.layout().features());
    for row in 0..rows.len() {
        points.extend_from_slice(rows.numbers(row));
        points.extend(rows.codes(row).iter().map(|&code| coordinate(code)));
    }
    points
}

/// The squared distance between two one-hot groups, from their coordinates.
#[inline(always)]
pub(crate) fn category_gap(left: f32, right: f32) -> f32 {
    let ones = |code: f32| if code == UNKNOWN { 0.0 } else { 1.0 };
    if left == right { 0.0 } else { ones(left) + ones(right) }
}

/// Points in blocks of [`BLOCK`], a coordinate at a time, so that a vector holds many points.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Blocks {
    numbers: usize,
    width: usize,
    len: usize,
    columns: Vec<Column>,
}

/// One coordinate of one block, aligned so that no load spans two cache lines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
struct Column([f32; BLOCK]);

impl Blocks {
    pub(crate) fn new<'a>(layout: &Layout, points: impl Iterator<Item = &'a [f32]>) -> Self {
        let width = layout.features();
        let mut columns = Vec::with_capacity(points.size_hint().0.div_ceil(BLOCK) * width);
        let mut len = 0;
        for point in points {
            if len % BLOCK == 0 {
                columns.resize(columns.len() + width, Column([0.0; BLOCK]));
            }
            let block = &mut columns[len / BLOCK * width..];
            block.iter_mut().zip(point).for_each(|(column, &x)| column.0[len % BLOCK] = x);
            len += 1;
        }
        Self { numbers: layout.numbers(), width, len, columns }
    }

    /// How many points there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The squared distances from `point` to those of one block, for use inside `vectorised`.
    /// Places past the last point hold nothing of use.
    #[inline(always)]
    pub(crate) fn distances(&self, block: usize, point: &[f32]) -> [f32; BLOCK] {
        let columns = &self.columns[block * self.width..][..self.width];
        let mut sums = [0.0; BLOCK];
        for (column, &x) in columns.iter().zip(&point[..self.numbers]) {
            for (sum, y) in sums.iter_mut().zip(&column.0) {
                *sum += (x - y) * (x - y);
            }
        }
        for (column, &x) in columns[self.numbers..].iter().zip(&point[self.numbers..]) {
            for (sum, &y) in sums.iter_mut().zip(&column.0) {
                *sum += category_gap(x, y);
            }
        }
        sums
    }
}
