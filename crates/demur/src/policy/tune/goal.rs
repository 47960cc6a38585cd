//! What a policy is to be tuned for.

use std::collections::HashMap;

use demur_core::quote;
use demur_data::NameIndex;
use demur_decide::calibrate::Method;
use demur_decide::{Cost, Metric, Target};

use crate::Error;
use crate::matching::names::no_label;

/// What to tune a policy for.
#[derive(Clone, Debug)]
pub struct Goal {
    /// The targets, which must hold together.
    pub targets: Vec<Target>,
    /// The probability with which a guarantee holds; 0.95 by default.
    pub confidence: f64,
    /// Precisions to guarantee label by label.
    pub label_precision: Vec<LabelShare>,
    /// Recalls to guarantee label by label.
    pub label_recall: Vec<LabelShare>,
    /// The effort of opening a row, counted in labels. By default it is K, or 0 beside a budget of labels, an open cost
    /// or a penalty other than SEP.
    pub row_effort: Option<Cost>,
    /// The calibrator to fit on the rows that are learnt from, which the policy keeps. By default it is `auto`, which
    /// gives way to a calibration that the policy has.
    pub calibrate: Option<Method>,
    /// The identifier column, beside the probabilities or the truth, whose equal cells mark rows that belong together.
    pub group: Option<String>,
    /// The most rows that a group can have; by default as many as the largest held-out one.
    pub max_group_rows: Option<usize>,
    /// The most labels that can be true in one row.
    pub max_true_labels: Option<usize>,
}

/// A share for one label, or for each.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelShare {
    /// The label, or `None` for each that has no share of its own.
    pub label: Option<String>,
    /// From 0 to 1.
    pub share: f64,
}

impl Goal {
    /// These targets, with the defaults.
    pub fn new(targets: Vec<Target>) -> Self {
        Self {
            targets,
            confidence: 0.95,
            label_precision: Vec::new(),
            label_recall: Vec::new(),
            row_effort: None,
            calibrate: Some(Method::Auto),
            group: None,
            max_group_rows: None,
            max_true_labels: None,
        }
    }

    /// The targets that limit review.
    pub(super) fn budgets(&self) -> Vec<Target> {
        self.targets.iter().copied().filter(|target| target.is_budget()).collect()
    }

    /// The targets on single labels, each with its label's name and the position 0.
    pub(super) fn on_labels(&self) -> impl Iterator<Item = (Option<&str>, Target)> {
        let kinds = [(Metric::Precision, &self.label_precision), (Metric::Recall, &self.label_recall)];
        kinds.into_iter().flat_map(|(metric, shares)| {
            shares
                .iter()
                .map(move |given| (given.label.as_deref(), Target::new(metric, Some(0), given.share)))
        })
    }

    /// All the targets, for labels with these names.
    pub(super) fn targets_for(&self, labels: &[String]) -> Result<Vec<Target>, Error> {
        let (index, mut shares) = (NameIndex::new(labels), HashMap::new());
        for (name, target) in self.on_labels() {
            let find =
                |name| index.find(name).ok_or_else(|| Error::usage(no_label(name, "a target", labels)));
            if shares.insert((target.metric(), name.map(find).transpose()?), target.share()).is_some() {
                let what = name.map_or("every label".into(), quote);
                return Err(Error::usage(format!("{what} has the same kind of target twice; keep one")));
            }
        }
        let mut targets = self.targets.clone();
        for metric in [Metric::Precision, Metric::Recall] {
            let share = |label| shares.get(&(metric, Some(label))).or(shares.get(&(metric, None))).copied();
            targets
                .extend((0..labels.len()).filter_map(|at| Some(Target::new(metric, Some(at), share(at)?))));
        }
        Ok(targets)
    }
}
