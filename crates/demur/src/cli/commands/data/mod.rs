//! The commands that work on data sets, and the flags that other commands take from them.

mod convert;
mod flags;
mod inspect;
mod sets;

pub(crate) use flags::{DataFlags, FolderFlag};

use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Inspect(Box<inspect::Arguments>),
    Convert(Box<convert::Arguments>),
    Data(sets::Arguments),
}

impl Command {
    pub(crate) fn run(self, watcher: &Watcher) -> Result<()> {
        match self {
            Self::Inspect(arguments) => inspect::run(*arguments, watcher),
            Self::Convert(arguments) => convert::run(*arguments, watcher),
            Self::Data(arguments) => sets::run(arguments, watcher),
        }
    }
}
