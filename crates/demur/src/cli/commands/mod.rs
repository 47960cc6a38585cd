//! One module for each command, in groups by what they work on.

mod completions;
mod data;
mod experiment;
mod model;
mod review;

use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;
use crate::cli::wording::Wording;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Experiment(experiment::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Model(model::Command),
    #[command(flatten)]
    Data(data::Command),
    Completions(completions::Arguments),
}

impl Command {
    pub(crate) fn wording(&self) -> Wording {
        if matches!(self, Self::Experiment(_)) { Wording::Config } else { Wording::Flags }
    }

    /// `whole` gives the whole command line, to complete in a shell.
    pub(crate) fn run(
        self,
        whole: fn() -> clap::Command,
        program: &[String],
        watcher: &Watcher,
    ) -> Result<()> {
        match self {
            Self::Experiment(command) => command.run(program, watcher),
            Self::Model(command) => command.run(watcher),
            Self::Review(command) => command.run(watcher),
            Self::Data(command) => command.run(watcher),
            Self::Completions(arguments) => completions::run(arguments, whole()),
        }
    }
}
