//! Names in messages.

use std::collections::HashSet;
use std::path::Path;

use demur_core::{Argument, closest, message, quote, some_of};

use crate::Error;

/// "did you mean …?" or else a list, to end a message about an unknown name.
pub(crate) fn suggestion(name: &str, plural: &str, known: &[impl AsRef<str>]) -> String {
    match closest(name, known.iter().map(AsRef::as_ref)) {
        Some(close) => format!("did you mean {}?", quote(close)),
        None => format!("the {plural} are {}", some_of(known)),
    }
}

/// For a name that is given `what`, such as "a target", and is none of the `labels`.
pub(crate) fn no_label(name: &str, what: &str, labels: &[String]) -> String {
    format!("{} has {what}, but is not a label; {}", quote(name), suggestion(name, "labels", labels))
}

pub(crate) fn no_column(path: &Path, name: &str, named_by: Argument) -> Error {
    Error::file(path, message![format!("there is no column {}, which ", quote(name)), named_by, " names"])
}

/// How the labels that something was made for differ from those that it is given, if they do.
pub(crate) fn label_difference(made_for: &[String], given: &[String]) -> Option<String> {
    let outside = |these: &[String], those: &[String]| {
        let those: HashSet<_> = those.iter().collect();
        let names: Vec<_> = these.iter().filter(|name| !those.contains(name)).collect();
        (!names.is_empty()).then(|| some_of(&names))
    };
    match (outside(made_for, given), outside(given, made_for)) {
        (None, None) => None,
        (Some(lacking), _) => Some(format!("it has {lacking}, which the input lacks")),
        (_, Some(extra)) => Some(format!("it lacks {extra}")),
    }
}

/// For a policy that pins labels, and is given others.
pub(crate) fn other_labels(difference: &str) -> Error {
    Error::invalid(format!(
        "the policy was made for other labels: {difference}; make a policy for these labels"
    ))
}
