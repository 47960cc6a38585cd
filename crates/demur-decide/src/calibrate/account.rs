//! What a fit chose, and why.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::calibrate::Method;

/// The share of Platt's log-loss that the joint method must save. On real scores, gains of 1 to 2 % were well above
/// their standard errors and still made decisions slightly worse, and the search is far slower.
const MIN_JOINT_GAIN: f64 = 0.03;
/// The same for the count method, which is exact, but slower than Platt's.
const MIN_COUNT_GAIN: f64 = 0.005;
/// How many standard errors a method with more parameters than Platt's must gain. There are three, and at one each
/// they often won by chance on a few hundred rows.
const FLEXIBLE_STANDARD_ERRORS: f64 = 2.0;

/// How each method did on rows that it did not fit, and which was chosen. It is displayed as a sentence that says why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// The calibrator's method.
    pub chosen: Method,
    /// Why it was chosen.
    pub reason: Reason,
    /// The rows with a known label. The calibrator is fitted on all of them.
    pub rows: usize,
    /// The rows that were scored. On large data, folds are scored only until there are 4,000.
    pub scored_rows: usize,
    /// How many folds the rows were split into.
    pub folds: usize,
    /// The methods that were tried, with [`Method::None`] first. It is empty if the rows were too few.
    pub candidates: Vec<Candidate>,
}

/// Why a method was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The caller named it.
    Named,
    /// Of the methods that clearly beat Platt's, and by a further margin if they couple
    /// labels, it is the best after that margin.
    BeatsPlatt,
    /// It is Platt's, and no other clearly beats it.
    NothingBeatsPlatt,
    /// It is Platt's. The joint method clearly beats it, but by under 3 %.
    JointGainsLittle,
    /// It is Platt's, since there were too few rows or groups to compare methods.
    TooFewRows,
    /// It is Platt's. Only the count method clearly beats it, and that by under 0.5 %.
    CountGainsLittle,
}

/// One method's cross-validated log-loss, in nats. A wrong probability of 0 or 1 counts as 1e-15 away from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The method.
    pub method: Method,
    /// The log-loss of one label's probability, over all known labels.
    pub label_log_loss: Estimate,
    /// The log-loss of a row's whole label set, as far as it is known.
    pub set_log_loss: Estimate,
    /// How much lower that is than without calibration, row by row.
    pub gain_over_none: Estimate,
    /// How much lower it is than under Platt's method, where that was tried.
    pub gain_over_platt: Option<Estimate>,
    /// Each label's own log-loss, or 0 if its truth was never known.
    pub by_label: Vec<f64>,
}

/// A mean over rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Its standard error, if rows are independent.
    pub standard_error: f64,
}

impl Account {
    /// How the probabilities did under the chosen method.
    pub fn after(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.method == self.chosen)
    }
}

/// What [`Method::Auto`] makes of these candidates.
pub(crate) fn choose(candidates: &[Candidate]) -> (Method, Reason) {
    let Some(platt) = candidates.iter().find(|candidate| candidate.method == Method::Platt) else {
        return (Method::Platt, Reason::TooFewRows);
    };
    let (mut best, mut reason) = (Method::Platt, Reason::NothingBeatsPlatt);
    let mut best_surplus = 0.0;
    for candidate in candidates {
        let errors = if candidate.method == Method::None { 1.0 } else { FLEXIBLE_STANDARD_ERRORS };
        // The floor keeps rounding errors from choosing between two fits that are the same.
        let is_clear = |gain: &Estimate| gain.mean > (errors * gain.standard_error).max(1e-12);
        let Some(gain) = candidate.gain_over_platt.filter(is_clear) else { continue };
        let (least_gain, too_little) = match candidate.method {
            Method::Joint => (MIN_JOINT_GAIN, Reason::JointGainsLittle),
            Method::Count => (MIN_COUNT_GAIN, Reason::CountGainsLittle),
            _ => (0.0, reason),
        };
        // What is left of the gain also decides among the methods, so count wins where joint only ties it.
        let surplus = gain.mean - least_gain * platt.set_log_loss.mean;
        if surplus < 0.0 {
            if reason != Reason::BeatsPlatt {
                reason = too_little;
            }
        } else if surplus > best_surplus {
            (best, best_surplus) = (candidate.method, surplus);
            reason = Reason::BeatsPlatt;
        }
    }
    (best, reason)
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let too_little = |method: &str, least_gain: f64| {
            let percent = 100.0 * least_gain;
            format!(
                "since {method} lowers the log-loss of whole label sets by under {percent}%, too little to improve decisions"
            )
        };
        write!(f, "{}, ", self.chosen)?;
        match self.reason {
            Reason::Named => f.write_str("as was asked for"),
            Reason::TooFewRows => {
                f.write_str("since there are too few rows or groups to compare the methods")
            }
            Reason::NothingBeatsPlatt => {
                f.write_str("since no other method that was tried predicts whole label sets clearly better")
            }
            Reason::JointGainsLittle => f.write_str(&too_little("joint", MIN_JOINT_GAIN)),
            Reason::CountGainsLittle => f.write_str(&too_little("count", MIN_COUNT_GAIN)),
            Reason::BeatsPlatt => {
                f.write_str("since it predicts whole label sets better than platt")?;
                match self.after().and_then(|after| after.gain_over_platt) {
                    Some(gain) => write!(f, ", by {gain} in log-loss"),
                    None => Ok(()),
                }
            }
        }
    }
}

/// Such as `0.412 ± 0.013`, with three decimals unless the format gives a number.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(3);
        // A mean that rounds to nothing has no sign.
        let mean = if self.mean.abs() < 0.5 / 10f64.powi(decimals as i32) { 0.0 } else { self.mean };
        write!(f, "{mean:.decimals$} ± {:.decimals$}", self.standard_error)
    }
}
