//! What an amount of review buys: frontiers, risk–coverage curves, and the points at the run's own costs.

use super::panels::{ABSTENTION, featured, outcome_panel, per_dataset, rule_style};
use super::sizes;
use crate::plot::{Axis, Line, Mark, Panel, Style, lay_out_grid};
use crate::results::{Outcome, Point, Results, ReviewAxis, Rule};
use crate::section::Section;
use crate::statistics::TIE;
use crate::table::Table;
use crate::tables::FrontierRow;
use crate::words::{capital, percent, share_cell, slug};

/// The share of labels reviewed at which the finding and the table of F1s stand.
const EXAMPLE_SHARE: f64 = 0.2;

type Column = fn(&FrontierRow) -> Option<f64>;

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "What review buys",
        "Risk is the share wrong among the decided labels, and coverage is the share of labels decided. After review, \
         a person has filled in the rest, and all labels are scored.",
    );
    let has_risks = |outcome: &Outcome| outcome.has_areas() && !outcome.loss.is_rank();
    if let Some((loss, outcomes)) = results.main_loss(has_risks) {
        let outcomes = featured(results, &outcomes);
        let caption = format!(
            "Risk and F1 of the decided labels against coverage, for predictions made under {}.",
            loss.title()
        );
        section.add_grid("risk-coverage", &caption, 3, outcomes.iter().flat_map(|it| coverage_panels(it)));
        section.findings.extend(example(outcomes[0]));
    }
    for (loss, outcomes) in results.by_loss(Outcome::has_areas) {
        let caption = format!(
            "{} after review ({}), for a reviewer who answers the labels asked, and for one who checks opened rows whole.",
            capital(&loss.title()),
            loss.reading()
        );
        let axes = [ReviewAxis::Labels, ReviewAxis::Rows];
        let panels = outcomes.iter().flat_map(|it| axes.map(|axis| frontier_panel(it, axis)));
        section.add_grid(&format!("frontier-{}", slug(&loss.loss)), &caption, 2, panels);
    }
    for (loss, outcomes) in results.by_loss(Outcome::has_curves) {
        let (name, title, group) = (slug(&loss.loss), loss.title(), per_dataset(&outcomes));
        let caption = format!("{} without the penalty ({}), at each cost.", capital(&title), loss.reading());
        let panels = outcomes.iter().filter_map(|outcome| trade_off_panel(outcome));
        let note = "A row with nothing decided counts as perfect. The dashed lines leave such rows out.";
        let notes = Vec::from_iter(loss.is_share().then(|| note.to_owned()));
        section
            .add_figure(&format!("trade-off-{name}"), &caption, &notes, |it| lay_out_grid(panels, group, it));
        let caption =
            format!("Abstentions in a row under {title}. Up to 1\u{a0}% of the rows lie beyond the axis.");
        let panels = outcomes.iter().filter_map(|outcome| sizes::panel(outcome));
        section.add_grid(&format!("abstention-sizes-{name}"), &caption, group, panels);
    }
    section.add_tables([risk_table(results), sizes::table(results)]);
}

fn example(outcome: &Outcome) -> Option<String> {
    let (before, after) = (outcome.at_share(Rule::SEP, 0.0)?, outcome.at_share(Rule::SEP, EXAMPLE_SHARE)?);
    Some(format!(
        "For {}, if a person answers the fifth of the labels that SEP leaves, the share of wrong labels falls from {} \
         to {}, and {} of the rows must be opened.",
        outcome.setting.title(),
        percent(before.wrong_labels?),
        percent(after.wrong_labels?),
        percent(after.rows_with_abstention?)
    ))
}

fn coverage_panels(outcome: &Outcome) -> [Panel; 3] {
    // Two lines for each of more rules could not be told apart.
    let is_crowded = outcome.others.len() > 1;
    let panel = |title: &str, decided: Column, reviewed: Column| {
        let y = Axis::new(format!("{title}{} (%)", if is_crowded { ", decided" } else { "" }));
        let mut panel = outcome_panel(outcome, Axis::percent("Coverage (%)"), y);
        for rule in outcome.rules() {
            let line = |column: Column| {
                let rows = outcome.frontier(rule, ReviewAxis::Labels).iter();
                rows.filter_map(|row| Some((100.0 * (1.0 - row.share), 100.0 * column(row)?))).collect()
            };
            let (name, style) = (rule.title(), rule_style(outcome, rule));
            let mut add = |which: &str, column, style| {
                panel.add(name.clone() + which, Mark::Series(line(column), style))
            };
            add(if is_crowded { "" } else { ", decided labels" }, decided, style);
            if !is_crowded {
                add(", after review", reviewed, style.line(Line::Dotted));
            }
        }
        panel
    };
    [
        panel("Wrong labels", |row| row.label_error, |row| row.wrong_labels),
        panel("Micro F1", |row| row.micro_f1_decided, |row| row.micro_f1_reviewed),
        panel("Macro F1", |row| row.macro_f1_decided, |row| row.macro_f1_reviewed),
    ]
}

fn frontier_panel(outcome: &Outcome, axis: ReviewAxis) -> Panel {
    // On sparse labels a few percent of review remove nearly all the loss, and a whole axis would show a vertical line.
    let sep = outcome.frontier(Rule::SEP, axis);
    let mostly_gone =
        sep.iter().find(|row| row.reviewed_loss < sep[0].reviewed_loss.map(|complete| 0.2 * complete));
    let widest = mostly_gone.filter(|row| row.share <= 0.25).map_or(1.0, |row| (2.0 * row.share).max(0.1));

    let x =
        Axis::new(if axis == ReviewAxis::Labels { "Labels answered (%)" } else { "Rows checked whole (%)" });
    let mut panel = outcome_panel(outcome, x, Axis::new(outcome.loss.axis("", " after review")));
    for rule in outcome.rules().chain([Rule::Random]) {
        let rows = outcome.frontier(rule, axis).iter().filter(|row| row.share <= widest + TIE);
        let line = rows.filter_map(|row| Some((100.0 * row.share, outcome.loss.shown(row.reviewed_loss?))));
        panel.add(rule.title(), Mark::Series(line.collect(), rule_style(outcome, rule)));
    }
    panel
}

fn trade_off_panel(outcome: &Outcome) -> Option<Panel> {
    outcome.average(outcome.main_penalty()?, |point| point.scores.decided_loss)?;
    let y = Axis::new(outcome.loss.axis("", " without the penalty"));
    let mut panel = outcome_panel(outcome, Axis::new(ABSTENTION).cover([0.0]), y);
    for rule in outcome.rules().chain([Rule::Cap, Rule::PerLabel, Rule::Mlc]) {
        let line = |loss: fn(&Point) -> Option<f64>| -> Vec<_> {
            let place =
                |point: &Point| Some((100.0 * point.abstention.mean(), outcome.loss.shown(loss(point)?)));
            outcome.curve(rule).iter().filter_map(place).collect()
        };
        let style = if rule == Rule::Mlc { Style::CHOSEN } else { rule_style(outcome, rule) };
        panel.add(rule.title(), Mark::Series(line(|point| point.scores.decided_loss), style));
        if outcome.loss.is_share() && rule.has_costs() {
            // Near full abstention, the few rows that are left would only add noise.
            let points =
                line(|it| it.scores.decided_loss_where_decided.filter(|_| it.abstention.mean() <= 0.9));
            let name = format!("{}, rows with a decision", rule.title());
            panel.add(name, Mark::Series(points, style.without_markers().line(Line::Dashed)));
        }
    }
    Some(panel)
}

fn risk_table(results: &Results) -> Table {
    let note = "In percent, against the share of labels reviewed. AURC is the area under the share wrong among the \
                decided labels, and AUGRC that under the share wrong among all labels. The F1s are at 80 % coverage.";
    let mut table = Table::new("risk-coverage", "Risk and coverage", note)
        .keys(&["Predicted for"])
        .keys(Results::KEY)
        .keys(&["Rule"])
        .numbers("", &["AURC", "AUGRC"])
        .numbers_by(["F1, decided", "F1, reviewed"], &["Micro", "Macro"]);
    for outcome in results.in_loss_order(Outcome::has_areas) {
        let on_labels = outcome.risk_coverage.iter().filter(|row| row.axis == ReviewAxis::Labels);
        for row in on_labels.filter(|row| row.augrc.is_some()) {
            let f1s = outcome.at_share(row.rule, EXAMPLE_SHARE).map(|it| {
                [it.micro_f1_decided, it.macro_f1_decided, it.micro_f1_reviewed, it.macro_f1_reviewed]
            });
            table.push(&[
                &[capital(&outcome.loss.title())],
                &results.key(&outcome.setting),
                &[row.rule.title(), share_cell(row.aurc), share_cell(row.augrc)],
                &f1s.unwrap_or_default().map(share_cell),
            ]);
        }
    }
    table
}
