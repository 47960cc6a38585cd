use demur_core::{Cancelled, Message};

/// A learner's option that is unknown or out of range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct OptionError {
    /// The key at fault, so that a caller can point at where it was written.
    pub key: String,
    /// What is wrong, and how to fix it.
    pub message: String,
}

impl OptionError {
    pub(crate) fn new(key: &str, message: impl ToString) -> Self {
        Self { key: key.to_owned(), message: message.to_string() }
    }
}

/// Why a model could not be fitted, used, saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is wrong.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// Binary relevance or a chain failed.
    #[error(transparent)]
    Learn(#[from] demur_learn::Error),
    /// The calibrator could not be fitted or applied.
    #[error(transparent)]
    Calibrate(#[from] demur_decide::Error),
    /// The training rows cannot be dealt into inner folds.
    #[error("`select` and `calibrate` need inner folds; {0}")]
    InnerFolds(&'static str),
    /// The features could not be encoded.
    #[error(transparent)]
    Features(#[from] demur_core::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] demur_data::Error),
    /// The fit would not fit in memory.
    #[error(
        "{learner} on {rows} rows would need about {} of memory, and {} is available; {mend}",
        size(*needed),
        size(*available)
    )]
    #[non_exhaustive]
    Memory {
        /// The learner's name.
        learner: String,
        /// The training rows.
        rows: usize,
        /// The estimated peak, in bytes.
        needed: u64,
        /// What the machine has free, in bytes.
        available: u64,
        /// What to do about it.
        mend: &'static str,
    },
    /// The features to predict from are not those of the fit.
    #[error(
        "feature {position} is {given}, where the model has {fitted}; give the model's features, in its order"
    )]
    #[non_exhaustive]
    Columns {
        /// The first position that differs, from 1.
        position: usize,
        /// What the model has there.
        fitted: String,
        /// What was given there.
        given: String,
    },
    /// The model was asked for probabilities and has bounds, or the reverse.
    #[error("a {learner} model gives {gives}, not {asked}")]
    #[non_exhaustive]
    Output {
        /// The learner's name.
        learner: String,
        /// What it can give.
        gives: &'static str,
        /// What was asked for.
        asked: &'static str,
    },
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// The whole message, with its hints as types.
    pub fn message(&self) -> Message {
        match self {
            Self::File(error) => error.message(),
            _ => self.into(),
        }
    }
}

fn size(bytes: u64) -> String {
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    if mebibytes < 1024.0 { format!("{mebibytes:.1} MiB") } else { format!("{:.1} GiB", mebibytes / 1024.0) }
}
