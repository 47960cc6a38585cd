use demur_core::{Cancelled, Message};

use crate::calibrate::Method;

/// Why a calibrator could not be fitted or used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No method has this name.
    #[error(
        "unknown calibration method {}; {}the methods are {}",
        demur_core::quote(.name),
        .closest.map(|name| format!("did you mean {name:?}? ")).unwrap_or_default(),
        Method::ALL.map(Method::name).join(", ")
    )]
    #[non_exhaustive]
    UnknownMethod {
        /// The name as given.
        name: String,
        /// The method that it may be a misspelling of.
        closest: Option<&'static str>,
    },
    /// No row has a label whose truth is known.
    #[error("a calibrator cannot be fitted without a row whose true labels are known")]
    NoTruth,
    /// The joint method was named for more labels than it takes.
    #[error("the joint calibrator takes at most {limit} labels, and got {labels}; use platt or auto")]
    #[non_exhaustive]
    TooManyLabels {
        /// How many labels there are.
        labels: usize,
        /// How many it takes.
        limit: usize,
    },
    /// A new order of the labels does not name each of them once.
    #[error("an order of a calibrator's {0} labels must hold each index below that once")]
    Order(usize),
    /// The probabilities, the truth, a loss or a penalty was refused.
    #[error(transparent)]
    Input(#[from] crate::Error),
    /// The observer stopped the fit.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// What is wrong, for a front end to word.
    pub fn message(&self) -> Message {
        self.to_string().into()
    }
}
