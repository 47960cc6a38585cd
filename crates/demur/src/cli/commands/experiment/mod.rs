//! The commands that work on a config or on a run's folder.

mod init;
mod overview;
mod report;
mod run;
mod slurm;
mod split;

use std::path::{Path, PathBuf};

use crate::{Config, RunOptions};

use super::data::FolderFlag;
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
    pub(crate) fn run(self, program: Option<&Path>, watcher: &Watcher) -> Result<()> {
        match self {
            Self::Init(arguments) => init::run(arguments),
            Self::Run(arguments) => run::run(arguments, watcher),
            Self::Report(arguments) => report::run(arguments, watcher),
            Self::Split(arguments) => split::run(arguments, watcher),
            Self::Slurm(arguments) => slurm::run(arguments, program, watcher),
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
    fn config(&self) -> Result<Config> {
        Ok(Config::read(&self.config)?)
    }

    fn options(&self) -> RunOptions {
        let options = RunOptions::new().data_dir(self.folder.folder().path());
        match &self.out {
            Some(out) => options.out(out),
            None => options,
        }
    }
}
