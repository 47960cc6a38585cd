//! What a policy is to be tuned for.

use std::collections::HashMap;

use demur_core::quote;
use demur_data::NameIndex;
use demur_decide::calibrate::Method;
use demur_decide::{Cost, Target};

use crate::Error;
use crate::matching::names::suggestion;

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

    /// All the targets, for labels with these names.
    pub(crate) fn targets_for(&self, labels: &[String]) -> Result<Vec<Target>, Error> {
        let mut targets = self.targets.clone();
        targets.extend(
            by_position(&self.label_precision, labels)?
                .map(|(label, share)| Target::LabelPrecision(label, share)),
        );
        targets.extend(
            by_position(&self.label_recall, labels)?.map(|(label, share)| Target::LabelRecall(label, share)),
        );
        Ok(targets)
    }

    /// Targets with the same shares, to check before any label is known.
    pub(crate) fn shares(&self) -> impl Iterator<Item = Target> {
        let precisions = self.label_precision.iter().map(|given| Target::LabelPrecision(0, given.share));
        let recalls = self.label_recall.iter().map(|given| Target::LabelRecall(0, given.share));
        self.targets.iter().copied().chain(precisions).chain(recalls)
    }
}

fn by_position(given: &[LabelShare], labels: &[String]) -> Result<impl Iterator<Item = (usize, f64)>, Error> {
    let index = NameIndex::new(labels);
    let mut shares: HashMap<Option<usize>, f64> = HashMap::new();
    for LabelShare { label, share } in given {
        let find = |name: &str| {
            index.find(name).ok_or_else(|| {
                let advice = suggestion(name, "labels", labels);
                Error::usage(format!("{} has a target, but is not a label; {advice}", quote(name)))
            })
        };
        if shares.insert(label.as_deref().map(find).transpose()?, *share).is_some() {
            let what = label.as_deref().map_or("every label".into(), quote);
            return Err(Error::usage(format!("{what} has the same kind of target twice; keep one")));
        }
    }
    let share_of = move |label| Some((label, *shares.get(&Some(label)).or(shares.get(&None))?));
    Ok((0..labels.len()).filter_map(share_of))
}
