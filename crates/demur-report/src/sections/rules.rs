//! A config's own rules and penalties beside the built-in ones, each against one control.

use super::advice::{REVIEWERS, area_comparisons, area_panel};
use super::comparison::add_ranks;
use super::panels::featured;
use crate::results::{Loss, Outcome, Results, ReviewAxis, Reviewer, Rule, rule_title};
use crate::section::Section;
use crate::statistics::{Estimate, TIE, mean};
use crate::table::Table;
use crate::words::{capital, fixed, grouped, p_value};

/// The share of labels reviewed at which the F1 of the decided labels is compared. At larger ones, rules may have left
/// every relevant label of a sparse set.
const F1_SHARE: f64 = 0.05;

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Rules",
        "Every rule is scored by the area under its curve of the loss after review. Rules that leave whole rows lose by \
         construction where opening a row is free. With right probabilities, so does any rule against the Bayes-optimal \
         one for that reviewer, which is SEP+open, or ROW where rows are checked whole. Under a measure such as F1 those \
         two are optimal for the decided labels, and not after review.",
    );
    let has_others = |outcome: &Outcome| outcome.has_areas() && !outcome.others.is_empty();
    let Some((loss, outcomes)) = results.main_loss(has_others) else { return section };
    section.findings.extend(finding(results, loss, &outcomes));

    let caption = format!(
        "{} after review, averaged over all amounts of review ({}), against the effort h of opening a row of K labels.",
        capital(&loss.title()),
        loss.reading()
    );
    let panels = featured(results, &outcomes)
        .into_iter()
        .map(|it| area_panel(it, it.rules().chain([Rule::Matched, Rule::Random])));
    let note = "A rule that is behind random rows at every effort may lie outside its panel.";
    section.add_grid("rules", &caption, 1, panels).notes.push(note.to_owned());
    section.add_table(lead_table(results));
    section.add_table(pair_table(results));
    let mut comparisons = area_comparisons(results);
    comparisons.retain(|it| it.entries.first().is_some_and(|entry| entry.outcome.loss.loss == loss.loss));
    add_ranks(&mut section, results, "rule", &["Learner", "Reviewer"], &comparisons);
    section
}

/// The report's control if it is a rule with such an area, and otherwise the Bayes-optimal rule for this reviewer.
fn control(results: &Results, outcome: &Outcome, reviewer: Reviewer) -> Rule {
    let chosen = results.control.as_deref().and_then(|name| name.parse().ok());
    let optimal = if reviewer == Reviewer::WholeRows { Rule::ROW } else { Rule::Matched };
    chosen.filter(|&rule| outcome.area(rule, reviewer).is_some()).unwrap_or(optimal)
}

/// Each outcome's lead of this rule over the control, with its data set.
fn leads<'a>(
    results: &Results,
    outcomes: &[&'a Outcome],
    rule: Rule,
    reviewer: Reviewer,
) -> Vec<(&'a str, Estimate)> {
    let lead = |outcome: &&'a Outcome| {
        let control = Some(control(results, outcome, reviewer)).filter(|&control| control != rule)?;
        Some((outcome.setting.dataset.as_str(), outcome.lead([rule, control], reviewer)?))
    };
    outcomes.iter().filter_map(lead).collect()
}

fn finding(results: &Results, loss: &Loss, outcomes: &[&Outcome]) -> Option<String> {
    let reviewers = [
        (Reviewer::Asked(0.0), Rule::SEP, "opening a row takes no time"),
        (Reviewer::Asked(1.0), Rule::Matched, "it takes as long as the row's labels"),
        (Reviewer::WholeRows, Rule::ROW, "opened rows are checked whole"),
    ];
    let mut parts = Vec::new();
    for (reviewer, optimal, condition) in reviewers {
        let lead = |&rule: &Rule| {
            let leads = outcomes
                .iter()
                .filter_map(|it| Some((it.setting.dataset.as_str(), it.lead([rule, optimal], reviewer)?)));
            Some((rule, Estimate::across(leads)?))
        };
        let (best, lead) =
            outcomes[0].others.iter().filter_map(lead).max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
        let verdict = lead.winner("beats", "is behind").unwrap_or("is not clearly better or worse than");
        parts.push(format!("{best} {verdict} {} if {condition}", rule_title(optimal)));
    }
    let which = if outcomes[0].others.len() > 1 {
        ", taking the best of the config's own rules each time"
    } else {
        ""
    };
    let synthetic = if results.synthetic().is_some() { " with synthetic data" } else { "" };
    Some(format!("Under {}{synthetic}{which}, {}.", loss.title(), parts.join("; ")))
}

/// Micro F1 in percent: of the decided labels at [`F1_SHARE`], and after review, averaged over the shares.
fn micro_f1(outcome: &Outcome, rule: Rule) -> [Option<f64>; 2] {
    let frontier = outcome.frontier(rule, ReviewAxis::Labels);
    let decided =
        frontier.iter().find(|row| (row.share - F1_SHARE).abs() <= TIE).and_then(|row| row.micro_f1_decided);
    [decided, mean(frontier.iter().filter_map(|row| row.micro_f1_reviewed))].map(|f1| Some(100.0 * f1?))
}

fn f1_cells(results: &Results, outcomes: &[&Outcome], rule: Rule) -> [String; 2] {
    [0, 1].map(|at| {
        let leads = outcomes.iter().filter_map(|outcome| {
            // Where opening a row is free, SEP+open is SEP.
            let control =
                Some(control(results, outcome, Reviewer::Asked(0.0))).filter(|&it| it != Rule::Matched);
            let control = Some(control.unwrap_or(Rule::SEP)).filter(|&control| control != rule)?;
            let lead = micro_f1(outcome, rule)[at]? - micro_f1(outcome, control)[at]?;
            Some((outcome.setting.dataset.as_str(), Estimate::untested(lead)))
        });
        Estimate::across(leads).map_or(String::new(), |lead| mark(lead).to_owned() + &fixed(lead.value, 2))
    })
}

fn mark(lead: Estimate) -> &'static str {
    lead.winner("•\u{a0}", "◦\u{a0}").unwrap_or_default()
}

fn control_words(results: &Results) -> String {
    let optimal = "the Bayes-optimal rule for that reviewer (SEP+open, or ROW for whole rows)";
    let has_areas =
        |rule: &Rule| results.outcomes.iter().any(|it| it.area(*rule, Reviewer::WholeRows).is_some());
    results
        .control
        .as_deref()
        .and_then(|name| name.parse().ok())
        .filter(has_areas)
        .map_or(optimal.to_owned(), rule_title)
}

fn lead_table(results: &Results) -> Table {
    let note = format!(
        "Each rule's lead over {}, in the area under the loss after review, as the median over the data sets. • is \
         clearly better across them and ◦ clearly worse; in brackets, on how many it is clearly better, and clearly \
         worse. {REVIEWERS} The leads in micro F1 are in points, at h = 0: on the decided labels with 5\u{a0}% of the \
         labels left, and after review, averaged over all shares. {}",
        control_words(results),
        results.synthetic().unwrap_or_default()
    );
    let mut table = Table::new("rules", "Each rule against the control", note)
        .keys(&["Loss", "Learner", "Rule"])
        .numbers("", &Reviewer::TABULATED.map(|(_, title)| title))
        .numbers("Micro F1", &["Decided", "Reviewed"])
        .shown();
    for (loss, outcomes) in results.by_loss(Outcome::has_areas) {
        for (method, outcomes) in grouped(outcomes, |outcome| outcome.setting.method()) {
            for rule in outcomes[0].rules().chain([Rule::Matched, Rule::Random]) {
                let cells = Reviewer::TABULATED.map(|(reviewer, _)| {
                    let leads = leads(results, &outcomes, rule, reviewer);
                    let [better, worse] = [true, false]
                        .map(|side| leads.iter().filter(|it| it.1.winner(true, false) == Some(side)).count());
                    let cell = |lead: Estimate| {
                        format!("{}{} ({better}/{worse})", mark(lead), loss.format_lead(lead.value))
                    };
                    Estimate::across(leads).map(cell).unwrap_or_default()
                });
                if cells.iter().any(|cell| !cell.is_empty()) {
                    let keys = [loss.lead_heading(), method.clone(), rule_title(rule)];
                    table.push(&[&keys, &cells, &f1_cells(results, &outcomes, rule)]);
                }
            }
        }
    }
    table
}

fn pair_table(results: &Results) -> Table {
    let note = format!(
        "The lead over {} in the area under the loss after review, from a paired test on each setting. {REVIEWERS}",
        control_words(results)
    );
    let mut table = Table::new("rule-pairs", "Rules within each data set", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .keys(&["Reviewer", "Rule"])
        .numbers("", &["Lead", "95 % interval", "p"]);
    for outcome in results.by_loss(Outcome::has_areas).into_iter().flat_map(|(_, outcomes)| outcomes) {
        for (reviewer, title) in Reviewer::TABULATED {
            for rule in outcome.rules().chain([Rule::Matched]) {
                let [(_, lead)] = leads(results, &[outcome], rule, reviewer)[..] else { continue };
                table.push(&[
                    &[outcome.loss.lead_heading()],
                    &results.key(&outcome.setting),
                    &[title.to_owned(), rule_title(rule)],
                    &outcome.loss.lead_cells(Some(lead)),
                    &[p_value(lead.p)],
                ]);
            }
        }
    }
    table
}
