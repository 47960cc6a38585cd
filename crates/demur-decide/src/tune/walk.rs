//! The walk along the costs: each row's predictions as the cost rises, and what they add up to.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::evidence::Evidence;
use super::held_out::HeldOut;
use super::partition::Part;
use super::point::{OperatingPoint, Tally};
use super::row::AnsweredRow;
use super::target::Target;
use crate::profile::best_size;
use crate::{Answer, Cost, Error, Loss, PenaltyKind, Safeguards, TIE};

/// Threads take the rows in chunks of this many.
const CHUNK_ROWS: usize = 512;

/// A family of rules that differ only in their cost, and the guarantees to gather evidence for.
pub(super) struct Walk<'a> {
    pub(super) held_out: &'a HeldOut<'a>,
    pub(super) loss: &'a Loss,
    /// From low to high.
    pub(super) costs: &'a [f64],
    pub(super) safeguards: &'a Safeguards,
    pub(super) guarantees: &'a [Target],
}

/// What each cost does on some rows.
pub(super) struct Survey {
    pub(super) points: Vec<OperatingPoint>,
    /// For each guarantee.
    pub(super) evidence: Vec<Evidence>,
}

impl Walk<'_> {
    pub(super) fn survey(&self, part: &Part) -> Result<Survey, Error> {
        let mut all = Sums::new(self);
        // Only a few chunks' sums are held at once, however many rows there are.
        for block in part.rows.chunks(4 * CHUNK_ROWS * rayon::current_num_threads()) {
            let chunks = block.par_chunks(CHUNK_ROWS).map(|rows| self.sums(rows));
            for sums in chunks.collect::<Result<Vec<_>, _>>()? {
                all.append(sums);
            }
        }
        let (mut tally, mut points) = (Tally::default(), Vec::new());
        for (index, &cost) in self.costs.iter().enumerate() {
            tally.add(&all.entering[index]);
            tally.remove(&all.leaving[index]);
            points.push(tally.point(cost, part.rows.len(), self.held_out.labels));
        }
        Ok(Survey { points, evidence: all.evidence.into_iter().map(|rows| rows.grouped(part)).collect() })
    }

    fn sums(&self, rows: &[usize]) -> Result<Sums, Error> {
        self.held_out.observer.check_cancelled()?;
        let tuner = self.held_out.tuner;
        let mut walker = Walker::new(self);
        let is_label_by_label = self.loss.is_hamming()
            && tuner.penalty == PenaltyKind::Sep
            && tuner.open_cost == Cost::ZERO
            && self.safeguards.max_applied.is_none();
        if is_label_by_label {
            self.label_by_label(rows, &mut walker);
        } else {
            self.by_profiles(rows, &mut walker)?;
        }
        Ok(walker.sums)
    }

    /// Each label is decided from the first cost that covers its own risk, so no profile is needed.
    fn label_by_label(&self, rows: &[usize], walker: &mut Walker<'_>) {
        let (errors, labels) = (self.loss.error_costs(), self.held_out.labels);
        let (mut risks, mut starts, mut order) = (vec![0.0; labels], vec![0; labels], Vec::new());
        for &row in rows {
            let marginals = self.held_out.marginals(row);
            for (label, &p) in marginals.iter().enumerate() {
                risks[label] = errors.best(label, p).1;
            }
            first_covering(self.costs, &risks, &mut starts);
            // A start and a label as one integer are quicker to sort.
            order.clear();
            order.extend(starts.iter().zip(0..).map(|(&start, label)| (start as u64) << 32 | label));
            order.sort_unstable();

            walker.start_row(row);
            for label in order.iter().map(|&packed| packed as u32 as usize) {
                if starts[label] == self.costs.len() {
                    break;
                }
                walker.move_to(starts[label]);
                walker.decide(label, errors.best(label, marginals[label]).0);
            }
            walker.end_row();
        }
    }

    fn by_profiles(&self, rows: &[usize], walker: &mut Walker<'_>) -> Result<(), Error> {
        let (tuner, labels) = (self.held_out.tuner, self.held_out.labels);
        let mut profiler = self.held_out.profiler(self.loss)?;
        let unit_charges = tuner.penalty.unit_charges(labels);
        let (mut risks, mut answers) = (vec![0.0; labels + 1], vec![Answer::Abstain; labels]);
        for &row in rows {
            let profile = profiler.solve(self.held_out.inputs(self.loss, row))?.profile;
            profile.write_risks_with_open_cost(tuner.open_cost.resolve(labels), &mut risks);
            walker.start_row(row);
            let mut size = 0;
            best_sizes(&risks, &unit_charges, self.costs, 0, 0..=labels, &mut |start, decided| {
                if decided == size {
                    return;
                }
                walker.move_to(start);
                match profile.further_labels(size, decided) {
                    // Under a limit on applied labels, a further 1 may change another label's answer.
                    Some((ones, zeros)) if ones.is_empty() || self.safeguards.max_applied.is_none() => {
                        ones.iter().for_each(|&label| walker.decide(label, true));
                        zeros.iter().for_each(|&label| walker.decide(label, false));
                    }
                    _ => {
                        profile.write(decided, &mut answers);
                        self.safeguards.apply(walker.row.marginals, &mut answers);
                        answers.iter().enumerate().for_each(|(label, &answer)| walker.set(label, answer));
                    }
                }
                size = decided;
            });
            walker.end_row();
        }
        Ok(())
    }
}

/// What enters and leaves the sums at each cost, so that a row takes time for its changes alone.
struct Sums {
    entering: Vec<Tally>,
    leaving: Vec<Tally>,
    evidence: Vec<Evidence>,
}

impl Sums {
    fn new(walk: &Walk<'_>) -> Self {
        let blank = vec![Tally::default(); walk.costs.len()];
        let evidence = vec![Evidence::new(walk.costs.len()); walk.guarantees.len()];
        Self { entering: blank.clone(), leaving: blank, evidence }
    }

    fn append(&mut self, other: Self) {
        self.entering.iter_mut().zip(&other.entering).for_each(|(sum, tally)| sum.add(tally));
        self.leaving.iter_mut().zip(&other.leaving).for_each(|(sum, tally)| sum.add(tally));
        self.evidence.iter_mut().zip(other.evidence).for_each(|(all, some)| all.append(some));
    }
}

/// Takes one row after another along the costs, and adds each of its predictions to the sums.
struct Walker<'a> {
    walk: &'a Walk<'a>,
    row: AnsweredRow<'a>,
    /// The index of the cost from which the row's present answers hold.
    cost: usize,
    /// The positions of the guarantees on all labels together, and of those on each label.
    overall: Vec<usize>,
    by_label: Vec<Vec<usize>>,
    sums: Sums,
}

impl<'a> Walker<'a> {
    fn new(walk: &'a Walk<'a>) -> Self {
        let (mut overall, mut by_label) = (Vec::new(), vec![Vec::new(); walk.held_out.labels]);
        for (at, target) in walk.guarantees.iter().enumerate() {
            target.label().map_or(&mut overall, |label| &mut by_label[label]).push(at);
        }
        Self { walk, row: AnsweredRow::new(walk.held_out), cost: 0, overall, by_label, sums: Sums::new(walk) }
    }

    fn start_row(&mut self, row: usize) {
        self.row.start(row);
        self.cost = 0;
        for (evidence, &target) in self.sums.evidence.iter_mut().zip(self.walk.guarantees) {
            evidence.push(self.row.segment(target, 0));
        }
    }

    /// Gives a label that was open this answer, unless a threshold keeps it open.
    #[inline]
    fn decide(&mut self, label: usize, answer: bool) {
        if self.walk.safeguards.allow(label, answer, self.row.marginals[label]) {
            self.set(label, Answer::Label(answer));
        }
    }

    #[inline]
    fn set(&mut self, label: usize, answer: Answer) {
        if self.row.answers[label] != answer {
            self.row.set(label, answer);
            for &at in &self.by_label[label] {
                self.sums.evidence[at].push(self.row.segment(self.walk.guarantees[at], self.cost));
            }
        }
    }

    /// Records the present answers, which hold up to the cost with the index `next`.
    #[inline]
    fn move_to(&mut self, next: usize) {
        if next == self.cost {
            return;
        }
        let tally = self.row.tally();
        self.sums.entering[self.cost].add(&tally);
        if let Some(leaving) = self.sums.leaving.get_mut(next) {
            leaving.add(&tally);
        }
        for &at in &self.overall {
            self.sums.evidence[at].push(self.row.segment(self.walk.guarantees[at], self.cost));
        }
        self.cost = next;
    }

    fn end_row(&mut self) {
        self.move_to(self.walk.costs.len());
        self.sums.evidence.iter_mut().for_each(Evidence::end_row);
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
fn best_sizes(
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
