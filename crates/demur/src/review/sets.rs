//! Deciding from a joint model's weighted label sets.

use demur_core::{LabelSets, Observer, Warning, WarningKind};

use super::{DecisionWriter, Outputs, Summary};
use crate::Error;
use crate::context::Context;
use crate::policy::Policy;

/// [`decide_to`](crate::decide_to) for rows of label sets, whose labels have these names.
///
/// Under any loss but Hamming, predictions come from [a search](demur_decide::Profiler::profile_distribution). A policy
/// that was tuned or has a calibration decides from the sets' marginals, with a warning.
pub fn decide_sets(
    sets: &LabelSets,
    labels: &[String],
    policy: &Policy,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    demur_decide::Error::check_count("names of labels", sets.dim().1, labels.len())?;
    let context = &Context::new(observer);
    context.add_inputs(policy.files());
    outputs.refuse_overwrite(context)?;
    let mut writer = DecisionWriter::create(Some(policy), labels, 0, &[], outputs, context)?;
    let (decider, marginals) = (writer.decider(), sets.marginals().into());
    writer.append(if takes_dependence(policy, context) {
        decider.decide_sets(Vec::new(), &marginals, sets, context)?
    } else {
        decider.decide(Vec::new(), &marginals)?
    })?;
    writer.finish(context)
}

/// Whether the policy decides from what a model knows of labels that go together.
///
/// Hamming loss needs only the marginals. A policy that was tuned, or has a calibration, was made from those alone, so
/// its cost and its guarantee hold only for decisions that are made from them.
pub(crate) fn takes_dependence(policy: &Policy, observer: &dyn Observer) -> bool {
    if policy.loss.is_hamming() {
        return false;
    }
    let is_for_marginals = policy.labels.is_some() || policy.calibration.is_some();
    if is_for_marginals {
        let message = "the policy was tuned or calibrated on each label's probability, so it decides from those alone, \
                       and not from what the model knows of labels that go together";
        observer.warn([&Warning::new(WarningKind::Calibration, message)]);
    }
    !is_for_marginals
}
