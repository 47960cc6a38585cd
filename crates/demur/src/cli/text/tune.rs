//! What `demur tune` prints: what the policy means for a team, the verdict, advice, and the figures.

use demur_core::message;

use super::layout::{strings, table};
use crate::policy::tune::summary::{dropped_labels, opening, shares};
use crate::policy::tune::trade_off::chart;
use crate::policy::tune::words::{guarantees, list, review, settings, tested_rows};
use crate::words::percent;
use crate::{Argument, Message, Metric, Target, Tuned, Tuning, Verdict};

/// The text for a tuning.
pub fn tuned(tuned: &Tuned) -> Message {
    let tuning = &tuned.tuning;
    let mut text = Message::from(opening(tuned).join("\n"));
    let trial = tuned.with_calibration.as_ref().map(|trial| with_calibration(tuned, trial));
    for advice in one_sided(tuning).into_iter().chain(many_labels(tuned)).chain(trial) {
        text = message![text, "\n", advice];
    }
    let dropped = dropped_labels(tuned);
    if !dropped.is_empty() {
        let advice =
            message!["To keep a label, give it a target of its own with ", Argument::LabelRecall, "."];
        text = message![text, "\n\n", dropped.join("\n"), "\n", advice];
    }

    let mut parts = vec![table(&settings(tuned), 1)];
    parts.push(format!("On {}:\n{}", tested_rows(tuned), table(&figures(tuning), 1)));
    if !tuning.guarantees.is_empty() {
        parts.push(table(&guarantees(tuned), 2));
    }
    message![text, "\n\n", parts.join("\n\n")]
}

/// The figure that `demur tune --plot` draws, as SVG.
pub fn trade_off(tuned: &Tuned) -> Result<Vec<u8>, crate::Error> {
    Ok(chart(tuned).svg()?)
}

/// The kinds of mistake stand together, since true negatives can hide any one of them.
fn figures(Tuning { point, guarantees, .. }: &Tuning) -> Vec<Vec<String>> {
    let mut figures = vec![
        ("labels to review", Some(point.abstention)),
        ("rows to review", Some(point.rows_with_abstention)),
        ("label error", point.counts.label_error()),
        ("precision", point.counts.precision()),
        ("missed positives", point.counts.missed_positives()),
    ];
    if guarantees.iter().any(|guarantee| guarantee.target.metric() == Metric::RowError) {
        figures.push(("row error", point.row_error));
    }
    figures.into_iter().map(|(name, share)| strings([name, &percent(share)])).collect()
}

fn with_calibration(Tuned { tuning, labels, .. }: &Tuned, trial: &Tuning) -> Message {
    let reason = if tuning.verdict.is_met() { "These probabilities are not calibrated. " } else { "" };
    let outcome = match &trial.verdict {
        Verdict::WithinBudget => {
            let [with, without] = [trial, tuning].map(|tuning| percent(tuning.point.counts.label_error()));
            format!("the same budget would leave {with} of the decided labels wrong, against {without}")
        }
        Verdict::Certified => {
            let [applied, ..] = shares(&trial.point.counts);
            let (applied, review) = (percent(applied), review(trial));
            format!("it would be certified, with {applied} of the true labels applied and {review}")
        }
        Verdict::Uncertified { instead, rows_needed, .. } => {
            let rows = rows_needed
                .map(|rows| format!(", and the targets would take about {rows} rows"))
                .unwrap_or_default();
            if instead.is_empty() {
                format!("nothing would be certified{rows}")
            } else {
                format!("these rows would certify {}{rows}", list(instead, labels))
            }
        }
        _ => format!("it would be certified over the budget, with {}", review(trial)),
    };
    message![reason, "With ", Argument::Calibrate.set("auto"), format!(", {outcome}.")]
}

/// The test of recall must allow for a row in which every label is true, which weighs most where they are many.
fn many_labels(Tuned { tuning, goal, labels, .. }: &Tuned) -> Option<Message> {
    let is_recall = |target: &Target| matches!(target, Target::MinRecall(_));
    let (most, all) = (tuning.most_true_labels, labels.len());
    let is_short = !tuning.verdict.is_met() && tuning.blocking.iter().any(is_recall);
    (is_short && goal.max_true_labels.is_none() && all > 2 * most).then(|| {
        let fact = format!(
            "The test of recall allows for a row in which all {all} labels are true, though none here has over {most}. \
             If you know a limit, state it with "
        );
        message![fact, Argument::MaxTrueLabels, "."]
    })
}

/// Precision or recall alone is met most cheaply at the other's expense, which is seldom what is wanted.
fn one_sided(tuning: &Tuning) -> Option<Message> {
    let targets = || tuning.guarantees.iter().map(|guarantee| guarantee.target);
    if tuning.verdict != Verdict::Certified || !targets().all(Target::is_floor) {
        return None;
    }
    let has = |metric| targets().any(|target| target.metric() == metric);
    let advice = |unlimited: &str, argument: Argument| {
        Some(message![format!("Nothing limits the {unlimited}; to do that, add "), argument, "."])
    };
    match (has(Metric::Precision), has(Metric::Recall)) {
        (true, false) => advice("missed positives", Argument::MinRecall),
        (false, true) => advice("wrongly applied labels", Argument::MinPrecision),
        _ => None,
    }
}
