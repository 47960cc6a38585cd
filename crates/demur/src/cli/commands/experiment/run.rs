use crate::{Plan, Shard};

use super::flags::RunFlags;
use super::{overview, report};
use crate::cli::console::{self, counted};
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;

/// Run an experiment: train, score every loss and cost, and write tables, figures and a report
///
/// Each finished job is kept in the run's folder. Running again resumes, and a new loss, penalty, rule or cost trains
/// nothing.
#[derive(clap::Args)]
#[command(after_help = "Example:
  demur run demur.toml
  demur run sweep.toml --out results/sweep --dry-run")]
pub(crate) struct Arguments {
    #[command(flatten)]
    run: RunFlags,

    /// List the jobs and say which are done; train and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Train only the I-th of N parts of the jobs, with I from 1. A run without it then scores them all
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

pub(super) fn run(Arguments { run, dry_run, shard }: Arguments, watcher: &Watcher) -> Result<()> {
    let (config, options) = (run.config()?, run.options());
    if dry_run {
        let plan = crate::plan(config, shard.unwrap_or(Shard::ALL), &options, watcher)?;
        watcher.finish();
        return list(&plan);
    }
    if let Some(shard) = shard {
        return check(crate::run_shard(config, shard, &options, watcher)?.failures.len());
    }

    let run = crate::run(config, &options, watcher)?;
    watcher.finish();
    let printed = console::print(overview::tables(&run) + &report::places(&run.report));
    // A reader that has gone away must not hide a failure.
    check(run.failures.len())?;
    printed
}

fn list(Plan { folder, jobs, .. }: &Plan) -> Result<()> {
    let rows: Vec<_> = jobs
        .iter()
        .map(|job| vec![if job.done { "done" } else { "to do" }.into(), job.name.clone()])
        .collect();
    if !rows.is_empty() {
        console::print(console::table(&rows, 2))?;
    }
    let done = jobs.iter().filter(|job| job.done).count();
    console::note(format_args!(
        "{}: {done} in the store of {}, {} to train",
        counted(jobs.len(), "job"),
        folder.display(),
        jobs.len() - done
    ));
    Ok(())
}

fn check(failures: usize) -> Result<()> {
    if failures > 0 {
        return Err(Failure::failed(format!(
            "{} failed, and the tables lack those settings; fix the cause and run again, which trains only what is lacking",
            counted(failures, "job")
        )));
    }
    Ok(())
}
