//! The commands that work on a config or on a run's folder.

mod init;
mod overview;
mod report;
mod run;
mod slurm;
mod split;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use demur_experiment::{Config, Event, Experiment, RunOptions};
use indicatif::HumanBytes;

use super::data::FolderFlag;
use crate::progress::Progress;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Arguments),
    Run(run::Arguments),
    Report(report::Arguments),
    Split(split::Arguments),
    Slurm(slurm::Arguments),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Init(arguments) => init::run(arguments),
            Self::Run(arguments) => run::run(arguments),
            Self::Report(arguments) => report::run(arguments),
            Self::Split(arguments) => split::run(arguments),
            Self::Slurm(arguments) => slurm::run(arguments),
        }
    }
}

#[derive(clap::Args)]
struct RunFlags {
    /// The experiment's TOML file; `demur init` writes one
    config: PathBuf,

    /// The run's folder [default: results/NAME for NAME.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    folder: FolderFlag,
}

impl RunFlags {
    fn plan(&self, watcher: &Watcher) -> anyhow::Result<Experiment> {
        let options = RunOptions::new().data_dir(self.folder.folder().path());
        let options = self.out.iter().fold(options, RunOptions::out);
        let experiment =
            Experiment::plan(Config::read(&self.config)?, &options, &|event| watcher.show(event));
        watcher.progress.finish();
        Ok(experiment?)
    }
}

/// Shows an experiment's events.
#[derive(Default)]
struct Watcher {
    progress: Progress,
    ended: AtomicUsize,
    pending: AtomicUsize,
}

impl Watcher {
    fn show(&self, event: Event) {
        let progress = &self.progress;
        match event {
            Event::Download { file, address, bytes, .. } => {
                progress.finish();
                progress.note(format_args!("Downloading {file} ({}) from {address}", HumanBytes(bytes)));
            }
            Event::Step { what, share, .. } => progress.set(what, share),
            Event::Training { stored, pending, .. } => {
                self.pending.store(pending, Ordering::Relaxed);
                progress.note(format_args!(
                    "{}: {stored} in the store, {pending} to train",
                    jobs(stored + pending)
                ));
            }
            Event::Progress(share) => {
                let [ended, pending] =
                    [&self.ended, &self.pending].map(|count| count.load(Ordering::Relaxed));
                progress.describe(format!(", {ended} of {}", jobs(pending)));
                progress.set("training", share);
            }
            Event::Finished { .. } => _ = self.ended.fetch_add(1, Ordering::Relaxed),
            Event::Failed(failure) => {
                self.ended.fetch_add(1, Ordering::Relaxed);
                progress.note(format_args!("failed: {}: {}", failure.job, failure.error));
            }
            Event::Warning(text) => progress.note(format_args!("warning: {text}")),
            _ => {}
        }
    }
}

fn jobs(count: usize) -> String {
    format!("{count} job{}", if count == 1 { "" } else { "s" })
}
