//! Ctrl-C and SIGTERM, for the commands that follow a stream.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Ctrl-C ends the input. If the output is blocked, another one a moment later ends the process.
pub fn stop_on_signal() -> io::Result<Arc<AtomicBool>> {
    let [stop, is_overdue] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&is_overdue))?;
        flag::register(signal, Arc::clone(&stop))?;
    }
    // Not at once, since `timeout` and some shells deliver one signal twice.
    let seen = Arc::clone(&stop);
    std::thread::Builder::new().spawn(move || {
        loop {
            let was_stopping = seen.load(Ordering::Relaxed);
            std::thread::sleep(Duration::from_millis(500));
            is_overdue.store(was_stopping, Ordering::Relaxed);
        }
    })?;
    Ok(stop)
}
