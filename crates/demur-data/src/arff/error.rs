use crate::{Error, Place};

/// What is wrong with a piece of ARFF, and how to fix it. The caller knows the file and the line.
pub(crate) struct SyntaxError {
    message: String,
    attribute: Option<String>,
}

impl SyntaxError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), attribute: None }
    }

    pub(super) fn of(self, attribute: &str) -> Self {
        Self { attribute: Some(attribute.to_owned()), ..self }
    }

    pub(crate) fn at(self, place: Place) -> Error {
        Place { column: self.attribute, ..place }.error(self.message)
    }
}
