use ndarray::ArrayView2;

use super::counts::Counts;
use super::row::{score_answers, unresolved};
use super::totals::{Scores, Totals};
use crate::profiler::row_major;
use crate::{Answer, Error, Loss, Penalty};

/// How ready predictions did, overall and label by label.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// All labels together.
    pub overall: Scores,
    /// Each label, in column order.
    pub labels: Vec<LabelScores>,
}

/// How ready predictions did on one label.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelScores {
    /// This label's part of the overall generalised loss, where that is a sum over labels: under Hamming loss,
    /// with SEP or costs per label, and no open cost.
    pub generalised_loss: Option<f64>,
    /// This label's part of the overall loss on the decided labels, under Hamming loss.
    pub decided_loss: Option<f64>,
    /// The share of rows in which the label is left for review.
    pub abstention: f64,
    /// The rows, counted by what was said and what is true.
    pub counts: Counts,
}

/// One label's sums over the rows.
#[derive(Clone, Default)]
struct Column {
    /// Unlike `counts`, this includes the rows whose truth is missing.
    abstained: u64,
    counts: Counts,
}

/// Scores ready predictions, whatever made them. Their cells are [`Decision`](crate::Decision)s or [`Answer`]s.
///
/// Both matrices are rows × labels, and `None` is a missing truth. Where only incorrectness and completeness
/// matter, pass [`Loss::HAMMING`] and [`Penalty::FREE`].
///
/// ```
/// use demur_decide::Decision::{Abstain, Irrelevant, Relevant};
/// use demur_decide::ndarray::array;
/// use demur_decide::{Cost, Loss, Penalty, evaluate};
///
/// let decisions = array![[Relevant, Abstain, Irrelevant], [Abstain, Abstain, Abstain]];
/// let truth = array![[true, true, true], [false, true, false]].mapv(Some);
/// let penalty = Penalty::sep(Cost::new(0.25)?);
/// let scores = evaluate(decisions.view(), truth.view(), &Loss::HAMMING, &penalty)?.overall;
/// assert_eq!((scores.generalised_loss, scores.incorrectness), (1.0, Some(0.25)));
/// # Ok::<(), demur_decide::Error>(())
/// ```
pub fn evaluate<A: Copy + Into<Answer>>(
    predictions: ArrayView2<'_, A>,
    truth: ArrayView2<'_, Option<bool>>,
    loss: &Loss,
    penalty: &Penalty,
) -> Result<Evaluation, Error> {
    let (rows, labels) = predictions.dim();
    loss.check(labels)?;
    Error::check_truth(truth, predictions)?;
    let charges = penalty.charges(loss, labels)?;
    let mut totals = Totals::new(labels, false);
    let mut columns = vec![Column::default(); labels];
    let (mut answers, mut ranking) = (Vec::<Answer>::new(), Vec::new());
    for (row, (cells, truth)) in
        predictions.rows().into_iter().zip(row_major(truth).chunks(labels)).enumerate()
    {
        answers.clear();
        answers.extend(cells.iter().map(|&cell| cell.into()));
        let refuse = |problem| Error::Prediction { row, problem };
        let mut outcome = score_answers(loss, &answers, truth, &mut ranking).map_err(refuse)?;
        if charges.on((0..labels).filter(|&label| answers[label] == Answer::Abstain)).is_infinite() {
            return Err(refuse("has more abstentions than the penalty allows"));
        }
        outcome.penalty = charges.on(unresolved(&answers, truth));
        totals.record(&outcome, truth.iter().flatten().count());
        for (label, column) in columns.iter_mut().enumerate() {
            column.abstained += u64::from(answers[label] == Answer::Abstain);
            if let Some(relevant) = truth[label] {
                column.counts.record(answers[label], relevant);
            }
        }
    }

    let (scored, errors, costs) =
        (totals.rows_with_truth as f64, loss.error_costs(), penalty.label_costs(labels));
    let label_scores = |(label, Column { abstained, counts }): (usize, Column)| {
        let mistakes = counts.decided.false_positives as f64 * errors.of(label, true)
            + counts.decided.false_negatives as f64 * errors.of(label, false);
        let charged = costs.as_ref().map(|costs| counts.abstained() as f64 * costs[label]);
        LabelScores {
            generalised_loss: charged
                .filter(|_| loss.is_hamming())
                .map(|charged| (mistakes + charged) / scored),
            decided_loss: loss.is_hamming().then_some(mistakes / scored),
            abstention: abstained as f64 / rows as f64,
            counts,
        }
    };
    Ok(Evaluation {
        labels: columns.into_iter().enumerate().map(label_scores).collect(),
        overall: Scores { expected_loss: None, ..totals.into_scores(loss) },
    })
}
