//! The walk along the candidates: each row's predictions, and what they add up to.

use std::ops::Range;

use rayon::prelude::*;

use super::evidence::{Evidence, Segment};
use super::family::Family;
use super::held_out::HeldOut;
use super::partition::Part;
use super::point::{OperatingPoint, Outcome, Tally};
use super::profiled_row::{AnsweredRow, ProfiledRow, Profiling};
use super::sorted_row::SortedRow;
use super::target::Target;
use crate::{Answer, Counts, Error};

/// Threads take about this many rows × candidates at a time, which bounds the evidence that is held at once.
const CHUNK_SIZE: usize = 1 << 19;
const CHUNK_ROWS: Range<usize> = 32..512;

/// The candidates are the costs of one family after another.
pub(super) struct Walk<'a> {
    pub(super) held_out: &'a HeldOut<'a>,
    pub(super) families: &'a [Family],
    /// What to gather evidence for.
    pub(super) guarantees: &'a [Target],
}

impl Walk<'_> {
    /// Each candidate's family and cost.
    pub(super) fn candidates(&self) -> impl Iterator<Item = (&Family, f64)> {
        self.families.iter().flat_map(|family| family.costs.iter().map(move |&cost| (family, cost)))
    }

    pub(super) fn len(&self) -> usize {
        self.families.iter().map(|family| family.costs.len()).sum()
    }

    /// What each candidate does on `part`. `observe` gets each guarantee's position and evidence, some units at a time
    /// and in their order.
    pub(super) fn run(
        &self,
        part: Part<'_>,
        mut observe: impl FnMut(usize, &Evidence),
    ) -> Result<Vec<OperatingPoint>, Error> {
        let is_sorted = self.held_out.tuner.is_plain()
            && self.families.iter().all(|family| family.safeguards.thresholds.is_empty())
            && self.guarantees.iter().all(|target| target.label().is_none());
        let profiled = self.families.iter().filter(|_| !is_sorted);
        let profilings: Vec<_> = profiled.map(|family| Profiling::new(self.held_out, family)).collect();

        let mut all = Sums::new(self);
        let chunks = part.chunks((CHUNK_SIZE / self.len()).clamp(CHUNK_ROWS.start, CHUNK_ROWS.end));
        for block in chunks.chunks(rayon::current_num_threads()) {
            let sums = block.par_iter().map(|&chunk| self.sums(chunk, &profilings));
            for (sums, chunk) in sums.collect::<Result<Vec<_>, _>>()?.into_iter().zip(block) {
                all.entering.iter_mut().zip(&sums.entering).for_each(|(sum, tally)| sum.add(tally));
                all.leaving.iter_mut().zip(&sums.leaving).for_each(|(sum, tally)| sum.add(tally));
                for (at, evidence) in sums.evidence.into_iter().enumerate() {
                    observe(at, &evidence.grouped(chunk.group_sizes));
                }
            }
        }
        let (mut tally, mut points) = (Tally::default(), Vec::new());
        for (index, (family, cost)) in self.candidates().enumerate() {
            tally.add(&all.entering[index]);
            tally.remove(&all.leaving[index]);
            points.push(tally.point(self.held_out, family, cost, part.rows.len()));
        }
        Ok(points)
    }

    fn sums(&self, chunk: Part<'_>, profilings: &[Profiling<'_>]) -> Result<Sums<'_>, Error> {
        self.held_out.observer.check_cancelled()?;
        let mut sums = Sums::new(self);
        let mut sorted = SortedRow::new(self.held_out, self.families);
        let mut profiled: Vec<_> = profilings.iter().map(ProfiledRow::new).collect();
        let positions = self.guarantees.iter().zip(0..);
        let mut on_labels = Vec::from_iter(positions.filter_map(|(target, at)| Some((target.label()?, at))));
        on_labels.sort_unstable();
        for &row in chunk.rows {
            if profiled.is_empty() {
                sorted.load(row);
            }
            let mut first = 0;
            for (at, family) in self.families.iter().enumerate() {
                let shifted = |costs: Range<usize>| first + costs.start..first + costs.end;
                match profiled.get_mut(at) {
                    None => sorted.walk(family, |costs, outcome| sums.record(shifted(costs), outcome)),
                    Some(profiled) => profiled.walk(row, |costs, answered| {
                        let mut record = |own: &[(usize, usize)]| {
                            sums.record_labels(first + costs.start, row, answered, own)
                        };
                        if costs.start == 0 || answered.unlisted_answer().is_some() {
                            record(&on_labels);
                        } else {
                            for &label in &answered.changed {
                                let before = |label| on_labels.partition_point(|&(other, _)| other < label);
                                record(&on_labels[before(label)..before(label + 1)]);
                            }
                        }
                        sums.record(shifted(costs), &answered.outcome());
                    })?,
                }
                first += family.costs.len();
            }
            sums.evidence.iter_mut().for_each(Evidence::end_unit);
        }
        Ok(sums)
    }
}

/// What a family does on the testing rows at these costs.
pub(super) fn points(
    held_out: &HeldOut<'_>,
    family: &Family,
    costs: Vec<f64>,
) -> Result<Vec<OperatingPoint>, Error> {
    let walk = Walk { held_out, families: &[family.with_costs(costs)], guarantees: &[] };
    walk.run(held_out.partition.testing_part(), |_, _| {})
}

/// Each label's counts on the testing rows, under a family with a single cost.
pub(super) fn counts_by_label(held_out: &HeldOut<'_>, family: &Family) -> Result<Vec<Counts>, Error> {
    let (profiling, rows) = (Profiling::new(held_out, family), held_out.partition.testing());
    let of_chunk = |rows: &[usize]| {
        let (mut counts, mut profiled) =
            (vec![Counts::default(); held_out.labels], ProfiledRow::new(&profiling));
        // What goes for a sparse row's other labels is counted for all, and taken back from those that it lists.
        let (mut for_all, mut taken_back) = (Counts::default(), counts.clone());
        for &row in rows {
            held_out.observer.check_cancelled()?;
            let (marginals, truth) = (held_out.marginals(row), held_out.truth(row));
            profiled.walk(row, |_, answered| {
                let mut record =
                    |label: usize| record_known(&mut counts[label], answered.answer(label), truth.get(label));
                let Some(answer) = answered.unlisted_answer() else {
                    return (0..held_out.labels).for_each(record);
                };
                let others = truth.unlisted().flatten();
                record_known(&mut for_all, answer, others);
                marginals.zip(truth, |label, _, _| {
                    record(label);
                    record_known(&mut taken_back[label], answer, others);
                });
            })?;
        }
        for (counts, taken_back) in counts.iter_mut().zip(&taken_back) {
            counts.add(&for_all);
            counts.remove(taken_back);
        }
        Ok(counts)
    };
    let add = |mut sums: Vec<Counts>, more: Vec<Counts>| {
        sums.iter_mut().zip(&more).for_each(|(sum, counts)| sum.add(counts));
        Ok(sums)
    };
    let chunks = rows.par_chunks(rows.len().div_ceil(rayon::current_num_threads()));
    chunks.map(of_chunk).try_reduce(|| vec![Counts::default(); held_out.labels], add)
}

fn record_known(counts: &mut Counts, answer: Answer, truth: Option<bool>) {
    if let Some(relevant) = truth {
        counts.record(answer, relevant);
    }
}

/// What enters and leaves the sums at each candidate, so that a row takes time for its changes alone.
struct Sums<'a> {
    walk: &'a Walk<'a>,
    entering: Vec<Tally>,
    leaving: Vec<Tally>,
    /// The positions of the guarantees on all labels together.
    overall: Vec<usize>,
    evidence: Vec<Evidence>,
}

impl<'a> Sums<'a> {
    fn new(walk: &'a Walk<'a>) -> Self {
        let (blank, guarantees) = (vec![Tally::default(); walk.len() + 1], walk.guarantees);
        let overall = (0..guarantees.len()).filter(|&at| guarantees[at].label().is_none()).collect();
        let evidence = vec![Evidence::default(); guarantees.len()];
        Self { walk, entering: blank.clone(), leaving: blank, overall, evidence }
    }

    #[inline]
    fn record(&mut self, candidates: Range<usize>, outcome: &Outcome) {
        let tally = Tally::of_row(outcome);
        self.entering[candidates.start].add(&tally);
        self.leaving[candidates.end].add(&tally);
        for &at in &self.overall {
            self.evidence[at].push(outcome.segment(self.walk.guarantees[at].metric(), candidates.start));
        }
    }

    /// Records the answers for some guarantees on single labels, each given as its label and its position.
    fn record_labels(&mut self, start: usize, row: usize, answered: &AnsweredRow, own: &[(usize, usize)]) {
        for &(label, at) in own {
            let mut counts = Counts::default();
            record_known(&mut counts, answered.answer(label), self.walk.held_out.truth(row).get(label));
            let failures = self.walk.guarantees[at].metric().count(&counts, false);
            self.evidence[at].push(Segment::new(start, failures, failures.failures as f64));
        }
    }
}
