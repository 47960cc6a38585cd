//! How much memory there is.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Error;

/// The bytes of memory that this process may still take: what the machine and its control group have free, or the
/// number of MiB in the environment variable `DEMUR_MEMORY_MIB`.
pub fn available_memory() -> Result<u64, Error> {
    const VARIABLE: &str = "DEMUR_MEMORY_MIB";
    if let Some(text) = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()) {
        let wrong = |_| {
            Error::Invalid(format!("{VARIABLE} must be a whole number of MiB, such as 8192, not {text:?}"))
        };
        return Ok(text.trim().parse::<u64>().map_err(wrong)?.saturating_mul(1 << 20));
    }
    let mut system = System::new();
    system.refresh_memory();
    // A container's limit is on the root group, and a batch job's on the process's own.
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            false,
            ProcessRefreshKind::nothing(),
        );
        system.process(pid)?.cgroup_limits()
    });
    // A control group's "free" figure counts the page cache as used.
    let groups = own
        .into_iter()
        .chain(system.cgroup_limits())
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // A platform that does not tell should not stop every fit.
    Ok(groups.chain([system.available_memory()]).filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX))
}
