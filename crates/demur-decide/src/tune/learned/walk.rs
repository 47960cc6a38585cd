//! One row's answers as the cost rises, and what they are to each guarantee.
//!
//! A row may change its prediction K times. Only the labels that change are judged again, so that it does not take K².

use super::evidence::Step;
use super::rows::Rows;
use crate::tune::point::Tally;
use crate::tune::target::Target;
use crate::{Answer, Counts, RiskProfile, Safeguards};

pub(super) struct Walk<'a> {
    rows: &'a Rows<'a>,
    safeguards: &'a Safeguards,
    guarantees: &'a [Target],
    /// For each label, the guarantees whose sums it is a part of.
    concerned: Vec<Vec<usize>>,
    /// The guarantees on whole rows, which are no sums over labels.
    on_rows: Vec<usize>,
    row: usize,
    /// The size of the present prediction, and its answers after the safeguards.
    decided: usize,
    answers: Vec<Answer>,
    next_answers: Vec<Answer>,
    abstained: usize,
    counts: Counts,
    /// The index of the present cost.
    cost: u32,
    sums: Vec<Sums>,
    /// Each guarantee's steps so far.
    steps: Vec<Vec<Step>>,
}

/// The figures of a [`Step`], in a precision that lets cases be taken out again.
#[derive(Clone, Copy, Default)]
struct Sums {
    cases: f64,
    failures: f64,
    expected: f64,
    variance: f64,
}

impl Sums {
    fn add(&mut self, case: Option<(bool, f64)>, weight: f64) {
        if let Some((fails, chance)) = case {
            self.cases += weight;
            self.failures += weight * f64::from(fails);
            self.expected += weight * chance;
            self.variance += weight * chance * (1.0 - chance);
        }
    }

    fn step(self) -> Step {
        Step {
            start: 0,
            cases: self.cases as u32,
            failures: self.failures as u32,
            expected: self.expected as f32,
            variance: self.variance as f32,
        }
    }
}

impl<'a> Walk<'a> {
    pub(super) fn new(rows: &'a Rows<'a>, safeguards: &'a Safeguards, guarantees: &'a [Target]) -> Self {
        let labels = rows.labels();
        let (mut concerned, mut on_rows) = (vec![Vec::new(); labels], Vec::new());
        for (at, target) in guarantees.iter().enumerate() {
            match (target, target.label()) {
                (Target::MaxRowError(_), _) => on_rows.push(at),
                (_, Some(label)) => concerned[label].push(at),
                (_, None) => concerned.iter_mut().for_each(|guarantees| guarantees.push(at)),
            }
        }
        Self {
            rows,
            safeguards,
            guarantees,
            concerned,
            on_rows,
            row: 0,
            decided: 0,
            answers: vec![Answer::Abstain; labels],
            next_answers: vec![Answer::Abstain; labels],
            abstained: labels,
            counts: Counts::default(),
            cost: 0,
            sums: vec![Sums::default(); guarantees.len()],
            steps: vec![Vec::new(); guarantees.len()],
        }
    }

    /// Starts a row, with nothing decided.
    pub(super) fn start(&mut self, row: usize) {
        (self.row, self.decided, self.cost) = (row, 0, 0);
        self.answers.fill(Answer::Abstain);
        self.abstained = self.answers.len();
        self.counts = Counts::undecided(self.rows.truth(row));
        for (at, &target) in self.guarantees.iter().enumerate() {
            // Only a recall has cases among the labels that are left for review.
            let step = if target.is_recall() {
                self.rows.judge(target, row, &self.answers)
            } else {
                Step::default()
            };
            self.sums[at] = Sums { cases: step.cases.into(), ..Sums::default() };
            self.steps[at].clear();
            self.steps[at].push(step);
        }
    }

    /// Takes the profile's prediction of this size from the cost with this index on, and gives its tally.
    pub(super) fn advance(&mut self, profile: &RiskProfile, decided: usize, cost: usize) -> Tally {
        let marginals = self.rows.marginals(self.row);
        self.cost = cost as u32;
        if let Some(labels) = profile.further_zeros(self.decided, decided) {
            // Unlike a 1 under a limit on applied labels, a 0 changes no other label's answer.
            for &label in labels {
                if self.safeguards.allow_zero(label, marginals[label]) {
                    self.change(label, Answer::Label(false));
                }
            }
        } else {
            profile.write(decided, &mut self.next_answers);
            self.safeguards.apply(marginals, &mut self.next_answers);
            for label in 0..self.answers.len() {
                if self.next_answers[label] != self.answers[label] {
                    self.change(label, self.next_answers[label]);
                }
            }
        }
        self.decided = decided;
        for &at in &self.on_rows {
            let step = self.rows.judge(self.guarantees[at], self.row, &self.answers);
            record(&mut self.steps[at], self.cost, step);
        }
        Tally::of_row(self.abstained, self.counts)
    }

    /// The row's steps for each guarantee.
    pub(super) fn steps(&self) -> &[Vec<Step>] {
        &self.steps
    }

    fn change(&mut self, label: usize, answer: Answer) {
        let before = std::mem::replace(&mut self.answers[label], answer);
        self.abstained += usize::from(answer == Answer::Abstain);
        self.abstained -= usize::from(before == Answer::Abstain);
        let Some(relevant) = self.rows.truth(self.row)[label] else { return };

        self.counts.change(before, answer, relevant);
        for &at in &self.concerned[label] {
            let case = |answer| self.rows.case(self.guarantees[at], self.row, label, answer);
            self.sums[at].add(case(before), -1.0);
            self.sums[at].add(case(answer), 1.0);
            record(&mut self.steps[at], self.cost, self.sums[at].step());
        }
    }
}

/// Adds a step, in place of any other at the same cost.
fn record(steps: &mut Vec<Step>, start: u32, step: Step) {
    steps.pop_if(|last| last.start == start);
    steps.push(Step { start, ..step });
}
