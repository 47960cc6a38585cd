//! What each penalty can achieve on held-out rows, over all its costs.

use demur_core::{Observer, Warning};
use demur_data::DataOptions;
use demur_decide::{Frontier, PenaltyKind, Sweep};
use serde::Serialize;

use crate::review::held_out::{HeldOut, Request};
use crate::review::{Error, Input, Policy, Scale, TruthSource};

/// The exact frontiers of some penalties on the same rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Frontiers {
    /// The name of the base loss.
    pub loss: String,
    /// One for each penalty, in the order given.
    pub frontiers: Vec<Frontier>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Traces the frontier of each of `penalties`. The policy gives the loss, and any open cost and calibration.
pub fn frontiers(
    probabilities: Input<'_, f64>,
    scale: Scale,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
    penalties: &[PenaltyKind],
    observer: &dyn Observer,
) -> Result<Frontiers, Error> {
    if policy.is_priced() || policy.has_safeguards() {
        let fault = "a frontier runs over all costs, so it takes no abstention costs, cap, thresholds or limit on applied \
                     labels";
        return Err(Error::Options(fault.into()));
    }
    let mut warnings = Vec::new();
    let request = Request { wanted: policy.labels.as_deref(), scale, options, group: None };
    let HeldOut { labels, probabilities, truth, .. } =
        HeldOut::read(probabilities, truth, request, &mut warnings, observer)?;
    warnings.extend(policy.zero_division_warning(truth.view()));

    let (loss, _) = policy.resolve(&labels)?;
    let mut sweep = Sweep::new(&loss).frontiers(penalties);
    if let Some(open_cost) = policy.open_cost {
        sweep = sweep.open_cost(open_cost);
    }
    if let Some(calibrator) = policy.calibrator(&labels)? {
        sweep = sweep.with_calibrator(calibrator.model());
    }
    observer.step("tracing frontiers", 0.0)?;
    let frontiers = sweep.run_observed(probabilities.view(), truth.view(), observer)?.frontiers;
    observer.warn(&warnings);
    Ok(Frontiers { loss: loss.to_string(), frontiers, warnings: Warning::texts(&warnings) })
}
