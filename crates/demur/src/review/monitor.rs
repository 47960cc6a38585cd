//! What new rows show of a policy without any truth: drift, unknown labels, and groups larger than it allows for.

use demur_core::{Argument, Hint, LabelMatrix, Message, WarningKind, message, quote, some_of};
use demur_data::{NameIndex, Texts};
use foldhash::HashMap;

use super::decisions::Summary;
use crate::Error;
use crate::context::Context;
use crate::policy::row_decider::RowDecider;
use crate::policy::{Certificate, Groups, Policy, zero_division};

/// A share to review has moved far if its odds have changed by this factor, beyond what chance explains.
const FAR_ODDS: f64 = 1.5;
const STANDARD_ERRORS: f64 = 3.0;

/// What one batch adds to a [`Monitor`]. Any thread can work it out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signs {
    /// The expected number of rows without a relevant label, where the loss makes that matter.
    empty_rows: f64,
    unknown_scores: u64,
}

impl Signs {
    pub(super) fn of(
        policy: &Policy,
        decider: &RowDecider,
        probabilities: &LabelMatrix<'_, f64>,
    ) -> Result<Self, Error> {
        let mut signs = Self::default();
        if probabilities.ncols() > decider.known_labels {
            let unknown = (0..probabilities.nrows()).flat_map(|row| decider.unknown(probabilities, row));
            signs.unknown_scores = unknown.count() as u64;
        }
        if policy.may_need_zero_division() {
            signs.empty_rows = zero_division::expected_empty_rows(&decider.calibrated(probabilities)?);
        }
        Ok(signs)
    }
}

pub(super) struct Monitor<'a> {
    policy: &'a Policy,
    certificate: Option<&'a Certificate>,
    unknown_labels: Vec<String>,
    signs: Signs,
    /// The position of the certificate's groups among the identifiers, and each group's rows so far.
    group_column: Option<usize>,
    group_rows: HashMap<String, usize>,
}

impl<'a> Monitor<'a> {
    pub(super) fn new(policy: &'a Policy, unknown_labels: &[String], ids: &[String]) -> Self {
        let certificate = policy.certificate();
        let groups = certificate.and_then(|certificate| certificate.groups.as_ref());
        Self {
            policy,
            certificate,
            unknown_labels: unknown_labels.to_vec(),
            signs: Signs::default(),
            group_column: groups.and_then(|groups| NameIndex::new(ids).find(&groups.column)),
            group_rows: HashMap::default(),
        }
    }

    pub(super) fn add(&mut self, signs: Signs, ids: &[Texts]) {
        self.signs.empty_rows += signs.empty_rows;
        self.signs.unknown_scores += signs.unknown_scores;
        for group in self.group_column.iter().flat_map(|&column| ids[column].iter()) {
            *self.group_rows.entry(group.to_owned()).or_default() += 1;
        }
    }

    /// Completes the summary of all the rows, and gives the warnings.
    pub(super) fn finish(self, summary: &mut Summary, context: &Context<'_>) {
        let empty_share = self.signs.empty_rows / summary.rows as f64;
        context.warn_all(zero_division::expected_warning(&self.policy.loss, empty_share));
        summary.unknown_scores = self.signs.unknown_scores;
        if !self.unknown_labels.is_empty() {
            let (names, count) = (some_of(&self.unknown_labels), summary.unknown_scores);
            let fact = format!(
                "the policy does not know {names}, so those scores go to review ({count} in all); run "
            );
            context.warn(WarningKind::Shift, message![fact, Hint::Workflow("tune"), " again to decide them"]);
        }
        let Some(certificate) = self.certificate else { return };
        if let (Some(groups), Some(&largest)) = (&certificate.groups, self.group_rows.values().max()) {
            warn_of_large_group(groups, largest, context);
        }
        if let Some(message) = drift(certificate, summary) {
            context.warn(WarningKind::Shift, message);
        }
    }
}

pub(super) fn warn_of_large_group(
    Groups { column, max_rows, .. }: &Groups,
    largest: usize,
    context: &Context<'_>,
) {
    if largest > *max_rows {
        let fact = format!(
            "a group in the column {} has {largest} rows, and the guarantee holds only for groups of up to {max_rows}; run ",
            quote(column)
        );
        context.warn(
            WarningKind::Shift,
            message![fact, Hint::Workflow("tune"), " again with ", Argument::MaxGroupRows],
        );
    }
}

/// What to say if far more, or far less, is left for review than at tuning.
fn drift(certificate: &Certificate, summary: &Summary) -> Option<Message> {
    let rows = summary.rows as f64;
    let comparisons = [
        ("rows", summary.rows_with_abstention as f64, rows, certificate.rows_to_review?),
        ("labels", summary.abstained as f64, rows * summary.labels as f64, certificate.labels_to_review?),
    ];
    let shares = comparisons
        .map(|(what, left, all, then)| (what, left / all, summary.unknown_scores as f64 / all, then));
    let (what, now, _, then) = shares.into_iter().find(|&(_, now, unknown, then)| {
        // Among many labels, new rows always list some that the policy does not know. What those explain is no drift.
        let now = then.max(now - unknown).min(now);
        is_far(Sample { share: now, rows }, Sample { share: then, rows: certificate.rows as f64 })
    })?;
    let percent = |share: f64| (1000.0 * share).round() / 10.0;
    let fact = format!(
        "{}% of these {what} go to review, against {}% when the policy was tuned, so the rows or the model have changed",
        percent(now),
        percent(then)
    );
    Some(match certificate.confidence {
        Some(_) => {
            message![fact, " and its guarantee may not hold; test it on a sample from ", Argument::Audit]
        }
        None => message![fact, "; consider running ", Hint::Workflow("tune"), " again"],
    })
}

/// A mean of values from 0 to 1 over some rows.
#[derive(Clone, Copy)]
struct Sample {
    share: f64,
    rows: f64,
}

/// A row's labels may all go to review together, so rows are the unit for either share.
fn is_far(now: Sample, then: Sample) -> bool {
    // On this scale a share's standard error does not depend on the share, so few rows raise no false alarm near 0
    // or 1. Moving each share by half a row towards the other allows for their coming in whole rows.
    let angle = |share: f64| 2.0 * share.clamp(0.0, 1.0).sqrt().asin();
    let (low, high) = if now.share < then.share { (now, then) } else { (then, now) };
    let gap = angle(high.share - 0.5 / high.rows) - angle(low.share + 0.5 / low.rows);
    let is_beyond_chance = gap > STANDARD_ERRORS * (1.0 / now.rows + 1.0 / then.rows).sqrt();
    is_beyond_chance && high.share * (1.0 - low.share) > FAR_ODDS * low.share * (1.0 - high.share)
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    #[test]
    fn a_shift_is_seen_and_chance_is_not() {
        let mut random = Random::new(0, &["shift"]);
        let mut alarms = |now: f64, rows: usize, then: f64| {
            let mut draw = |share: f64, rows: usize| {
                let opened = (0..rows).filter(|_| random.chance(share)).count();
                Sample { share: opened as f64 / rows as f64, rows: rows as f64 }
            };
            (0..1000).filter(|_| is_far(draw(now, rows), draw(then, 1000))).count()
        };
        for share in [0.002, 0.02, 0.2, 0.5, 0.97] {
            for rows in [1, 3, 20, 200, 2000] {
                assert!(alarms(share, rows, share) <= 10, "{share} of {rows}");
            }
        }
        assert!(alarms(0.4, 300, 0.2) > 990 && alarms(0.05, 300, 0.2) > 990);
        assert_eq!(alarms(0.0, 0, 0.2), 0);
    }
}
