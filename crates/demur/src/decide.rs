use crate::review::{Decisions, Input, Outputs, Policy, Summary};
use demur_core::Observer;
use demur_decide::Answer;

use crate::{Error, ReadOptions};

/// Gives each row the partial prediction with the least expected loss under `policy`.
pub fn decide<'a>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Decisions, Error> {
    decide_as(probabilities, policy, options, |answer| answer, observer)
}

/// [`decide`], with each answer as `code` gives it. One byte for each takes an eighth of the memory.
pub fn decide_as<'a, A: Copy + Send + Sync>(
    probabilities: impl Into<Input<'a, f64>>,
    policy: &Policy,
    options: &ReadOptions,
    code: impl Fn(Answer) -> A + Sync,
    observer: &dyn Observer,
) -> Result<Decisions<A>, Error> {
    Ok(crate::review::decisions(probabilities.into(), &options.data, options.scale, policy, code, observer)?)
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
    Ok(crate::review::decide_to(
        probabilities.into(),
        &options.data,
        options.scale,
        policy,
        outputs,
        observer,
    )?)
}
