use std::path::Path;

use crate::review::{Input, MergeOptions, Merged};
use demur_core::Observer;
use demur_decide::Answer;

use crate::Error;

/// Puts reviewers' answers into the decisions that they were asked about, and says who decided each label.
///
/// Each of `answers` is a filled-in [`ReviewSheet`](crate::ReviewSheet), or any table with an identifier and a
/// column for each label. An answer that cannot be read, belongs to no row, or contradicts another is an error.
pub fn merge<'a>(
    predictions: impl Into<Input<'a, Answer>>,
    answers: &[impl AsRef<Path>],
    options: &MergeOptions,
    observer: &dyn Observer,
) -> Result<Merged, Error> {
    let answers: Vec<&Path> = answers.iter().map(AsRef::as_ref).collect();
    Ok(crate::review::merge(predictions.into(), &answers, options, observer)?)
}
