use std::path::Path;

use demur_core::{Hint, Message, message};

const RUN: Hint = Hint::Workflow("run");

/// Why a result table could not be read, or a report or a chart could not be made.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.plain())]
pub struct Error(Message);

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        self.0.clone()
    }

    pub(crate) fn new(message: impl Into<Message>) -> Self {
        Self(message.into())
    }

    pub(crate) fn not_a_run(folder: &Path, problem: impl ToString) -> Self {
        Self(message![folder.display(), ": ", problem, "; name a folder that ", RUN, " wrote"])
    }

    /// A file of the run does not hold what it should.
    pub(crate) fn malformed(path: &Path, problem: impl ToString) -> Self {
        Self(message![path.display(), ": ", problem, "; ", RUN, " writes this file again"])
    }

    pub(crate) fn drawing(error: impl ToString) -> Self {
        Self(message!["could not draw the report: ", error, "; this is a fault in demur"])
    }
}

impl From<demur_data::Error> for Error {
    fn from(error: demur_data::Error) -> Self {
        Self(error.message())
    }
}
