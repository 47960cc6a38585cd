//! The flags that name a config and its folders.

use std::path::PathBuf;

use crate::cli::commands::data::FolderFlag;
use crate::cli::failure::Result;
use crate::{Config, RunOptions};

#[derive(clap::Args)]
pub(super) struct RunFlags {
    /// The experiment's TOML file; `demur init` writes one
    pub(super) config: PathBuf,

    /// The run's folder [default: results/NAME for NAME.toml]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,

    #[command(flatten)]
    pub(super) folder: FolderFlag,
}

impl RunFlags {
    pub(super) fn config(&self) -> Result<Config> {
        Ok(Config::read(&self.config)?)
    }

    pub(super) fn options(&self) -> RunOptions {
        let options = RunOptions::new().data_dir(self.folder.folder().path());
        match &self.out {
            Some(out) => options.out(out),
            None => options,
        }
    }
}
