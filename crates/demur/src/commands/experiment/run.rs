use anyhow::bail;
use demur_experiment::{Event, Experiment, Shard};
use demur_report::Figures;

use super::{RunFlags, Watcher, jobs, overview, report};
use crate::console;
use crate::progress::duration;

/// Run an experiment: train, score every loss and cost, and write tables, figures and a report
///
/// Each finished job is kept in the run's folder. Running again resumes, and a new loss, penalty or cost trains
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

pub(super) fn run(Arguments { run, dry_run, shard }: Arguments) -> anyhow::Result<()> {
    let watcher = Watcher::default();
    let observer = &|event: Event| watcher.show(event);
    let experiment = run.plan(&watcher)?;
    if dry_run {
        return list(&experiment, shard.unwrap_or(Shard::ALL));
    }

    let training = experiment.train(shard.unwrap_or(Shard::ALL), observer)?;
    watcher.progress.finish();
    if training.trained > 0 {
        console::note(format_args!("Trained {} in {}", jobs(training.trained), duration(training.seconds)));
    }
    if shard.is_some() {
        return check(training.failures.len());
    }

    // If drawing fails or is cut short, the last report must not stand beside the new tables.
    report::withdraw(experiment.out(), &watcher.progress)?;
    let results = experiment.score(&training, observer)?;
    watcher.progress.set("drawing", 0.0);
    let figures = if experiment.config().draws_figures() { Figures::All } else { Figures::None };
    let files = report::publish(&[experiment.out()], experiment.out(), figures, &watcher.progress)?;
    watcher.progress.finish();
    let printed = console::print(format_args!("{}{files}", overview::tables(&results)));
    // A reader that has gone away must not hide a failure.
    check(results.failures.len())?;
    Ok(printed?)
}

fn list(experiment: &Experiment, shard: Shard) -> anyhow::Result<()> {
    experiment.check_memory(shard).unwrap_or_else(console::warn);
    let all = experiment.jobs(shard);
    let rows: Vec<_> = all
        .iter()
        .map(|job| vec![if job.done { "done" } else { "to do" }.into(), job.name.clone()])
        .collect();
    if !rows.is_empty() {
        console::print(console::table(&rows, 2))?;
    }
    let done = all.iter().filter(|job| job.done).count();
    let folder = experiment.out().display();
    console::note(format_args!(
        "{}: {done} in the store of {folder}, {} to train",
        jobs(all.len()),
        all.len() - done
    ));
    Ok(())
}

fn check(failures: usize) -> anyhow::Result<()> {
    if failures > 0 {
        bail!(
            "{} failed, and the tables lack those settings; mend the cause and run again, which trains only what is lacking",
            jobs(failures)
        );
    }
    Ok(())
}
