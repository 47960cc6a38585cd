//! Any rule's outcomes, joined by straight lines.
//!
//! A random mix of two outcomes attains every point between them. So sums are mixed, and a ratio is taken afterwards.

use std::sync::Arc;

use serde::Serialize;

use super::area::ReviewArea;
use super::outcome::{Change, TruthCounts};

/// A curve has a point at each whole percent.
const PERCENTS: usize = 100;

/// How a rule does at each share of review. Losses are NaN if no label is known.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Curve {
    /// Its values at the shares 0, 0.01 … 1.
    pub points: Vec<FrontierPoint>,
    /// The exact area under the loss on the decided labels.
    pub area: f64,
    /// The exact area under the loss after review, by which rules are compared.
    pub reviewed_area: f64,
    /// The area under the risk–coverage curve, [`FrontierPoint::label_error`].
    pub aurc: Option<f64>,
    /// The area under the generalised risk–coverage curve, [`FrontierPoint::wrong_labels`].
    pub augrc: Option<f64>,
    /// The area under the loss after review, if opening a row takes time too.
    #[serde(skip)]
    pub by_effort: ReviewArea,
}

/// How a rule does at one share of review. What counts right and wrong labels is `None` under rank loss, and for 0/0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FrontierPoint {
    /// The share that goes to review, on the curve's axis.
    pub share: f64,
    /// The lowest constant in the penalty's own formula that keeps to this share. Other rules have no costs.
    pub cost: f64,
    /// The loss on the decided labels, as a mean over all rows.
    pub decided_loss: f64,
    /// The share of labels that goes to review.
    pub abstention: f64,
    /// The share of rows that does.
    pub rows_with_abstention: f64,
    /// The loss on all labels, once the reviewed ones are filled in from the truth.
    pub reviewed_loss: f64,
    /// The share of the decided labels that is wrong.
    pub label_error: Option<f64>,
    /// The share of all labels that is decided and wrong.
    pub wrong_labels: Option<f64>,
    /// F1 of the decided labels, pooled.
    pub micro_f1_decided: Option<f64>,
    /// The mean of each label's F1 where it is decided, over the labels for which that is not 0/0.
    pub macro_f1_decided: Option<f64>,
    /// Micro F1 after review.
    pub micro_f1_reviewed: Option<f64>,
    /// Macro F1 after review.
    pub macro_f1_reviewed: Option<f64>,
}

/// An outcome's sums over the rows.
#[derive(Clone, Copy, Default)]
struct Sums {
    labels_left: f64,
    rows_open: f64,
    decided_loss: f64,
    reviewed_loss: f64,
    known_decided: f64,
    wrong: f64,
}

impl Sums {
    fn add(&mut self, change: &Change, weight: f64) {
        let [_, false_positives, false_negatives] = change.counts;
        self.labels_left -= weight * f64::from(change.decided);
        self.rows_open -= weight * f64::from(change.closes);
        self.decided_loss += weight * change.decided_loss;
        self.reviewed_loss += weight * change.reviewed_loss;
        self.known_decided += weight * f64::from(change.known_decided);
        self.wrong += weight * f64::from(false_positives + false_negatives);
    }
}

/// Each label's true positives, false positives and false negatives.
type LabelCounts = Vec<[f64; 3]>;

fn add_counts(counts: &mut LabelCounts, change: &Change, weight: f64) {
    for (count, added) in counts[change.label as usize].iter_mut().zip(change.counts) {
        *count += weight * f64::from(added);
    }
}

/// A curve, as it is traced from full review down to none.
pub(super) struct CurveBuilder {
    truth: Arc<TruthCounts>,
    is_ranking: bool,
    last: Sums,
    counts: LabelCounts,
    /// From the share 1 downwards.
    points: Vec<FrontierPoint>,
    by_effort: ReviewArea,
    /// Integrals over the labels left.
    decided_loss: f64,
    label_error: f64,
    wrong: f64,
}

impl CurveBuilder {
    pub(super) fn new(truth: &Arc<TruthCounts>, is_ranking: bool, with_influence: bool) -> Self {
        let (rows, labels) = (truth.rows as f64, truth.labels as f64);
        let mut builder = Self {
            truth: Arc::clone(truth),
            is_ranking,
            last: Sums { labels_left: rows * labels, rows_open: rows, ..Sums::default() },
            counts: vec![[0.0; 3]; truth.labels],
            points: Vec::new(),
            by_effort: ReviewArea::new(truth, with_influence),
            decided_loss: 0.0,
            label_error: 0.0,
            wrong: 0.0,
        };
        builder.join(0.0, [].iter());
        builder
    }

    /// Joins the next outcome, which the rule has from `cost` on.
    pub(super) fn join<'a>(&mut self, cost: f64, changes: impl Iterator<Item = &'a Change> + Clone) {
        let (last, mut next) = (self.last, self.last);
        changes.clone().for_each(|change| next.add(change, 1.0));
        let width = last.labels_left - next.labels_left;

        let total = self.truth.rows * self.truth.labels;
        // In whole numbers, so that an outcome that falls exactly on a percent counts for it.
        while let Some(percent) = PERCENTS.checked_sub(self.points.len())
            && next.labels_left as usize * PERCENTS <= percent * total
        {
            let weight = (last.labels_left - (percent * total) as f64 / PERCENTS as f64) / width;
            let (mut mixed, mut counts) = (last, self.counts.clone());
            for change in changes.clone() {
                mixed.add(change, weight);
                add_counts(&mut counts, change, weight);
            }
            self.points.push(self.point(percent as f64 / PERCENTS as f64, cost, mixed, &counts));
        }

        self.decided_loss += width * (last.decided_loss + next.decided_loss) / 2.0;
        self.wrong += width * (last.wrong + next.wrong) / 2.0;
        self.label_error += width * mean_label_error(last, next);
        self.by_effort.join(changes.clone());
        changes.for_each(|change| add_counts(&mut self.counts, change, 1.0));
        self.last = next;
    }

    /// The same where only [`Curve::by_effort`] is wanted, so that the labels left need not fall.
    pub(super) fn join_area<'a>(&mut self, changes: impl Iterator<Item = &'a Change> + Clone) {
        self.by_effort.join(changes);
    }

    fn point(&self, share: f64, cost: f64, sums: Sums, counts: &LabelCounts) -> FrontierPoint {
        let truth = &self.truth;
        let reviewed = counts.iter().zip(&truth.positives).map(|(&[_, fp, fn_], all)| [all - fn_, fp, fn_]);
        let [micro_f1_decided, macro_f1_decided] = self.f1(counts.iter().copied());
        let [micro_f1_reviewed, macro_f1_reviewed] = self.f1(reviewed);
        FrontierPoint {
            share,
            cost,
            // What was added and taken away again can leave a rounding error below 0.
            decided_loss: sums.decided_loss.max(0.0) / truth.rows_with_truth,
            abstention: share,
            rows_with_abstention: sums.rows_open.max(0.0) / truth.rows as f64,
            reviewed_loss: sums.reviewed_loss.max(0.0) / truth.rows_with_truth,
            label_error: self.ratio(sums.wrong, sums.known_decided),
            wrong_labels: self.ratio(sums.wrong, truth.known_labels),
            micro_f1_decided,
            macro_f1_decided,
            micro_f1_reviewed,
            macro_f1_reviewed,
        }
    }

    /// Micro and macro F1.
    fn f1(&self, counts: impl Iterator<Item = [f64; 3]>) -> [Option<f64>; 2] {
        let (mut hits, mut cases, mut sum, mut labels) = (0.0, 0.0, 0.0, 0.0);
        for [tp, fp, fn_] in counts {
            hits += 2.0 * tp;
            cases += 2.0 * tp + fp + fn_;
            if let Some(f1) = self.ratio(2.0 * tp, 2.0 * tp + fp + fn_) {
                sum += f1;
                labels += 1.0;
            }
        }
        [self.ratio(hits, cases), self.ratio(sum, labels)]
    }

    fn ratio(&self, part: f64, whole: f64) -> Option<f64> {
        (whole > 0.0 && !self.is_ranking).then(|| part.max(0.0) / whole)
    }

    pub(super) fn finish(mut self) -> Curve {
        let total = (self.truth.rows * self.truth.labels) as f64;
        self.points.reverse();
        let augrc = self.ratio(self.wrong, total * self.truth.known_labels);
        Curve {
            area: self.decided_loss.max(0.0) / total / self.truth.rows_with_truth,
            reviewed_area: self.by_effort.at(0.0),
            aurc: augrc.and(self.ratio(self.label_error, total)),
            augrc,
            points: self.points,
            by_effort: self.by_effort,
        }
    }
}

/// The mean of wrong/decided along the line between two outcomes. Where nothing is decided, nothing is wrong.
fn mean_label_error(from: Sums, to: Sums) -> f64 {
    let added = to.known_decided - from.known_decided;
    if added == 0.0 {
        return (from.wrong + to.wrong) / 2.0 / from.known_decided.max(1.0);
    }
    // Along the line, wrong = slope·decided + intercept.
    let slope = (to.wrong - from.wrong) / added;
    if from.known_decided == 0.0 || to.known_decided == 0.0 {
        return slope;
    }
    let intercept = from.wrong - slope * from.known_decided;
    slope + intercept * (added / from.known_decided).ln_1p() / added
}
