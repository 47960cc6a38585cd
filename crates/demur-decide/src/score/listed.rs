//! The curves of a rule that lists its decisions: its levels are visited in order of review, and each row that
//! changes on the way is scored again.

use std::cmp::Reverse;
use std::sync::Arc;

use demur_core::Decision;

use super::counts::Counts;
use super::curve::{Curve, CurveBuilder};
use super::frontier::Curves;
use super::outcome::{Change, TruthCounts};
use super::row::reviewed_loss;
use super::switches::ROW_EFFORTS;
use crate::Loss;
use crate::rule::LevelList;

/// What listed decisions are scored against. Its slices have all labels of one row after another.
pub(super) struct Scorer<'a> {
    pub(super) loss: &'a Loss,
    pub(super) truth: &'a [Option<bool>],
    pub(super) counts: &'a Arc<TruthCounts>,
    /// The loss's complete prediction, with which a rule mixes below its lowest level.
    pub(super) complete: &'a [Decision],
    pub(super) with_influence: bool,
}

impl Scorer<'_> {
    pub(super) fn curves(&self, list: &LevelList) -> Curves {
        // From the most review down, if opening a row takes as long as this many labels. Ties go by the other count.
        let order = |opening: f64| {
            let mut order: Vec<usize> = (0..list.levels.len()).collect();
            order.sort_by_key(|&at| {
                let (labels, rows) = (list.levels[at].labels_left, list.levels[at].rows_open);
                Reverse(((labels as f64 + opening * rows as f64).to_bits(), rows))
            });
            order
        };
        let (labels, by_labels) = (self.counts.labels as f64, order(0.0));
        let mut reordered = Vec::new();
        for effort in ROW_EFFORTS {
            let own = order(effort * labels);
            if own != by_labels {
                reordered.push((effort, self.trace(list, &own, false, false).by_effort));
            }
        }
        let by_rows = order(labels * self.counts.rows as f64 + 1.0);
        Curves {
            labels: self.trace(list, &by_labels, false, true),
            rows: self.trace(list, &by_rows, true, true),
            reordered,
        }
    }

    /// Without `with_points`, only the curve's `by_effort` means anything.
    fn trace(&self, list: &LevelList, order: &[usize], is_checked_whole: bool, with_points: bool) -> Curve {
        let (rows, labels) = (self.counts.rows, self.counts.labels);
        let mut curve = CurveBuilder::new(self.counts, false, self.with_influence);
        let all_left = vec![Decision::Abstain; labels];
        let mut scored = vec![Decision::Abstain; rows * labels];
        let mut states: Vec<_> = self.truth.chunks(labels).map(RowState::undecided).collect();
        let mut changes = Vec::new();
        let mut join = |decisions: &[Decision], is_changed: &[bool]| {
            changes.clear();
            for row in (0..rows).filter(|&row| is_changed[row]) {
                let cells = row * labels..(row + 1) * labels;
                let mut next = &decisions[cells.clone()];
                if is_checked_whole && next.contains(&Decision::Abstain) {
                    next = &all_left;
                }
                let (last, truth) = (&mut scored[cells.clone()], &self.truth[cells]);
                states[row].change(self.loss, row as u32, last, next, truth, &mut changes);
            }
            if with_points { curve.join(0.0, changes.iter()) } else { curve.join_area(changes.iter()) }
        };

        let (mut decisions, mut applied) = (vec![Decision::Abstain; rows * labels], 0);
        for &level in order {
            let mut is_changed = vec![false; rows];
            let mut set = |row: u32, label: u32, decision| {
                decisions[row as usize * labels + label as usize] = decision;
                is_changed[row as usize] = true;
            };
            for passed in list.levels.get(applied..=level).unwrap_or_default() {
                passed.differences.iter().for_each(|it| set(it.row, it.label, it.after));
            }
            for passed in list.levels.get(level + 1..applied).unwrap_or_default().iter().rev() {
                passed.differences.iter().for_each(|it| set(it.row, it.label, it.before));
            }
            applied = level + 1;
            join(&decisions, &is_changed);
        }
        if decisions.contains(&Decision::Abstain) {
            join(self.complete, &vec![true; rows]);
        }
        curve.finish()
    }
}

/// How a row's present decisions do.
#[derive(Clone, Copy)]
struct RowState {
    counts: Counts,
    /// Weighted by their costs.
    mistakes: f64,
    /// Unlike `counts`, this includes the labels whose truth is missing.
    left: i32,
}

impl RowState {
    fn undecided(truth: &[Option<bool>]) -> Self {
        Self { counts: Counts::undecided(truth), mistakes: 0.0, left: truth.len() as i32 }
    }

    /// The loss on the decided labels, and after review.
    fn losses(&self, loss: &Loss) -> [f64; 2] {
        let decided = loss.on_decided(self.counts.decided, self.mistakes);
        [decided, reviewed_loss(loss, self.counts, decided)]
    }

    /// Goes from the `last` decisions to the `next`, and adds what that changes.
    fn change(
        &mut self,
        loss: &Loss,
        row: u32,
        last: &mut [Decision],
        next: &[Decision],
        truth: &[Option<bool>],
        changes: &mut Vec<Change>,
    ) {
        let earlier = *self;
        for (label, (last, &after)) in last.iter_mut().zip(next).enumerate() {
            if *last == after {
                continue;
            }
            let before = std::mem::replace(last, after);
            self.left += i32::from(before.is_decided()) - i32::from(after.is_decided());
            let Some(relevant) = truth[label] else { continue };
            self.counts.change(before.into(), after.into(), relevant);
            let is_wrong = |decision: Decision| f64::from(decision.answer() == Some(!relevant));
            self.mistakes += (is_wrong(after) - is_wrong(before)) * loss.error_costs().of(label, !relevant);
            changes.extend(Change::of_label(row, label, before.into(), after.into(), truth[label]));
        }
        let (before, after) = (earlier.losses(loss), self.losses(loss));
        changes.push(Change {
            row,
            decided: earlier.left - self.left,
            known_decided: earlier.counts.abstained() as i32 - self.counts.abstained() as i32,
            closes: i8::from(self.left == 0) - i8::from(earlier.left == 0),
            decided_loss: after[0] - before[0],
            reviewed_loss: after[1] - before[1],
            ..Change::default()
        });
    }
}
