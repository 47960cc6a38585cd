//! The serialised form of [`Tuned`]. Programs read its keys, so none may go or change.

use demur_decide::calibrate::Method;
use demur_decide::{Counts, Offer, OperatingPoint, PenaltyKind, Target, Verdict};
use serde::{Serialize, Serializer};

use super::summary::TrueLabels;
use super::tuned::Tuned;
use crate::policy::certificate::Groups;

#[derive(Serialize)]
struct TunedForm<'a> {
    #[serde(flatten)]
    point: PointForm<'a>,
    certified: bool,
    met: bool,
    targets: ByName<'a>,
    confidence: f64,
    loss: String,
    penalty: PenaltyKind,
    rows: usize,
    rows_without_labels: usize,
    groups: Option<&'a Groups>,
    labels: &'a [String],
    hindsight: Option<PointForm<'a>>,
    #[serde(flatten)]
    uncertified: Option<UncertifiedForm<'a>>,
    tested_rows: usize,
    calibrator: Option<Method>,
    max_applied: Option<usize>,
    guarantees: Vec<GuaranteeForm<'a>>,
    blocking: Vec<String>,
    broken_budgets: ByName<'a>,
    with_calibration: Option<TrialForm<'a>>,
    row_effort: f64,
    never_applied_or_reviewed: Vec<&'a str>,
    by_label: &'a [Counts],
    within_budget: Option<OfferForm<'a>>,
}

#[derive(Serialize)]
struct OfferForm<'a> {
    targets: ByName<'a>,
    #[serde(flatten)]
    point: PointForm<'a>,
}

#[derive(Serialize)]
struct GuaranteeForm<'a> {
    of: &'static str,
    label: Option<&'a String>,
    target: f64,
    estimate: Option<f64>,
    bound: Option<f64>,
    cases: u64,
    left_to_review: bool,
    rows_needed: Option<u64>,
}

#[derive(Serialize)]
struct TrialForm<'a> {
    met: bool,
    #[serde(flatten)]
    point: PointForm<'a>,
}

#[derive(Serialize)]
struct PointForm<'a> {
    #[serde(flatten)]
    point: &'a OperatingPoint,
    label_error: Option<f64>,
    precision: Option<f64>,
    missed_positives: Option<f64>,
    true_labels_applied: Option<f64>,
}

impl<'a> From<&'a OperatingPoint> for PointForm<'a> {
    fn from(point: &'a OperatingPoint) -> Self {
        let counts = &point.counts;
        let [true_labels_applied, _, missed_positives] = TrueLabels::of(counts).shares();
        Self {
            point,
            label_error: counts.label_error(),
            precision: counts.precision(),
            missed_positives,
            true_labels_applied,
        }
    }
}

#[derive(Serialize)]
struct UncertifiedForm<'a> {
    certified_instead: ByName<'a>,
    rows_needed: Option<u64>,
}

/// The targets on all labels together, as one map from their names to their shares.
struct ByName<'a>(&'a [Target]);

impl Serialize for ByName<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Each target serialises to a map of one entry.
        let mut all = toml::Table::new();
        for target in self.0.iter().filter(|target| target.label().is_none()) {
            all.extend(toml::Table::try_from(target).map_err(serde::ser::Error::custom)?);
        }
        all.serialize(serializer)
    }
}

impl Tuned {
    /// What each cost that was tried does on the held-out rows, with the keys that the chosen one has.
    pub fn curve(&self) -> impl Serialize {
        Vec::from_iter(self.tuning.curve.iter().map(PointForm::from))
    }
}

impl Serialize for Tuned {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tuning = &self.tuning;
        let uncertified = match &tuning.verdict {
            Verdict::Uncertified { instead, rows_needed, .. } => {
                Some(UncertifiedForm { certified_instead: ByName(instead), rows_needed: *rows_needed })
            }
            _ => None,
        };
        let guarantees = tuning.guarantees.iter().map(|guarantee| GuaranteeForm {
            of: guarantee.target.metric().name(),
            label: guarantee.target.label().and_then(|label| self.labels.get(label)),
            target: guarantee.target.share(),
            estimate: guarantee.estimate,
            bound: guarantee.bound,
            cases: guarantee.cases,
            left_to_review: guarantee.is_left_to_review,
            rows_needed: guarantee.rows_needed,
        });
        let with_calibration = self
            .with_calibration
            .as_ref()
            .map(|trial| TrialForm { met: trial.verdict.is_met(), point: PointForm::from(&trial.point) });
        let form = TunedForm {
            point: PointForm::from(&tuning.point),
            certified: tuning.verdict == Verdict::Certified,
            met: tuning.verdict.is_met(),
            targets: ByName(&self.goal.targets),
            confidence: self.goal.confidence,
            loss: tuning.loss.to_string(),
            penalty: self.penalty,
            rows: self.rows,
            rows_without_labels: self.rows_without_labels,
            groups: self.groups.as_ref(),
            labels: &self.labels,
            hindsight: tuning.hindsight.as_ref().map(PointForm::from),
            uncertified,
            tested_rows: tuning.tested_rows,
            calibrator: self.calibrator,
            max_applied: tuning.safeguards.max_applied,
            guarantees: guarantees.collect(),
            blocking: tuning.blocking.iter().map(|target| target.describe(&self.labels)).collect(),
            broken_budgets: ByName(&tuning.broken_budgets),
            with_calibration,
            row_effort: tuning.row_effort,
            never_applied_or_reviewed: self.never_applied_or_reviewed(),
            by_label: &tuning.by_label,
            within_budget: tuning
                .within_budget
                .as_ref()
                .map(|Offer { targets, point }| OfferForm { targets: ByName(targets), point: point.into() }),
        };
        form.serialize(serializer)
    }
}
