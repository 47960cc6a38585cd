//! The cell that ties a sheet's line to the decisions that it was written for.
//!
//! It is a hash of the row's answers, which does not give them away to an auditor, and the row's expected loss in
//! units of 0.0001, as in `d3f09c1-3500`. The first letter keeps a spreadsheet from reading it as a number or a date.

use demur_core::LabelRow;
use demur_data::simplified;
use demur_decide::Answer;

use crate::fingerprint::Fingerprint;

const LOSS_UNITS: f64 = 1e4;

/// Makes and tests the cells for rows of some labels, whose order plays no part.
pub(crate) struct RowChecks {
    labels: Vec<Fingerprint>,
}

impl RowChecks {
    pub(crate) fn new(labels: &[String]) -> Self {
        Self {
            labels: labels.iter().map(|name| Fingerprint::default().with_text(&simplified(name))).collect(),
        }
    }

    fn of_answers(&self, answers: LabelRow<'_, Answer>) -> String {
        let mut sum = 0_u64;
        for label in answers.find(|answer| answer != Answer::Label(false)) {
            sum =
                sum.wrapping_add(self.labels[label].with(u64::from(answers.get(label) == Answer::Abstain)).0);
        }
        format!("d{:06x}", Fingerprint(sum).with(0).0 >> 40)
    }

    /// A credal model's expected loss is NaN, and is written as 0.
    pub(super) fn cell(&self, answers: LabelRow<'_, Answer>, expected_loss: f64) -> String {
        format!("{}-{}", self.of_answers(answers), (expected_loss * LOSS_UNITS).round() as u64)
    }

    /// Whether `cell` was made for a row with these answers and this expected loss, as far as they are still known.
    pub(crate) fn fits(
        &self,
        cell: &str,
        answers: Option<LabelRow<'_, Answer>>,
        expected_loss: Option<f64>,
    ) -> bool {
        let Some((hash, units)) = cell.trim().split_once('-') else { return false };
        let is_near =
            |loss: f64| units.parse().is_ok_and(|units: f64| (units - loss * LOSS_UNITS).abs() <= 1.0);
        answers.is_none_or(|answers| hash == self.of_answers(answers)) && expected_loss.is_none_or(is_near)
    }
}
