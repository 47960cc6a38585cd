//! The commands that work on a config or on a run's folder.

mod flags;
mod init;
mod overview;
mod report;
mod run;
mod slurm;
mod split;

use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Arguments),
    Run(run::Arguments),
    Report(report::Arguments),
    Split(split::Arguments),
    Slurm(slurm::Arguments),
}

impl Command {
    pub(crate) fn run(self, program: &[String], watcher: &Watcher) -> Result<()> {
        match self {
            Self::Init(arguments) => init::run(arguments),
            Self::Run(arguments) => run::run(arguments, watcher),
            Self::Report(arguments) => report::run(arguments, watcher),
            Self::Split(arguments) => split::run(arguments, watcher),
            Self::Slurm(arguments) => slurm::run(arguments, program, watcher),
        }
    }
}
