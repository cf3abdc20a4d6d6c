use sysinfo::System;

use crate::FitError;

/// Below this, asking the system costs more than it protects.
const ALWAYS_GRANTED: f64 = 256e6;

/// Refuses a fit that would allocate more `bytes` than the machine or container has free.
///
/// `advice` names the setting to change. Sizes are floats so that products of absurd settings
/// cannot overflow.
pub fn ensure_memory(bytes: f64, advice: &'static str) -> Result<(), FitError> {
    if bytes <= ALWAYS_GRANTED || !sysinfo::IS_SUPPORTED_SYSTEM {
        return Ok(());
    }
    let mut system = System::new();
    system.refresh_memory();
    // A container's "free" figure counts its page cache as used, so go by its resident memory.
    let container =
        system.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    let available = system.available_memory().min(container.unwrap_or(u64::MAX)) as f64;
    if bytes > available {
        return Err(FitError::Memory { needed: bytes, available, advice });
    }
    Ok(())
}
