//! The rule that turns probabilities into decisions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use demur_core::{Hint, LabelMatrix, Observer, Warning, WarningKind, message};
use demur_decide::calibrate::Calibrator;
use demur_decide::{Cost, Decider, Loss, MatrixDecider, Penalty, PenaltyKind, Thresholds, ZeroDivision};
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::certificate::Certificate;
use super::label_costs::LabelCosts;
use super::row_decider::RowDecider;
use super::zero_division::{divides_by_positives, zero_division_warning};
use crate::Error;
use crate::context::Context;
use crate::matching::columns::Wanted;
use crate::matching::names::{label_difference, other_labels};

/// Everything that turns probabilities into decisions. It is kept as a TOML file.
///
/// ```
/// use demur::{Loss, PenaltyKind, Policy};
///
/// let mut policy = Policy::new(Loss::F1, PenaltyKind::Par, Some("0.5/K".parse()?));
/// policy.cap = Some(3);
/// assert!(policy.to_toml()?.contains("cost = \"0.5/K\""));
/// # Ok::<(), demur::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub(super) format: Option<i64>,
    /// It stands at the head of the file, so that a file that lost its end is known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_certificate: bool,
    /// The base loss. A file holds only its name, so give any error costs in the fields below.
    #[serde(with = "by_name")]
    pub loss: Loss,
    /// The value of 0/0 in an accuracy measure. Without one the loss keeps its own, with a warning where 0 looks wrong.
    pub zero_division: Option<ZeroDivision>,
    /// The form of the penalty.
    pub penalty: PenaltyKind,
    /// The constant in the penalty's own formula. Without one, abstaining is free up to `cap`, or
    /// costs what `label_costs` says.
    pub cost: Option<Cost>,
    /// What it costs to open a row at all, on top of the penalty.
    pub open_cost: Option<Cost>,
    /// The most abstentions that a row may have.
    pub cap: Option<usize>,
    /// What a false positive costs under Hamming loss, on labels without a cost of their own; 1 by default.
    pub false_positive_cost: Option<Cost>,
    /// The same for a false negative.
    pub false_negative_cost: Option<Cost>,
    /// Under Hamming loss, a 1 is a risk only as far as its chance of being wrong exceeds this.
    pub allowed_error: Option<f64>,
    /// The most labels to apply in a row. Any less likely ones go to review.
    pub max_applied: Option<usize>,
    /// A 1 with a lower probability, after any calibration, goes to review.
    pub apply_from: Option<f64>,
    /// So does a 0 with a higher one.
    pub drop_up_to: Option<f64>,
    /// The labels that the policy was made for. Probabilities with any others are refused.
    pub labels: Option<Vec<String>>,
    /// Costs that differ from label to label.
    #[serde(default, skip_serializing_if = "LabelCosts::is_empty")]
    pub label_costs: LabelCosts,
    /// Labels' own `apply_from` and `drop_up_to`, which replace those for all.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub thresholds: BTreeMap<String, Thresholds>,
    /// What the probabilities go through before they are decided.
    pub calibration: Option<Calibration>,
    pub(super) certificate: Option<Certificate>,
    #[serde(skip)]
    pub(super) file: Option<PathBuf>,
}

impl Policy {
    /// A policy for any labels.
    pub fn new(loss: Loss, penalty: PenaltyKind, cost: Option<Cost>) -> Self {
        Self {
            format: None,
            has_certificate: false,
            zero_division: None,
            loss,
            penalty,
            cost,
            open_cost: None,
            cap: None,
            false_positive_cost: None,
            false_negative_cost: None,
            allowed_error: None,
            labels: None,
            label_costs: LabelCosts::default(),
            max_applied: None,
            apply_from: None,
            drop_up_to: None,
            thresholds: BTreeMap::new(),
            calibration: None,
            certificate: None,
            file: None,
        }
    }

    /// The same policy for calibrated probabilities. If it was tuned without them, it is no longer certified.
    pub fn with_calibration(self, calibration: Calibration) -> Result<Self, Error> {
        if self.calibration.is_some() {
            return Err(Error::usage("the policy has a calibration of its own, and takes no other"));
        }
        Ok(Self { calibration: Some(calibration), ..self })
    }

    /// Whether it has a certificate that is no longer its own.
    pub(crate) fn is_edited(&self) -> bool {
        self.certificate.is_some() && self.certificate().is_none()
    }

    pub(crate) fn wanted(&self) -> Wanted<'_> {
        let calibrated = self.calibration.as_ref().map(Calibration::labels);
        Wanted { pinned: self.labels.as_deref(), calibrated }
    }

    /// The files that the policy was read from, which no output may replace.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let costs = Some(self.label_costs.path.as_path()).filter(|path| !path.as_os_str().is_empty());
        let calibration = self.calibration.as_ref().and_then(Calibration::file);
        [self.file.as_deref(), costs, calibration].into_iter().flatten()
    }

    /// Whether the policy says what abstaining costs. Without that it can score predictions, but not make them.
    pub fn is_priced(&self) -> bool {
        self.cost.is_some() || self.cap.is_some() || self.label_costs.has_abstention_costs()
    }

    pub(super) fn check_priced(&self) -> Result<(), Error> {
        let message = "nothing says what abstaining costs; give a cost, a cap on abstentions, or abstention costs per label";
        if self.is_priced() { Ok(()) } else { Err(Error::usage(message)) }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let weighted =
            self.false_positive_cost.or(self.false_negative_cost).is_some() || !self.label_costs.is_empty();
        let message = if weighted && !self.loss.is_hamming() {
            format!("costs per label or per kind of mistake need the loss hamming, not {}", self.loss)
        } else if self.label_costs.has_abstention_costs() && self.penalty != PenaltyKind::Sep {
            format!("abstention costs per label add up, so they need the penalty sep, not {}", self.penalty)
        } else if self.open_cost.is_some() && self.penalty == PenaltyKind::Row {
            "the penalty row already charges for opening a row; add the open cost to its cost, or use sep or par".into()
        } else if self.cap.is_some() && self.has_safeguards() {
            "thresholds and a limit on applied labels send labels to review, which a cap may forbid; keep one or the other".into()
        } else if let Some(Err(fault)) = self.calibration.as_ref().map(Calibration::check) {
            format!("the calibration {fault}")
        } else if let Some(name) = self.labels.as_deref().and_then(repeated) {
            format!("the label {} is listed twice", demur_core::quote(name))
        } else {
            return Ok(());
        };
        Err(Error::usage(message))
    }

    /// The loss and the penalty for these labels, in this order.
    pub fn resolve(&self, labels: &[String]) -> Result<(Loss, Penalty), Error> {
        self.check()?;
        if let Some(difference) = self.labels.as_ref().and_then(|pinned| label_difference(pinned, labels)) {
            return Err(other_labels(&difference));
        }
        let loss = self.loss_for(labels)?;
        let by_formula = self.penalty.with_cost(self.cost.unwrap_or(Cost::ZERO));
        let mut penalty = self.label_costs.penalty(labels, self.cost)?.unwrap_or(by_formula);
        if let Some(open_cost) = self.open_cost {
            penalty = penalty.with_open_cost(open_cost);
        }
        if let Some(cap) = self.cap {
            penalty = penalty.with_cap(cap);
        }
        Ok((loss, penalty))
    }

    /// The loss with its error costs for these labels, which may be more than the policy's own.
    pub(crate) fn loss_for(&self, labels: &[String]) -> Result<Loss, Error> {
        let or_one = |cost: Option<Cost>| cost.map_or(1.0, |cost| cost.resolve(labels.len()));
        let defaults = (or_one(self.false_positive_cost), or_one(self.false_negative_cost));
        let mut loss = self.label_costs.loss(&self.loss, labels, defaults)?;
        if let Some(allowed) = self.allowed_error {
            loss = loss.with_allowed_error(allowed, labels.len())?;
        }
        if let Some(value) = self.zero_division {
            loss = loss.with_zero_division(value);
        }
        loss.check_listed(labels.len())?;
        Ok(loss)
    }

    /// What decides rows of these labels under this policy, for a program that gets them one at a time.
    pub fn decider(&self, labels: &[String], observer: &dyn Observer) -> Result<Decider, Error> {
        Ok(self.row_decider(labels, &Context::new(observer))?.decider.dense()?.clone())
    }

    pub(crate) fn row_decider(&self, labels: &[String], context: &Context<'_>) -> Result<RowDecider, Error> {
        self.check_priced()?;
        let (loss, penalty) = self.resolve(labels)?;
        context.warn_all(self.cost_warning(&loss, labels.len()));
        context.warn_all(self.calibration.as_ref().and_then(|calibration| calibration.affix_note(labels)));
        if self.is_edited() {
            let fact = "the policy was edited or given a calibration after it was tuned, so it is no longer certified, \
                        and its budget and its guarantee no longer hold; run ";
            context.warn(WarningKind::Shift, message![fact, Hint::Workflow("tune"), " again"]);
        }
        let (safeguards, calibrator) = (self.safeguards(labels)?, self.calibrator(labels)?);
        let decider = MatrixDecider::new(&loss, &penalty, labels.len(), safeguards, calibrator)?.into();
        Ok(RowDecider { decider, known_labels: labels.len() })
    }

    pub(crate) fn calibrator(&self, labels: &[String]) -> Result<Option<Calibrator>, Error> {
        self.calibration.as_ref().map(|calibration| calibration.calibrator(labels)).transpose()
    }

    /// A warning if the cost is outside the loss's useful range. A policy that pins its labels was made for them.
    fn cost_warning(&self, loss: &Loss, labels: usize) -> Option<Warning> {
        let given = self.cost.filter(|_| self.labels.is_none() && self.open_cost.is_none())?;
        let (cost, useful) = (given.resolve(labels), loss.useful_costs(self.penalty, labels));
        let effect = match cost {
            _ if cost > *useful.end() => "hardly any label, or none, will be left for review",
            _ if cost < *useful.start() && self.cap.is_none() => "nearly every label may be left for review",
            _ => return None,
        };
        let short = |bound: f64| format!("{bound:.1e}").parse().unwrap_or(bound);
        let message = format!(
            "the cost {given} is outside the useful range for {loss} with {} on {labels} labels, about {} to {}: {effect}",
            self.penalty,
            short(*useful.start()),
            short(*useful.end())
        );
        Some(Warning::new(WarningKind::Cost, message))
    }

    pub(super) fn stated_zero_division(&self) -> Option<ZeroDivision> {
        self.zero_division.or(self.loss.zero_division().filter(|&value| value != ZeroDivision::default()))
    }

    /// Whether it matters that many rows have no label, while nobody has said what 0/0 is.
    pub(crate) fn may_need_zero_division(&self) -> bool {
        self.stated_zero_division().is_none() && divides_by_positives(&self.loss)
    }

    /// The advice for that case, given the truth.
    pub(crate) fn zero_division_warning(&self, truth: LabelMatrix<'_, Option<bool>>) -> Option<Warning> {
        if self.may_need_zero_division() { zero_division_warning(&self.loss, truth) } else { None }
    }
}

fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = std::collections::HashSet::new();
    names.iter().find(|&name| !seen.insert(name))
}

mod by_name {
    use demur_decide::Loss;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(loss: &Loss, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(loss)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Loss, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
