//! One row's predictions as the cost rises.

use std::ops::RangeInclusive;

use crate::loss::ErrorCosts;
use crate::profile::best_size;
use crate::score::Ledger;
use crate::{Answer, Counts, Error, PenaltyKind, Profiler, TIE};

/// A row's prediction, from the cost with the index `start` up to the next step.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) start: usize,
    pub(super) abstained: usize,
    pub(super) counts: Counts,
}

/// Finds the steps along some rising costs. It keeps its working memory; clone it for each thread.
#[derive(Clone)]
pub(super) struct StepFinder<'a> {
    profiler: Profiler,
    costs: &'a [f64],
    /// The penalty at a cost of 1, by the number of decided labels.
    unit_charges: Vec<f64>,
    open_cost: f64,
    is_label_by_label: bool,
    errors: ErrorCosts,
    ledger: Ledger,
    risks: Vec<f64>,
    starts: Vec<usize>,
    order: Vec<u64>,
}

impl<'a> StepFinder<'a> {
    pub(super) fn new(profiler: Profiler, penalty: PenaltyKind, open_cost: f64, costs: &'a [f64]) -> Self {
        let labels = profiler.labels();
        Self {
            is_label_by_label: profiler.loss().is_hamming()
                && penalty == PenaltyKind::Sep
                && open_cost == 0.0,
            errors: profiler.loss().error_costs().clone(),
            profiler,
            costs,
            unit_charges: penalty.unit_charges(labels),
            open_cost,
            ledger: Ledger::default(),
            risks: vec![0.0; labels + 1],
            starts: vec![0; labels],
            order: Vec::new(),
        }
    }

    /// Puts a row's steps in place of `steps`. The first starts at the first cost.
    pub(super) fn find(
        &mut self,
        probabilities: &[f64],
        truth: &[Option<bool>],
        steps: &mut Vec<Step>,
    ) -> Result<(), Error> {
        steps.clear();
        if self.is_label_by_label {
            return self.find_label_by_label(probabilities, truth, steps);
        }
        let Self { profiler, costs, unit_charges, open_cost, ledger, risks, .. } = self;
        let profile = profiler.solve(probabilities)?.profile;
        ledger.fill(&profile.loss, profile, truth);
        profile.write_risks_with_open_cost(*open_cost, risks);
        best_sizes(risks, unit_charges, costs, 0, 0..=truth.len(), &mut |start, decided| {
            let abstained = truth.len() - decided;
            if steps.last().is_none_or(|step| step.abstained != abstained) {
                steps.push(Step { start, abstained, counts: ledger.counts(profile, decided) });
            }
        });
        Ok(())
    }

    /// Each label is decided from the first cost that covers its own risk, so no profile is needed.
    fn find_label_by_label(
        &mut self,
        probabilities: &[f64],
        truth: &[Option<bool>],
        steps: &mut Vec<Step>,
    ) -> Result<(), Error> {
        let (errors, marginals) = (&self.errors, self.profiler.marginals(probabilities)?);
        for (label, &p) in marginals.iter().enumerate() {
            self.risks[label] = errors.best(label, p).1;
        }
        first_covering(self.costs, &self.risks[..truth.len()], &mut self.starts);
        // Start and label as one integer, half as wide as a `Sorter`'s and so quicker to sort.
        self.order.clear();
        self.order.extend(self.starts.iter().zip(0..).map(|(&start, label)| (start as u64) << 32 | label));
        self.order.sort_unstable();

        let mut step = Step { start: 0, abstained: truth.len(), counts: Counts::undecided(truth) };
        for label in self.order.iter().map(|&packed| packed as u32 as usize) {
            let start = self.starts[label];
            if start == self.costs.len() {
                break;
            } else if start > step.start {
                steps.push(step);
                step.start = start;
            }
            step.abstained -= 1;
            if let Some(relevant) = truth[label] {
                let answer = Answer::Label(errors.best(label, marginals[label]).0);
                step.counts.change(Answer::Abstain, answer, relevant);
            }
        }
        steps.push(step);
        Ok(())
    }
}

/// For each risk, the index of the first of these rising costs that covers it, or else their number.
///
/// All the binary searches go a level at a time, so that no load waits for the one before.
fn first_covering(costs: &[f64], risks: &[f64], starts: &mut [usize]) {
    starts.fill(0);
    let mut candidates = costs.len() + 1;
    while candidates > 1 {
        let half = candidates / 2;
        for (start, &risk) in starts.iter_mut().zip(risks) {
            *start =
                std::hint::select_unpredictable(risk > costs[*start + half - 1] + TIE, *start + half, *start);
        }
        candidates -= half;
    }
}

/// Calls `found(index, decided)` for each run of costs, in order; `costs` starts at the index `first`. The
/// number decided never falls as the cost rises, so each answer narrows the search on either side.
pub(super) fn best_sizes(
    risks: &[f64],
    unit_charges: &[f64],
    costs: &[f64],
    first: usize,
    sizes: RangeInclusive<usize>,
    found: &mut impl FnMut(usize, usize),
) {
    let (least, most) = sizes.into_inner();
    if costs.is_empty() {
        return;
    } else if least == most {
        return found(first, least);
    }
    let middle = costs.len() / 2;
    let size = least + best_size(&risks[least..=most], &unit_charges[least..=most], costs[middle]);
    best_sizes(risks, unit_charges, &costs[..middle], first, least..=size, found);
    found(first + middle, size);
    best_sizes(risks, unit_charges, &costs[middle + 1..], first + middle + 1, size..=most, found);
}
