use crate::review::{Frontiers, Input, Policy, TruthSource};
use demur_core::Observer;
use demur_decide::PenaltyKind;

use crate::recorder::Recorder;
use crate::{Error, ReadOptions};

/// For each of `penalties`, the loss on the decided labels against the share that goes to review, over all costs.
///
/// `policy` gives the loss, and any open cost and calibration. Rows and labels are matched as in
/// [`evaluate`](crate::evaluate).
pub fn frontiers<'a, 'b>(
    probabilities: impl Into<Input<'a, f64>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    penalties: &[PenaltyKind],
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Frontiers, Error> {
    let (probabilities, truth) = (probabilities.into(), truth.into());
    let recorder = Recorder::new(observer);
    let dataset = options.named_truth(truth, probabilities.path(), &recorder)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let ReadOptions { data, scale, .. } = options;
    let mut frontiers =
        crate::review::frontiers(probabilities, *scale, truth, data, policy, penalties, &recorder)?;
    frontiers.warnings = recorder.warnings();
    Ok(frontiers)
}
