//! A rule's scores at one cost, from sums over the rows.

use super::counts::Counts;
use super::row::RowScore;
use crate::Loss;

/// How a rule did on a set of rows. Losses are means over rows, on the loss's own scale; shares run from 0 to 1.
///
/// A label whose truth is missing is left out of its row's loss, penalty included, and a row with no known label
/// is left out of the means that need the truth. So a row pays for being opened only if a known label is left for
/// review. Abstention counts every label. A mean over no rows is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// The number of rows.
    pub rows: u64,
    /// The loss on the decided labels plus the penalty.
    pub generalised_loss: f64,
    /// The same without the penalty. A row that decides nothing counts as a loss of 0.
    pub decided_loss: f64,
    /// The loss on the decided labels, over only the rows that decide a label of known truth. `None` if none does.
    pub decided_loss_where_decided: Option<f64>,
    /// The generalised loss that the probabilities promised. [`evaluate`](crate::evaluate) has no probabilities, and gives `None`.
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
    /// Each row's influence on `generalised_loss`, if the sweep was [asked for it](crate::Sweep::with_influence).
    pub influence: Vec<f64>,
}

/// Sums over rows, from which [`Scores`] are made.
#[derive(Clone, Debug, Default)]
pub(super) struct Totals {
    pub(super) rows_with_truth: u64,
    /// The rows that decide a label of known truth.
    rows_with_decision: u64,
    decided_loss: f64,
    penalty: f64,
    pub(super) expected_loss: f64,
    incorrectness: f64,
    abstention_sizes: Vec<u64>,
    counts: Counts,
    /// Each row's generalised loss, if that is kept. It is NaN for a row without truth.
    by_row: Option<Vec<f64>>,
}

impl Totals {
    pub(super) fn new(labels: usize, with_influence: bool) -> Self {
        Self {
            abstention_sizes: vec![0; labels + 1],
            by_row: with_influence.then(Vec::new),
            ..Self::default()
        }
    }

    /// Records a row with this many abstentions, and this many labels whose truth is `known`.
    #[inline]
    pub(super) fn record(&mut self, score: &RowScore, abstained: usize, penalty: f64, known: u64) {
        self.abstention_sizes[abstained] += 1;
        if let Some(by_row) = &mut self.by_row {
            by_row.push(if known > 0 { score.decided_loss + penalty } else { f64::NAN });
        }
        if known > 0 {
            self.rows_with_truth += 1;
            self.rows_with_decision += u64::from(score.counts.abstained() < known);
            self.decided_loss += score.decided_loss;
            self.penalty += penalty;
            self.incorrectness += score.counts.label_error().unwrap_or(0.0);
            self.counts.add(&score.counts);
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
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

    pub(super) fn into_scores(self, loss: &Loss) -> Scores {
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
