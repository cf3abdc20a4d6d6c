//! libFuzzer around the target that `IDS_FUZZ_TARGET` names. `fuzz/run` builds and starts it.
#![no_main]

use std::sync::LazyLock;

use ids_fuzz::{TARGETS, Target};

#[allow(clippy::expect_used, reason = "libFuzzer owns the process, so there is no caller to tell")]
static TARGET: LazyLock<Target> = LazyLock::new(|| {
    // Work on this thread is faster for small inputs, and its coverage repeats.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("the first pool");
    let wanted = std::env::var("IDS_FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.into_iter().find(|&(name, _)| name == wanted);
    found.expect("IDS_FUZZ_TARGET should name a folder of fuzz/inputs").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(TARGET(bytes)));
