use std::io;
use std::path::{Path, PathBuf};

use demur_core::{Cancelled, Message, Warning, WarningKind, message};
pub(crate) use demur_core::{quote, some_of};

/// Why data could not be read, written or found. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused to read or write. A closed pipe is one of these.
    #[error("cannot {action} {}: {}", path.display(), explain(source))]
    Io {
        /// What was tried, such as "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{}", self.message().plain())]
    Content {
        /// Where the fault is.
        place: Box<Place>,
        /// The fault and its fix.
        message: Message,
    },
    /// Options or arguments are wrong in themselves, or name no data set.
    #[error("{0}")]
    Invalid(String),
    /// An output has the path of an input.
    #[error("writing to {} would replace an input; name another file", path.display())]
    ReplacesInput {
        /// The output.
        path: PathBuf,
    },
    /// A file is not on this machine, and cannot be downloaded.
    #[error("{reason}")]
    Unavailable {
        /// What went wrong at each address.
        reason: String,
        /// The HTTP status with which the last address refused, if it did.
        status: Option<u16>,
    },
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::Content { place, message } => message![place, ": ", message.clone()],
            _ => self.into(),
        }
    }

    /// For `map_err` on a call that does `action` to `path`.
    pub fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// The same error, with a remark on what may have caused it.
    pub(crate) fn remarking(self, remark: Option<&Message>) -> Self {
        match (self, remark) {
            (Self::Content { place, message }, Some(remark)) => {
                place.error(message![message, " (", remark.clone(), ")"])
            }
            (error, _) => error,
        }
    }
}

/// What the system said, with the fix for the commonest causes.
fn explain(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder; check the path".into(),
        io::ErrorKind::IsADirectory => "it is a folder; name a file".into(),
        _ => error.to_string(),
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, or "standard input".
    pub path: PathBuf,
    /// The line of a text file, from 1.
    pub line: Option<u64>,
    /// The row, from 1, where there are no lines.
    pub row: Option<u64>,
    /// The name of the column or attribute.
    pub column: Option<String>,
}

impl Place {
    pub(crate) fn file(path: &Path) -> Self {
        Self { path: path.to_owned(), line: None, row: None, column: None }
    }

    pub(crate) fn line(path: &Path, line: u64) -> Self {
        Self { line: Some(line), ..Self::file(path) }
    }

    pub(crate) fn row(path: &Path, row: u64) -> Self {
        Self { row: Some(row), ..Self::file(path) }
    }

    pub(crate) fn column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }

    pub(crate) fn error(self, message: impl Into<Message>) -> Error {
        Error::Content { place: Box::new(self), message: message.into() }
    }

    pub(crate) fn warning(self, message: impl Into<Message>) -> Warning {
        Warning::new(WarningKind::Reading, message![self, ": ", message.into()])
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(row) = self.row {
            write!(f, ", row {row}")?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {}", quote(column))?;
        }
        Ok(())
    }
}
