//! The commands that work on a model's probabilities, and the flags that `predict` takes from them.

mod calibrate;
mod decide;
mod evaluate;
mod flags;
mod merge;
mod tune;

pub(crate) use self::decide::print_summary;
pub(crate) use self::flags::{CalibrationFlag, OutputFlags, PolicyFlags};
use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Decide(Box<decide::Arguments>),
    Merge(Box<merge::Arguments>),
    Evaluate(Box<evaluate::Arguments>),
    Calibrate(Box<calibrate::Arguments>),
    Tune(Box<tune::Arguments>),
}

impl Command {
    pub(crate) fn run(self, watcher: &Watcher) -> Result<()> {
        match self {
            Self::Decide(arguments) => decide::run(*arguments, watcher),
            Self::Merge(arguments) => merge::run(*arguments, watcher),
            Self::Evaluate(arguments) => evaluate::run(*arguments, watcher),
            Self::Calibrate(arguments) => calibrate::run(*arguments, watcher),
            Self::Tune(arguments) => tune::run(*arguments, watcher),
        }
    }
}
