use demur_core::{Decision, LabelMatrix, LabelRow};

use super::counts::{Counts, Slot, Tally};
use super::row::{NO_RANKING, RowScore};
use super::totals::{Scores, Totals};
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

/// The labels of a row that are scored one by one. All others are answered 0, and are not relevant.
struct ListedRow<A> {
    labels: Vec<usize>,
    answers: Vec<A>,
    truth: Vec<Option<bool>>,
    /// How many of the others are known to be irrelevant: all, or none if their truth is missing.
    true_negatives: usize,
}

impl<A: Copy + Into<Answer>> ListedRow<A> {
    fn fill(&mut self, answers: LabelRow<'_, A>, truth: LabelRow<'_, Option<bool>>) {
        self.labels.clear();
        self.answers.clear();
        self.truth.clear();
        self.true_negatives = 0;
        if answers.unlisted().map(A::into) != Some(Answer::Label(false))
            || truth.unlisted() == Some(Some(true))
        {
            self.labels.extend(0..answers.labels());
            answers.write_all_values(&mut self.answers);
            truth.write_all_values(&mut self.truth);
            return;
        }
        let others = answers.zip(truth, |label, answer, truth| self.push(label, answer, truth));
        if let Some((count, _, Some(false))) = others {
            self.true_negatives = count;
        }
    }

    fn push(&mut self, label: usize, answer: A, truth: Option<bool>) {
        self.labels.push(label);
        self.answers.push(answer);
        self.truth.push(truth);
    }
}

/// Scores ready predictions, whatever made them. Their cells are [`Decision`]s or [`Answer`]s.
///
/// Both matrices are rows × labels, dense or sparse, and `None` is a missing truth. Where only incorrectness and completeness
/// matter, pass [`Loss::HAMMING`] and [`Penalty::FREE`].
pub fn evaluate<'a, 'b, A: Copy + Into<Answer> + From<Decision> + 'a>(
    predictions: impl Into<LabelMatrix<'a, A>>,
    truth: impl Into<LabelMatrix<'b, Option<bool>>>,
    loss: &Loss,
    penalty: &Penalty,
) -> Result<Evaluation, Error> {
    evaluate_with_unscored(&predictions.into(), &truth.into(), None, loss, penalty)
}

/// [`evaluate`], where the truth has further labels that the predictions lack. These follow the others, and count
/// only where they are true, so that they add misses and no easy noes.
pub fn evaluate_with_unscored<A: Copy + Into<Answer> + From<Decision>>(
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
    Error::check_truth((truth.nrows(), truth.ncols()), (rows, scored_labels))?;
    let charges = penalty.charges(loss, labels)?;
    let mut totals = Totals::new(labels, false);
    // Each label's tally, and the rows that list it among those whose other labels are true negatives.
    let mut columns = vec![(Tally::default(), 0); labels];
    let mut listed =
        ListedRow { labels: Vec::new(), answers: Vec::new(), truth: Vec::new(), true_negatives: 0 };
    let (mut slots, mut rows_with_true_negatives) = (Vec::new(), 0);
    for (row, (answers, truth)) in predictions.rows().zip(truth.rows()).enumerate() {
        listed.fill(answers, truth);
        for label in unscored.iter().flat_map(|unscored| unscored.row(row).find(|value| value == Some(true)))
        {
            listed.push(scored_labels + label, Decision::Irrelevant.into(), Some(true));
        }
        let ListedRow { labels: listed_labels, answers, truth, true_negatives } = &listed;
        slots.clear();
        slots.extend(answers.iter().zip(truth).map(|(&answer, &truth)| Slot::of(answer.into(), truth)));
        slots.iter().zip(listed_labels).for_each(|(&slot, &label)| columns[label].0.record(slot));
        let tally = Tally::of_slots(slots.iter().copied());
        if *true_negatives > 0 {
            rows_with_true_negatives += 1;
            listed_labels.iter().for_each(|&label| columns[label].1 += 1);
        }

        let refuse = |problem| Error::Prediction { row, problem };
        let mut score = RowScore::of_answers(loss, &tally, answers, truth, listed_labels.iter().copied())
            .map_err(refuse)?;
        if answers.len() < labels {
            if loss.is_rank() {
                return Err(refuse(NO_RANKING));
            }
            score.counts.decided.true_negatives += *true_negatives as u64;
            score = RowScore::new(loss, score.counts, score.decided_loss);
        }
        let left = || (0..answers.len()).filter(|&at| answers[at].into() == Answer::Abstain);
        let mut charge = charges.on(left().map(|at| listed_labels[at]));
        if charge.is_infinite() {
            return Err(refuse("has more abstentions than the penalty allows"));
        }
        // The penalty is charged only on the labels whose truth is known.
        if score.counts.abstained() < tally.abstained() {
            charge = charges.on(left().filter(|&at| truth[at].is_some()).map(|at| listed_labels[at]));
        }
        totals.record(&score, tally.abstained() as usize, charge, tally.known() + *true_negatives as u64);
    }

    let (scored, errors) = (totals.rows_with_truth as f64, loss.error_costs());
    let costs = penalty.label_costs(labels).filter(|_| loss.is_hamming());
    let label_scores = |(label, (tally, listed)): (usize, (Tally, u64))| {
        let mut counts = tally.counts();
        if label < scored_labels {
            counts.decided.true_negatives += rows_with_true_negatives - listed;
        }
        let mistakes = counts.decided.false_positives as f64 * errors.of(label, true)
            + counts.decided.false_negatives as f64 * errors.of(label, false);
        LabelScores {
            generalised_loss: costs
                .as_ref()
                .map(|costs| (mistakes + counts.abstained() as f64 * costs[label]) / scored),
            decided_loss: loss.is_hamming().then_some(mistakes / scored),
            abstention: tally.abstained() as f64 / rows as f64,
            counts,
        }
    };
    Ok(Evaluation {
        labels: columns.into_iter().enumerate().map(label_scores).collect(),
        overall: Scores { expected_loss: None, ..totals.into_scores(loss) },
    })
}
