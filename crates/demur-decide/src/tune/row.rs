//! One held-out row's answers, and what they are to each guarantee.

use super::evidence::Segment;
use super::held_out::HeldOut;
use super::point::Tally;
use super::target::{Metric, Target};
use crate::{Answer, Counts, Failures};

/// A row's answers with their counts. Changing one answer takes constant time, so a row that changes its prediction
/// K times does not take K².
pub(super) struct AnsweredRow<'a> {
    held_out: &'a HeldOut<'a>,
    pub(super) marginals: &'a [f64],
    truth: &'a [Option<bool>],
    pub(super) answers: Vec<Answer>,
    abstained: usize,
    counts: Counts,
    /// The mistakes that the probabilities promise among the 0s, and among the 1s.
    promised: [Promise; 2],
}

/// An expected number of mistakes, and its variance.
#[derive(Clone, Copy, Default)]
struct Promise {
    expected: f64,
    variance: f64,
}

impl Promise {
    fn of(chance: f64) -> Self {
        Self { expected: chance, variance: chance * (1.0 - chance) }
    }

    fn add(&mut self, other: Self, weight: f64) {
        self.expected += weight * other.expected;
        self.variance += weight * other.variance;
    }
}

impl<'a> AnsweredRow<'a> {
    pub(super) fn new(held_out: &'a HeldOut<'a>) -> Self {
        Self {
            held_out,
            marginals: &[],
            truth: &[],
            answers: vec![Answer::Abstain; held_out.labels],
            abstained: 0,
            counts: Counts::default(),
            promised: Default::default(),
        }
    }

    /// Starts a row, with nothing decided. True labels without a score are missed whatever is decided.
    pub(super) fn start(&mut self, row: usize) {
        (self.marginals, self.truth) = (self.held_out.marginals(row), self.held_out.truth(row));
        self.answers.fill(Answer::Abstain);
        self.abstained = self.answers.len();
        let unscored = self.held_out.unscored(row);
        self.counts = Counts::undecided(self.truth);
        self.counts.decided.false_negatives = unscored.into();
        self.promised = [Promise { expected: unscored.into(), variance: 0.0 }, Promise::default()];
    }

    /// Starts a row with these answers.
    pub(super) fn start_with(&mut self, row: usize, answers: &[Answer]) {
        self.start(row);
        for (label, &answer) in answers.iter().enumerate() {
            self.set(label, answer);
        }
    }

    #[inline]
    pub(super) fn set(&mut self, label: usize, answer: Answer) {
        let before = std::mem::replace(&mut self.answers[label], answer);
        self.abstained += usize::from(answer == Answer::Abstain);
        self.abstained -= usize::from(before == Answer::Abstain);
        let Some(relevant) = self.truth[label] else { return };
        self.counts.change(before, answer, relevant);
        for (answer, weight) in [(before, -1.0), (answer, 1.0)] {
            if let Answer::Label(is_one) = answer {
                let promise = Promise::of(self.chance_of_mistake(label, answer));
                self.promised[usize::from(is_one)].add(promise, weight);
            }
        }
    }

    /// The chance that the probabilities give this answer of being wrong. It is 0 if the truth is missing.
    #[inline]
    fn chance_of_mistake(&self, label: usize, answer: Answer) -> f64 {
        match (answer, self.truth[label]) {
            (Answer::Label(true), Some(_)) => 1.0 - self.marginals[label],
            (Answer::Label(false), Some(_)) => self.marginals[label],
            _ => 0.0,
        }
    }

    pub(super) fn tally(&self) -> Tally {
        Tally::of_row(self.abstained, self.counts)
    }

    /// The row's cases and failures of `target`.
    #[inline]
    pub(super) fn count(&self, target: Target) -> Failures {
        let Some(label) = target.label() else {
            return target.metric().count(&self.counts, self.abstained > 0);
        };
        let mut own = Counts::default();
        if let Some(relevant) = self.truth[label] {
            own.record(self.answers[label], relevant);
        }
        target.metric().count(&own, self.abstained > 0)
    }

    /// The same with what the probabilities promise, as a segment from the candidate `start` on.
    #[inline]
    pub(super) fn segment(&self, target: Target, start: usize) -> Segment {
        let (metric, failures) = (target.metric(), self.count(target));
        let promise = match (metric, target.label()) {
            _ if failures.cases == 0 => Promise::default(),
            // Which labels are cases of recall is the truth's to say, so the probabilities promise nothing.
            (Metric::Recall, _) => Promise { expected: failures.failures as f64, variance: 0.0 },
            (_, Some(label)) => Promise::of(self.chance_of_mistake(label, self.answers[label])),
            (Metric::Precision, None) => self.promised[1],
            (Metric::RowError, None) => {
                let chances = self
                    .answers
                    .iter()
                    .zip(0..)
                    .map(|(&answer, label)| self.chance_of_mistake(label, answer));
                Promise::of(1.0 - chances.map(|chance| 1.0 - chance).product::<f64>())
            }
            (_, None) => {
                let mut all = self.promised[0];
                all.add(self.promised[1], 1.0);
                all
            }
        };
        Segment::new(start, failures, promise.expected, promise.variance)
    }
}
