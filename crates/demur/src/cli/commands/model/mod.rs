//! The commands that make and use a saved model.

mod fit;
mod predict;

use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Fit(Box<fit::Arguments>),
    Predict(Box<predict::Arguments>),
}

impl Command {
    pub(crate) fn run(self, watcher: &Watcher) -> Result<()> {
        match self {
            Self::Fit(arguments) => fit::run(*arguments, watcher),
            Self::Predict(arguments) => predict::run(*arguments, watcher),
        }
    }
}
