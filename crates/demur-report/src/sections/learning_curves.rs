//! The loss against the amount of training data.

use super::panels::{add_curve, learner_style};
use crate::plot::{Axis, Line, Panel};
use crate::results::{Outcome, Results, Rule};
use crate::section::Section;
use crate::statistics::Sample;
use crate::table::Table;
use crate::words::{distinct, grouped, share_cell, significant};

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Learning curves",
        "Each learner is trained on a share of every fold's training rows, and tested on the same rows as before.",
    );
    let has_curve =
        |own: &&Outcome| results.on_less_data.iter().any(|it| it.setting.title() == own.setting.title());
    let mut outcomes: Vec<_> =
        results.outcomes.iter().filter(has_curve).chain(&results.on_less_data).collect();
    outcomes.sort_by(|a, b| a.setting.share().total_cmp(&b.setting.share()));

    let note = "Score is the generalised loss or measure under SEP (or the run's first penalty), averaged over the costs. \
                Labels and Rows are the percentages of labels abstained on and of rows with any abstention.";
    let mut table = Table::new("learning-curves", "Results by the share of training rows", note)
        .keys(Results::LOSS_AND_KEY)
        .numbers("", &["Training (%)", "MLC", "Score", "Labels", "Rows"]);
    let mut panels = Vec::new();
    for ((task, _), outcomes) in grouped(outcomes, |outcome| (outcome.setting.task(), &outcome.loss.loss)) {
        let shares = distinct(outcomes.iter().map(|outcome| 100.0 * outcome.setting.share()));
        let x = Axis::new("Training rows used (%)").grid(&shares);
        let panel = panels.push_mut(Panel::new(task, x, Axis::new(outcomes[0].loss.heading())));
        for (_, curve) in grouped(outcomes, |outcome| &outcome.setting.learner) {
            draw(panel, results, &curve);
            for outcome in curve {
                table.push(&[&[outcome.loss.heading()], &results.key(&outcome.setting), &cells(outcome)]);
            }
        }
    }
    let caption =
        "The generalised loss or measure, averaged over the costs, and that of deciding every label (MLC).";
    section.add_grid("learning-curves", caption, 1, panels);
    section.add_tables([table]);
}

/// One learner's curves, from its outcomes by rising share.
fn draw(panel: &mut Panel, results: &Results, curve: &[&Outcome]) {
    let Outcome { setting, loss, .. } = curve[0];
    let style = learner_style(results, &setting.learner);
    let penalty = curve[0].main_penalty().map(|rule| (rule, style.line(Line::Solid), results.bands()));
    for (rule, style, bands) in
        penalty.into_iter().chain([(Rule::Mlc, style.without_markers().line(Line::Dashed), false)])
    {
        let mean = |outcome: &Outcome| Sample::average(outcome.curve(rule).iter().map(|it| it.loss.clone()));
        let points =
            curve.iter().filter_map(|outcome| Some((100.0 * outcome.setting.share(), mean(outcome)?)));
        let name = format!("{}, {}", setting.learner, rule.title());
        add_curve(panel, (&name, style), points, |it| loss.shown(it), bands);
    }
}

fn cells(outcome: &Outcome) -> [String; 5] {
    let rule = outcome.main_penalty().unwrap_or(Rule::SEP);
    let score = |rule| outcome.loss.format(outcome.mean_loss(rule));
    [
        significant(100.0 * outcome.setting.share(), 4),
        score(Rule::Mlc),
        score(rule),
        share_cell(outcome.average(rule, |point| point.abstention.mean())),
        share_cell(outcome.average(rule, |point| point.scores.rows_with_abstention)),
    ]
}
