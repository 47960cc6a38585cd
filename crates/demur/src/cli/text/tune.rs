//! What `demur tune` prints: the verdict, the policy, and what it does on the held-out rows.

use std::collections::HashMap;

use demur_core::message;

use super::shares::share_lines;
use crate::cli::console::{self, percent};
use crate::{
    Argument, Groups, Guarantee, Message, Metric, Policy, Target, Thresholds, Tuned, Tuning, Verdict,
};

/// The text for a tuning of `policy`.
pub fn tuned(tuned: &Tuned, policy: &Policy) -> Message {
    let tuning = &tuned.tuning;
    let mut opening = Message::from(verdict(tuned).join("\n"));
    let trial = tuned.with_calibration.as_ref().map(|trial| with_calibration(tuned, trial));
    for advice in one_sided(tuning).into_iter().chain(many_labels(tuned)).chain(trial) {
        opening = message![opening, "\n", advice];
    }
    let mut parts = vec![console::table(&settings(tuned, policy), 1)];

    let point = &tuning.point;
    let mut shares = share_lines(point.abstention, point.rows_with_abstention, Some(&point.counts));
    if tuning.guarantees.iter().any(|guarantee| matches!(guarantee.target, Target::MaxRowError(_))) {
        shares.push(vec!["row error".into(), percent(point.row_error)]);
    }
    let rows = match (tuning.tested_rows, tuned.rows) {
        (tested, all) if tested == all => format!("the {all} held-out rows"),
        (tested, all) => {
            format!("the {tested} held-out rows that were tested, after learning from {}", all - tested)
        }
    };
    // A truth that lost rows or labels on its way shows here first.
    let unlabelled = match tuned.rows_without_labels {
        0 => String::new(),
        count => format!(" ({count} of all {} have no true label)", tuned.rows),
    };
    parts.push(format!("On {rows}{unlabelled}:\n{}", console::table(&shares, 1)));
    if !tuning.guarantees.is_empty() {
        parts.push(guarantees(tuned));
    }
    message![opening, "\n\n", parts.join("\n\n")]
}

/// Targets in words. Those that many labels share are named once.
fn list(targets: &[Target], labels: &[String]) -> String {
    let kind = |target: Target| target.label().map(|_| (target.metric(), target.share().to_bits()));
    let mut alike = HashMap::new();
    for kind in targets.iter().copied().filter_map(kind) {
        *alike.entry(kind).or_insert(0) += 1;
    }
    let mut words = Vec::new();
    for &target in targets {
        match kind(target).and_then(|kind| alike.get_mut(&kind)) {
            Some(0) => {}
            Some(count @ 3..) => {
                let (metric, share) = (target.metric().name(), exact(target.share()));
                words.push(format!("{metric} at least {share} for each of {} labels", std::mem::take(count)));
            }
            _ => words.push(target.describe(labels)),
        }
    }
    words.join(" and ")
}

fn exact(share: f64) -> String {
    format!("{}%", (share * 1e10).round() / 1e8)
}

fn verdict(tuned @ Tuned { tuning, goal, labels, groups, .. }: &Tuned) -> Vec<String> {
    let budgets: Vec<Target> = goal.targets.iter().copied().filter(|target| target.is_budget()).collect();
    let asked: Vec<Target> = tuning.guarantees.iter().map(|guarantee| guarantee.target).collect();
    let (budgets, guarantees) = (list(&budgets, labels), list(&asked, labels));
    let sure = format!("with {} confidence", exact(goal.confidence));
    let mut lines = Vec::new();
    match &tuning.verdict {
        Verdict::WithinBudget => {
            lines.push(format!("The lowest cost that keeps to the budget: {budgets}."));
            lines.push("It carries no guarantee on mistakes.".into());
        }
        Verdict::Certified => {
            let (certified, unapplied): (Vec<&Guarantee>, Vec<_>) =
                tuning.guarantees.iter().partition(|guarantee| guarantee.bound.is_some());
            let words = |all: &[&Guarantee]| list(&Vec::from_iter(all.iter().map(|one| one.target)), labels);
            lines.push(format!("Certified {sure}: {} on new data.", words(&certified)));
            if !unapplied.is_empty() {
                lines.push(format!(
                    "Not certified, so never applied without a person: {}.",
                    words(&unapplied)
                ));
            }
            if let Some(Groups { column, max_rows, .. }) = groups {
                lines.push(format!("That assumes that no {column} has more than {max_rows} rows."));
            }
        }
        Verdict::Uncertified { instead, rows_needed, .. } => {
            lines.push(format!("Not certified {sure}: {guarantees}."));
            lines.extend(what_blocks(tuned, &asked));
            lines.extend(what_it_takes(tuned, *rows_needed));
            lines.push(match &instead[..] {
                [] => "No looser target is certified either.".into(),
                looser => format!("These rows do certify {}, as below.", list(looser, labels)),
            });
            if !tuning.broken_budgets.is_empty() {
                lines.push(format!("That breaks the budget of {}.", list(&tuning.broken_budgets, labels)));
            }
        }
        _ => {
            lines.push(format!(
                "Not certified within the budget of {}.",
                list(&tuning.broken_budgets, labels)
            ));
            lines.extend(what_blocks(tuned, &asked));
            let what = if asked.is_empty() {
                "The limit on applied labels".into()
            } else {
                format!("To have {guarantees} {sure}, the policy below")
            };
            lines.push(format!("{what} leaves {}.", review(tuning)));
        }
    }
    if let Some(offer) = &tuning.within_budget {
        lines.push(format!("Within the budget, these rows certify {}.", list(&offer.targets, labels)));
    }
    lines
}

fn review(tuning: &Tuning) -> String {
    let (labels, rows) = (percent(tuning.point.abstention), percent(tuning.point.rows_with_abstention));
    format!("{labels} of the labels and {rows} of the rows to review")
}

fn what_blocks(Tuned { tuning, labels, .. }: &Tuned, asked: &[Target]) -> Option<String> {
    match tuning.blocking.len() {
        _ if asked.len() < 2 => None,
        0 => Some("Each kind of target can be had alone, but not all together.".into()),
        count if count == asked.len() => Some("None of them can be had even alone.".into()),
        _ => Some(format!("What blocks it is {}.", list(&tuning.blocking, labels))),
    }
}

fn what_it_takes(Tuned { tuning, with_calibration, .. }: &Tuned, rows_needed: Option<u64>) -> Option<String> {
    let calibration_may_do = with_calibration.as_ref().is_some_and(|trial| {
        trial.hindsight.is_some() || !matches!(trial.verdict, Verdict::Uncertified { rows_needed: None, .. })
    });
    match (rows_needed, tuning.hindsight) {
        (Some(rows), _) => Some(format!("It would take about {rows} held-out rows.")),
        (None, Some(_)) => {
            Some("Only a narrow range of costs meets it here, so more rows may not help.".into())
        }
        (None, None) if calibration_may_do => {
            Some("No cost meets it on these probabilities as they are.".into())
        }
        (None, None) => {
            Some("No cost meets it even on these rows, so it takes a better model, not more rows.".into())
        }
    }
}

fn with_calibration(Tuned { tuning, labels, .. }: &Tuned, trial: &Tuning) -> Message {
    let reason = if tuning.verdict.is_met() { "These probabilities are not calibrated. " } else { "" };
    let outcome = match &trial.verdict {
        Verdict::WithinBudget => {
            let [with, without] = [trial, tuning].map(|tuning| percent(tuning.point.counts.label_error()));
            format!("the same budget would leave {with} of the decided labels wrong, against {without}")
        }
        Verdict::Certified => {
            let counts = trial.point.counts;
            let found = counts.decided.true_positives as f64;
            let applied = found
                / (found + (counts.decided.false_negatives + counts.abstained_positives) as f64).max(1.0);
            format!(
                "it would be certified, with {} of the true labels applied and {}",
                percent(applied),
                review(trial)
            )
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

fn settings(Tuned { tuning, calibrator, .. }: &Tuned, policy: &Policy) -> Vec<Vec<String>> {
    let point = &tuning.point;
    let line = |name: &str, value: &dyn ToString| vec![name.to_owned(), value.to_string()];
    let mut lines =
        vec![line("loss", &policy.loss), line("penalty", &policy.penalty), line("cost", &point.cost)];
    lines.extend((point.open_cost > 0.0).then(|| line("open cost", &point.open_cost)));
    if point.false_positive_cost != point.false_negative_cost {
        lines.push(line("false positive cost", &point.false_positive_cost));
        lines.push(line("false negative cost", &point.false_negative_cost));
    }
    lines.extend((point.allowed_error > 0.0).then(|| line("allowed error", &point.allowed_error)));
    lines.extend(calibrator.map(|method| line("calibrator", &method)));
    lines.extend(tuning.safeguards.max_applied.map(|most| line("most applied in a row", &most)));
    let all = &tuning.safeguards.thresholds;
    let mut threshold = |name: &str, side: fn(&Thresholds) -> Option<f64>| {
        let first = all.first().and_then(side);
        match first {
            _ if all.iter().any(|other| side(other) != first) => lines.push(line(name, &"by label")),
            Some(probability) if (0.0..=1.0).contains(&probability) => lines.push(line(name, &probability)),
            Some(_) => lines.push(line(name, &"never")),
            None => {}
        }
    };
    threshold("apply from", |thresholds| thresholds.apply_from);
    threshold("drop up to", |thresholds| thresholds.drop_up_to);
    lines
}

fn guarantees(Tuned { tuning, labels, .. }: &Tuned) -> String {
    let mut lines = vec![["guarantee", "on new data", "estimate", "cases"].map(String::from).to_vec()];
    for guarantee @ &Guarantee { target, estimate, cases, .. } in &tuning.guarantees {
        let of = target.label().map(|label| format!(" of {}", labels[label])).unwrap_or_default();
        lines.push(vec![
            format!("{}{of}", target.metric().name()),
            bound(guarantee),
            percent(estimate),
            cases.to_string(),
        ]);
    }
    console::table(&lines, 2)
}

fn bound(guarantee: &Guarantee) -> String {
    if guarantee.is_left_to_review {
        return match guarantee.rows_needed {
            Some(rows) => format!("left to review; needs about {rows} rows"),
            None => "left to review; too few cases meet it".into(),
        };
    }
    match guarantee.bound {
        Some(bound) if guarantee.target.is_floor() => format!("at least {}", exact(bound)),
        Some(bound) => format!("at most {}", exact(bound)),
        None => "not certified".into(),
    }
}
