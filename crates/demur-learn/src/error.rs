use demur_core::{Cancelled, Labels};

/// Why a learner could not be set up or trained, or a classifier could not predict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A parameter is out of range.
    #[error("`{name}` must be {expected}, not {value}")]
    Parameter {
        /// Its name in a config, such as `c`.
        name: &'static str,
        /// What is allowed.
        expected: &'static str,
        /// What was given.
        value: String,
    },
    /// The data does not suit the learner, or an adapted classifier failed on it.
    #[error("{0}")]
    Data(String),
    /// An error of linfa's own, which its `Fit` trait must be able to carry.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
    /// The observer stopped the training.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    pub(crate) fn parameter(name: &'static str, expected: &'static str, value: impl std::fmt::Debug) -> Self {
        Self::Parameter { name, expected, value: format!("{value:?}") }
    }

    /// Refuses training data that is empty, or whose labels are not for `rows` rows of features.
    pub fn check_training_rows(rows: usize, labels: &Labels) -> Result<(), Self> {
        let message = match (labels.rows(), labels.count()) {
            (labelled, _) if labelled != rows => {
                format!("there are {rows} rows of features and {labelled} rows of labels; give each row both")
            }
            (0, count) | (_, count @ 0) => {
                format!("the training data has {rows} rows and {count} labels; it needs at least one of each")
            }
            _ => return Ok(()),
        };
        Err(Self::Data(message))
    }

    pub(crate) fn check_width(trained: usize, given: usize) -> Result<(), Self> {
        if trained == given {
            return Ok(());
        }
        Err(Self::Data(format!(
            "the rows have {given} features, but the classifier was trained on {trained}; give it the same ones"
        )))
    }
}
