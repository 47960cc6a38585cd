use std::path::Path;

use demur_core::{Cancelled, Message, message};

#[cfg(feature = "cli")]
pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// Why a workflow failed. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments contradict each other, whatever the files hold.
    #[error("{}", .0.plain())]
    Usage(Message),
    /// The observer stopped the work.
    #[error("{}", Cancelled)]
    Cancelled,
    /// A file or a data set could not be read or written.
    #[error(transparent)]
    Data(demur_data::Error),
    /// The data does not suit what was asked of it, or the work on it failed.
    #[error("{}", .0.plain())]
    Invalid(Message),
    /// A report or a figure could not be made.
    #[error(transparent)]
    Report(#[from] demur_report::Error),
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::Usage(message) | Self::Invalid(message) => message.clone(),
            Self::Cancelled => Cancelled.into(),
            Self::Data(error) => error.message(),
            Self::Report(error) => error.message(),
        }
    }

    pub(crate) fn invalid(message: impl Into<Message>) -> Self {
        Self::Invalid(message.into())
    }

    /// A file that does not hold what it should, or does not line up with another.
    pub(crate) fn file(path: &Path, fault: impl Into<Message>) -> Self {
        Self::Invalid(message![path.display(), ": ", fault.into()])
    }

    pub(crate) fn usage(message: impl Into<Message>) -> Self {
        Self::Usage(message.into())
    }
}

// Cancelling, wrong usage and a fault in a file are each one variant here, however deep they arose.

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<demur_data::Error> for Error {
    fn from(error: demur_data::Error) -> Self {
        match error {
            demur_data::Error::Cancelled(_) => Self::Cancelled,
            demur_data::Error::ReplacesInput { .. } => Self::Usage(error.message()),
            other => Self::Data(other),
        }
    }
}

macro_rules! from_libraries {
    ($($library:ident),*) => {$(
        impl From<$library::Error> for Error {
            fn from(error: $library::Error) -> Self {
                match error {
                    $library::Error::Cancelled(_) => Self::Cancelled,
                    other => Self::invalid(other),
                }
            }
        }
    )*};
}
from_libraries!(demur_decide, demur_learn, demur_vision);
