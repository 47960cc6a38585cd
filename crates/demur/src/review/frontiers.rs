//! What each penalty can achieve on held-out rows, over all its costs.

use demur_core::{LabelSets, Observer};
use demur_decide::{Cost, Frontier, PenaltyKind, Sweep};
use serde::Serialize;

use super::takes_dependence;
use crate::Error;
use crate::context::Context;
use crate::matching::held_out::HeldOut;
use crate::matching::{Array, Input, ReadOptions, TruthSource};
use crate::policy::Policy;

/// The exact frontiers of some penalties on the same rows.
#[derive(Clone, Debug, Serialize)]
pub struct Frontiers {
    /// The name of the base loss.
    pub loss: String,
    /// One for each penalty, in the order given.
    pub frontiers: Vec<Frontier>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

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
    trace(probabilities.into(), None, truth.into(), policy, penalties, options, observer)
}

/// [`frontiers`] for a joint model's label sets, whose rows are those of the truth, in its order. So are their labels,
/// unless they are named.
pub fn frontiers_of_sets<'a>(
    sets: &LabelSets,
    labels: Option<&[String]>,
    truth: impl Into<TruthSource<'a>>,
    policy: &Policy,
    penalties: &[PenaltyKind],
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Frontiers, Error> {
    let marginals = sets.marginals();
    let array = labels.into_iter().fold(Array::new(marginals.view()), Array::labels);
    trace(array.into(), Some(sets), truth.into(), policy, penalties, options, observer)
}

fn trace(
    probabilities: Input<'_, f64>,
    sets: Option<&LabelSets>,
    truth: TruthSource<'_>,
    policy: &Policy,
    penalties: &[PenaltyKind],
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Frontiers, Error> {
    if policy.is_priced() || policy.has_safeguards() {
        let fault = "a frontier runs over all costs, so it takes no abstention costs, cap, thresholds or limit on applied \
                     labels";
        return Err(Error::usage(fault));
    }
    let context = &Context::new(observer);
    let HeldOut { labels, probabilities, aligned, .. } =
        HeldOut::read(probabilities, truth, policy.labels.as_deref(), None, options, context)?;
    let truth = aligned.truth;
    context.warn_all(policy.zero_division_warning(truth.view()));

    let (loss, _) = policy.resolve(&labels)?;
    let mut sweep = Sweep {
        frontiers: penalties,
        open_cost: policy.open_cost.unwrap_or(Cost::ZERO),
        calibrator: policy.calibrator(&labels)?.map(|calibrator| calibrator.model()),
        ..Sweep::new(&loss)
    };
    if let Some(sets) = sets.filter(|_| takes_dependence(policy, context)) {
        if probabilities.to_dense() != sets.marginals() {
            return Err(Error::usage(
                "only some of the sets' rows or labels would be scored; give sets for just those of the truth",
            ));
        }
        sweep.sets = Some(sets);
    }
    context.step("tracing frontiers", 0.0)?;
    let frontiers = sweep
        .run(demur_decide::Error::check_dense(&probabilities)?.view(), truth.to_dense().view(), context)?
        .frontiers;
    Ok(Frontiers { loss: loss.to_string(), frontiers, warnings: context.warnings() })
}
