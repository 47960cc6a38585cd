/// Why a credal chain could not be fitted or used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is out of its range.
    #[error("`{name}` must be {expected}, not {value}")]
    #[non_exhaustive]
    Parameter {
        /// The parameter's name.
        name: &'static str,
        /// What it may be.
        expected: &'static str,
        /// What it was.
        value: String,
    },
    /// The features and the labels differ in length.
    #[error(
        "there are {features} rows of features and {labels} rows of labels; give one of each per instance"
    )]
    #[non_exhaustive]
    Rows {
        /// Rows of features.
        features: usize,
        /// Rows of labels.
        labels: usize,
    },
    /// The features to predict from are not those of the fit.
    #[error(
        "the chain was fitted on {fitted} features and was given {given}; give the same features, in order"
    )]
    #[non_exhaustive]
    Columns {
        /// Features in the fit.
        fitted: usize,
        /// Features given now.
        given: usize,
    },
}

impl Error {
    pub(crate) fn parameter(name: &'static str, expected: &'static str, value: impl std::fmt::Debug) -> Self {
        Self::Parameter { name, expected, value: format!("{value:?}") }
    }
}
