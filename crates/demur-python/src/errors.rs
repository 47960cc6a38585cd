//! demur's errors as Python's exceptions, and its hints in Python's words.

use std::error::Error;
use std::io;

use demur::{Argument, Hint, Message};
use pyo3::{PyErr, import_exception};

import_exception!(demur._errors, ArgumentError);
import_exception!(demur._errors, DataError);
import_exception!(demur._errors, DemurError);
import_exception!(demur._errors, FileError);

/// Where the caller sets things.
#[derive(Clone, Copy)]
pub(crate) enum Wording {
    Keywords,
    /// In a config, apart from the folder to write to.
    Config,
}

impl Wording {
    pub(crate) fn word(self, message: &Message) -> String {
        message.worded(|hint| match (self, hint) {
            (_, Hint::Workflow("fit")) => "Classifier.fit()".into(),
            (_, Hint::Workflow(name)) => format!("demur.{name}()"),
            (_, Hint::Argument(Argument::Out)) => "`out=`".into(),
            (Self::Config, _) => hint.plain(),
            (_, Hint::Argument(Argument::Bounds)) => "predict_bounds()".into(),
            (_, Hint::Argument(Argument::Probabilities)) => "predict_proba()".into(),
            (_, Hint::Argument(Argument::Check)) => "demur.check()".into(),
            (_, Hint::Argument(Argument::Logits)) => "`logits=True`".into(),
            // An index without a name is a column without one.
            (_, Hint::Value(Argument::Id, name)) if name == "\"\"" => "`id=\"index\"`".into(),
            (_, Hint::Argument(argument)) => format!("`{}=`", keyword(*argument)),
            (_, Hint::Value(argument, value)) => format!("`{}={}`", keyword(*argument), literal(value)),
            (_, Hint::Setting(key, value)) => format!("`{key}={}`", literal(value)),
        })
    }

    pub(crate) fn exception(self, error: &demur::Error) -> PyErr {
        let message = self.word(&error.message());
        let mut causes = std::iter::successors(Some(error as &dyn Error), |&cause| cause.source());
        match error {
            _ if causes.any(|cause| cause.is::<io::Error>()) => FileError::new_err(message),
            demur::Error::Usage(_) => ArgumentError::new_err(message),
            demur::Error::Cancelled | demur::Error::Report(_) => DemurError::new_err(message),
            _ => DataError::new_err(message),
        }
    }
}

/// For `map_err`, outside a run.
pub(crate) fn exception(error: impl Into<demur::Error>) -> PyErr {
    Wording::Keywords.exception(&error.into())
}

/// For a value that is wrong whatever the data.
pub(crate) fn wrong_argument(fault: impl ToString) -> PyErr {
    ArgumentError::new_err(fault.to_string())
}

fn keyword(argument: Argument) -> &'static str {
    // scikit-learn's name, since it takes the groups themselves too.
    if argument == Argument::Group { "groups" } else { argument.name() }
}

fn literal(value: &str) -> String {
    match value {
        "true" => "True".into(),
        "false" => "False".into(),
        _ if value.parse::<f64>().is_ok() || value.starts_with('"') => value.into(),
        _ => format!("\"{value}\""),
    }
}
