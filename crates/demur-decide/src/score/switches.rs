//! A rule's outcomes on some rows. The first is full review, and each further one is given by the rows that switch.
//!
//! There are about as many switches as probabilities, and most only add true negatives. So a switch takes 24 bytes, and
//! whatever else it does is kept apart.

use std::ops::Range;

use super::row::RowScore;
use crate::Answer;

/// The efforts of opening a row at which the matched rule is traced, in units of answering all the row's labels.
pub const ROW_EFFORTS: [f64; 9] = [0.0, 0.03125, 0.0625, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0];

/// In [`Switch::rules`], the rule itself. The bits below it are the matched rule at each of [`ROW_EFFORTS`].
pub(super) const OWN_RULE: u16 = 1 << ROW_EFFORTS.len();

/// One row's change from one prediction to another.
#[derive(Clone, Copy, Default)]
pub(super) struct Switch {
    /// The cost from which it is made.
    pub(super) cost: f64,
    pub(super) row: u32,
    /// How many more labels the row decides.
    pub(super) decided: i32,
    /// 1 if the row now decides all its labels, and −1 if it no longer does.
    pub(super) closes: i8,
    /// The rules that make it, as bits.
    pub(super) rules: u16,
    /// Its place in [`Switches::effects`].
    pub(super) effect: u32,
}

/// What a switch does to its row's scores.
#[derive(Clone, PartialEq)]
pub(super) struct Effect {
    pub(super) decided_loss: f64,
    pub(super) reviewed_loss: f64,
    pub(super) wrong: i32,
    /// How many of the further decided labels have no known truth.
    pub(super) unknown: i32,
    /// Orders the switches whose costs differ by less than a double can show.
    pub(super) tie_break: f32,
    /// Its part of [`Switches::label_changes`].
    labels: Range<u32>,
}

const NO_EFFECT: Effect =
    Effect { decided_loss: 0.0, reviewed_loss: 0.0, wrong: 0, unknown: 0, tie_break: 0.0, labels: 0..0 };

impl Effect {
    /// Of going from one prediction to another, which decides this many more labels.
    #[inline]
    pub(super) fn between(before: &RowScore, after: &RowScore, decided: i32, tie_break: f32) -> Self {
        Self {
            decided_loss: after.decided_loss - before.decided_loss,
            reviewed_loss: after.reviewed_loss - before.reviewed_loss,
            wrong: after.counts.decided.wrong() as i32 - before.counts.decided.wrong() as i32,
            unknown: decided + after.counts.abstained() as i32 - before.counts.abstained() as i32,
            tie_break,
            labels: 0..0,
        }
    }
}

/// One more or one fewer among a label's true positives, false positives or false negatives. No score needs the true
/// negatives label by label.
#[derive(Clone, Copy)]
pub(super) struct LabelChange(u32);

impl LabelChange {
    pub(super) const TRUE_POSITIVE: usize = 0;
    pub(super) const FALSE_POSITIVE: usize = 1;
    pub(super) const FALSE_NEGATIVE: usize = 2;

    pub(super) fn new(label: usize, kind: usize, is_added: bool) -> Self {
        Self((3 * label + kind) as u32 * 2 + u32::from(is_added))
    }

    /// Adds the changes from one row of answers to another.
    pub(super) fn between<A: Copy + Into<Answer> + PartialEq>(
        before: &[A],
        after: &[A],
        truth: &[Option<bool>],
        changes: &mut Vec<Self>,
    ) {
        for label in (0..truth.len()).filter(|&label| before[label] != after[label]) {
            for (answer, is_added) in [(before[label], false), (after[label], true)] {
                let kind = match (answer.into(), truth[label]) {
                    (Answer::Label(true), Some(true)) => Self::TRUE_POSITIVE,
                    (Answer::Label(true), Some(false)) => Self::FALSE_POSITIVE,
                    (Answer::Label(false), Some(true)) => Self::FALSE_NEGATIVE,
                    _ => continue,
                };
                changes.push(Self::new(label, kind, is_added));
            }
        }
    }

    pub(super) fn apply(self, counts: &mut [[i32; 3]]) {
        counts.as_flattened_mut()[self.0 as usize / 2] += 2 * (self.0 % 2) as i32 - 1;
    }
}

/// The switches of one range of costs.
pub(super) struct Switches {
    pub(super) costs: Range<f64>,
    pub(super) list: Vec<Switch>,
    /// The first does nothing, and serves all switches that only add true negatives.
    pub(super) effects: Vec<Effect>,
    label_changes: Vec<LabelChange>,
}

impl Switches {
    pub(super) fn new(costs: Range<f64>) -> Self {
        Self { costs, list: Vec::new(), effects: vec![NO_EFFECT], label_changes: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn push(
        &mut self,
        mut switch: Switch,
        effect: Effect,
        add_label_changes: impl FnOnce(&mut Vec<LabelChange>),
    ) {
        let start = self.label_changes.len() as u32;
        add_label_changes(&mut self.label_changes);
        let labels = start..self.label_changes.len() as u32;
        if !labels.is_empty() || effect != NO_EFFECT {
            switch.effect = self.effects.len() as u32;
            self.effects.push(Effect { labels, ..effect });
        }
        self.list.push(switch);
    }

    /// Adds those of another list's switches that come before the end of this one's range.
    pub(super) fn append(&mut self, mut other: Self) {
        if other.costs != self.costs {
            other.keep_within(self.costs.clone());
        }
        let (effects, labels) = (self.effects.len() as u32 - 1, self.label_changes.len() as u32);
        let moved =
            |switch: Switch| Switch { effect: switch.effect + effects * switch.effect.min(1), ..switch };
        self.list.extend(other.list.into_iter().map(moved));
        let moved = |it: Effect| Effect { labels: it.labels.start + labels..it.labels.end + labels, ..it };
        self.effects.extend(other.effects.into_iter().skip(1).map(moved));
        self.label_changes.extend(other.label_changes);
    }

    /// Moves to this range, and drops the switches that come after it.
    pub(super) fn keep_within(&mut self, costs: Range<f64>) {
        let (end, all) = (costs.end, std::mem::replace(self, Self::new(costs)));
        for &switch in all.list.iter().filter(|switch| switch.cost < end) {
            let effect = all.effect(&switch);
            self.push(switch, effect.clone(), |changes| changes.extend(all.label_changes(effect)));
        }
    }

    #[inline]
    pub(super) fn effect(&self, switch: &Switch) -> &Effect {
        &self.effects[switch.effect as usize]
    }

    #[inline]
    pub(super) fn label_changes(&self, effect: &Effect) -> &[LabelChange] {
        &self.label_changes[effect.labels.start as usize..effect.labels.end as usize]
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.list) + size_of_val(&*self.effects) + size_of_val(&*self.label_changes)
    }

    /// Switches of equal cost keep their order.
    pub(super) fn sort(&mut self) {
        let mut spare = vec![Switch::default(); self.list.len()];
        radix_sort(&mut self.list, &mut spare);
    }
}

/// A stable sort by cost, from the most significant digit. It takes a third of the time of a sort by comparisons.
fn radix_sort(switches: &mut [Switch], spare: &mut [Switch]) {
    // Costs are not negative, so their bits are in the same order.
    let key = |switch: &Switch| switch.cost.to_bits();
    if switches.len() <= 20 {
        return switches.sort_by_key(key);
    }
    let (least, most) =
        switches.iter().map(key).fold((u64::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
    let Some(range_bits) = (most - least).checked_ilog2() else { return };
    let shift = range_bits.saturating_sub(switches.len().ilog2().min(13));
    let digit = |switch: &Switch| ((key(switch) - least) >> shift) as usize;

    let mut places = vec![0; ((most - least) >> shift) as usize + 2];
    switches.iter().for_each(|switch| places[digit(switch) + 1] += 1);
    (1..places.len()).for_each(|digit| places[digit] += places[digit - 1]);
    spare[..switches.len()].copy_from_slice(switches);
    for switch in &spare[..switches.len()] {
        switches[places[digit(switch)]] = *switch;
        places[digit(switch)] += 1;
    }
    let mut start = 0;
    for end in places {
        if end - start > 1 {
            radix_sort(&mut switches[start..end], spare);
        }
        start = end;
    }
}
