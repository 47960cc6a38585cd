//! A policy's thresholds by the names of its labels, and a decider's by their positions.

use std::collections::HashSet;

use demur_core::quote;
use demur_decide::{Safeguards, Thresholds};

use crate::review::error::suggestion;
use crate::review::{Error, Policy};

impl Policy {
    pub(crate) fn has_safeguards(&self) -> bool {
        self.max_applied.is_some()
            || self.apply_from.or(self.drop_up_to).is_some()
            || !self.thresholds.is_empty()
    }

    /// What decisions for these labels, in this order, must pass.
    pub fn safeguards(&self, labels: &[String]) -> Result<Safeguards, Error> {
        let known: HashSet<&String> = labels.iter().collect();
        if let Some(name) = self.thresholds.keys().find(|name| !known.contains(name)) {
            let advice = suggestion(name, "labels", labels);
            return Err(Error::OtherLabels(format!("it has thresholds for {}; {advice}", quote(name))));
        }
        let mut safeguards = Safeguards::default();
        safeguards.max_applied = self.max_applied;
        for label in labels {
            let mut thresholds = self.thresholds.get(label).copied().unwrap_or_default();
            thresholds.apply_from = thresholds.apply_from.or(self.apply_from);
            thresholds.drop_up_to = thresholds.drop_up_to.or(self.drop_up_to);
            safeguards.thresholds.push(thresholds);
        }
        Ok(safeguards)
    }

    /// A threshold that all labels share is written once.
    pub(crate) fn set_safeguards(&mut self, safeguards: &Safeguards, labels: &[String]) {
        let shared = |side: fn(&Thresholds) -> Option<f64>| {
            let first = safeguards.thresholds.first().and_then(side);
            first.filter(|_| safeguards.thresholds.iter().all(|thresholds| side(thresholds) == first))
        };
        self.max_applied = safeguards.max_applied;
        self.apply_from = shared(|thresholds| thresholds.apply_from);
        self.drop_up_to = shared(|thresholds| thresholds.drop_up_to);
        for (label, mut own) in labels.iter().zip(safeguards.thresholds.iter().copied()) {
            own.apply_from.take_if(|_| self.apply_from.is_some());
            own.drop_up_to.take_if(|_| self.drop_up_to.is_some());
            if own != Thresholds::default() {
                self.thresholds.insert(label.clone(), own);
            }
        }
    }
}
