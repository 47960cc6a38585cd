//! Where a fit had little to learn from.

use demur_core::{Warning, WarningKind, some_of};
use serde::{Deserialize, Serialize};

use crate::calibrate::calibrator::Map;
use crate::calibrate::sample::{HeldOut, Sample};
use crate::calibrate::{Account, Method};

/// With fewer rows, even a frequency of a half has a standard error above 0.05.
const FEW_ROWS: usize = 100;

/// A reason to trust a calibrator less. Labels are given by position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weakness {
    /// It was fitted on this many rows, which is under 100.
    FewRows(usize),
    /// The truth of these labels was never known.
    NeverKnown(Vec<usize>),
    /// These labels were never relevant.
    NoPositives(Vec<usize>),
    /// These labels were always relevant.
    NoNegatives(Vec<usize>),
    /// These labels were no likelier where their probabilities were higher, so Platt's method made them constant.
    Uninformative(Vec<usize>),
    /// Every probability was 0 or 1.
    OnlyZerosAndOnes,
    /// The joint method learns sets from rows with no missing label. There were this many, which is under half.
    FewCompleteRows(usize),
    /// The count or joint method's solver stopped early.
    NotConverged,
    /// In cross-validation, this method was worse than none by more than one standard error.
    WorseThanNone(Method),
}

impl Weakness {
    /// This weakness in words, given the labels' names.
    pub fn warning(&self, names: &[String]) -> Warning {
        let named = |labels: &[usize]| {
            let name =
                |&label: &usize| names.get(label).cloned().unwrap_or_else(|| format!("label index {label}"));
            some_of(&labels.iter().map(name).collect::<Vec<_>>())
        };
        let text = match self {
            Self::FewRows(rows) => format!(
                "the calibrator was fitted on only {rows} row{}, so it is rough; give it several hundred",
                if *rows == 1 { "" } else { "s" }
            ),
            Self::NeverKnown(labels) => {
                format!("the calibrator saw no truth for {}, so it could not learn from them", named(labels))
            }
            Self::NoPositives(labels) => format!(
                "the calibrator saw no positive of {}, so it cannot tell how far to trust a high probability there",
                named(labels)
            ),
            Self::NoNegatives(labels) => format!(
                "the calibrator saw no negative of {}, so it cannot tell how far to trust a low probability there",
                named(labels)
            ),
            Self::Uninformative(labels) => format!(
                "higher probabilities of {} were no more often right, so the calibrator makes them constant{}",
                named(labels),
                // Any model has a few such labels, but rows in another order make about half of them so.
                if 4 * labels.len() > names.len() {
                    "; check that rows and labels line up with the truth"
                } else {
                    ""
                }
            ),
            Self::OnlyZerosAndOnes => {
                "every probability is 0 or 1, so the calibrator cannot tell sure cases from \
                 doubtful ones; give the model's probabilities instead of its predictions"
                    .into()
            }
            Self::FewCompleteRows(rows) => format!(
                "the joint calibrator learns label sets from rows with no missing label, and there are only {rows}"
            ),
            Self::NotConverged => {
                "the calibrator stopped before it converged; platt is the safe choice".into()
            }
            Self::WorseThanNone(method) => {
                format!(
                    "on rows that it did not fit, {method} made the probabilities worse; auto would compare the methods"
                )
            }
        };
        let kind =
            if *self == Self::NotConverged { WarningKind::Convergence } else { WarningKind::Calibration };
        Warning::new(kind, text)
    }

    /// All that is weak about a fit, but for its convergence.
    pub(crate) fn find(
        held_out: HeldOut<'_>,
        sample: &Sample,
        map: &Map,
        account: Option<&Account>,
    ) -> Vec<Self> {
        let mut found = Vec::new();
        if sample.rows() < FEW_ROWS {
            found.push(Self::FewRows(sample.rows()));
        }
        if held_out.probabilities.values().iter().all(|&p| p == 0.0 || p == 1.0) {
            found.push(Self::OnlyZerosAndOnes);
        }

        let (mut never_known, mut no_positives, mut no_negatives) = (Vec::new(), Vec::new(), Vec::new());
        let mut uninformative = Vec::new();
        for (label, column) in sample.columns.iter().enumerate() {
            match (column.positives.len(), column.negatives.len()) {
                // Among very many labels most are seldom listed, and Platt's method gives them what the others teach.
                (0, _) | (_, 0) if sample.is_listed => {}
                (0, 0) => never_known.push(label),
                (0, _) => no_positives.push(label),
                (_, 0) => no_negatives.push(label),
                _ if matches!(map, Map::Platt(platt) if platt.slopes[label] == 0.0) => {
                    uninformative.push(label)
                }
                _ => {}
            }
        }
        let mut note = |labels: Vec<usize>, weakness: fn(Vec<usize>) -> Self| {
            if !labels.is_empty() {
                found.push(weakness(labels));
            }
        };
        note(never_known, Self::NeverKnown);
        note(no_positives, Self::NoPositives);
        note(no_negatives, Self::NoNegatives);
        note(uninformative, Self::Uninformative);

        if let Map::Joint(_) = map {
            let complete = sample.truth.chunks(sample.labels).filter(|row| !row.contains(&None)).count();
            if 2 * complete < sample.rows() {
                found.push(Self::FewCompleteRows(complete));
            }
        }
        if let Some(after) = account.and_then(Account::after)
            && after.gain_over_none.mean < -after.gain_over_none.standard_error
        {
            found.push(Self::WorseThanNone(after.method));
        }
        found
    }
}
