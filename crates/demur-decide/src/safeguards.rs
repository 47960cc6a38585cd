//! Limits that send decided labels to review after all, so that a guarantee holds.

use serde::{Deserialize, Serialize};

use crate::penalty::Charges;
use crate::{Answer, Error, Loss};

/// How sure a label's probability must be for an answer to stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    /// A 1 needs at least this probability. Above 1, the label is never applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apply_from: Option<f64>,
    /// A 0 needs at most this probability. Below 0, the label is never dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drop_up_to: Option<f64>,
}

impl Thresholds {
    /// The `apply_from` that no probability reaches.
    pub const NEVER_APPLY: f64 = 2.0;
    /// The `drop_up_to` that no probability keeps to.
    pub const NEVER_DROP: f64 = -1.0;
}

/// What a [`Decider`](crate::Decider)'s answers must pass. An answer that does not becomes an abstention.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Safeguards {
    /// The most labels to apply in a row. The likeliest are kept, and the thresholds are applied to those.
    pub max_applied: Option<usize>,
    /// One for each label, or none at all.
    pub thresholds: Vec<Thresholds>,
}

impl Safeguards {
    /// Whether they let every answer stand.
    pub fn is_empty(&self) -> bool {
        self.max_applied.is_none()
            && self.thresholds.iter().all(|&thresholds| thresholds == Thresholds::default())
    }

    /// These safeguards, unless they are empty, once they are known to suit a decider.
    pub(crate) fn checked(
        self,
        loss: &Loss,
        charges: &Charges,
        labels: usize,
    ) -> Result<Option<Self>, Error> {
        if self.is_empty() {
            return Ok(None);
        }
        if !self.thresholds.is_empty() {
            Error::check_count("thresholds, one for each label", labels, self.thresholds.len())?;
        }
        if self.thresholds.iter().flat_map(|own| [own.apply_from, own.drop_up_to]).flatten().any(f64::is_nan)
        {
            return Err(Error::setting("a threshold", f64::NAN, "a probability"));
        }
        if loss.is_rank() {
            let hint = "choose a loss that predicts labels, such as hamming";
            return Err(Error::unsupported("limiting the applied labels", loss, hint));
        }
        if charges.on(0..labels).is_infinite() {
            let expected = "left out where thresholds or a limit on applied labels send labels to review";
            return Err(Error::setting("a cap on abstentions", "given", expected));
        }
        Ok(Some(self))
    }

    /// Whether this answer passes its label's thresholds.
    #[inline]
    pub(crate) fn allow(&self, label: usize, answer: bool, probability: f64) -> bool {
        match self.thresholds.get(label) {
            Some(own) if answer => own.apply_from.is_none_or(|least| probability >= least),
            Some(own) => own.drop_up_to.is_none_or(|most| probability <= most),
            None => true,
        }
    }

    /// Withdraws the answers that do not pass, and says whether there were any.
    pub(crate) fn apply(&self, probabilities: &[f64], answers: &mut [Answer]) -> bool {
        let mut has_withdrawn = false;
        let is_applied = |answer: &Answer| *answer == Answer::Label(true);
        if let Some(most) = self.max_applied
            && answers.iter().filter(|answer| is_applied(answer)).count() > most
        {
            // Equal probabilities keep label order.
            let mut applied: Vec<_> =
                (0..answers.len()).filter(|&label| is_applied(&answers[label])).collect();
            applied.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
            applied[most..].iter().for_each(|&label| answers[label] = Answer::Abstain);
            has_withdrawn = true;
        }
        for label in 0..self.thresholds.len() {
            if let Answer::Label(answer) = answers[label]
                && !self.allow(label, answer, probabilities[label])
            {
                answers[label] = Answer::Abstain;
                has_withdrawn = true;
            }
        }
        has_withdrawn
    }
}
