use ndarray::ArrayView2;

/// Why a loss, a penalty or a row of probabilities was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No loss has this name.
    #[error(
        "unknown loss {name:?}; {}the losses are hamming, subset, rank, f1 (or f2, f0.5, any beta), jaccard, \
         recall, specificity, precision, npv, gmean, informedness and markedness",
        did_you_mean(.closest)
    )]
    #[non_exhaustive]
    UnknownLoss {
        /// The name as given.
        name: String,
        /// The loss that it may be a misspelling of.
        closest: Option<&'static str>,
    },
    /// No penalty has this name.
    #[error(
        "unknown penalty {name:?}; {}the penalties are {}",
        did_you_mean(.closest),
        crate::PenaltyKind::names().join(", ")
    )]
    #[non_exhaustive]
    UnknownPenalty {
        /// The name as given.
        name: String,
        /// The penalty that it may be a misspelling of.
        closest: Option<&'static str>,
    },
    /// A setting has a value that it cannot take.
    #[error("{what} cannot be {value}; it must be {expected}")]
    #[non_exhaustive]
    Setting {
        /// Which setting.
        what: String,
        /// Its value, as text.
        value: String,
        /// What it may be.
        expected: &'static str,
    },
    /// A loss does not go together with something else that was asked for.
    #[error("{what} cannot be used with the loss {loss}; {mend}")]
    #[non_exhaustive]
    Unsupported {
        /// What was asked for.
        what: &'static str,
        /// The loss's name.
        loss: String,
        /// What to do instead.
        mend: &'static str,
    },
    /// The loss is not defined for so few labels.
    #[error("the loss {loss} needs at least {least} label{}, and got {labels}", if *.least == 1 { "" } else { "s" })]
    #[non_exhaustive]
    TooFewLabels {
        /// The loss's name.
        loss: String,
        /// How many labels there are.
        labels: usize,
        /// How many it needs.
        least: usize,
    },
    /// One row would take too long with so many labels.
    #[error(
        "the loss {loss} takes at most {limit} labels, and got {labels}; use fewer labels or a cheaper loss"
    )]
    #[non_exhaustive]
    TooManyLabels {
        /// The loss's name.
        loss: String,
        /// How many labels there are.
        labels: usize,
        /// How many it takes.
        limit: usize,
    },
    /// Two things that must be equally many are not.
    #[error("expected {expected} {what}, and got {found}")]
    #[non_exhaustive]
    Shape {
        /// What was counted.
        what: &'static str,
        /// How many there should be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A value is no probability.
    #[error(
        "the probability at row index {row}, label index {label} is {value}; it must lie between 0 and 1"
    )]
    #[non_exhaustive]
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
    #[non_exhaustive]
    Prediction {
        /// The row, from 0.
        row: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A cost was to be chosen, but there is nothing to choose it by.
    #[error("a cost cannot be chosen without {0}")]
    NothingToTune(&'static str),
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] demur_core::Cancelled),
}

fn did_you_mean(closest: &Option<&str>) -> String {
    closest.map(|name| format!("did you mean {name:?}? ")).unwrap_or_default()
}

impl Error {
    pub(crate) fn setting(what: impl Into<String>, value: impl ToString, expected: &'static str) -> Self {
        Self::Setting { what: what.into(), value: value.to_string(), expected }
    }
}

/// Checks on input, which demur-calibrate shares.
#[doc(hidden)]
impl Error {
    pub fn check_count(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Shape { what, expected, found }) }
    }

    /// Checks that the truth has the same shape as what it is compared with.
    pub fn check_truth<T>(truth: ArrayView2<'_, Option<bool>>, other: ArrayView2<'_, T>) -> Result<(), Self> {
        Self::check_count("rows of true labels", other.nrows(), truth.nrows())?;
        Self::check_count("true labels in a row", other.ncols(), truth.ncols())
    }

    /// Refuses a matrix of another width, or its first value that is no probability.
    pub fn check_matrix(probabilities: ArrayView2<'_, f64>, labels: usize) -> Result<(), Self> {
        Self::check_count("probabilities in a row", labels, probabilities.ncols())?;
        match probabilities.indexed_iter().find(|(_, p)| !(0.0..=1.0).contains(*p)) {
            Some(((row, label), &value)) => Err(Self::Probability { row, label, value }),
            None => Ok(()),
        }
    }

    /// Refuses the first value of this row that is no probability.
    pub(crate) fn check_probabilities(row: usize, values: &[f64]) -> Result<(), Self> {
        let valid = |p: &f64| (0.0..=1.0).contains(p);
        // Without an early exit the usual case is vectorised.
        if values.iter().fold(true, |all, p| all & valid(p)) {
            return Ok(());
        }
        let label = values.iter().take_while(|p| valid(p)).count();
        Err(Self::Probability { row, label, value: values[label] })
    }
}
