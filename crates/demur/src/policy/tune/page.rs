//! One page on a tuned policy, for a reader who has not run demur.

use std::cmp::Ordering;

use demur_decide::{Confusion, Counts, Metric, OperatingPoint, Verdict};
use demur_report::{Handout, HandoutPart};

use super::summary::{dropped_labels, opening, shares, true_labels};
use super::tuned::Tuned;
use super::{trade_off, words};
use crate::Error;
use crate::policy::certificate::Groups;
use crate::words::{counted, percent};

/// A browser is slow to lay out a longer table.
const MAX_LISTED_LABELS: usize = 1_000;
/// Lines of the table of other policies lie at least this share of all effort apart.
const TABLE_SPACING: f64 = 0.1;

pub(super) fn html(tuned: &Tuned, warnings: &[String]) -> Result<String, Error> {
    let Tuned { tuning, labels, .. } = tuned;
    let unmet =
        "The targets are not met, so there is no policy to use. The figures are those of the nearest one.";
    let mut notices = Vec::from_iter((!tuning.verdict.is_met()).then(|| unmet.to_owned()));
    notices.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
    let settings = HandoutPart {
        title: "The policy's settings".into(),
        table: table("setting, value", words::settings(tuned)),
        ..HandoutPart::default()
    };
    let page = Handout {
        title: "What the review policy does".into(),
        scope: format!("{}, measured on {}", counted(labels.len(), "label"), words::tested_rows(tuned)),
        notices,
        findings: [opening(tuned), dropped_labels(tuned)].concat(),
        parts: vec![more_or_less_review(tuned), assumptions(tuned), each_label(tuned), settings],
    };
    Ok(page.html()?)
}

fn table(headings: &str, lines: impl IntoIterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    std::iter::once(headings.split(", ").map(String::from).collect()).chain(lines).collect()
}

fn more_or_less_review(tuned: &Tuned) -> HandoutPart {
    let chosen = &tuned.tuning.point;
    let headings = ", effort, rows opened, labels asked, true labels applied, true labels reviewed, true labels lost, precision";
    let line = |point: &OperatingPoint| {
        let name = match point.effort.total_cmp(&chosen.effort) {
            Ordering::Less => "less review",
            Ordering::Equal => "this policy",
            Ordering::Greater => "more review",
        };
        let review = [point.effort, point.rows_with_abstention, point.abstention].map(percent);
        let true_labels = shares(&point.counts).map(percent);
        [&[name.to_owned()][..], &review, &true_labels, &[percent(point.counts.precision())]].concat()
    };
    let lines = trade_off::spaced_points(tuned, TABLE_SPACING).into_iter().map(line);
    let effort = match tuned.tuning.row_effort {
        0.0 => "Effort is the share of all labels that a person is asked about.".to_owned(),
        labels => format!(
            "Effort is a person's time, as a share of what checking every label of every row takes. Opening a row \
             is counted as {labels} labels."
        ),
    };
    HandoutPart {
        title: "What more or less review would buy".into(),
        paragraphs: vec![format!(
            "These are the same policy, asking more or less readily. The figures are estimates from the tested rows, \
             and carry no guarantee. {effort}"
        )],
        chart: Some((
            trade_off::chart(tuned),
            "Mistakes against effort. Lower is better on both axes.".into(),
        )),
        table: table(headings, lines),
    }
}

fn assumptions(tuned @ Tuned { tuning, goal, groups, .. }: &Tuned) -> HandoutPart {
    let has = |metric| tuning.guarantees.iter().any(|guarantee| guarantee.target.metric() == metric);
    let mut paragraphs = Vec::new();
    if tuning.verdict == Verdict::WithinBudget {
        paragraphs.push("Only a budget was asked for, so nothing is guaranteed about mistakes.".to_owned());
    } else {
        paragraphs.push(format!(
            "A bound is on the average over many new rows, not on one row or one day. It is wrong for at most {} of \
             the sets of held-out rows that could have been drawn.",
            words::exact(1.0 - goal.confidence)
        ));
    }
    paragraphs.push(
        "New rows must be drawn as the held-out rows were, and be scored by the same model. That model must not have been \
         trained on the held-out rows, and their labels must be right. Audit the policy in use, since data drifts."
            .into(),
    );
    paragraphs.push(match groups {
        Some(Groups { column, max_rows, .. }) => format!(
            "Rows with the same {column} may depend on each other, but no others do, and no {column} has more than {}.",
            counted(*max_rows, "row")
        ),
        None => "Rows must be independent. Several from one customer, patient or document are not.".into(),
    });
    if has(Metric::Recall) {
        paragraphs.push(
            "Recall counts a true label as found when it is sent for review. So a person must answer all that is \
             sent, and answer rightly."
                .into(),
        );
        paragraphs
            .extend(goal.max_true_labels.map(|most| format!("No row has more than {most} true labels.")));
    }
    if tuning.guarantees.iter().any(|guarantee| guarantee.target.label().is_none()) {
        paragraphs.push(
            "A bound that names no label is on all labels together. A rare one may fare far worse.".into(),
        );
    }
    if !goal.budgets().is_empty() {
        paragraphs
            .push("A budget was kept on the tested rows. On new rows, the review varies around that.".into());
    }
    HandoutPart {
        title: "What the guarantee assumes".into(),
        paragraphs,
        chart: None,
        table: if tuning.guarantees.is_empty() { Vec::new() } else { words::guarantees(tuned) },
    }
}

fn each_label(tuned: &Tuned) -> HandoutPart {
    let headings =
        "label, true in rows, applied, reviewed, lost, share lost, applied wrongly, precision, asked";
    let line = |(name, counts): (&str, &Counts)| {
        let Confusion { true_positives, false_negatives, false_positives, .. } = counts.decided;
        let mut cells = vec![name.to_owned()];
        let fates = [true_labels(counts), true_positives, counts.abstained_positives, false_negatives];
        cells.extend(fates.map(|count| count.to_string()));
        cells.extend([
            percent(counts.missed_positives()),
            false_positives.to_string(),
            percent(counts.precision()),
            (counts.abstained_positives + counts.abstained_negatives).to_string(),
        ]);
        cells
    };
    let mut paragraphs = vec![
        "Where a label is true, it is applied with no person, reviewed, or lost. \"Asked\" counts the rows in which it \
         goes to a person, true or not. Shares of a few rows are rough."
            .to_owned(),
    ];
    if tuned.labels.len() > MAX_LISTED_LABELS {
        paragraphs.push(format!("These are the {MAX_LISTED_LABELS} labels that are most often true."));
    }
    let lines = tuned.labels_by_frequency().into_iter().take(MAX_LISTED_LABELS).map(line);
    HandoutPart { title: "Each label".into(), paragraphs, chart: None, table: table(headings, lines) }
}
