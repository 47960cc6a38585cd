use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use demur_core::{Argument, Hint, Observer, Warning, WarningKind, message};
use demur_decide::calibrate::Calibrator;
use demur_decide::{Cost, Decider, Loss, Penalty, PenaltyKind, Thresholds, ZeroDivision};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::review::error::label_difference;
use crate::review::row_decider::RowDecider;
use crate::review::zero_division::{divides_by_positives, zero_division_warning};
use crate::review::{Calibration, Error, LabelCosts, TunedFor};

/// The newest version of policy files. One that uses nothing new is written in format 1.
const FORMAT: i64 = 2;

/// Everything that turns probabilities into decisions. It is kept as a TOML file.
///
/// ```
/// use demur_decide::{Loss, PenaltyKind};
/// use demur::review::Policy;
///
/// let mut policy = Policy::new(Loss::F1, PenaltyKind::Par, Some("0.5/K".parse()?));
/// policy.cap = Some(3);
/// assert!(policy.to_toml()?.contains("cost = \"0.5/K\""));
/// # Ok::<(), demur::review::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    #[serde(default = "first_format")]
    format: i64,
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
    /// What it was tuned for. A file has that in the comment at its head.
    #[serde(skip)]
    pub tuned_for: Option<TunedFor>,
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Policy {
    /// A policy for any labels.
    pub fn new(loss: Loss, penalty: PenaltyKind, cost: Option<Cost>) -> Self {
        Self {
            format: 1,
            zero_division: None,
            loss,
            penalty,
            cost,
            open_cost: None,
            cap: None,
            false_positive_cost: None,
            false_negative_cost: None,
            labels: None,
            label_costs: LabelCosts::default(),
            max_applied: None,
            apply_from: None,
            drop_up_to: None,
            thresholds: BTreeMap::new(),
            calibration: None,
            tuned_for: None,
            file: None,
        }
    }

    /// Reads a policy file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut policy = Self::parse(&demur_data::read_text(path)?, path)?;
        policy.file = Some(path.to_owned());
        Ok(policy)
    }

    /// Reads the text of a policy file, which errors call `path`.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<i64>,
        }

        let path = path.as_ref();
        let located = |error: toml::de::Error| {
            let line_at = |offset| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            let line = error.span().map(|span| line_at(span.start));
            Error::at(path, line, error.message().replace(char::is_control, " "))
        };
        // The version comes first, since a newer file may have keys that are unknown here.
        match toml::from_str::<Version>(text).map_err(located)?.format {
            None | Some(1..=FORMAT) => {}
            Some(format) if format > FORMAT => {
                let message = format!(
                    "this policy has format {format}, and this demur reads up to {FORMAT}; update demur"
                );
                return Err(Error::file(path, message));
            }
            Some(format) => {
                return Err(Error::file(path, format!("there is no format {format}; write `format = 1`")));
            }
        }
        let mut policy: Self = toml::from_str(text).map_err(located)?;
        policy.label_costs.path = path.to_owned();
        policy.tuned_for = TunedFor::parse(text);
        policy.check().and_then(|()| policy.check_priced()).map_err(|error| Error::file(path, error))?;
        Ok(policy)
    }

    /// The same policy for calibrated probabilities. It warns if the policy was tuned without the calibration.
    pub fn with_calibration(self, calibration: Calibration, observer: &dyn Observer) -> Result<Self, Error> {
        if self.calibration.is_some() {
            return Err(Error::Options("the policy has a calibration of its own, and takes no other".into()));
        }
        if self.labels.is_some() {
            let message = message![
                "the policy was tuned without this calibration, so its budget and its guarantee no longer hold; give ",
                Argument::Calibration,
                " to ",
                Hint::Workflow("tune"),
                " instead"
            ];
            observer.warn([&Warning::new(WarningKind::Calibration, message)]);
        }
        Ok(Self { calibration: Some(calibration), ..self })
    }

    /// The files that the policy was read from, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let costs = Some(self.label_costs.path.as_path()).filter(|path| !path.as_os_str().is_empty());
        let calibration = self.calibration.as_ref().and_then(Calibration::file);
        [self.file.as_deref(), costs, calibration].into_iter().flatten()
    }

    /// The text of the policy's file.
    pub fn to_toml(&self) -> Result<String, Error> {
        if self.loss.to_string().parse().ok()
            != Some(self.loss.clone().with_zero_division(ZeroDivision::Zero))
        {
            return Err(Error::Options(
                "a policy file holds a loss by its name, so the loss cannot be custom or carry error costs"
                    .into(),
            ));
        }
        let is_new = self.penalty == PenaltyKind::Row
            || self.open_cost.is_some()
            || self.calibration.is_some()
            || self.has_safeguards();
        let format = if is_new { 2 } else { 1 };
        let keys =
            toml::to_string(&Self { format, zero_division: self.stated_zero_division(), ..self.clone() })
                .map_err(|error| Error::Options(error.to_string()))?;
        Ok(self.tuned_for.as_ref().map(TunedFor::comment).unwrap_or_default() + &keys)
    }

    /// Whether the policy says what abstaining costs. Without that it can score predictions, but not make them.
    pub fn is_priced(&self) -> bool {
        self.cost.is_some() || self.cap.is_some() || self.label_costs.has_abstention_costs()
    }

    fn check_priced(&self) -> Result<(), Error> {
        let message = "nothing says what abstaining costs; give a cost, a cap on abstentions, or abstention costs per label";
        if self.is_priced() { Ok(()) } else { Err(Error::Options(message.into())) }
    }

    fn check(&self) -> Result<(), Error> {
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
        Err(Error::Options(message))
    }

    /// The loss and the penalty for these labels, in this order.
    pub fn resolve(&self, labels: &[String]) -> Result<(Loss, Penalty), Error> {
        self.check()?;
        self.check_labels(labels)?;
        let or_one = |cost: Option<Cost>| cost.map_or(1.0, |cost| cost.resolve(labels.len()));
        let defaults = (or_one(self.false_positive_cost), or_one(self.false_negative_cost));
        let mut loss = self.label_costs.loss_with_defaults(&self.loss, labels, defaults)?;
        if let Some(value) = self.zero_division {
            loss = loss.with_zero_division(value);
        }
        loss.check(labels.len())?;
        let mut penalty = match self.label_costs.penalty(labels, self.cost)? {
            Some(per_label) => per_label,
            None => self.penalty.with_cost(self.cost.unwrap_or(Cost::ZERO)),
        };
        if let Some(open_cost) = self.open_cost {
            penalty = penalty.with_open_cost(open_cost);
        }
        if let Some(cap) = self.cap {
            penalty = penalty.with_cap(cap);
        }
        Ok((loss, penalty))
    }

    /// What decides rows of these labels under this policy, for a program that gets them one at a time.
    pub fn decider(&self, labels: &[String], observer: &dyn Observer) -> Result<Decider, Error> {
        let mut warnings = Vec::new();
        let decider = self.row_decider(labels, &mut warnings)?.decider;
        observer.warn(&warnings);
        Ok(decider)
    }

    pub(crate) fn row_decider(
        &self,
        labels: &[String],
        warnings: &mut Vec<Warning>,
    ) -> Result<RowDecider, Error> {
        self.check_priced()?;
        let (loss, penalty) = self.resolve(labels)?;
        warnings.extend(self.cost_warning(&loss, labels.len()));
        warnings.extend(self.calibration.as_ref().and_then(|calibration| calibration.affix_note(labels)));
        RowDecider::new(&loss, &penalty, labels.len(), self.calibrator(labels)?, self.safeguards(labels)?)
    }

    pub(crate) fn calibrator(&self, labels: &[String]) -> Result<Option<Calibrator>, Error> {
        self.calibration.as_ref().map(|calibration| calibration.calibrator(labels)).transpose()
    }

    fn check_labels(&self, labels: &[String]) -> Result<(), Error> {
        match self.labels.as_ref().and_then(|pinned| label_difference(pinned, labels)) {
            Some(difference) => Err(Error::OtherLabels(difference)),
            None => Ok(()),
        }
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

    fn stated_zero_division(&self) -> Option<ZeroDivision> {
        self.zero_division.or(self.loss.zero_division().filter(|&value| value != ZeroDivision::default()))
    }

    /// Whether it matters that many rows have no label, while nobody has said what 0/0 is.
    pub(crate) fn may_need_zero_division(&self) -> bool {
        self.stated_zero_division().is_none() && divides_by_positives(&self.loss)
    }

    /// The advice for that case, given the truth.
    pub(crate) fn zero_division_warning(&self, truth: ArrayView2<'_, Option<bool>>) -> Option<Warning> {
        if self.may_need_zero_division() { zero_division_warning(&self.loss, truth) } else { None }
    }
}

/// A file that is typed by hand may leave its format out.
fn first_format() -> i64 {
    1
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
