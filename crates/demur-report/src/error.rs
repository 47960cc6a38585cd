use std::path::PathBuf;

use demur_core::{Hint, Message, message};

const RUN: Hint = Hint::Workflow("run");

/// Why a result table could not be read, or a report or a chart could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No folder was given.
    #[error("there is nothing to report on: name the folder of at least one run")]
    NoFolders,
    /// A folder does not hold a run.
    #[error("{}", self.message().plain())]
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
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong, and in which row.
        problem: String,
    },
    /// The run was written by a later version.
    #[error("{}: this run has format {format}, which needs a newer demur", .path.display())]
    NewerFormat {
        /// The run's `run.json`.
        path: PathBuf,
        /// The format that it gives.
        format: u64,
    },
    /// The text is not a figure's width.
    #[error("{0:?} is not a width from 2 to 20 inches; give it with in, cm, mm or pt, as in \"3.3in\"")]
    Width(String),
    /// The control is no learner or rule of the runs.
    #[error("the control {control:?} is not among the results; choose one of {}", .known.join(", "))]
    Control {
        /// The name that was given.
        control: String,
        /// The names that would do.
        known: Vec<String>,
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

    pub(crate) fn drawing(error: impl ToString) -> Self {
        Self::Drawing(error.to_string())
    }
}
