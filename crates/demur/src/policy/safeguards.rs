//! A policy's thresholds by the names of its labels, and a decider's by their positions.

use std::collections::HashSet;

use demur_core::quote;
use demur_decide::{Safeguards, Thresholds};

use super::rule::Policy;
use crate::Error;
use crate::matching::names::{other_labels, suggestion};

impl Policy {
    pub(crate) fn has_safeguards(&self) -> bool {
        self.max_applied.is_some()
            || self.apply_from.or(self.drop_up_to).is_some()
            || !self.thresholds.is_empty()
    }

    /// What decisions for these labels, in this order, must pass.
    pub(super) fn safeguards(&self, labels: &[String]) -> Result<Safeguards, Error> {
        let known: HashSet<&String> = labels.iter().collect();
        if let Some(name) = self.thresholds.keys().find(|name| !known.contains(name)) {
            let advice = suggestion(name, "labels", labels);
            return Err(other_labels(&format!("it has thresholds for {}; {advice}", quote(name))));
        }
        let thresholds = |label: &String| {
            let own = self.thresholds.get(label).copied().unwrap_or_default();
            Thresholds {
                apply_from: own.apply_from.or(self.apply_from),
                drop_up_to: own.drop_up_to.or(self.drop_up_to),
            }
        };
        Ok(Safeguards { max_applied: self.max_applied, thresholds: labels.iter().map(thresholds).collect() })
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
        for (label, all) in labels.iter().zip(&safeguards.thresholds) {
            let own = Thresholds {
                apply_from: all.apply_from.filter(|_| self.apply_from.is_none()),
                drop_up_to: all.drop_up_to.filter(|_| self.drop_up_to.is_none()),
            };
            if own != Thresholds::default() {
                self.thresholds.insert(label.clone(), own);
            }
        }
    }
}
