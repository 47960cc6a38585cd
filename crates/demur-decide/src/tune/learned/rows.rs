//! The held-out rows with their marginals, and what a whole rule does on those that are tested.

use rayon::prelude::*;

use super::evidence::{Claim, Step};
use super::partition::Partition;
use crate::score::Failures;
use crate::tune::held_out::HeldOut;
use crate::tune::point::{OperatingPoint, Tally};
use crate::tune::settings::Settings;
use crate::tune::target::Target;
use crate::{Answer, Counts, Error, Loss, Profiler, Safeguards};

pub(super) struct Rows<'a> {
    pub(super) settings: &'a Settings,
    pub(super) held_out: &'a HeldOut<'a>,
    pub(super) partition: &'a Partition,
    /// After the model, rows × labels.
    marginals: Vec<f64>,
}

/// A way to decide, and the test's word on it.
pub(super) struct Attempt {
    pub(super) loss: Loss,
    pub(super) safeguards: Safeguards,
    pub(super) point: OperatingPoint,
    /// Each guarantee's failures at the point, in the order of the targets.
    pub(super) failures: Vec<Failures>,
    pub(super) curve: Vec<OperatingPoint>,
    pub(super) hindsight: Option<OperatingPoint>,
    /// The guarantees on all labels together that did not pass. If there are any, the point is not certified.
    pub(super) failed: Vec<Shortfall>,
    /// The guarantees on one label that hold only because its answers go to review.
    pub(super) left_to_review: Vec<Shortfall>,
}

pub(super) struct Shortfall {
    pub(super) target: Target,
    pub(super) rows_needed: Option<u64>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        held_out: &'a HeldOut<'a>,
        partition: &'a Partition,
    ) -> Result<Self, Error> {
        let labels = held_out.labels();
        let profiler = Profiler::with_model(&Loss::HAMMING, labels, settings.model.as_ref())?;
        let mut marginals = vec![0.0; held_out.rows() * labels];
        marginals.par_chunks_mut(labels).enumerate().with_min_len(64).try_for_each_with(
            profiler,
            |profiler, (row, marginals)| {
                held_out.observer.check_cancelled()?;
                marginals.copy_from_slice(profiler.marginals(held_out.probabilities(row))?);
                Ok::<_, Error>(())
            },
        )?;
        Ok(Self { settings, held_out, partition, marginals })
    }

    pub(super) fn labels(&self) -> usize {
        self.held_out.labels()
    }

    pub(super) fn marginals(&self, row: usize) -> &[f64] {
        &self.marginals[row * self.labels()..][..self.labels()]
    }

    pub(super) fn truth(&self, row: usize) -> &[Option<bool>] {
        self.held_out.truth(row)
    }

    /// The allowed risk of a false certificate.
    pub(super) fn level(&self) -> f64 {
        1.0 - self.settings.confidence
    }

    /// What a guarantee claims where at most `max_applied` labels are applied in a row.
    pub(super) fn claim(&self, target: Target, max_applied: Option<usize>) -> Claim {
        let limit = match target {
            Target::MinPrecision(_) => max_applied,
            Target::MinRecall(_) => self.settings.max_true_labels,
            Target::MaxLabelError(_) => None,
            _ => Some(1),
        };
        Claim {
            allowed: target.allowed(),
            most_failures: limit.unwrap_or(usize::MAX).min(self.labels()),
            trusts_probabilities: self.settings.model.is_some(),
        }
    }

    /// If this answer is a case of a guarantee: whether it fails, and the chance that the probabilities gave that.
    pub(super) fn case(
        &self,
        target: Target,
        row: usize,
        label: usize,
        answer: Answer,
    ) -> Option<(bool, f64)> {
        let fails = target.judge(answer, self.truth(row)[label]?)?;
        let chance = match answer {
            // Which labels are cases of recall is the truth's to say, so the probabilities promise nothing.
            _ if target.is_recall() => f64::from(fails),
            Answer::Label(true) => 1.0 - self.marginals(row)[label],
            _ => self.marginals(row)[label],
        };
        Some((fails, chance))
    }

    /// What these answers for a row are to a guarantee.
    pub(super) fn judge(&self, target: Target, row: usize, answers: &[Answer]) -> Step {
        let is_on_rows = matches!(target, Target::MaxRowError(_));
        if is_on_rows && answers.contains(&Answer::Abstain) {
            return Step::default();
        }
        let mut step = Step::default();
        let mut chance_of_none = 1.0;
        for label in target.label().map_or(0..answers.len(), |label| label..label + 1) {
            if let Some((fails, chance)) = self.case(target, row, label, answers[label]) {
                step.add(fails, chance);
                chance_of_none *= 1.0 - chance;
            }
        }
        if !is_on_rows {
            return step;
        }
        let mut whole = Step::default();
        if step.cases > 0 {
            whole.add(step.failures > 0, 1.0 - chance_of_none);
        }
        whole
    }

    pub(super) fn tally(&self, row: usize, answers: &[Answer]) -> Tally {
        let mut counts = Counts::default();
        let mut abstained = 0;
        for (&answer, truth) in answers.iter().zip(self.truth(row)) {
            abstained += usize::from(answer == Answer::Abstain);
            if let Some(relevant) = *truth {
                counts.record(answer, relevant);
            }
        }
        Tally::of_row(abstained, counts)
    }
}
