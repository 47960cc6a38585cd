//! The commands that make and use a saved model.

mod fit;
mod predict;

use std::path::Path;

use crate::console::Usage;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Fit(Box<fit::Arguments>),
    Predict(Box<predict::Arguments>),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Fit(arguments) => fit::run(*arguments),
            Self::Predict(arguments) => predict::run(*arguments),
        }
    }
}

/// Refuses an output that would replace one of the inputs.
fn keep_apart(output: &Path, inputs: &[&Path]) -> Result<(), Usage> {
    let Some(target) = output.canonicalize().ok().filter(|path| path.is_file()) else { return Ok(()) };
    match inputs.iter().find(|input| input.canonicalize().is_ok_and(|path| path == target)) {
        Some(input) => {
            Err(Usage(format!("the output would replace {}; give it another name", input.display())))
        }
        None => Ok(()),
    }
}
