use demur_core::{LabelMatrix, LabelRow};

use super::counts::Counts;
use super::row::{score_answers, unresolved};
use super::totals::{Scores, Totals};
use crate::penalty::Charges;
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
    /// The rows that list the label, among those whose other labels are true negatives.
    listed: u64,
}

/// The labels of a row that are scored one by one. All others are answered 0, and are not relevant.
#[derive(Default)]
struct ListedRow {
    labels: Vec<usize>,
    answers: Vec<Answer>,
    truth: Vec<Option<bool>>,
    /// How many of the others are known to be irrelevant: all, or none if their truth is missing.
    true_negatives: usize,
}

impl ListedRow {
    fn fill<A: Copy + Into<Answer>>(&mut self, answers: LabelRow<'_, A>, truth: LabelRow<'_, Option<bool>>) {
        self.labels.clear();
        self.answers.clear();
        self.truth.clear();
        self.true_negatives = 0;
        if answers.unlisted().map(A::into) != Some(Answer::Label(false))
            || truth.unlisted() == Some(Some(true))
        {
            self.labels.extend(0..answers.labels());
            self.answers.extend(answers.all_values().map(A::into));
            self.truth.extend(truth.all_values());
            return;
        }
        let others = answers.zip(truth, |label, answer, truth| self.push(label, answer.into(), truth));
        if let Some((count, _, Some(false))) = others {
            self.true_negatives = count;
        }
    }

    fn push(&mut self, label: usize, answer: Answer, truth: Option<bool>) {
        self.labels.push(label);
        self.answers.push(answer);
        self.truth.push(truth);
    }

    /// The cost of its wrong answers.
    fn mistakes(&self, loss: &Loss) -> f64 {
        let cells = self.labels.iter().zip(&self.answers).zip(&self.truth);
        cells.fold(0.0, |sum, ((&label, &answer), &truth)| match truth {
            Some(relevant) if answer == Answer::Label(!relevant) => {
                sum + loss.error_costs().of(label, !relevant)
            }
            _ => sum,
        })
    }
}

/// Scores ready predictions, whatever made them. Their cells are [`Decision`](crate::Decision)s or [`Answer`]s.
///
/// Both matrices are rows × labels, dense or sparse, and `None` is a missing truth. Where only incorrectness and completeness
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
pub fn evaluate<'a, 'b, A: Copy + Into<Answer> + 'a>(
    predictions: impl Into<LabelMatrix<'a, A>>,
    truth: impl Into<LabelMatrix<'b, Option<bool>>>,
    loss: &Loss,
    penalty: &Penalty,
) -> Result<Evaluation, Error> {
    evaluate_with_unscored(&predictions.into(), &truth.into(), None, loss, penalty)
}

/// [`evaluate`], where the truth has further labels that the predictions lack. These follow the others, and count
/// only where they are true, so that they add misses and no easy noes.
pub fn evaluate_with_unscored<A: Copy + Into<Answer>>(
    predictions: &LabelMatrix<'_, A>,
    truth: &LabelMatrix<'_, Option<bool>>,
    unscored: Option<&LabelMatrix<'_, Option<bool>>>,
    loss: &Loss,
    penalty: &Penalty,
) -> Result<Evaluation, Error> {
    let (rows, scored_labels) = (predictions.nrows(), predictions.ncols());
    let labels = scored_labels + unscored.map_or(0, LabelMatrix::ncols);
    Error::check_count("rows of further true labels", rows, unscored.map_or(rows, LabelMatrix::nrows))?;
    loss.check_listed(labels)?;
    Error::check_count("rows of true labels", rows, truth.nrows())?;
    Error::check_count("true labels in a row", scored_labels, truth.ncols())?;
    let charges = penalty.charges(loss, labels)?;
    let allows_all = matches!(&charges, Charges::ByCount(all) if all.iter().all(|charge| charge.is_finite()));
    let mut totals = Totals::new(labels, false);
    let mut columns = vec![Column::default(); labels];
    let (mut listed, mut ranking, mut rows_with_true_negatives) = (ListedRow::default(), Vec::new(), 0);
    for (row, (answers, truth)) in predictions.rows().zip(truth.rows()).enumerate() {
        listed.fill(answers, truth);
        for label in unscored.iter().flat_map(|unscored| unscored.row(row).find(|value| value == Some(true)))
        {
            listed.push(scored_labels + label, Answer::Label(false), Some(true));
        }
        let ListedRow { labels: listed_labels, answers, truth, true_negatives } = &listed;
        let refuse = |problem| Error::Prediction { row, problem };
        let mut outcome = score_answers(loss, answers, truth, &mut ranking).map_err(refuse)?;
        if answers.len() < labels {
            if loss.is_rank() {
                return Err(refuse("is a labelling, but rank loss needs positions from 1"));
            }
            outcome.counts.decided.true_negatives += *true_negatives as u64;
            outcome.decided_loss = loss.on_decided(outcome.counts.decided, listed.mistakes(loss));
        }
        let abstained = (0..answers.len()).filter(|&at| answers[at] == Answer::Abstain);
        if !allows_all && charges.on(abstained.map(|at| listed_labels[at])).is_infinite() {
            return Err(refuse("has more abstentions than the penalty allows"));
        }
        outcome.penalty = charges.on(unresolved(answers, truth).map(|at| listed_labels[at]));
        totals.record(&outcome, truth.iter().flatten().count() + true_negatives);
        rows_with_true_negatives += u64::from(*true_negatives > 0);
        for ((&label, &answer), &truth) in listed_labels.iter().zip(answers).zip(truth) {
            let column = &mut columns[label];
            column.listed += u64::from(*true_negatives > 0);
            column.abstained += u64::from(answer == Answer::Abstain);
            if let Some(relevant) = truth {
                column.counts.record(answer, relevant);
            }
        }
    }
    for column in &mut columns[..scored_labels] {
        column.counts.decided.true_negatives += rows_with_true_negatives - column.listed;
    }

    let (scored, errors, costs) =
        (totals.rows_with_truth as f64, loss.error_costs(), penalty.label_costs(labels));
    let label_scores = |(label, Column { abstained, counts, .. }): (usize, Column)| {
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
