use serde::Serialize;

use crate::Message;

/// Something that the user should know, and that stops nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// What is the matter, and what to do about it.
    pub message: Message,
}

/// What a [`Warning`] is about, for a program that treats some of them in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// A file could be read in more than one way.
    Reading,
    /// A format cannot hold all that was to be written in it.
    Writing,
    /// The data is of a kind that hurts training.
    Data,
    /// Rows or labels did not all line up with the truth.
    Matching,
    /// A cost is outside the range in which it changes decisions.
    Cost,
    /// New rows are unlike those that a policy was tuned on.
    Shift,
    /// Many rows have no label, and 0/0 counts as 0.
    ZeroDivision,
    /// A fit stopped before it converged.
    Convergence,
    /// A calibrator had little to learn from.
    Calibration,
    /// A job needs more memory than there is.
    Memory,
    /// One of demur's own files was changed or damaged.
    Files,
    /// A download failed, or a data set could not be had.
    Download,
}

impl Warning {
    /// A warning of this kind.
    pub fn new(kind: WarningKind, message: impl Into<Message>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The [plain](Message::plain) text of each warning.
    pub fn texts(warnings: &[Self]) -> Vec<String> {
        warnings.iter().map(|warning| warning.message.plain()).collect()
    }
}
