//! How much memory there is, so that what would not fit is refused before it is allocated.

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Error;

const MIB: u64 = 1 << 20;

/// The bytes of memory that this process may still take: what the machine and its control group have free, or the
/// number of MiB in the environment variable `DEMUR_MEMORY_MIB`. Within a Slurm job it is at most what the process
/// has not yet used of the job's allocation.
pub fn available_memory() -> Result<u64, Error> {
    let mut system = System::new();
    let pid = sysinfo::get_current_pid().ok();
    let memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(pid.as_slice()), false, memory);
    system.refresh_memory();
    let process = pid.and_then(|pid| system.process(pid));

    let free = match stated_memory()? {
        Some(bytes) => bytes,
        None => free_memory(&system, process),
    };
    // Many clusters set no control group, and kill a job once they find it above its allocation.
    match slurm_allocation() {
        Some(allocation) => Ok(free.min(allocation.saturating_sub(process.map_or(0, Process::memory)))),
        None => Ok(free),
    }
}

fn stated_memory() -> Result<Option<u64>, Error> {
    const VARIABLE: &str = "DEMUR_MEMORY_MIB";
    let Some(text) = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()) else { return Ok(None) };
    let wrong =
        |_| Error::Invalid(format!("{VARIABLE} must be a whole number of MiB, such as 8192, not {text:?}"));
    Ok(Some(text.trim().parse::<u64>().map_err(wrong)?.saturating_mul(MIB)))
}

fn free_memory(system: &System, process: Option<&Process>) -> u64 {
    // A container's limit is on the root group, and a batch job's on the process's own.
    let groups = [process.and_then(Process::cgroup_limits), system.cgroup_limits()].into_iter().flatten();
    // A control group's "free" figure counts the page cache as used.
    let free_in_groups = groups.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // A platform that does not tell should not stop every fit.
    free_in_groups.chain([system.available_memory()]).filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}

/// The bytes that Slurm gave this job, if it is one and has a limit.
fn slurm_allocation() -> Option<u64> {
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok();
    // Slurm sets one of the two. The figure per node is the one that was asked for where both are there.
    let mebibytes = number("SLURM_MEM_PER_NODE").or_else(|| {
        let cpus = number("SLURM_CPUS_PER_TASK").or_else(|| number("SLURM_CPUS_ON_NODE"))?;
        Some(number("SLURM_MEM_PER_CPU")?.saturating_mul(cpus))
    })?;
    // 0 asks for all of the node's memory.
    (mebibytes > 0).then(|| mebibytes.saturating_mul(MIB))
}

/// Less than this is taken without asking the system, which takes a while to answer.
const UNCHECKED_BYTES: u64 = 32 << 20;

/// Refuses to take more bytes than there are. The error completes a sentence such as "the labels …".
pub(crate) fn check(bytes: u64) -> Result<(), String> {
    if bytes < UNCHECKED_BYTES {
        return Ok(());
    }
    let needed = format!("need about {} MiB of memory", bytes >> 20);
    let available = available_memory().map_err(|error| format!("{needed}, but {error}"))?;
    if bytes > available {
        return Err(format!("{needed}, and only {} MiB are free", available >> 20));
    }
    // A limit on the address space, as from `ulimit -v`, shows only when one asks. No page is touched.
    let mut trial = Vec::<u8>::new();
    let granted = trial.try_reserve_exact(usize::try_from(bytes).unwrap_or(usize::MAX));
    std::hint::black_box(trial);
    granted.map_err(|_| format!("{needed}, which this process may not take"))
}

/// Makes room for `more` values, or says what is lacking, as the end of a sentence such as "the labels …".
pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), String> {
    if values.capacity() - values.len() >= more {
        return Ok(());
    }
    let growth = more.max(values.len() / 2);
    let bytes = (growth as u64).saturating_mul(size_of::<T>() as u64);
    check(bytes)?;
    values.try_reserve_exact(growth).map_err(|_| "need more memory than this process may take".into())
}

/// Adds up many allocations that are each too small to be checked, and checks their sum whenever it doubles.
#[derive(Default)]
pub struct Growth(u64);

impl Growth {
    /// The error completes a sentence such as "the labels …".
    pub fn add(&mut self, bytes: u64) -> Result<(), String> {
        let before = self.0;
        self.0 += bytes;
        if self.0.checked_ilog2() > before.checked_ilog2() { check(2 * self.0) } else { Ok(()) }
    }
}
