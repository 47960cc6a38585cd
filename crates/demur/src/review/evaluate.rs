//! Scoring partial predictions against the truth.

use std::path::Path;

use demur_core::{Observer, Silent, Warning};
use demur_data::DataOptions;
use demur_decide::{Answer, Evaluation};

use crate::review::align::Rows;
use crate::review::{Error, Input, Policy, TruthSource};

/// The scores of partial predictions. It serialises to the JSON that docs/decide.md describes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluated {
    /// The labels' names, in the order of `evaluation.labels`.
    pub labels: Vec<String>,
    /// The scores, overall and for each label.
    pub evaluation: Evaluation,
    /// The name of the base loss.
    pub loss: String,
    /// Whether the policy said what abstaining costs. If not, the generalised losses mean nothing.
    pub is_priced: bool,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// [`evaluate_input`] on a file, with no observer.
pub fn evaluate(
    predictions: impl AsRef<Path>,
    abstain_as: &str,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
) -> Result<Evaluated, Error> {
    evaluate_input(predictions.as_ref().into(), abstain_as, truth, options, policy, &Silent)
}

/// Scores partial predictions, such as [`decide`](crate::review::decide) writes, against the truth.
///
/// Labels are matched by name, and rows by identifier where both sides have one. `?`, an empty cell, a null and
/// `abstain_as` are abstentions. Under a policy that is not [priced](Policy::is_priced), they cost nothing.
pub fn evaluate_input(
    predictions: Input<'_, Answer>,
    abstain_as: &str,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
    observer: &dyn Observer,
) -> Result<Evaluated, Error> {
    let mut warnings = Vec::new();
    let mut table = predictions.read(
        abstain_as,
        options,
        policy.labels.as_deref(),
        policy.loss.is_rank(),
        &mut warnings,
        observer,
    )?;
    let truth = truth.align(&mut table, Rows::Any, options, &mut warnings, observer)?.truth;
    let (loss, penalty) = policy.resolve(&table.labels)?;
    warnings.extend(policy.zero_division_warning(truth.view()));
    observer.check_cancelled()?;
    let evaluation = match demur_decide::evaluate(table.values.view(), truth.view(), &loss, &penalty) {
        Err(demur_decide::Error::Prediction { row, problem, .. }) => {
            return Err(Error::file(&table.path, format!("row {} {problem}", row + 1)));
        }
        evaluation => evaluation?,
    };
    observer.warn(&warnings);
    Ok(Evaluated {
        labels: table.labels,
        evaluation,
        loss: policy.loss.to_string(),
        is_priced: policy.is_priced(),
        warnings: Warning::texts(&warnings),
    })
}
