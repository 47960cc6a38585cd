//! Scoring partial predictions against the truth.

use demur_core::{Argument, Decision, Observer, WarningKind, message};
use demur_decide::{Answer, Cost, Counts, Evaluation, Loss, Penalty};
use serde::{Serialize, Serializer};

use crate::Error;
use crate::context::Context;
use crate::matching::align::{Aligned, align};
use crate::matching::input::{Cell, Naming, Table};
use crate::matching::options::Purpose;
use crate::matching::{PredictionSource, ReadOptions, TruthSource};
use crate::policy::Policy;

/// The scores of partial predictions. It serialises to the JSON that docs/decide.md describes.
#[derive(Clone, Debug)]
pub struct Evaluated {
    /// The labels' names, in the order of `evaluation.labels`.
    pub labels: Vec<String>,
    /// The scores, overall and for each label.
    pub evaluation: Evaluation,
    /// The name of the base loss.
    pub loss: String,
    /// Whether the policy said what abstaining costs. If not, the generalised losses mean nothing.
    pub is_priced: bool,
    /// Whether the predictions are the output of [`merge`](crate::merge), and so the final labels.
    pub is_merged: bool,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

impl Evaluated {
    /// Of the true labels in `counts`, the share that is neither applied nor sent for review. After a merge the review
    /// is over, so one that nobody answered is missed too.
    pub fn missed_positives(&self, counts: &Counts) -> Option<f64> {
        let mut counts = *counts;
        if self.is_merged {
            counts.decided.false_negatives += std::mem::take(&mut counts.abstained_positives);
        }
        counts.missed_positives()
    }

    /// The share of them that is not [missed](Self::missed_positives).
    pub fn recall(&self, counts: &Counts) -> Option<f64> {
        self.missed_positives(counts).map(|missed| 1.0 - missed)
    }

    fn mistakes(&self, counts: &Counts) -> Mistakes {
        Mistakes {
            label_error: counts.label_error(),
            precision: counts.precision(),
            recall: self.recall(counts),
            missed_positives: self.missed_positives(counts),
        }
    }
}

/// Scores partial predictions against the truth, overall and for each label.
///
/// The truth's path may be a data set's name too. Labels are matched by name, and rows by identifier where both
/// sides have one. A true label that the predictions lack is missed. Under a policy that is not
/// [priced](Policy::is_priced), abstentions cost nothing.
pub fn evaluate<'a, 'b>(
    predictions: impl Into<PredictionSource<'a>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Evaluated, Error> {
    let (predictions, truth, context) = (predictions.into(), truth.into(), &Context::new(observer));
    let mut dataset = None;
    let truth = truth.resolve(&mut dataset, predictions.path(), options, context)?;
    let wanted = policy.labels.as_deref();
    if policy.loss.is_rank() {
        let mut table = predictions.read_ranking(options, wanted, context)?;
        let aligned = truth_for(&mut table, truth, policy, options, context)?;
        return score(&table, &aligned, policy, context);
    }
    let mut table = predictions.read(options, wanted, context)?;
    let aligned = truth_for(&mut table, truth, policy, options, context)?;
    score(&table, &aligned, policy, context)
}

fn truth_for(
    table: &mut Table<'_, impl Cell>,
    truth: TruthSource<'_>,
    policy: &Policy,
    options: &ReadOptions,
    context: &Context<'_>,
) -> Result<Aligned, Error> {
    table.is_listed |= policy.certificate().is_some_and(|certificate| certificate.listed_scores);
    align(table, truth, Purpose::Scoring, options, context)
}

fn score(
    table: &Table<'_, impl Copy + Into<Answer> + From<Decision>>,
    aligned: &Aligned,
    policy: &Policy,
    context: &Context<'_>,
) -> Result<Evaluated, Error> {
    context.warn_all(policy.zero_division_warning(aligned.truth.view()));
    context.check_cancelled()?;
    let known = table.labels.len() - table.unknown_labels;
    let (loss, penalty) = policy.resolve(&table.labels[..known])?;
    if table.naming == Naming::Lists && table.has_answer_lists {
        let fact = format!(
            "lists do not say how many labels there are, so the shares are of the {known} that they or the truth name; \
             for those of a tuned policy, give "
        );
        context.warn(WarningKind::Matching, message![fact, Argument::Policy]);
    }
    let (answers, truth) = (table.values.first_labels(known), aligned.truth.first_labels(known));
    let mut evaluation =
        demur_decide::evaluate(answers, truth, &loss, &penalty).map_err(|error| in_file(table, error))?;
    let mut labels = table.labels.clone();
    // A ranking has no place for a label that it lacks.
    if table.unknown_labels + aligned.unscored_labels.len() > 0 && !loss.is_rank() {
        labels.extend_from_slice(&aligned.unscored_labels);
        evaluation = with_further_labels(evaluation, table, aligned, &policy.loss_for(&labels)?)?;
    }
    let (loss, is_priced) = (policy.loss.to_string(), policy.is_priced());
    Ok(Evaluated {
        labels,
        evaluation,
        loss,
        is_priced,
        is_merged: table.is_merged(),
        warnings: context.warnings(),
    })
}

fn in_file(table: &Table<'_, impl Clone>, error: demur_decide::Error) -> Error {
    match error {
        demur_decide::Error::Prediction { row, problem } => {
            Error::file(&table.path, format!("row {} {problem}", row + 1))
        }
        other => other.into(),
    }
}

/// Adds the labels that the policy does not know to the scores of its own.
///
/// The penalty stays that of the policy's labels, since it depends on their number.
fn with_further_labels(
    own: Evaluation,
    table: &Table<'_, impl Copy + Into<Answer> + From<Decision>>,
    aligned: &Aligned,
    loss: &Loss,
) -> Result<Evaluation, Error> {
    let (unscored, free) = (Some(&aligned.unscored), Penalty::sep(Cost::ZERO));
    let mut all = demur_decide::evaluate_with_unscored(&table.values, &aligned.truth, unscored, loss, &free)
        .map_err(|error| in_file(table, error))?;
    all.overall.generalised_loss += own.overall.generalised_loss - own.overall.decided_loss;
    all.overall.abstention *= all.labels.len() as f64 / table.labels.len() as f64;
    all.labels.splice(..own.labels.len(), own.labels);
    Ok(all)
}

#[derive(Serialize)]
struct Mistakes {
    label_error: Option<f64>,
    precision: Option<f64>,
    recall: Option<f64>,
    missed_positives: Option<f64>,
}

#[derive(Serialize)]
struct EvaluatedForm<'a> {
    rows: u64,
    loss: &'a str,
    generalised_loss: Option<f64>,
    decided_loss: f64,
    abstention: f64,
    rows_with_abstention: f64,
    incorrectness: Option<f64>,
    #[serde(flatten)]
    mistakes: Mistakes,
    counts: Counts,
    labels: Vec<LabelForm<'a>>,
}

#[derive(Serialize)]
struct LabelForm<'a> {
    name: &'a str,
    generalised_loss: Option<f64>,
    decided_loss: Option<f64>,
    abstention: f64,
    incorrectness: Option<f64>,
    #[serde(flatten)]
    mistakes: Mistakes,
    counts: Counts,
}

impl Serialize for Evaluated {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let labels = self.labels.iter().zip(&self.evaluation.labels).map(|(name, scores)| LabelForm {
            name,
            generalised_loss: scores.generalised_loss.filter(|_| self.is_priced),
            decided_loss: scores.decided_loss,
            abstention: scores.abstention,
            incorrectness: scores.counts.label_error(),
            mistakes: self.mistakes(&scores.counts),
            counts: scores.counts,
        });
        let overall = &self.evaluation.overall;
        let form = EvaluatedForm {
            rows: overall.rows,
            loss: &self.loss,
            generalised_loss: self.is_priced.then_some(overall.generalised_loss),
            decided_loss: overall.decided_loss,
            abstention: overall.abstention,
            rows_with_abstention: overall.rows_with_abstention,
            incorrectness: overall.incorrectness,
            mistakes: self.mistakes(&overall.counts),
            counts: overall.counts,
            labels: labels.collect(),
        };
        form.serialize(serializer)
    }
}
