use std::fmt::Display;

use demur_core::LabelMatrix;
use ndarray::{ArrayView2, CowArray, Ix2};

/// Why a setting, a row of probabilities or a prediction was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A setting or a shape is wrong. The text says which, and what to do about it.
    #[error("{0}")]
    Invalid(String),
    /// A value is no probability.
    #[error(
        "the probability at row index {row}, label index {label} is {value}; it must lie between 0 and 1"
    )]
    Probability {
        /// The row, from 0.
        row: usize,
        /// The label, from 0.
        label: usize,
        /// The offending value.
        value: f64,
    },
    /// A row of answers cannot be scored.
    #[error("the prediction at row index {row} {problem}")]
    Prediction {
        /// The row, from 0.
        row: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] demur_core::Cancelled),
}

impl Error {
    #[cold]
    pub(crate) fn setting(what: impl Display, value: impl Display, expected: &str) -> Self {
        Self::Invalid(format!("{what} cannot be {value}; it must be {expected}"))
    }

    pub(crate) fn unsupported(what: &str, loss: impl Display, hint: &str) -> Self {
        Self::Invalid(format!("{what} cannot be used with the loss {loss}; {hint}"))
    }

    /// Refuses any other number of `what` than the one expected.
    #[inline]
    pub fn check_count(what: &str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::Invalid(format!("expected {expected} {what}, and got {found}")))
    }

    /// Checks that the truth has the same rows and labels as what it is compared with.
    pub(crate) fn check_truth(truth: (usize, usize), other: (usize, usize)) -> Result<(), Self> {
        Self::check_count("rows of true labels", other.0, truth.0)?;
        Self::check_count("true labels in a row", other.1, truth.1)
    }

    /// Refuses a matrix of another width, or its first value that is no probability.
    pub fn check_matrix(probabilities: ArrayView2<'_, f64>, labels: usize) -> Result<(), Self> {
        Self::check_listed(&probabilities.into(), labels)
    }

    /// The same for a matrix that may be sparse, in which a label that is not listed must have the probability 0.
    pub fn check_listed(probabilities: &LabelMatrix<'_, f64>, labels: usize) -> Result<(), Self> {
        Self::check_count("probabilities in a row", labels, probabilities.ncols())?;
        if let Some(value) = probabilities.rows().find_map(|row| row.unlisted().filter(|&p| p != 0.0)) {
            return Err(Self::setting("the probability of a label that is not listed", value, "0"));
        }
        let Some(position) = probabilities.values().iter().position(|p| !(0.0..=1.0).contains(p)) else {
            return Ok(());
        };
        let (row, label) = probabilities.place_of(position);
        Err(Self::Probability { row, label, value: probabilities.values()[position] })
    }

    /// Every row's probability of every label, for work that needs them all, unless sparse rows would grow too large.
    pub fn check_dense<'a>(probabilities: &'a LabelMatrix<'_, f64>) -> Result<CowArray<'a, f64, Ix2>, Self> {
        /// They take 2 GB.
        const MAX_VALUES: usize = 250_000_000;
        let (rows, labels) = (probabilities.nrows(), probabilities.ncols());
        if probabilities.is_sparse() && rows.saturating_mul(labels) > MAX_VALUES {
            return Err(Self::Invalid(format!(
                "this needs a probability for each of {rows} rows and {labels} labels, listed or not, and the limit is \
                 {MAX_VALUES}; give fewer rows"
            )));
        }
        Ok(probabilities.to_dense())
    }

    /// Refuses the first value of a single row that is no probability.
    pub(crate) fn check_probabilities(values: &[f64]) -> Result<(), Self> {
        let valid = |p: &f64| (0.0..=1.0).contains(p);
        // Without an early exit the usual case is vectorised.
        if values.iter().fold(true, |all, p| all & valid(p)) {
            return Ok(());
        }
        let label = values.iter().take_while(|p| valid(p)).count();
        Err(Self::Probability { row: 0, label, value: values[label] })
    }
}
