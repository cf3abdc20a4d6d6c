//! Runs work on other threads, while the calling one lets go of the GIL and listens for Ctrl-C.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use ids_core::{Progress, Run};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Outcome;

/// How often a wait looks for a signal.
const TICK: Duration = Duration::from_millis(50);

thread_local! {
    /// Each calling thread has its own, so that Dask's or joblib's never wait for one another.
    static POOL: Cell<Option<Pool>> = const { Cell::new(None) };
}

struct Pool {
    threads: ThreadPool,
    /// The count of threads that was asked for, and the process that they run in.
    purpose: (usize, u32),
}

impl Pool {
    fn take(count: usize) -> PyResult<Self> {
        let purpose = (count, std::process::id());
        match POOL.take() {
            Some(pool) if pool.purpose == purpose => return Ok(pool),
            // A fork has none of its parent's threads, and their locks may be held for ever.
            Some(pool) if pool.purpose.1 != purpose.1 => std::mem::forget(pool),
            _ => {}
        }
        let threads = ThreadPoolBuilder::new().num_threads(count).build();
        Ok(Self {
            threads: threads.map_err(|it| PyRuntimeError::new_err(it.to_string()))?,
            purpose,
        })
    }
}

#[derive(Default)]
struct Interrupt(AtomicBool);

impl Progress for Interrupt {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) -> ControlFlow<()> {
        match self.0.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn end(&self) {}
}

/// The result of `job` on so many `threads`, or on all for zero.
///
/// A signal's exception is raised at once. The job owns all that it uses, so it can be left to
/// stop by itself at its next step.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Run) -> Outcome<T> + Send + 'static,
) -> PyResult<T> {
    let (pool, interrupt) = (Pool::take(threads)?, Arc::new(Interrupt::default()));
    let (run, (sender, mut receiver)) = (Run::new(0).watched_by(interrupt.clone()), channel());
    pool.threads.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| job(&run))))));
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(TICK)) {
            Ok(outcome) => {
                POOL.set(Some(pool));
                return Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))?);
            }
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| interrupt.0.store(true, Ordering::Relaxed))?;
            }
            Err(lost) => return Err(PyRuntimeError::new_err(lost.to_string())),
        }
    }
}
