//! A tuning in words and tables, for the terminal and the page alike.

use std::collections::HashMap;

use demur_decide::{Guarantee, Target, Thresholds, Tuning, Verdict};

use super::tuned::Tuned;
use crate::policy::certificate::Groups;
use crate::words::percent;

/// The rows that all figures are from.
pub(crate) fn tested_rows(tuned: &Tuned) -> String {
    let rows = match (tuned.tuning.tested_rows, tuned.rows) {
        (tested, all) if tested == all => format!("the {all} held-out rows"),
        (tested, all) => {
            format!("the {tested} held-out rows that were tested, after learning from {}", all - tested)
        }
    };
    // A truth that lost rows or labels on its way shows here first.
    match tuned.rows_without_labels {
        0 => rows,
        count => format!("{rows} ({count} of all {} have no true label)", tuned.rows),
    }
}

/// Targets in words. Those that many labels share are named once.
pub(crate) fn list(targets: &[Target], labels: &[String]) -> String {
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

pub(crate) fn exact(share: f64) -> String {
    format!("{}%", (share * 1e10).round() / 1e8)
}

pub(crate) fn verdict(tuned @ Tuned { tuning, goal, labels, groups, .. }: &Tuned) -> Vec<String> {
    let asked: Vec<Target> = tuning.guarantees.iter().map(|guarantee| guarantee.target).collect();
    let (budgets, guarantees) = (list(&goal.budgets(), labels), list(&asked, labels));
    let broken = list(&tuning.broken_budgets, labels);
    let sure = format!("with {} confidence", exact(goal.confidence));
    let mut lines = Vec::new();
    match &tuning.verdict {
        Verdict::WithinBudget => {
            lines.push(format!("The lowest cost that keeps to the budget: {budgets}."));
            lines.push("It carries no guarantee on mistakes.".into());
        }
        Verdict::Certified => {
            let [certified, unapplied] = [true, false].map(|has_bound| {
                let alike = tuning.guarantees.iter().filter(|one| one.bound.is_some() == has_bound);
                list(&Vec::from_iter(alike.map(|one| one.target)), labels)
            });
            lines.push(format!("Certified {sure}: {certified} on new data."));
            if !unapplied.is_empty() {
                lines.push(format!("Not certified, so never applied without a person: {unapplied}."));
            }
            if let Some(Groups { column, max_rows, .. }) = groups {
                lines.push(format!("That assumes that no {column} has more than {max_rows} rows."));
            }
        }
        Verdict::Uncertified { instead, rows_needed, .. } => {
            lines.push(format!("Not certified {sure}: {guarantees}."));
            lines.extend(what_blocks(tuned, &asked));
            lines.push(what_it_takes(tuned, *rows_needed));
            lines.push(match &instead[..] {
                [] => "No looser target is certified either.".into(),
                looser => format!("These rows do certify {}, as below.", list(looser, labels)),
            });
            if !tuning.broken_budgets.is_empty() {
                lines.push(format!("That breaks the budget of {broken}."));
            }
        }
        _ => {
            lines.push(format!("Not certified within the budget of {broken}."));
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

pub(crate) fn review(tuning: &Tuning) -> String {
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

fn what_it_takes(Tuned { tuning, with_calibration, .. }: &Tuned, rows_needed: Option<u64>) -> String {
    /// Among fewer tested rows, the best of many policies looks far better than it is.
    const FEW_ROWS: usize = 100;
    let calibration_may_do = with_calibration.as_ref().is_some_and(|trial| {
        trial.hindsight.is_some() || !matches!(trial.verdict, Verdict::Uncertified { rows_needed: None, .. })
    });
    match (rows_needed, tuning.hindsight) {
        (Some(rows), _) if tuning.tested_rows < FEW_ROWS => {
            format!("It would take at least {rows} held-out rows; so few as these cannot tell how many.")
        }
        (Some(rows), _) => format!("It would take about {rows} held-out rows."),
        _ if tuning.tested_rows < FEW_ROWS => {
            "These rows are too few to tell whether more would help.".into()
        }
        (None, Some(_)) => "Only a narrow range of costs meets it here, so more rows may not help.".into(),
        (None, None) if calibration_may_do => "No cost meets it on these probabilities as they are.".into(),
        (None, None) => {
            "No cost meets it even on these rows, so it takes a better model, not more rows.".into()
        }
    }
}

pub(crate) fn settings(Tuned { tuning, calibrator, penalty, .. }: &Tuned) -> Vec<Vec<String>> {
    let point = &tuning.point;
    let line = |name: &str, value: &dyn ToString| vec![name.to_owned(), value.to_string()];
    let mut lines = vec![line("loss", &tuning.loss), line("penalty", penalty), line("cost", &point.cost)];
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

pub(crate) fn guarantees(Tuned { tuning, labels, .. }: &Tuned) -> Vec<Vec<String>> {
    let mut lines = vec![["guarantee", "on new data", "estimate", "cases"].map(String::from).to_vec()];
    for guarantee @ &Guarantee { target, estimate, cases, .. } in &tuning.guarantees {
        let of = target.label().map(|label| format!(" of {}", labels[label])).unwrap_or_default();
        let bound = match (guarantee.is_left_to_review, guarantee.rows_needed, guarantee.bound) {
            (true, Some(rows), _) => format!("left to review; needs about {rows} rows"),
            (true, None, _) => "left to review; too few cases meet it".into(),
            (_, _, Some(bound)) if target.is_floor() => format!("at least {}", exact(bound)),
            (_, _, Some(bound)) => format!("at most {}", exact(bound)),
            _ => "not certified".into(),
        };
        lines.push(vec![
            format!("{}{of}", target.metric().name()),
            bound,
            percent(estimate),
            cases.to_string(),
        ]);
    }
    lines
}
