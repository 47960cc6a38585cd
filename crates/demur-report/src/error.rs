use std::path::PathBuf;

use demur_core::{Hint, Message, message};

const RUN: Hint = Hint::Workflow("run");

/// Why a report or a chart could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No folder was given.
    #[error("there is nothing to report on: name the folder of at least one run")]
    NoFolders,
    /// A folder does not hold a run.
    #[error("{}", self.message().plain())]
    #[non_exhaustive]
    NotARun {
        /// The folder.
        folder: PathBuf,
        /// What is there instead.
        problem: String,
    },
    /// A folder was given twice.
    #[error("{} is named twice; name each run once", .0.display())]
    RepeatedFolder(PathBuf),
    /// A table could not be read at all.
    #[error(transparent)]
    Table(#[from] demur_data::Error),
    /// A file of the run does not hold what it should.
    #[error("{}", self.message().plain())]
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
    /// Drawing a figure or filling in the page failed.
    #[error("could not draw the report: {0}; this is a fault in demur")]
    Drawing(String),
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::NotARun { folder, problem } => {
                message![folder.display(), ": ", problem, "; name a folder that ", RUN, " wrote"]
            }
            Self::Malformed { path, problem } => {
                message![path.display(), ": ", problem, "; ", RUN, " writes this file again"]
            }
            Self::Table(error) => error.message(),
            _ => self.into(),
        }
    }

    /// The error for a path that is no folder, for a caller that must know before it writes anything there.
    #[doc(hidden)]
    pub fn not_a_folder(path: &std::path::Path) -> Self {
        Self::NotARun { folder: path.to_owned(), problem: "it is no folder".into() }
    }

    pub(crate) fn drawing(error: impl ToString) -> Self {
        Self::Drawing(error.to_string())
    }
}
