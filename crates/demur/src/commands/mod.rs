//! One module for each command, in groups by what they work on.

mod completions;
mod data;
mod experiment;
mod model;
mod review;

use std::path::{Path, PathBuf};

use crate::console::Usage;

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

/// It is wrong usage if one of the outputs would replace one of the inputs.
fn keep_apart<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), Usage> {
    let inputs: Vec<&Path> = inputs.into_iter().map(PathBuf::as_path).collect();
    let check = |output: &PathBuf| demur_files::refuse_overwrite(output, &inputs);
    outputs.into_iter().try_for_each(check).map_err(|error| Usage(error.to_string()))
}
