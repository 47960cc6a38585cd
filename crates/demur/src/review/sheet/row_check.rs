//! The cell that ties a sheet's line to the decisions that it was written for.
//!
//! It is a hash of the row's answers, which does not give them away to an auditor, and the row's expected loss in
//! units of 0.0001, as in `d3f09c1-3500`. The first letter keeps a spreadsheet from reading it as a number or a date.
//! On a sheet with an audit, a hash of the policy follows, by which the check knows whose decisions these are,
//! and then the number of lines that were drawn, by which it knows whether some were deleted.

use demur_core::{Decision, LabelRow};
use demur_data::simplified;
use demur_decide::Answer;

use super::line::Line;
use crate::fingerprint::Fingerprint;
use crate::policy::{Certificate, Policy};

const LOSS_UNITS: f64 = 1e4;

/// A hash of what decides in a policy, certified or not. One that no file can hold has none.
pub(crate) fn policy_tag(policy: &Policy) -> Option<String> {
    let mut rule: toml::Table = policy.to_toml().ok()?.parse().ok()?;
    rule.retain(|key, _| !matches!(key, "format" | "has_certificate" | "certificate" | "labels"));
    Some(format!("p{}", &Certificate::default().with_hash_of(&rule.into()).hash.sha256[..8]))
}

/// What a cell says of its sheet: the [`policy_tag`], and the number of drawn lines.
pub(crate) fn tag_of(cell: &str) -> Option<&str> {
    cell.trim().splitn(3, '-').nth(2)
}

/// Makes and tests the cells for rows of some labels, whose order plays no part.
pub(crate) struct RowChecks {
    labels: Vec<Fingerprint>,
    /// What each cell ends in.
    ending: String,
}

impl RowChecks {
    pub(crate) fn new(labels: &[String], policy_tag: Option<String>) -> Self {
        Self {
            ending: policy_tag.map(|tag| format!("-{tag}")).unwrap_or_default(),
            labels: labels.iter().map(|name| Fingerprint::default().with_text(&simplified(name))).collect(),
        }
    }

    /// Of a row's answers. Labels that do not apply play no part.
    pub(crate) fn hash(&self, answers: LabelRow<'_, impl Copy + Into<Answer>>) -> Fingerprint {
        let each =
            |label: usize| self.labels[label].with(u64::from(answers.get(label).into() == Answer::Abstain)).0;
        let named = answers.find(|answer| answer.into() != Answer::Label(false));
        Fingerprint(named.map(each).fold(0, u64::wrapping_add)).with(0)
    }

    fn of_answers(&self, answers: LabelRow<'_, impl Copy + Into<Answer>>) -> String {
        format!("d{:06x}", self.hash(answers).0 >> 40)
    }

    /// A credal model's expected loss is NaN, and is written as 0.
    pub(super) fn cell(&self, answers: LabelRow<'_, Answer>, expected_loss: f64) -> String {
        format!("{}-{}{}", self.of_answers(answers), (expected_loss * LOSS_UNITS).round() as u64, self.ending)
    }

    /// Adds the number of drawn lines, which is known only when all are chosen.
    pub(super) fn complete(&self, lines: &mut [Line]) {
        let drawn = lines.iter().filter(|line| line.reason.is_drawn()).count();
        if !self.ending.is_empty() {
            lines.iter_mut().for_each(|line| line.check += &format!("-{drawn}"));
        }
    }

    /// Whether `cell` was made for a row with these answers and this expected loss, as far as they are still known.
    pub(crate) fn fits(
        &self,
        cell: &str,
        answers: Option<LabelRow<'_, Decision>>,
        expected_loss: Option<f64>,
    ) -> bool {
        let mut parts = cell.trim().split('-');
        let (Some(hash), Some(units)) = (parts.next(), parts.next()) else { return false };
        let is_near =
            |loss: f64| units.parse().is_ok_and(|units: f64| (units - loss * LOSS_UNITS).abs() <= 1.0);
        answers.is_none_or(|answers| hash == self.of_answers(answers)) && expected_loss.is_none_or(is_near)
    }
}
