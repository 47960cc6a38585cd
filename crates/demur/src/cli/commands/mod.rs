//! The commands, each with its flags and help.

mod data;
mod decide;
mod evaluate;
mod experiment;
mod learn;
mod tune;

use crate::cli::watcher::Watcher;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Fit(Box<learn::Fit>),
    Predict(Box<decide::Predict>),
    Decide(Box<decide::Decide>),
    Calibrate(Box<learn::Calibrate>),
    Tune(Box<tune::Tune>),
    Merge(Box<decide::Merge>),
    Evaluate(Box<evaluate::Evaluate>),
    #[command(flatten)]
    Experiment(experiment::Command),
    Inspect(Box<data::Inspect>),
    Convert(Box<data::Convert>),
    /// List, download or generate data sets
    #[command(subcommand, after_help = "Example:\n  demur data fetch emotions scene")]
    Data(data::Command),
    /// Print a script that completes demur's commands in your shell
    #[command(
        after_help = "Example:\n  demur completions bash > ~/.local/share/bash-completion/completions/demur"
    )]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn takes_config(&self) -> bool {
        matches!(self, Self::Experiment(_))
    }

    /// Gives the exit status. `whole` gives the whole command line, to complete in a shell.
    pub(crate) fn run(
        self,
        whole: fn() -> clap::Command,
        program: &[String],
        watcher: &Watcher,
    ) -> Result<u8> {
        match self {
            Self::Fit(command) => command.run(watcher)?,
            Self::Predict(command) => command.run(watcher)?,
            Self::Decide(command) => command.run(watcher)?,
            Self::Calibrate(command) => command.run(watcher)?,
            Self::Tune(command) => command.run(watcher)?,
            Self::Merge(command) => command.run(watcher)?,
            Self::Evaluate(command) => return command.run(watcher),
            Self::Experiment(command) => command.run(program, watcher)?,
            Self::Inspect(command) => command.run(watcher)?,
            Self::Convert(command) => command.run(watcher)?,
            Self::Data(command) => command.run(watcher)?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut whole(), "demur", &mut script);
                watcher.print(String::from_utf8_lossy(&script).trim_end())?;
            }
        }
        Ok(0)
    }
}
