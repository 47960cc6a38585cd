//! The serialised form of [`Tuned`]. Programs read its keys, so none may go or change.

use demur_decide::{Guarantee, OperatingPoint, Target, Verdict};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::summary::shares;
use super::tuned::Tuned;

/// The keys of one object, followed by those of another.
fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

fn point(point @ OperatingPoint { counts, .. }: &OperatingPoint) -> Value {
    let [applied, _, lost] = shares(counts);
    let ratios = json!({
        "label_error": counts.label_error(),
        "precision": counts.precision(),
        "missed_positives": lost,
        "true_labels_applied": applied,
    });
    joined(json!(point), ratios)
}

/// The targets on all labels together, as one map from their names to their shares.
fn by_name(targets: &[Target]) -> Value {
    let overall = targets.iter().filter(|target| target.label().is_none());
    overall.map(|target| json!(target)).fold(json!({}), joined)
}

fn guarantee(guarantee: &Guarantee, labels: &[String]) -> Value {
    json!({
        "of": guarantee.target.metric().name(),
        "label": guarantee.target.label().map(|label| &labels[label]),
        "target": guarantee.target.share(),
        "estimate": guarantee.estimate,
        "bound": guarantee.bound,
        "cases": guarantee.cases,
        "left_to_review": guarantee.is_left_to_review,
        "rows_needed": guarantee.rows_needed,
    })
}

impl Tuned {
    /// What each cost that was tried does on the held-out rows, with the keys that the chosen one has.
    pub fn curve(&self) -> impl Serialize {
        Vec::from_iter(self.tuning.curve.iter().map(point))
    }
}

impl Serialize for Tuned {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { tuning, goal, labels, .. } = self;
        let request = json!({
            "certified": tuning.verdict == Verdict::Certified,
            "met": tuning.verdict.is_met(),
            "targets": by_name(&goal.targets),
            "confidence": goal.confidence,
            "loss": tuning.loss.to_string(),
            "penalty": self.penalty,
            "rows": self.rows,
            "rows_without_labels": self.rows_without_labels,
            "groups": self.groups,
            "labels": labels,
            "hindsight": tuning.hindsight.as_ref().map(point),
        });
        let refusal = match &tuning.verdict {
            Verdict::Uncertified { instead, rows_needed } => {
                json!({ "certified_instead": by_name(instead), "rows_needed": rows_needed })
            }
            _ => Value::Null,
        };
        let (trial, offer) = (self.with_calibration.as_ref(), tuning.within_budget.as_ref());
        let details = json!({
            "tested_rows": tuning.tested_rows,
            "calibrator": self.calibrator,
            "max_applied": tuning.safeguards.max_applied,
            "guarantees": Value::from_iter(tuning.guarantees.iter().map(|one| guarantee(one, labels))),
            "blocking": Value::from_iter(tuning.blocking.iter().map(|target| target.describe(labels))),
            "broken_budgets": by_name(&tuning.broken_budgets),
            "with_calibration": trial.map(|it| joined(json!({ "met": it.verdict.is_met() }), point(&it.point))),
            "row_effort": tuning.row_effort,
            "never_applied_or_reviewed": self.never_applied_or_reviewed(),
            "by_label": tuning.by_label,
            "within_budget": offer.map(|it| joined(json!({ "targets": by_name(&it.targets) }), point(&it.point))),
        });
        [request, refusal, details].into_iter().fold(point(&tuning.point), joined).serialize(serializer)
    }
}
