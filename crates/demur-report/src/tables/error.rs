use std::path::PathBuf;

use demur_core::Message;

/// Why a result file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table could not be read at all.
    #[error(transparent)]
    Table(#[from] demur_data::Error),
    /// A file does not hold what it should.
    #[error("{}: {problem}", .path.display())]
    #[non_exhaustive]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong, and in which row.
        problem: String,
    },
    /// The run was written by a later version.
    #[error("{}: this run has format {format}, which needs a newer demur", .path.display())]
    #[non_exhaustive]
    NewerFormat {
        /// The run's `run.json`.
        path: PathBuf,
        /// The format that it gives.
        format: u64,
    },
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::Table(error) => error.message(),
            _ => self.into(),
        }
    }
}
