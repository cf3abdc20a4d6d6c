//! A map that forgets what has not been used for long.

use foldhash::HashMap;

/// Two generations of entries. When the newer is full, the older is dropped and the newer takes its
/// place. What is forgotten depends on the order of use alone, never on a hash.
#[derive(Debug, Default)]
pub(super) struct Recent<T> {
    newer: HashMap<u64, T>,
    older: HashMap<u64, T>,
}

impl<T: Default> Recent<T> {
    /// The entry for `key`, which is now among the newer.
    pub fn touch(&mut self, key: u64) -> &mut T {
        self.newer.entry(key).or_insert_with(|| self.older.remove(&key).unwrap_or_default())
    }

    /// Forgets the entries that were not touched since the last call.
    pub fn age(&mut self) {
        std::mem::swap(&mut self.newer, &mut self.older);
        self.newer.clear();
    }
}
