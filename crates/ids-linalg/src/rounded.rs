//! `HᵀH` for entries between -1 and 1, rounded to 12-bit integers. x86 processors multiply and add
//! those at up to twice their `f32` rate, and the sums of a block are exact.
//!
//! The rounding acts as a ridge of 2e-8 a row, which is far below any that `f32` sums allow.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unreachable_code, unused_variables))]

use bytemuck::Pod;

use crate::{Real, Update, vectorised};

/// The most rows of a block: `ROWS × ONE²` just fits an `i32`.
pub(crate) const ROWS: usize = 512;
/// The integer that stands for 1.
const ONE: f32 = 2047.0;
/// Adding this rounds to an integer, which lands in the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32;
/// Columns that are stored together. A block's worth of them fits the first cache.
const PANEL: usize = 32;
/// One more than a panel has, so that panels do not compete for the same lines of the cache.
const PANEL_STRIDE: usize = ROWS / 2 + 1;

/// Two rows of a panel. Each word holds a column's two entries, as the instructions take them.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Pair([i32; PANEL]);

/// Up to [`ROWS`] rounded rows.
pub(crate) struct RoundedBlock {
    kernel: Kernel,
    width: usize,
    pairs: Vec<Pair>,
}

impl RoundedBlock {
    /// `None` where this processor would gain nothing.
    pub fn new(width: usize) -> Option<Self> {
        Some(Self::with(Kernel::fastest()?, width))
    }

    fn with(kernel: Kernel, width: usize) -> Self {
        Self { kernel, width, pairs: vec![Pair([0; PANEL]); width.div_ceil(PANEL) * PANEL_STRIDE] }
    }

    /// Rounds `rows` in place, and stores them from the even row number `start` on.
    pub fn put<T: Real>(&mut self, start: usize, rows: &mut [T]) {
        let width = self.width;
        vectorised(
            #[inline(always)]
            || {
                for (at, row) in rows.chunks_exact_mut(width).enumerate() {
                    let mut panels =
                        self.pairs[(start + at) / 2..].iter_mut().step_by(PANEL_STRIDE);
                    let (kept, shift) = if at % 2 == 0 { (0, 0) } else { (0xffff, 16) };
                    let (whole, rest) = row.as_chunks_mut::<PANEL>();
                    for (entries, pair) in whole.iter_mut().zip(&mut panels) {
                        store(entries, pair, kept, shift);
                    }
                    if let Some(pair) = panels.next() {
                        store(rest, pair, kept, shift);
                    }
                }
            },
        );
    }

    /// Updates the upper triangle of `gram` with `weight × HᵀH` of the first `rows` rows. Entries
    /// just below the diagonal are written too.
    pub fn multiply<T: Real>(&self, rows: usize, weight: f64, how: Update, gram: &mut [T]) {
        let scale = T::from_f64(weight / f64::from(ONE).powi(2));
        self.kernel.run(Product { block: self, pairs: rows.div_ceil(2), scale, how, gram });
    }
}

#[inline(always)]
fn store<T: Real>(entries: &mut [T], pair: &mut Pair, kept: i32, shift: u32) {
    for (entry, word) in entries.iter_mut().zip(&mut pair.0) {
        let shifted = f32::from_f64((*entry).into()) * ONE + ROUNDER;
        *entry = ((shifted - ROUNDER) * ONE.recip()).into();
        *word = *word & kept | (shifted.to_bits() as i32 & 0xffff) << shift;
    }
}

struct Product<'a, T> {
    block: &'a RoundedBlock,
    pairs: usize,
    scale: T,
    how: Update,
    gram: &'a mut [T],
}

impl<T: Real> Product<'_, T> {
    /// Works in tiles of `HIGH` rows by two vectors `V`, whose sums stay in registers.
    /// `add_products(sums, a, b)` adds to each lane the two products of its halves in `a` and `b`.
    #[inline(always)]
    fn tiled<V: Pod, const HIGH: usize>(
        self,
        splat: impl Fn(i32) -> V,
        add_products: impl Fn(V, V, V) -> V,
    ) {
        let (width, wide) = (self.block.width, size_of::<[V; 2]>() / size_of::<i32>());
        let panel =
            |column: usize| &self.block.pairs[column / PANEL * PANEL_STRIDE..][..self.pairs];
        for left in (0..width).step_by(wide) {
            let right = width.min(left + wide);
            for top in (0..right).step_by(HIGH) {
                let mut sums = [[V::zeroed(); 2]; HIGH];
                let (down_at, across_at) = (top % PANEL / HIGH, left % PANEL / wide);
                for (down, across) in panel(top).iter().zip(panel(left)) {
                    let down = &down.0.as_chunks::<HIGH>().0[down_at];
                    let across = bytemuck::cast_slice::<_, [V; 2]>(&across.0);
                    let across = across[across_at];
                    for row in 0..HIGH {
                        let word = splat(down[row]);
                        sums[row] = [
                            add_products(sums[row][0], word, across[0]),
                            add_products(sums[row][1], word, across[1]),
                        ];
                    }
                }
                let tile = sums;
                for (row, sums) in (top..right).zip(&tile) {
                    let totals = &mut self.gram[row * width..][left..right];
                    for (total, &sum) in totals.iter_mut().zip(bytemuck::cast_slice::<_, i32>(sums))
                    {
                        let before = if self.how == Update::Add { *total } else { T::zero() };
                        *total = before + self.scale * (sum as f32).into();
                    }
                }
            }
        }
    }
}

/// Instructions that this processor is known to have.
#[derive(Clone, Copy)]
enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Vnni,
}

#[cfg(not(target_arch = "x86_64"))]
impl Kernel {
    fn fastest() -> Option<Self> {
        None
    }

    fn run<T>(self, _: Product<'_, T>) {}
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "calls into code for instructions that were found at run time")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Kernel, Product, Real};

    impl Kernel {
        pub(super) fn fastest() -> Option<Self> {
            // AVX-512 without VNNI is as fast in `f32`.
            match is_x86_feature_detected!("avx512f") {
                true => is_x86_feature_detected!("avx512vnni").then_some(Self::Vnni),
                false => is_x86_feature_detected!("avx2").then_some(Self::Avx2),
            }
        }

        pub(super) fn run<T: Real>(self, product: Product<'_, T>) {
            match self {
                // SAFETY: a kernel is only made once its instructions have been found.
                Self::Avx2 => unsafe { avx2(product) },
                // SAFETY: the same.
                Self::Vnni => unsafe { vnni(product) },
            }
        }
    }

    #[target_feature(enable = "avx2")]
    fn avx2<T: Real>(product: Product<'_, T>) {
        product.tiled::<_, 4>(
            |word| _mm256_set1_epi32(word),
            |sums, a, b| _mm256_add_epi32(sums, _mm256_madd_epi16(a, b)),
        );
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn vnni<T: Real>(product: Product<'_, T>) {
        product.tiled::<_, 8>(
            |word| _mm512_set1_epi32(word),
            |sums, a, b| _mm512_dpwssd_epi32(sums, a, b),
        );
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    /// Column 0 is all ones, which gives the largest sum that there can be.
    fn entry(row: usize, col: usize) -> f32 {
        if col == 0 { 1.0 } else { ((row * 31 + col * col) as f32).sin() }
    }

    #[test]
    fn each_kernel_gives_the_plain_sums_of_the_rounded_entries() {
        let avx2 = is_x86_feature_detected!("avx2").then_some(Kernel::Avx2);
        for kernel in avx2.into_iter().chain(Kernel::fastest()) {
            for width in [1, 13, 32, 75] {
                let mut block = RoundedBlock::with(kernel, width);
                // A short block comes after a full one, whose rows must not linger.
                for rows in [ROWS, 101, 1] {
                    let cells = 0..rows * width;
                    let mut h: Vec<f32> = cells.map(|at| entry(at / width, at % width)).collect();
                    for (at, few) in h.chunks_mut(96 * width).enumerate() {
                        block.put(96 * at, few);
                    }
                    let mut gram = vec![1.0; width * width];
                    block.multiply(rows, 3.0, Update::Add, &mut gram);
                    let rounded = |row, col| f64::from((entry(row, col) * ONE).round_ties_even());
                    for (i, j) in (0..width).flat_map(|i| (i..width).map(move |j| (i, j))) {
                        let sum: f64 = (0..rows).map(|row| rounded(row, i) * rounded(row, j)).sum();
                        let expected = (1.0 + 3.0 * sum / 2047.0 / 2047.0) as f32;
                        let found = gram[i * width + j];
                        approx::assert_relative_eq!(
                            found,
                            expected,
                            epsilon = 1e-6,
                            max_relative = 1e-6
                        );
                    }
                }
            }
        }
    }
}
