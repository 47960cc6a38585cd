//! A row's predictions under any loss, penalty and safeguards, from its risk profile.
//!
//! Where the loss allows it, one label with the probability 0 stands in for all that a sparse row does not list.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::{Range, RangeInclusive};

use super::family::Family;
use super::held_out::HeldOut;
use super::point::Outcome;
use crate::profile::best_size;
use crate::{Answer, Counts, Error, Loss, Profiler, Safeguards};

/// What a family's rows share, so that it is worked out once.
pub(super) struct Profiling<'a> {
    held_out: &'a HeldOut<'a>,
    family: &'a Family,
    /// The charges at a cost of 1, by the number of decided labels.
    unit_charges: Vec<f64>,
    has_stand_in: bool,
}

impl<'a> Profiling<'a> {
    pub(super) fn new(held_out: &'a HeldOut<'a>, family: &'a Family) -> Self {
        let (loss, labels) = (&held_out.tuner.loss, held_out.labels);
        let mut unit_charges = held_out.tuner.penalty.unit_charges(labels);
        unit_charges[..labels].iter_mut().for_each(|charge| *charge += family.row_effort);
        let has_stand_in = loss.drops_impossible_labels()
            && (*loss == Loss::HAMMING || !loss.is_hamming())
            && (0..labels).all(|label| family.safeguards.allow(label, false, 0.0));
        Self { held_out, family, unit_charges, has_stand_in }
    }
}

/// Takes one row after another along a family's costs. Changing one answer takes constant time, so a row that changes
/// its prediction K times does not take K².
pub(super) struct ProfiledRow<'a> {
    shared: &'a Profiling<'a>,
    /// By their number of labels.
    profilers: HashMap<usize, Profiler>,
    row: AnsweredRow,
}

/// A row's present answers.
#[derive(Default)]
pub(super) struct AnsweredRow {
    /// The labels that are decided one by one, rising. Any stand-in follows them in the other lists.
    pub(super) labels: Vec<usize>,
    marginals: Vec<f64>,
    truth: Vec<Option<bool>>,
    pub(super) answers: Vec<Answer>,
    /// The labels whose answers changed since the last run of costs.
    pub(super) changed: Vec<usize>,
    /// Without the labels that the stand-in stands for, whose number and truth follow.
    outcome: Outcome,
    unlisted: usize,
    unlisted_truth: Counts,
}

impl<'a> ProfiledRow<'a> {
    pub(super) fn new(shared: &'a Profiling<'a>) -> Self {
        Self { shared, profilers: HashMap::new(), row: AnsweredRow::default() }
    }

    /// Calls `visit` with each run of the family's costs that gives one prediction.
    pub(super) fn walk(
        &mut self,
        index: usize,
        mut visit: impl FnMut(Range<usize>, &AnsweredRow),
    ) -> Result<(), Error> {
        let (&Profiling { held_out, family, ref unit_charges, has_stand_in }, row) =
            (self.shared, &mut self.row);
        row.load(held_out, index, has_stand_in);
        let count = row.answers.len();
        let profiler = match self.profilers.entry(count) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Profiler::with_model(
                &family.loss(held_out.tuner, count)?,
                count,
                held_out.model(),
            )?),
        };
        let inputs = held_out.model_inputs(index).unwrap_or(&row.marginals).to_vec();
        let (profile, _) = profiler.solve(&inputs)?;
        let (mut risks, mut answers) = (vec![0.0; count + 1], vec![Answer::Abstain; count]);
        profile.write_risks_with_open_cost(held_out.tuner.open_cost.resolve(held_out.labels), &mut risks);
        // Deciding nothing leaves all K labels. Deciding any more leaves only listed ones.
        let charges = [&unit_charges[..1], &unit_charges[unit_charges.len() - count..]].concat();
        let mut starts = Vec::new();
        best_sizes(&risks, &charges, &family.costs, 0, 0..=count, &mut starts);
        starts.dedup_by_key(|&mut (_, size)| size);

        let thresholds =
            row.labels.iter().map_while(|&label| family.safeguards.thresholds.get(label).copied());
        let safeguards = Safeguards { thresholds: thresholds.collect(), ..family.safeguards };
        let mut size = 0;
        for (run, &(start, decided)) in starts.iter().enumerate() {
            row.changed.clear();
            match profile.further_labels(size, decided) {
                // Under a limit on applied labels, a further 1 may change another label's answer.
                Some((ones, zeros)) if ones.is_empty() || safeguards.max_applied.is_none() => {
                    for (at, answer) in
                        ones.iter().map(|&at| (at, true)).chain(zeros.iter().map(|&at| (at, false)))
                    {
                        if safeguards.allow(at, answer, row.marginals[at]) {
                            row.set(at, Answer::Label(answer));
                        }
                    }
                }
                _ => {
                    profile.write(decided, &mut answers);
                    safeguards.apply(&row.marginals, &mut answers);
                    answers.iter().enumerate().for_each(|(at, &answer)| row.set(at, answer));
                }
            }
            visit(start..starts.get(run + 1).map_or(family.costs.len(), |next| next.0), row);
            size = decided;
        }
        Ok(())
    }
}

impl AnsweredRow {
    /// Starts a row, with nothing decided. True labels without a score are missed whatever is decided.
    fn load(&mut self, held_out: &HeldOut<'_>, row: usize, has_stand_in: bool) {
        let (marginals, truth) = (held_out.marginals(row), held_out.truth(row));
        self.labels.clear();
        if has_stand_in && marginals.unlisted_count() > 1 {
            self.labels.extend(marginals.listed().map(|(label, _)| label));
        } else {
            self.labels.extend(0..held_out.labels);
        }
        (self.marginals, self.truth) =
            self.labels.iter().map(|&label| (marginals.get(label), truth.get(label))).unzip();

        let (mut counts, unscored) = (Counts::undecided(&self.truth), held_out.unscored(row));
        self.unlisted = held_out.labels - self.labels.len();
        if self.unlisted > 0 {
            let count = |relevant| truth.count(|label| label == Some(relevant)) as u64;
            self.unlisted_truth.abstained_positives = count(true) - counts.abstained_positives;
            self.unlisted_truth.abstained_negatives = count(false) - counts.abstained_negatives;
            self.marginals.push(0.0);
            self.truth.push(None);
        }
        counts.decided.false_negatives = unscored.into();
        let abstained = self.labels.len();
        self.outcome = Outcome { abstained, counts, expected_misses: unscored.into(), ..Outcome::default() };
        self.answers = vec![Answer::Abstain; self.marginals.len()];
    }

    #[inline]
    fn set(&mut self, at: usize, answer: Answer) {
        let before = std::mem::replace(&mut self.answers[at], answer);
        let Some(&label) = self.labels.get(at).filter(|_| before != answer) else { return };
        self.changed.push(label);
        self.outcome.abstained += usize::from(answer == Answer::Abstain);
        self.outcome.abstained -= usize::from(before == Answer::Abstain);
        let Some(relevant) = self.truth[at] else { return };
        self.outcome.counts.change(before, answer, relevant);
        for (answer, weight) in [(before, -1.0), (answer, 1.0)] {
            match answer {
                Answer::Label(true) => {
                    self.outcome.expected_false_positives += weight * (1.0 - self.marginals[at])
                }
                Answer::Label(false) => self.outcome.expected_misses += weight * self.marginals[at],
                _ => {}
            }
        }
    }

    /// The answer for all labels but [`labels`](Self::labels), if there are any.
    pub(super) fn unlisted_answer(&self) -> Option<Answer> {
        self.answers.get(self.labels.len()).copied()
    }

    pub(super) fn answer(&self, label: usize) -> Answer {
        let at = if self.unlisted == 0 { Ok(label) } else { self.labels.binary_search(&label) };
        self.answers[at.unwrap_or(self.labels.len())]
    }

    pub(super) fn outcome(&self) -> Outcome {
        let mut outcome = self.outcome;
        match self.unlisted_answer() {
            None => {}
            Some(Answer::Abstain) => {
                outcome.abstained += self.unlisted;
                outcome.counts.add(&self.unlisted_truth);
            }
            Some(_) => {
                outcome.counts.decided.false_negatives += self.unlisted_truth.abstained_positives;
                outcome.counts.decided.true_negatives += self.unlisted_truth.abstained_negatives;
            }
        }
        outcome
    }
}

/// Notes `(index, decided)` for each run of costs, in order; `costs` starts at the index `first`. The number decided
/// never falls as the cost rises, so each answer narrows the search on either side.
fn best_sizes(
    risks: &[f64],
    unit_charges: &[f64],
    costs: &[f64],
    first: usize,
    sizes: RangeInclusive<usize>,
    found: &mut Vec<(usize, usize)>,
) {
    let (least, most) = sizes.into_inner();
    if costs.is_empty() {
        return;
    } else if least == most {
        return found.push((first, least));
    }
    let middle = costs.len() / 2;
    let size = least + best_size(&risks[least..=most], &unit_charges[least..=most], costs[middle]);
    best_sizes(risks, unit_charges, &costs[..middle], first, least..=size, found);
    found.push((first + middle, size));
    best_sizes(risks, unit_charges, &costs[middle + 1..], first + middle + 1, size..=most, found);
}
