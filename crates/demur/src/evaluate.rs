use crate::review::{Checked, Evaluated, Input, Policy, TruthSource};
use demur_core::Observer;
use demur_decide::Answer;

use crate::recorder::Recorder;
use crate::{Error, ReadOptions};

/// Scores partial predictions against the truth, overall and for each label.
///
/// The truth's path may be a data set's name too. Labels are matched by name, and rows by identifier where both
/// sides have one. Under a policy that is not [priced](Policy::is_priced), abstentions cost nothing.
pub fn evaluate<'a, 'b>(
    predictions: impl Into<Input<'a, Answer>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Evaluated, Error> {
    let (predictions, truth) = (predictions.into(), truth.into());
    let recorder = Recorder::new(observer);
    let dataset = options.named_truth(truth, predictions.path(), &recorder)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let mut evaluated = crate::review::evaluate_input(
        predictions,
        &options.abstain_as,
        truth,
        &options.data,
        policy,
        &recorder,
    )?;
    evaluated.warnings = recorder.warnings();
    Ok(evaluated)
}

/// Tests the targets that `policy` was certified for, on its decisions for new rows.
///
/// The truth is the output of [`merge`](crate::merge), of which only the audit is used, or any table with the true
/// labels of all rows or of a random sample. A [broken](crate::Status::Broken) target is no error.
pub fn check<'a, 'b>(
    predictions: impl Into<Input<'a, Answer>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Checked, Error> {
    let (predictions, truth) = (predictions.into(), truth.into());
    let recorder = Recorder::new(observer);
    let dataset = options.named_truth(truth, predictions.path(), &recorder)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let mut checked =
        crate::review::check(predictions, &options.abstain_as, truth, &options.data, policy, &recorder)?;
    checked.warnings = recorder.warnings();
    Ok(checked)
}
