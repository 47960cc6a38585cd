//! Generalised loss and abstention against the cost, as Nguyen and Hüllermeier draw them.

use super::gain;
use super::panels::{ABSTENTION, add_curve, cost_axis, outcome_panel, rule_style};
use crate::paper::{paper_figure, paper_network};
use crate::plot::{Axis, Mark, Panel, lay_out_grid};
use crate::results::{Loss, Outcome, Point, Results, Rule};
use crate::section::Section;
use crate::table::Table;
use crate::words::{capital, grouped, share_cell, significant, slug};

const POINT: &[&str] = &["Score", "Labels", "Rows"];
const POINT_NOTE: &str = "Score includes the penalty, with its standard deviation over the folds. Labels and Rows are \
                          the percentages of labels abstained on and of rows with any abstention.";

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Abstention against its cost",
        "The generalised loss is the loss on the decided labels plus a penalty for the rest. SEP charges the cost for \
         each abstention, and the other penalties are scaled to charge the same for abstaining on all K labels. MLC \
         decides every label, and ABS none.",
    );
    let name = |outcome: &&Outcome| {
        let numbered = paper_figure(outcome).filter(|_| results.paper_layout());
        numbered.unwrap_or_else(|| format!("curves-{}", slug(&outcome.loss.loss)))
    };
    // Losses whose names differ only in punctuation share a file's name, but not a figure.
    let key = |it: &&Outcome| (name(it), name(it).starts_with("curves").then(|| it.loss.loss.clone()));
    for ((name, _), outcomes) in grouped(results.outcomes.iter().filter(|it| it.has_curves()), key) {
        let caption = "The loss or measure with the penalty included, and the share of labels abstained on, as the \
                       cost rises.";
        let panels = outcomes.iter().flat_map(|outcome| panels(outcome, results.bands()));
        let network = outcomes[0].network.as_deref().filter(|_| name.starts_with("figure"));
        let notes = Vec::from_iter(network.map(paper_network));
        section.add_figure(&name, caption, &notes, |width| lay_out_grid(panels, 2, width));
    }
    gain::add_figure(section, results);
    if results.paper_layout() {
        section.charts.sort_by_key(|chart| (!chart.name.starts_with("figure"), chart.name.clone()));
    }
    section.findings.extend(gain::finding(results));
    section.add_tables([gain::table(results), overview(results)]);
    section.add_tables(
        results.by_loss(|_| true).iter().map(|(loss, outcomes)| by_cost(results, loss, outcomes)),
    );
    section.add_tables([other_rules(results)]);
}

fn panels(outcome: &Outcome, bands: bool) -> [Panel; 2] {
    let shown = |loss| outcome.loss.shown(loss);
    // ABS soon costs far more than the rest, so only its first point must show. On sparse labels even that would
    // squeeze the other curves.
    let abs: Vec<_> = outcome.curve(Rule::Abs).iter().map(|point| (point.at, point.loss.mean())).collect();
    let first_abs = abs.first().filter(|first| outcome.mlc().is_none_or(|mlc| first.1 <= 1.5 * mlc.mean()));
    let y = Axis::new(outcome.loss.axis("Generalised ", "")).cover(first_abs.map(|first| shown(first.1)));
    let mut loss = outcome_panel(outcome, cost_axis(outcome), y);
    let mut abstention = outcome_panel(outcome, cost_axis(outcome), Axis::new(ABSTENTION).cover([0.0]));
    for rule in outcome.rules() {
        let (title, points) = (rule.title(), outcome.curve(rule));
        let series = (title.as_str(), rule_style(outcome, rule));
        add_curve(&mut loss, series, points.iter().map(|it| (it.at, &it.loss)), shown, bands);
        let shares = points.iter().map(|it| (it.at, &it.abstention));
        add_curve(&mut abstention, series, shares, |share| 100.0 * share.min(1.0), bands);
    }
    if let Some(mlc) = outcome.mlc() {
        loss.add("MLC (decides all)", Mark::Level(shown(mlc.mean()), rule_style(outcome, Rule::Mlc)));
    }
    if first_abs.is_some() {
        let line = abs.iter().map(|&(cost, loss)| (cost, shown(loss)));
        loss.add("ABS (decides none)", Mark::Guide(line.collect(), rule_style(outcome, Rule::Abs)));
    }
    [loss, abstention]
}

fn overview(results: &Results) -> Table {
    let note = "The generalised loss or measure, and the abstention in percent of the labels, each averaged over \
                the costs. MLC decides every label. For an accuracy measure such as F1, higher is better.";
    let mut table = Table::new("overview", "Results averaged over the costs", note)
        .keys(Results::LOSS_AND_KEY)
        .numbers("", &["MLC"])
        .numbers_by(results.rules().map(Rule::title), &["Score", "Abstention"]);
    for outcome in results.in_loss_order(|_| true) {
        let score = |rule| outcome.loss.format(outcome.mean_loss(rule));
        let cells = |rule| [score(rule), share_cell(outcome.average(rule, |it| it.abstention.mean()))];
        let cells: Vec<_> = results.rules().map(cells).collect();
        let key = results.key(&outcome.setting);
        table.push(&[&[outcome.loss.heading()], &key, &[score(Rule::Mlc)], cells.as_flattened()]);
    }
    table
}

fn point_cells(outcome: &Outcome, point: &Point) -> [String; 3] {
    [
        outcome.loss.format_with_sd(point.loss.mean(), point.sd),
        share_cell(point.abstention.mean()),
        share_cell(point.scores.rows_with_abstention),
    ]
}

fn by_cost(results: &Results, loss: &Loss, outcomes: &[&Outcome]) -> Table {
    let note = format!("{}. {POINT_NOTE} The cost is SEP's.", capital(loss.reading()));
    let mut table =
        Table::new(format!("curves-{}", slug(&loss.loss)), loss.heading() + " at each cost", note)
            .keys(Results::KEY)
            .numbers("", &["Cost", "MLC", "ABS"])
            .numbers_by(results.rules().map(Rule::title), POINT);
    for outcome in outcomes {
        let key = results.key(&outcome.setting);
        for cost in outcome.costs() {
            let baselines = [outcome.at(Rule::Mlc, 0.0), outcome.at(Rule::Abs, cost)];
            let baselines = baselines.map(|point| outcome.loss.format(point.map(|point| point.loss.mean())));
            let cells = |rule| outcome.at(rule, cost).map(|it| point_cells(outcome, it)).unwrap_or_default();
            let cells: Vec<_> = results.rules().map(cells).collect();
            table.push(&[&key, &[significant(cost, 4)], &baselines, cells.as_flattened()]);
        }
    }
    table
}

fn other_rules(results: &Results) -> Table {
    let mut table = Table::new("other-rules", "Hard caps and per-label costs", POINT_NOTE)
        .keys(Results::LOSS_AND_KEY)
        .keys(&["Rule"])
        .numbers("", &[&["Cap"], POINT].concat());
    for outcome in results.in_loss_order(|_| true) {
        for rule in [Rule::Cap, Rule::PerLabel] {
            for point in outcome.curve(rule) {
                let cap = if rule == Rule::Cap { significant(point.at, 6) } else { String::new() };
                let (key, cells) = (results.key(&outcome.setting), point_cells(outcome, point));
                table.push(&[&[outcome.loss.heading()], &key, &[rule.title(), cap], &cells]);
            }
        }
    }
    table
}
