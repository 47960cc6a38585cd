//! Labels counted by what was said and what is true.

use serde::Serialize;

use crate::{Answer, Confusion};

/// Labels counted by what was said and what is true. Those whose truth is missing are left out.
///
/// Its ratios are ratios of these sums, and `None` for 0/0. Under rank loss `decided` stays empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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
#[derive(Clone, Copy, Debug, Default)]
pub struct Failures {
    /// The cases that fail.
    pub failures: u64,
    /// All cases.
    pub cases: u64,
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
    pub fn record(&mut self, answer: Answer, relevant: bool) {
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

/// Labels counted by their answer (a position, 0, 1 or none) and by their truth (irrelevant, relevant or missing).
#[derive(Clone, Default)]
pub(super) struct Tally([[u64; 3]; 4]);

/// A label's place in a [`Tally`].
#[derive(Clone, Copy)]
pub(super) struct Slot(u8);

impl Slot {
    #[inline]
    pub(super) fn of(answer: Answer, truth: Option<bool>) -> Self {
        // A `match` would branch.
        let is = |other| u8::from(answer == other);
        let answer = is(Answer::Label(false)) + 2 * is(Answer::Label(true)) + 3 * is(Answer::Abstain);
        Self(3 * answer + truth.map_or(2, u8::from))
    }
}

impl Tally {
    #[inline]
    pub(super) fn record(&mut self, slot: Slot) {
        self.0.as_flattened_mut()[usize::from(slot.0)] += 1;
    }

    pub(super) fn of(answers: &[Answer], truth: &[Option<bool>]) -> Self {
        Self::of_slots(answers.iter().zip(truth).map(|(&answer, &truth)| Slot::of(answer, truth)))
    }

    /// Most labels share a slot, and would wait for each other in memory. So each slot is a byte of one number.
    #[inline]
    pub(super) fn of_slots(mut slots: impl ExactSizeIterator<Item = Slot>) -> Self {
        const ONES: [u128; 16] = {
            let (mut ones, mut slot) = ([0; 16], 0);
            while slot < 16 {
                ones[slot] = 1 << (8 * slot);
                slot += 1;
            }
            ones
        };
        let mut tally = Self::default();
        while slots.len() > 0 {
            let some = slots.by_ref().take(u8::MAX.into());
            let counts: u128 = some.map(|slot| ONES[usize::from(slot.0 % 16)]).sum();
            for (total, count) in tally.0.as_flattened_mut().iter_mut().zip(counts.to_le_bytes()) {
                *total += u64::from(count);
            }
        }
        tally
    }

    #[inline]
    pub(super) fn counts(&self) -> Counts {
        let [_, [true_negatives, false_negatives, _], [false_positives, true_positives, _], left] = self.0;
        let decided = Confusion { true_positives, false_negatives, false_positives, true_negatives };
        Counts { decided, abstained_positives: left[1], abstained_negatives: left[0] }
    }

    /// With those whose truth is missing.
    #[inline]
    pub(super) fn abstained(&self) -> u64 {
        self.0[3].iter().sum()
    }

    #[inline]
    pub(super) fn known(&self) -> u64 {
        self.0.iter().map(|by_truth| by_truth[0] + by_truth[1]).sum()
    }

    #[inline]
    pub(super) fn has_positions(&self) -> bool {
        self.0[0] != [0; 3]
    }
}
