use std::path::{Path, PathBuf};

use demur_core::{Cancelled, Message, message};

/// Why files could not be turned into decisions, scores or a policy. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table could not be read or written.
    #[error("{0}")]
    Data(#[from] demur_data::Error),
    /// A loss, a penalty or a target does not suit the labels.
    #[error("{0}")]
    Decide(#[source] demur_decide::Error),
    /// A file does not hold what it should, or does not line up with another.
    #[error("{}", self.message().plain())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: Option<usize>,
        /// The fault and its fix.
        message: String,
        /// The same, with its hints as types.
        typed_message: Message,
    },
    /// A policy pins labels, and the probabilities have others.
    #[error("the policy was made for other labels: {0}; make a policy for these labels")]
    OtherLabels(String),
    /// A label or an identifier has the name of a column that the output adds.
    #[error("{what} is named {name:?}, as a column of the output is; rename it")]
    #[non_exhaustive]
    ReservedName {
        /// "a label" or "an identifier".
        what: String,
        /// The name.
        name: String,
    },
    /// Options contradict each other, whatever the files hold.
    #[error("{0}")]
    Options(String),
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::Data(error) => error.message(),
            Self::File { path, line, typed_message, .. } => {
                let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
                message![path.display(), line, ": ", typed_message.clone()]
            }
            _ => self.into(),
        }
    }

    pub(crate) fn file(path: &Path, message: impl Into<Message>) -> Self {
        Self::at(path, None, message)
    }

    pub(crate) fn at(path: &Path, line: Option<usize>, message: impl Into<Message>) -> Self {
        let typed_message = message.into();
        Self::File { path: path.to_owned(), line, message: typed_message.plain(), typed_message }
    }
}

impl From<demur_decide::Error> for Error {
    fn from(error: demur_decide::Error) -> Self {
        match error {
            demur_decide::Error::Cancelled(cancelled) => Self::Cancelled(cancelled),
            other => Self::Decide(other),
        }
    }
}

/// "did you mean …?" or else a list, to end a message about an unknown name.
pub(crate) fn suggestion(name: &str, plural: &str, known: &[impl AsRef<str>]) -> String {
    match demur_core::closest(name, known.iter().map(AsRef::as_ref)) {
        Some(close) => format!("did you mean {}?", demur_core::quote(close)),
        None => format!("the {plural} are {}", demur_core::some_of(known)),
    }
}

/// How the labels that something was made for differ from those that it is given, if they do.
pub(crate) fn label_difference(made_for: &[String], given: &[String]) -> Option<String> {
    let outside = |these: &[String], those: &[String]| {
        let those: std::collections::HashSet<_> = those.iter().collect();
        let names: Vec<_> = these.iter().filter(|name| !those.contains(name)).collect();
        (!names.is_empty()).then(|| demur_core::some_of(&names))
    };
    match (outside(made_for, given), outside(given, made_for)) {
        (None, None) => None,
        (Some(lacking), _) => Some(format!("it has {lacking}, which the input lacks")),
        (_, Some(extra)) => Some(format!("it lacks {extra}")),
    }
}
