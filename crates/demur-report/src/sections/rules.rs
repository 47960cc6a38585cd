//! A config's own rules and penalties beside the built-in ones, each against one control.

use super::advice::{REVIEWERS, area_caption, area_comparisons, area_panel};
use super::comparison::add_ranks;
use super::panels::featured;
use crate::plot::lay_out_grid;
use crate::results::{Loss, Outcome, Results, ReviewAxis, Reviewer, Rule, across, lead_across};
use crate::section::Section;
use crate::statistics::{Estimate, mean};
use crate::table::Table;
use crate::words::{fixed, grouped, p_value};

/// The share of labels reviewed at which the F1 of the decided labels is compared. At larger ones, rules may have left
/// every relevant label of a sparse set.
const F1_SHARE: f64 = 0.05;

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Rules",
        "Every rule is scored by the area under its curve of the loss after review. Rules that leave whole rows lose by \
         construction where opening a row is free. With right probabilities, so does any rule against the Bayes-optimal \
         one for that reviewer, which is SEP+open, or ROW where rows are checked whole. Under a measure such as F1 those \
         two are optimal for the decided labels, and not after review.",
    );
    let has_others = |outcome: &Outcome| outcome.has_areas() && !outcome.others.is_empty();
    let Some((loss, outcomes)) = results.main_loss(has_others) else { return };
    section.findings.extend(finding(results, loss, &outcomes));

    let panel = |it: &Outcome| area_panel(it, it.rules().chain([Rule::Matched, Rule::Random]));
    let panels = featured(results, &outcomes).into_iter().map(panel);
    let note = "A rule that is behind random rows at every effort may lie outside its panel.".to_owned();
    section.add_figure("rules", &area_caption(loss), &[note], |width| lay_out_grid(panels, 1, width));
    section.add_tables([lead_table(results), pair_table(results)]);
    let mut comparisons = area_comparisons(results);
    comparisons.retain(|it| it.entries.first().is_some_and(|entry| entry.outcome.loss.loss == loss.loss));
    add_ranks(section, results, "rule", &["Learner", "Reviewer"], &comparisons);
}

/// The report's control if it is a rule with such an area, and otherwise the Bayes-optimal rule for this reviewer.
fn control(results: &Results, outcome: &Outcome, reviewer: Reviewer) -> Rule {
    let chosen = results.control.as_deref().and_then(|name| name.parse().ok());
    let optimal = if reviewer == Reviewer::WholeRows { Rule::ROW } else { Rule::Matched };
    chosen.filter(|&rule| outcome.area(rule, reviewer).is_some()).unwrap_or(optimal)
}

fn lead(results: &Results, outcome: &Outcome, rule: Rule, reviewer: Reviewer) -> Option<Estimate> {
    let control = control(results, outcome, reviewer);
    outcome.lead([rule, control], reviewer).filter(|_| control != rule)
}

fn finding(results: &Results, loss: &Loss, outcomes: &[&Outcome]) -> Option<String> {
    let reviewers = [
        (Reviewer::Asked(0.0), Rule::SEP, "opening a row takes no time"),
        (Reviewer::Asked(1.0), Rule::Matched, "it takes as long as the row's labels"),
        (Reviewer::WholeRows, Rule::ROW, "opened rows are checked whole"),
    ];
    let mut parts = Vec::new();
    for (reviewer, optimal, condition) in reviewers {
        let lead = |&rule: &Rule| Some((rule, lead_across(outcomes, [rule, optimal], reviewer)?));
        let (best, lead) =
            outcomes[0].others.iter().filter_map(lead).max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
        let verdict = lead.winner("beats", "is behind").unwrap_or("is not clearly better or worse than");
        parts.push(format!("{best} {verdict} {} if {condition}", optimal.title()));
    }
    let several = outcomes[0].others.len() > 1;
    let which = if several { ", taking the best of the config's own rules each time" } else { "" };
    let synthetic = if results.synthetic().is_some() { " with synthetic data" } else { "" };
    Some(format!("Under {}{synthetic}{which}, {}.", loss.title(), parts.join("; ")))
}

/// Micro F1 in percent: of the decided labels at [`F1_SHARE`], and after review, averaged over the shares.
fn micro_f1(outcome: &Outcome, rule: Rule) -> [Option<f64>; 2] {
    let decided = outcome.at_share(rule, F1_SHARE).and_then(|row| row.micro_f1_decided);
    let reviewed = outcome.frontier(rule, ReviewAxis::Labels).iter().filter_map(|row| row.micro_f1_reviewed);
    [decided, mean(reviewed)].map(|f1| Some(100.0 * f1?))
}

fn f1_cells(results: &Results, outcomes: &[&Outcome], rule: Rule) -> [String; 2] {
    let lead = |outcome: &Outcome, at: usize| {
        // Where opening a row is free, SEP+open is SEP.
        let control = control(results, outcome, Reviewer::Asked(0.0));
        let control = if control == Rule::Matched { Rule::SEP } else { control };
        let lead = micro_f1(outcome, rule)[at]? - micro_f1(outcome, control)[at]?;
        (control != rule).then(|| Estimate::untested(lead))
    };
    let cell = |lead: Estimate| mark(lead).to_owned() + &fixed(lead.value, 2);
    [0, 1].map(|at| across(outcomes, |outcome| lead(outcome, at)).map(cell).unwrap_or_default())
}

fn mark(lead: Estimate) -> &'static str {
    lead.winner("•\u{a0}", "◦\u{a0}").unwrap_or_default()
}

fn control_words(results: &Results) -> String {
    let optimal = "the Bayes-optimal rule for that reviewer (SEP+open, or ROW for whole rows)";
    let has_areas =
        |rule: &Rule| results.outcomes.iter().any(|it| it.area(*rule, Reviewer::WholeRows).is_some());
    let chosen = results.control.as_deref().and_then(|name| name.parse().ok());
    chosen.filter(has_areas).map_or(optimal.to_owned(), Rule::title)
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
                    let own = |outcome: &Outcome| lead(results, outcome, rule, reviewer);
                    let winners: Vec<_> =
                        outcomes.iter().filter_map(|it| own(it)?.winner(true, false)).collect();
                    let [better, worse] =
                        [true, false].map(|side| winners.iter().filter(|&&it| it == side).count());
                    let cell = |it: Estimate| {
                        format!("{}{} ({better}/{worse})", mark(it), loss.format_lead(it.value))
                    };
                    across(&outcomes, own).map(cell).unwrap_or_default()
                });
                if cells.iter().any(|cell| !cell.is_empty()) {
                    let keys = [loss.lead_heading(), method.clone(), rule.title()];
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
        .keys(Results::LOSS_AND_KEY)
        .keys(&["Reviewer", "Rule"])
        .numbers("", &["Lead", "95 % interval", "p"]);
    for outcome in results.in_loss_order(Outcome::has_areas) {
        for (reviewer, title) in Reviewer::TABULATED {
            for rule in outcome.rules().chain([Rule::Matched]) {
                let Some(lead) = lead(results, outcome, rule, reviewer) else { continue };
                let [value, interval] = outcome.loss.lead_cells(Some(lead));
                let cells = [title.to_owned(), rule.title(), value, interval, p_value(lead.p)];
                table.push(&[&[outcome.loss.lead_heading()], &results.key(&outcome.setting), &cells]);
            }
        }
    }
    table
}
