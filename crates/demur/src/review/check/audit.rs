//! Whose decisions are checked, and what a merged table says was left waiting.

use std::path::Path;

use demur_core::{Argument, Decision, message};
use demur_decide::Cost;

use super::sample::{CheckedRow, Waiting};
use crate::Error;
use crate::matching::align::{LINES_PER_SLIP, Review, are_slips, ask_about_blanks};
use crate::matching::input::Table;
use crate::matching::{AbsentRows, ReadOptions};
use crate::policy::Policy;
use crate::review::sheet::policy_tag;

const STANDARD_ERRORS: f64 = 3.0;

/// Refuses decisions that the policy cannot have made, whatever the probabilities were.
///
/// A row's expected loss is at least its penalty. Under Hamming loss, a row is left unopened only if that is no more
/// than the penalty for opening all of it.
pub(super) fn check_decisions(table: &Table<'_, Decision>, policy: &Policy) -> Result<(), Error> {
    /// A spreadsheet may save two decimals.
    const ROUNDING: f64 = 0.0051;
    let labels = table.labels.len() - table.unknown_labels;
    let [cost, open_cost] =
        [policy.cost, policy.open_cost].map(|cost| cost.unwrap_or(Cost::ZERO).resolve(labels));
    let penalty = |open| if open == 0 { 0.0 } else { open_cost + policy.penalty.charge(cost, open, labels) };
    let (known, losses) = (table.values.first_labels(labels), table.expected_losses());
    for (row, answers) in known.rows().enumerate() {
        let [open, applied] =
            [Decision::Abstain, Decision::Relevant].map(|own| answers.count(|it| it == own));
        let most = if open == 0 && policy.loss.is_hamming() { penalty(labels) } else { f64::INFINITY };
        let fits = |losses: &Vec<f64>| (penalty(open) - ROUNDING..=most + ROUNDING).contains(&losses[row]);
        if !losses.as_ref().is_none_or(fits) || policy.max_applied.is_some_and(|most| applied > most) {
            let fault = format!("this policy cannot have decided its row {}; give ", row + 1);
            return Err(Error::file(&table.path, message![fault, Argument::Policy, " the one that did"]));
        }
    }
    Ok(())
}

/// Refuses an audit that was drawn under another policy, or merged into other decisions than those at `path`.
pub(super) fn check_ownership(
    review: &Review,
    is_opened: &[bool],
    policy: &Policy,
    path: &Path,
) -> Result<(), Error> {
    if review.policy_tag.is_some() && review.policy_tag != policy_tag(policy) {
        let fault = "its decisions were made under another policy, and say nothing of this one; give ";
        return Err(Error::file(&review.path, message![fault, Argument::Policy, " the right one"]));
    }
    for (row, (reason, &is_opened)) in review.reasons.iter().zip(is_opened).enumerate() {
        let Some(reason) = reason else { continue };
        // Only where demur wrote the reasons is it sure that each opened row has one.
        let lacks_reason = review.policy_tag.is_some() && !reason.is_unsure && !reason.is_drawn();
        if if is_opened { lacks_reason } else { reason.is_unsure } {
            let fault = format!(
                "it was merged from other decisions than {}, since only one of them leaves row {} for review; give the \
                 decisions that its sheet was written with",
                path.display(),
                row + 1
            );
            return Err(Error::file(&review.path, fault));
        }
    }
    Ok(())
}

/// Refuses an audit of the applied labels whose answered rows may be of one kind, and else gives the number of the
/// others. Someone who marks only the right labels, or only the wrong ones, leaves the rest looking unreached.
pub(super) fn unanswered_applied(
    review: &Review,
    rows: &[CheckedRow<'_>],
    options: &ReadOptions,
) -> Result<usize, Error> {
    let drawn = review.reasons.iter().flatten().filter(|reason| reason.is_applied).count();
    let started = || rows.iter().filter(|row| row.reason.is_applied);
    let complete = started().filter(|row| row.has_applied_truth()).count();
    let has_a_yes = started().any(|row| row.truth.any(|label| label == Some(true)));
    let says_none = started().any(|row| row.truth.all(|label| label != Some(true)));
    let is_fair = started().count() + 1 >= drawn && has_a_yes && says_none && are_slips(complete, drawn);
    let is_stated = options.rows_without_truth == Some(AbsentRows::NotSampled);
    if complete == drawn || is_fair || is_stated {
        return Ok(drawn - complete);
    }
    let fact = "rows that were drawn for their applied labels lack answers";
    Err(ask_about_blanks(&review.path, format!("{} of the {drawn} {fact}", drawn - complete)))
}

impl Waiting {
    pub(super) fn of(review: &Review, is_opened: &[bool], rows: &[CheckedRow<'_>]) -> Self {
        if review.waiting == 0 {
            return Self::default();
        }
        let opened = is_opened.iter().filter(|&&is_opened| is_opened).count();
        let past_capacity = (review.waiting + rows.iter().filter(|row| row.would_wait()).count()) as f64;
        let audited = || rows.iter().filter(|row| row.reason.is_audit && row.is_opened);
        let marked = audited().filter(|row| row.would_wait()).count() as f64;
        // Answers that lost the policy's hash do not say which rows were on the sheet.
        let unfinished =
            if review.policy_tag.is_none() && marked == 0.0 { review.waiting } else { review.unfinished };
        // Lines may also have been deleted, and then look like rows that had no room.
        let chance = (past_capacity / opened as f64).min(1.0);
        let expected = chance * audited().count() as f64;
        let are_few_marked = expected - marked > STANDARD_ERRORS * (expected * (1.0 - chance)).sqrt();
        let is_unexplained = unfinished > opened / LINES_PER_SLIP || are_few_marked;
        // The first row past the capacity is by definition not drawn, so counting it would bias the share down.
        Self { share: (review.waiting as f64 / (past_capacity - 1.0)).min(1.0), is_unexplained }
    }
}
