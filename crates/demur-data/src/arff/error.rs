/// What is wrong with a piece of ARFF or label XML, and how to fix it.
///
/// `Display` gives the message alone. The caller, who knows the file and the line, says where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// The fault and its fix.
    pub message: String,
    /// The attribute concerned, if there is one.
    pub attribute: Option<String>,
    /// The line, from 1, where a whole document was read.
    pub line: Option<u64>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), attribute: None, line: None }
    }

    pub(crate) fn of(self, attribute: &str) -> Self {
        Self { attribute: Some(attribute.to_owned()), ..self }
    }
}

/// The start of `text` in quotes, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
