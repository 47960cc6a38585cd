//! The commands that make and use a saved model.

mod fit;
mod predict;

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
