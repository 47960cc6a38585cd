use demur_core::Observer;
use demur_review::{Decisions, Input, Outputs, Policy, Summary};

use crate::{Error, ReadOptions};

/// Gives each row the partial prediction with the least expected loss under `policy`.
pub fn decide<'a>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Decisions, Error> {
    Ok(demur_review::decisions(probabilities.into(), &options.data, options.scale, policy, observer)?)
}

/// [`decide`], into a table of decisions and a review queue.
///
/// A file's rows stream through, so memory does not grow with it. If anything fails, no file is changed.
pub fn decide_to<'a>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    Ok(demur_review::decide_to(
        probabilities.into(),
        &options.data,
        options.scale,
        policy,
        outputs,
        observer,
    )?)
}
