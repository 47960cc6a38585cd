//! The curves of a rule that lists its decisions: its levels are visited in order of review, and each row that
//! changes on the way is scored again.

use std::cmp::Reverse;

use demur_core::Decision;

use super::area::AreaBuilder;
use super::counts::Counts;
use super::curve::CurveBuilder;
use super::frontier::Curves;
use super::row::RowScore;
use super::switches::{Effect, LabelChange, OWN_RULE, ROW_EFFORTS, Switch, Switches};
use super::truth::TruthCounts;
use crate::Loss;
use crate::rule::LevelList;

/// What listed decisions are scored against. Its slices have all labels of one row after another.
pub(super) struct ListScorer<'a> {
    pub(super) loss: &'a Loss,
    pub(super) truth: &'a [Option<bool>],
    pub(super) counts: &'a TruthCounts,
    /// The loss's complete prediction, with which a rule mixes below its lowest level.
    pub(super) complete: &'a [Decision],
    pub(super) with_influence: bool,
}

impl ListScorer<'_> {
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
        let curve = |order: &[usize], is_checked_whole| {
            let mut curve = CurveBuilder::new(self.counts, false, self.with_influence);
            self.visit(list, order, is_checked_whole, |outcome| curve.join(0.0, &outcome.list, outcome));
            curve.finish()
        };
        let (labels, by_labels) = (self.counts.labels as f64, order(0.0));
        let mut reordered = Vec::new();
        for effort in ROW_EFFORTS {
            let own = order(effort * labels);
            if own != by_labels {
                let mut area = AreaBuilder::of_own_rule(self.counts, self.with_influence);
                self.visit(list, &own, false, |outcome| area.join(&outcome.list, outcome));
                reordered.push((effort, area.finish()));
            }
        }
        let by_rows = order(labels * self.counts.rows as f64 + 1.0);
        Curves { labels: curve(&by_labels, false), rows: curve(&by_rows, true), reordered }
    }

    /// Gives `join` the switches to each level in this order, and then those to the complete prediction.
    fn visit(
        &self,
        list: &LevelList,
        order: &[usize],
        is_checked_whole: bool,
        mut join: impl FnMut(&Switches),
    ) {
        let (rows, labels) = (self.counts.rows, self.counts.labels);
        let all_left = vec![Decision::Abstain; labels];
        let mut states: Vec<_> = self.truth.chunks(labels).map(RowState::undecided).collect();
        let mut go_to = |decisions: &[Decision], is_changed: &[bool]| {
            let mut switches = Switches::new(0.0..f64::INFINITY);
            for row in (0..rows).filter(|&row| is_changed[row]) {
                let mut next = &decisions[row * labels..][..labels];
                if is_checked_whole && next.contains(&Decision::Abstain) {
                    next = &all_left;
                }
                states[row].switch(self.loss, row as u32, next, &mut switches);
            }
            join(&switches);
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
            go_to(&decisions, &is_changed);
        }
        if decisions.contains(&Decision::Abstain) {
            go_to(self.complete, &vec![true; rows]);
        }
    }
}

/// A row's present decisions, and how they do.
struct RowState<'a> {
    truth: &'a [Option<bool>],
    decisions: Vec<Decision>,
    counts: Counts,
    /// Weighted by their costs.
    mistakes: f64,
    /// Unlike `counts`, this includes the labels whose truth is missing.
    left: i32,
}

impl<'a> RowState<'a> {
    fn undecided(truth: &'a [Option<bool>]) -> Self {
        let decisions = vec![Decision::Abstain; truth.len()];
        Self { truth, decisions, counts: Counts::undecided(truth), mistakes: 0.0, left: truth.len() as i32 }
    }

    fn switch(&mut self, loss: &Loss, row: u32, next: &[Decision], switches: &mut Switches) {
        let (earlier, earlier_left) = (RowScore::new(loss, self.counts, self.mistakes), self.left);
        let changed =
            self.decisions.iter().zip(next).enumerate().filter(|(_, (before, after))| before != after);
        for (label, (&before, &after)) in changed {
            self.left += i32::from(before.is_decided()) - i32::from(after.is_decided());
            let Some(relevant) = self.truth[label] else { continue };
            self.counts.change(before.into(), after.into(), relevant);
            let is_wrong = |decision: Decision| f64::from(decision.answer() == Some(!relevant));
            self.mistakes += (is_wrong(after) - is_wrong(before)) * loss.error_costs().of(label, !relevant);
        }
        let (decided, closes) =
            (earlier_left - self.left, i8::from(self.left == 0) - i8::from(earlier_left == 0));
        switches.push(
            Switch { row, decided, closes, rules: OWN_RULE, ..Switch::default() },
            Effect::between(&earlier, &RowScore::new(loss, self.counts, self.mistakes), decided, 0.0),
            |changes| LabelChange::between(&self.decisions, next, self.truth, changes),
        );
        self.decisions.copy_from_slice(next);
    }
}
