//! Scoring predictions against the truth.

mod area;
mod bootstrap;
mod curve;
mod evaluate;
mod frontier;
mod ledger;
mod metrics;
mod outcome;
mod row;
mod sweep;
mod switches;

use serde::Serialize;

pub use self::area::ReviewArea;
pub use self::bootstrap::Bootstrap;
pub use self::curve::{Curve, FrontierPoint};
pub use self::evaluate::{Evaluation, LabelScores, evaluate};
pub use self::frontier::Frontier;
pub(crate) use self::ledger::Ledger;
pub use self::metrics::{Metrics, metrics};
pub use self::sweep::{Rule, Sweep, Swept, sweep};
pub use self::switches::ROW_EFFORTS;
use crate::loss::Kind;
use crate::{Answer, Confusion, Loss};

/// Labels counted by what was said and what is true. Those whose truth is missing are left out.
///
/// Its ratios are ratios of these sums, and `None` for 0/0. Under rank loss `decided` stays empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// The decided labels.
    #[serde(flatten)]
    pub decided: Confusion,
    /// Relevant labels that were left for review.
    pub abstained_positives: u64,
    /// Irrelevant labels that were left for review.
    pub abstained_negatives: u64,
}

/// A number of failures among a number of cases.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failures {
    pub(crate) failures: u64,
    pub(crate) cases: u64,
}

impl Failures {
    pub(crate) fn share(self) -> Option<f64> {
        ratio(self.failures, self.cases)
    }
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Counts {
    /// The share of the decided labels that is wrong.
    pub fn label_error(&self) -> Option<f64> {
        self.wrong_among_decided().share()
    }

    /// The share of the labels predicted 1 that is relevant.
    pub fn precision(&self) -> Option<f64> {
        ratio(self.decided.true_positives, self.wrong_among_applied().cases)
    }

    /// The share of the relevant labels that is predicted 0: neither applied nor sent for review.
    pub fn missed_positives(&self) -> Option<f64> {
        self.missed_among_relevant().share()
    }

    pub(crate) fn wrong_among_decided(&self) -> Failures {
        Failures { failures: self.decided.wrong(), cases: self.decided.total() }
    }

    pub(crate) fn wrong_among_applied(&self) -> Failures {
        let failures = self.decided.false_positives;
        Failures { failures, cases: failures + self.decided.true_positives }
    }

    pub(crate) fn missed_among_relevant(&self) -> Failures {
        let failures = self.decided.false_negatives;
        Failures { failures, cases: failures + self.decided.true_positives + self.abstained_positives }
    }

    pub(crate) fn abstained(&self) -> u64 {
        self.abstained_positives + self.abstained_negatives
    }

    /// It has no branches, since neither the answers nor the truth can be foreseen.
    #[inline]
    pub(crate) fn record(&mut self, answer: Answer, relevant: bool) {
        let (one, zero) = (answer == Answer::Label(true), answer == Answer::Label(false));
        self.decided.true_positives += u64::from(one & relevant);
        self.decided.false_positives += u64::from(one & !relevant);
        self.decided.false_negatives += u64::from(zero & relevant);
        self.decided.true_negatives += u64::from(zero & !relevant);
        self.abstained_positives += u64::from((answer == Answer::Abstain) & relevant);
        self.abstained_negatives += u64::from((answer == Answer::Abstain) & !relevant);
    }

    /// Those of a row that is all left for review.
    pub(crate) fn undecided(truth: &[Option<bool>]) -> Self {
        let mut counts = Self::default();
        for &relevant in truth.iter().flatten() {
            counts.record(Answer::Abstain, relevant);
        }
        counts
    }

    /// Records another answer for a label that was recorded `before`.
    #[inline]
    pub(crate) fn change(&mut self, before: Answer, answer: Answer, relevant: bool) {
        let mut leaving = Self::default();
        leaving.record(before, relevant);
        self.remove(&leaving);
        self.record(answer, relevant);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.decided.true_positives += other.decided.true_positives;
        self.decided.false_negatives += other.decided.false_negatives;
        self.decided.false_positives += other.decided.false_positives;
        self.decided.true_negatives += other.decided.true_negatives;
        self.abstained_positives += other.abstained_positives;
        self.abstained_negatives += other.abstained_negatives;
    }

    /// Takes out counts that were added before.
    pub(crate) fn remove(&mut self, other: &Self) {
        self.decided.true_positives -= other.decided.true_positives;
        self.decided.false_negatives -= other.decided.false_negatives;
        self.decided.false_positives -= other.decided.false_positives;
        self.decided.true_negatives -= other.decided.true_negatives;
        self.abstained_positives -= other.abstained_positives;
        self.abstained_negatives -= other.abstained_negatives;
    }
}

/// How a rule did on a set of rows. Losses are means over rows, on the loss's own scale; shares run from 0 to 1.
///
/// A label whose truth is missing is left out of its row's loss, penalty included, and a row with no known label
/// is left out of the means that need the truth. So a row pays for being opened only if a known label is left for
/// review. Abstention counts every label. A mean over no rows is NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The number of rows.
    pub rows: u64,
    /// The loss on the decided labels plus the penalty.
    pub generalised_loss: f64,
    /// The same without the penalty. A row that decides nothing counts as a loss of 0.
    pub decided_loss: f64,
    /// The loss on the decided labels, over only the rows that decide a label of known truth. `None` if none does.
    pub decided_loss_where_decided: Option<f64>,
    /// The generalised loss that the probabilities promised. [`evaluate`] has no probabilities, and gives `None`.
    pub expected_loss: Option<f64>,
    /// The share of labels left for review.
    pub abstention: f64,
    /// The share of rows with any abstention.
    pub rows_with_abstention: f64,
    /// The share wrong among a row's decided labels, or 0 if it has none. `None` under rank loss.
    pub incorrectness: Option<f64>,
    /// At index a, the number of rows with a abstentions, for a = 0…K.
    pub abstention_sizes: Vec<u64>,
    /// All rows' labels, pooled.
    pub counts: Counts,
    /// Each row's influence on `generalised_loss`, for a [`Bootstrap`]. It is empty without [`Sweep::with_influence`].
    pub influence: Vec<f64>,
}

impl Scores {
    /// The share of labels that is decided.
    pub fn completeness(&self) -> f64 {
        1.0 - self.abstention
    }
}

/// How one prediction did on one row.
#[derive(Clone, Copy, Debug, Default)]
struct Outcome {
    counts: Counts,
    abstained: usize,
    decided_loss: f64,
    penalty: f64,
    expected_loss: f64,
}

/// The loss on a row's decided labels. `count` is its weighted mistakes or misordered pairs.
pub(crate) fn decided_loss(loss: &Loss, confusion: Confusion, count: f64) -> f64 {
    match &loss.kind {
        Kind::Hamming(_) | Kind::Rank => count,
        Kind::Subset => f64::from(confusion.wrong() > 0),
        Kind::Measure(..) if confusion.total() == 0 => 0.0,
        Kind::Measure(measure, zero_division) => 1.0 - measure.value(confusion, zero_division.value()),
    }
}

/// The loss on all of a row's labels, once the abstentions are filled in from the truth. A row left whole has none.
fn reviewed_loss(loss: &Loss, counts: Counts, on_decided: f64) -> f64 {
    let mut filled_in = counts.decided;
    if !matches!(loss.kind, Kind::Measure(..)) || filled_in.total() == 0 {
        return on_decided;
    }
    filled_in.true_positives += counts.abstained_positives;
    filled_in.true_negatives += counts.abstained_negatives;
    decided_loss(loss, filled_in, 0.0)
}

/// Sums over rows, from which [`Scores`] are made.
#[derive(Clone, Debug, Default)]
struct Totals {
    rows_with_truth: u64,
    /// The rows that decide a label of known truth.
    rows_with_decision: u64,
    decided_loss: f64,
    penalty: f64,
    expected_loss: f64,
    incorrectness: f64,
    abstention_sizes: Vec<u64>,
    counts: Counts,
    /// Each row's generalised loss, if that is kept. It is NaN for a row without truth.
    by_row: Option<Vec<f64>>,
}

impl Totals {
    fn new(labels: usize) -> Self {
        Self { abstention_sizes: vec![0; labels + 1], ..Self::default() }
    }

    /// `known` is the number of the row's labels whose truth is known.
    fn record(&mut self, outcome: &Outcome, known: usize) {
        self.abstention_sizes[outcome.abstained] += 1;
        self.expected_loss += outcome.expected_loss;
        if let Some(by_row) = &mut self.by_row {
            by_row.push(if known > 0 { outcome.decided_loss + outcome.penalty } else { f64::NAN });
        }
        if known > 0 {
            self.rows_with_truth += 1;
            self.rows_with_decision += u64::from(outcome.counts.abstained() < known as u64);
            self.decided_loss += outcome.decided_loss;
            self.penalty += outcome.penalty;
            self.incorrectness += outcome.counts.label_error().unwrap_or(0.0);
            self.counts.add(&outcome.counts);
        }
    }

    fn add(&mut self, other: &Self) {
        self.rows_with_truth += other.rows_with_truth;
        self.rows_with_decision += other.rows_with_decision;
        self.decided_loss += other.decided_loss;
        self.penalty += other.penalty;
        self.expected_loss += other.expected_loss;
        self.incorrectness += other.incorrectness;
        for (sum, rows) in self.abstention_sizes.iter_mut().zip(&other.abstention_sizes) {
            *sum += rows;
        }
        self.counts.add(&other.counts);
        if let Some(by_row) = &mut self.by_row {
            by_row.extend(other.by_row.iter().flatten());
        }
    }

    fn into_scores(self, loss: &Loss) -> Scores {
        let (sizes, scored) = (self.abstention_sizes, self.rows_with_truth as f64);
        let rows: u64 = sizes.iter().sum();
        let abstained: u64 = (0..).zip(&sizes).map(|(size, rows)| size * rows).sum();
        let generalised_loss = (self.decided_loss + self.penalty) / scored;
        let influence = |loss: f64| if loss.is_nan() { 0.0 } else { (loss - generalised_loss) / scored };
        Scores {
            rows,
            generalised_loss,
            decided_loss: self.decided_loss / scored,
            decided_loss_where_decided: (self.rows_with_decision > 0)
                .then(|| self.decided_loss / self.rows_with_decision as f64),
            expected_loss: Some(self.expected_loss / rows as f64),
            abstention: abstained as f64 / (rows as f64 * (sizes.len() - 1) as f64),
            rows_with_abstention: (rows - sizes[0]) as f64 / rows as f64,
            incorrectness: (!loss.is_rank()).then_some(self.incorrectness / scored),
            abstention_sizes: sizes,
            counts: self.counts,
            influence: self.by_row.unwrap_or_default().into_iter().map(influence).collect(),
        }
    }
}
