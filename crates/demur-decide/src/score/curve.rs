//! Any rule's outcomes, joined by straight lines.
//!
//! A random mix of two outcomes attains every point between them. So sums are mixed, and a ratio is taken afterwards.

use serde::Serialize;

use super::area::{AreaBuilder, ReviewArea};
use super::switches::{OWN_RULE, Switch, Switches};
use super::truth::TruthCounts;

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

/// A curve, as it is traced from full review down to none.
pub(super) struct CurveBuilder<'a> {
    truth: &'a TruthCounts,
    is_ranking: bool,
    last: Sums,
    /// Each label's true positives, false positives and false negatives at the last outcome.
    counts: Vec<[i32; 3]>,
    /// From the share 1 downwards.
    points: Vec<FrontierPoint>,
    /// The labels left at the next point.
    next_point: f64,
    by_effort: AreaBuilder<'a, 2>,
    /// Integrals over the labels left, as far as the outcome `integrated`.
    integrated: Sums,
    decided_loss: f64,
    label_error: f64,
    wrong: f64,
}

impl<'a> CurveBuilder<'a> {
    pub(super) fn new(truth: &'a TruthCounts, is_ranking: bool, with_influence: bool) -> Self {
        let (rows, cells) = (truth.rows as f64, (truth.rows * truth.labels) as f64);
        let last = Sums { labels_left: cells, rows_open: rows, ..Sums::default() };
        let mut builder = Self {
            truth,
            is_ranking,
            last,
            integrated: last,
            counts: vec![[0; 3]; truth.labels],
            points: Vec::new(),
            next_point: cells,
            by_effort: AreaBuilder::of_own_rule(truth, with_influence),
            decided_loss: 0.0,
            label_error: 0.0,
            wrong: 0.0,
        };
        builder.add_points(0.0, last, &builder.counts.clone());
        builder
    }

    /// Joins the next outcome, which the rule has from `cost` on.
    #[inline(always)]
    pub(super) fn join(&mut self, cost: f64, outcome: &[Switch], all: &Switches) {
        self.by_effort.join(outcome, all);
        // True negatives keep to a straight line, which is integrated once it ends.
        if let [Switch { effect: 0, decided, closes, .. }] = *outcome
            && self.last.labels_left - f64::from(decided) > self.next_point
        {
            self.last.labels_left -= f64::from(decided);
            self.last.known_decided += f64::from(decided);
            self.last.rows_open -= f64::from(closes);
            return;
        }
        let own = || outcome.iter().filter(|switch| switch.rules & OWN_RULE != 0);
        let (last, mut next) = (self.last, self.last);
        for (switch, effect) in own().map(|switch| (switch, all.effect(switch))) {
            next.labels_left -= f64::from(switch.decided);
            next.rows_open -= f64::from(switch.closes);
            next.decided_loss += effect.decided_loss;
            next.reviewed_loss += effect.reviewed_loss;
            next.known_decided += f64::from(switch.decided - effect.unknown);
            next.wrong += f64::from(effect.wrong);
        }
        let last_counts = (next.labels_left <= self.next_point).then(|| self.counts.clone());
        for switch in own() {
            all.label_changes(all.effect(switch)).iter().for_each(|change| change.apply(&mut self.counts));
        }
        if let Some(last_counts) = last_counts {
            self.add_points(cost, next, &last_counts);
        }
        self.integrate(last);
        self.integrate(next);
        self.last = next;
    }

    #[inline(always)]
    fn integrate(&mut self, to: Sums) {
        let from = std::mem::replace(&mut self.integrated, to);
        let width = from.labels_left - to.labels_left;
        self.decided_loss += width * (from.decided_loss + to.decided_loss) / 2.0;
        self.wrong += width * (from.wrong + to.wrong) / 2.0;
        self.label_error += width * mean_label_error(from, to);
    }

    /// Adds the points on the line from the last outcome to the next, whose counts `self.counts` already are.
    #[cold]
    fn add_points(&mut self, cost: f64, next: Sums, last_counts: &[[i32; 3]]) {
        let (truth, last) = (self.truth, self.last);
        while next.labels_left <= self.next_point {
            let percent = PERCENTS - self.points.len();
            let weight =
                (last.labels_left - self.next_point) / (last.labels_left - next.labels_left).max(1.0);
            let mix = |from: f64, to: f64| from + weight * (to - from);
            // What was added and taken away again can leave a rounding error below 0.
            let sum = |of: fn(Sums) -> f64| mix(of(last), of(next)).max(0.0);
            let counts = last_counts
                .iter()
                .zip(&self.counts)
                .map(|(last, next)| std::array::from_fn(|kind| mix(last[kind].into(), next[kind].into())));
            let reviewed = counts.clone().zip(&truth.positives);
            let reviewed = reviewed.map(|([_, fp, fn_], &all)| [f64::from(all) - fn_, fp, fn_]);
            let [micro_f1_decided, macro_f1_decided] = self.f1(counts);
            let [micro_f1_reviewed, macro_f1_reviewed] = self.f1(reviewed);
            let share = percent as f64 / PERCENTS as f64;
            self.points.push(FrontierPoint {
                share,
                cost,
                decided_loss: sum(|sums| sums.decided_loss) / truth.rows_with_truth,
                abstention: share,
                rows_with_abstention: sum(|sums| sums.rows_open) / truth.rows as f64,
                reviewed_loss: sum(|sums| sums.reviewed_loss) / truth.rows_with_truth,
                label_error: self.ratio(sum(|sums| sums.wrong), sum(|sums| sums.known_decided)),
                wrong_labels: self.ratio(sum(|sums| sums.wrong), truth.known_labels),
                micro_f1_decided,
                macro_f1_decided,
                micro_f1_reviewed,
                macro_f1_reviewed,
            });
            // The division comes last, so that an outcome that falls exactly on a percent counts for it.
            let labels_at = |percent| (percent * truth.rows * truth.labels) as f64 / PERCENTS as f64;
            self.next_point = percent.checked_sub(1).map_or(-1.0, labels_at);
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

    pub(super) fn finish(self) -> Curve {
        let (total, by_effort) = ((self.truth.rows * self.truth.labels) as f64, self.by_effort.finish());
        let augrc = self.ratio(self.wrong, total * self.truth.known_labels);
        Curve {
            area: self.decided_loss.max(0.0) / total / self.truth.rows_with_truth,
            reviewed_area: by_effort.at(0.0),
            aurc: augrc.and(self.ratio(self.label_error, total)),
            augrc,
            points: self.points.into_iter().rev().collect(),
            by_effort,
        }
    }
}

/// The mean of wrong/decided along the line between two outcomes. Where nothing is decided, nothing is wrong.
#[inline(always)]
fn mean_label_error(from: Sums, to: Sums) -> f64 {
    let (added, added_wrong) = (to.known_decided - from.known_decided, to.wrong - from.wrong);
    if from.known_decided == 0.0 || to.known_decided == 0.0 {
        return (from.wrong + to.wrong) / (from.known_decided + to.known_decided).max(1.0);
    }
    // For t from 0 to 1, the ratio is (wrong + t·added_wrong)/(decided·(1 + t·x)). `ramp` is the mean of t/(1 + t·x),
    // and that of 1/(1 + t·x) follows from it. Nearly every x is small enough for the series, which is far quicker.
    let inverse = 1.0 / from.known_decided;
    let x = added * inverse;
    let ramp = if x.abs() < 2e-3 {
        (0.5 - x * (1.0 / 3.0)) + x * x * (0.25 - x * 0.2 + x * x * (1.0 / 6.0))
    } else {
        (x - x.ln_1p()) / (x * x)
    };
    (from.wrong * (1.0 - x * ramp) + added_wrong * ramp) * inverse
}
