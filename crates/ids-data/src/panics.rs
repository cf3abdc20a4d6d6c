//! Panics of another library, which this one turns into errors.

use std::cell::Cell;

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread will come back as an error, so that a panic hook need not print it.
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}

/// What `step` returns, unless it panics.
#[cfg(feature = "parquet")]
pub(crate) fn caught<T>(step: impl FnOnce() -> T) -> Option<T> {
    IS_CATCHING.set(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(step));
    IS_CATCHING.set(false);
    outcome.ok()
}
