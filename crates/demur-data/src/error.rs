use std::io;
use std::path::{Path, PathBuf};

/// Why data could not be read, written or found. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused to read or write. A closed pipe is one of these.
    #[error("cannot {action} {}: {}", path.display(), explain(source))]
    #[non_exhaustive]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{place}: {message}")]
    #[non_exhaustive]
    Content {
        /// Where the fault is.
        place: Box<Place>,
        /// The fault and its mend.
        message: String,
    },
    /// Options or arguments are wrong in themselves, whatever a file holds.
    #[error("{0}")]
    Invalid(String),
    /// A name is neither a file, nor in the data folder, nor in the catalogue.
    #[error("{0}")]
    UnknownDataset(String),
    /// A catalogue set is not on this machine, and cannot be downloaded.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    pub(crate) fn reading(path: &Path, source: io::Error) -> Self {
        Self::Io { action: "read", path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path, source: io::Error) -> Self {
        Self::Io { action: "write", path: path.to_owned(), source }
    }
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder; check the path".into(),
        io::ErrorKind::IsADirectory => "it is a folder; name a file".into(),
        _ => error.to_string(),
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

    pub(crate) fn column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }

    pub(crate) fn error(self, message: impl ToString) -> Error {
        Error::Content { place: Box::new(self), message: message.to_string() }
    }

    pub(crate) fn arff_error(self, error: demur_arff::Error) -> Error {
        Self { line: error.line.or(self.line), column: error.attribute, ..self }.error(error.message)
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
        self.column.iter().try_for_each(|column| write!(f, ", column {}", quote(column)))
    }
}

/// A user's text in quotes, for a message: short, and with nothing in it that could steer a terminal.
pub fn quote(text: &str) -> String {
    let mut shown = String::from('"');
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == 80 => return shown + "…\"",
            _ if character.is_control() => shown.extend(character.escape_debug()),
            _ => shown.push(character),
        }
    }
    shown + "\""
}

/// The first few of `names` in quotes, and how many more there are.
pub fn some_of<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quote(name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
