//! What `demur evaluate` prints.

use demur_decide::{Counts, LabelScores};

use super::layout::{strings, table};
use crate::words::{counted, percent};
use crate::{Checked, Evaluated, Policy, Status, TargetCheck};

/// Each target with its verdict, and what it would take to tell.
pub fn checked(checked: &Checked) -> String {
    let has_history = checked.batches > 1;
    let mut lines = vec![strings(["target", "verdict", "estimate", "from", "to", "cases"])];
    lines[0].extend(has_history.then(|| format!("batch {}", checked.batch)));
    let mut notes = Vec::new();
    for target in &checked.targets {
        let verdict = match (target.status, target.broken_since) {
            (Status::Held, _) => "held".into(),
            (Status::Broken, Some(batch)) if has_history => format!("broken since batch {batch}"),
            (Status::Broken, _) => "broken".into(),
            (Status::TooFewToTell, _) => "too few to tell".into(),
        };
        let mut line = vec![target.target.clone(), verdict];
        line.extend([target.estimate, Some(target.lower), Some(target.upper)].map(percent));
        line.push(target.cases.to_string());
        line.extend(has_history.then(|| percent(target.batch_estimate)));
        lines.push(line);
        notes.extend((target.status == Status::TooFewToTell).then(|| rows_needed(target)));
    }
    if checked.waiting > 0 {
        notes.push(format!("Still waiting for review: {}.", counted(checked.waiting, "row")));
    }
    if checked.may_lack_review() {
        notes.push("Their true labels count as missed, so the policy itself may be sound.".into());
    }
    if checked.is_repeated {
        notes.push(format!("These decisions were already batch {}, so they count once.", checked.batch));
    }
    let confidence = (checked.confidence * 1e10).round() / 1e8;
    let batches = if has_history { format!(" of {} batches", checked.batches) } else { String::new() };
    let rows = counted(checked.rows, "row");
    let text = format!("Checked on {rows}{batches}, with {confidence}% confidence:\n{}", table(&lines, 2));
    if notes.is_empty() { text } else { format!("{text}\n\n{}", notes.join("\n")) }
}

/// How many more rows would tell.
fn rows_needed(TargetCheck { target, estimate, rows_to_tell, tends_to, .. }: &TargetCheck) -> String {
    match (rows_to_tell, estimate) {
        (Some(rows), _) => {
            let verdict = if *tends_to == Some(Status::Held) { "holds" } else { "is broken" };
            let rows = counted(*rows as usize, "more row");
            format!("About {rows} like these would show that {target} {verdict}.")
        }
        (None, Some(_)) => format!("More rows like these would not soon tell whether {target} holds."),
        (None, None) => format!("No checked row counts towards {target} yet."),
    }
}

/// The scores, overall and for each label.
pub fn evaluated(evaluated: &Evaluated, policy: &Policy) -> String {
    let Evaluated { labels, evaluation, is_merged, .. } = evaluated;
    let (overall, priced, labelling) = (&evaluation.overall, policy.is_priced(), !policy.loss.is_rank());
    let line = |name: &str, value: String| vec![name.to_owned(), value];
    let number = |loss: f64| format!("{loss:.4}");
    let mut lines = vec![line("rows", overall.rows.to_string()), line("loss", policy.loss.to_string())];
    lines.extend(priced.then(|| line("generalised loss", number(overall.generalised_loss))));
    lines.push(line("decided loss", number(overall.decided_loss)));
    let figures = |counts: &Counts| {
        let mut figures = vec![("label error", counts.label_error()), ("precision", counts.precision())];
        figures.extend(is_merged.then(|| ("recall", evaluated.recall(counts))));
        figures.push(("missed positives", evaluated.missed_positives(counts)));
        figures.into_iter().filter(|_| labelling).map(|(heading, share)| (heading, percent(share)))
    };
    let open = if *is_merged { "waiting" } else { "to review" };
    lines.push(line(&format!("labels {open}"), percent(overall.abstention)));
    lines.push(line(&format!("rows {open}"), percent(overall.rows_with_abstention)));
    lines.extend(figures(&overall.counts).map(|(heading, share)| line(heading, share)));
    lines.extend(overall.incorrectness.map(|share| line("incorrectness", percent(share))));

    // Each label's cells with their headings, leaving out what this loss does not define label by label.
    let cells = |name: &String, scores: &LabelScores| {
        let losses = [
            ("generalised loss", scores.generalised_loss.filter(|_| priced)),
            ("decided loss", scores.decided_loss),
        ];
        let mut cells = vec![("label", name.clone())];
        cells.extend(losses.into_iter().filter_map(|(heading, loss)| Some((heading, number(loss?)))));
        cells.push((open, percent(scores.abstention)));
        cells.extend(figures(&scores.counts));
        cells
    };
    let mut by_label = Vec::new();
    for (name, scores) in labels.iter().zip(&evaluation.labels) {
        let (headings, values): (Vec<_>, Vec<_>) = cells(name, scores).into_iter().unzip();
        if by_label.is_empty() {
            by_label.push(strings(headings));
        }
        by_label.push(values);
    }
    format!("{}\n\n{}", table(&lines, 1), table(&by_label, 1))
}
