//! One module for each command, in groups by what they work on.

mod completions;
mod data;
mod experiment;
mod model;
mod review;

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
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Experiment(command) => command.run(),
            Self::Model(command) => command.run(),
            Self::Review(command) => command.run(),
            Self::Data(command) => command.run(),
            Self::Completions(arguments) => completions::run(arguments),
        }
    }
}
