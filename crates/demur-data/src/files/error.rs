use std::io;
use std::path::{Path, PathBuf};

use demur_core::{Argument, Message, message};

/// Why a file could not be read or written. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused something.
    #[error("cannot {action} {}: {}", path.display(), explain(source))]
    Io {
        /// What was tried, such as "write".
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// An output has the path of an input.
    #[error("writing to {} would replace an input; name another file", path.display())]
    ReplacesInput {
        /// The output.
        path: PathBuf,
    },
    /// A result would replace a file that is not demur's.
    #[error("{}", self.message().plain())]
    NotOurs {
        /// The file.
        path: PathBuf,
    },
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::NotOurs { path } => message![
                path.display(),
                " exists and demur did not write it; move it away, or choose another folder with ",
                Argument::Out
            ],
            _ => self.into(),
        }
    }

    /// For `map_err` on a call that does `action` to `path`.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |source| Self::Io { action, path, source }
    }
}

/// What the system said, with the fix for the commonest causes.
pub fn explain(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder; check the path".into(),
        io::ErrorKind::IsADirectory => "it is a folder; name a file".into(),
        _ => error.to_string(),
    }
}
