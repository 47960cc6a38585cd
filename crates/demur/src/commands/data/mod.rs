//! The commands that work on data sets, and the flags that other commands take from them.

mod convert;
mod flags;
mod inspect;
mod progress;
mod sets;

pub(crate) use flags::{DataFlags, FolderFlag};
pub(crate) use progress::DownloadProgress;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Inspect(inspect::Arguments),
    Convert(convert::Arguments),
    Data(sets::Arguments),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Inspect(arguments) => inspect::run(arguments),
            Self::Convert(arguments) => convert::run(arguments),
            Self::Data(arguments) => sets::run(arguments),
        }
    }
}
