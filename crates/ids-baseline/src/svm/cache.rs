use super::kernel::Kernel;
use crate::points::Blocks;

/// The rows of a kernel matrix, made on demand. The least recently used make room for new ones.
pub(super) struct KernelCache<'a> {
    kernel: Kernel,
    points: &'a [&'a [f32]],
    blocks: Blocks,
    capacity: usize,
    /// Empty where the row is not held.
    rows: Vec<Vec<f32>>,
    held: Vec<usize>,
    last_use: Vec<u64>,
    clock: u64,
}

impl<'a> KernelCache<'a> {
    /// `blocks` holds `points`. Two rows are kept even if `bytes` is too small for them.
    pub(super) fn new(
        kernel: Kernel,
        points: &'a [&'a [f32]],
        blocks: Blocks,
        bytes: usize,
    ) -> Self {
        let capacity = (bytes / (size_of::<f32>() * points.len())).max(2);
        let (rows, last_use) = (vec![Vec::new(); points.len()], vec![0; points.len()]);
        Self { kernel, points, blocks, capacity, rows, held: Vec::new(), last_use, clock: 0 }
    }

    /// Makes sure that row `at` is held. It stays at least until two others are loaded.
    pub(super) fn load(&mut self, at: usize) {
        self.clock += 1;
        self.last_use[at] = self.clock;
        if !self.rows[at].is_empty() {
            return;
        }
        let is_full = self.held.len() == self.capacity;
        let oldest = is_full.then(|| self.held.iter_mut().min_by_key(|row| self.last_use[**row]));
        self.rows[at] = match oldest.flatten() {
            Some(place) => std::mem::take(&mut self.rows[std::mem::replace(place, at)]),
            None => {
                self.held.push(at);
                vec![0.0; self.points.len()]
            }
        };
        self.kernel.row(self.points[at], &self.blocks, &mut self.rows[at]);
    }

    /// A row that is held.
    #[inline(always)]
    pub(super) fn row(&self, at: usize) -> &[f32] {
        &self.rows[at]
    }
}
