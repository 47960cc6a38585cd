use demur_core::{Cancelled, Message, message};
use std::io;
use std::path::{Path, PathBuf};

/// Why an experiment could not be planned, trained or scored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something that a line of the config says cannot be done.
    #[error("{}, line {line}: {message}", path.display())]
    #[non_exhaustive]
    Config {
        /// The config.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// The fault and its fix.
        message: String,
        /// The same, with its hints as types.
        typed_message: Message,
    },
    /// An argument, or a file that it names, is wrong.
    #[error("{0}")]
    Argument(String),
    /// The system refused something.
    #[error("cannot {action} {}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// Slurm did not take the jobs.
    #[error("could not submit {}: {message}\nRun that script on a machine where sbatch works", script.display())]
    #[non_exhaustive]
    Slurm {
        /// The submitting script.
        script: PathBuf,
        /// What it said.
        message: String,
    },
    /// A file could not be read or written.
    #[error(transparent)]
    Data(#[from] demur_data::Error),
    /// A model could not be fitted.
    #[error(transparent)]
    Model(#[from] crate::model::Error),
    /// A network could not be trained.
    #[error(transparent)]
    Vision(#[from] demur_vision::Error),
    /// A file of ready probabilities could not be read.
    #[error(transparent)]
    Review(#[from] crate::review::Error),
    /// Predictions could not be scored.
    #[error(transparent)]
    Decide(#[from] demur_decide::Error),
    /// The observer stopped the work. The jobs that had finished are in the store.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::Config { path, line, typed_message, .. } => {
                message![format!("{}, line {line}: ", path.display()), typed_message.clone()]
            }
            Self::Data(error) => error.message(),
            Self::Model(error) => error.message(),
            Self::Review(error) => error.message(),
            _ => self.into(),
        }
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |source| Self::Io { action, path, source }
    }
}
