//! The loss against the amount of training data.

use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{Curves, Outcome, Results, Rule, rule_title, share_cell};
use crate::section::Section;
use crate::statistics::mean;
use crate::table::Table;
use crate::words::{capital, distinct, grouped, significant};

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Learning curves",
        "Each learner is trained on a share of every fold's training rows, and tested on the same rows as before.",
    );
    let has_curve = |outcome: &&Outcome| {
        results.on_less_data.iter().any(|other| other.setting.differs_only_in_share(&outcome.setting))
    };
    let mut outcomes: Vec<&Outcome> = results.outcomes.iter().filter(has_curve).collect();
    outcomes.extend(&results.on_less_data);

    let note = "Score is the generalised loss or measure under SEP (or the run's first penalty), averaged over the costs. \
                Labels and Rows are the percentages of labels abstained on and of rows with any abstention.";
    let mut table = Table::new("learning-curves", "Results by the share of training rows", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("", &["Training (%)", "MLC", "Score", "Labels", "Rows"]);
    let mut panels = Vec::new();
    let tasks = grouped(outcomes, |outcome| outcome.setting.task());
    for (task, outcomes) in &tasks {
        for (loss, outcomes) in grouped(outcomes.iter().copied(), |outcome| &outcome.loss) {
            let mut shares = distinct(outcomes.iter().map(|outcome| 100.0 * outcome.setting.train_share));
            shares.sort_by(f64::total_cmp);
            let x = Axis::new("Training rows used (%)").grid(&shares);
            let mut panel =
                Panel::new(task, x, Axis::new(format!("{} ({})", capital(&loss.title()), loss.unit())));
            for (_, mut curve) in grouped(outcomes, |outcome| &outcome.setting.learner) {
                curve.sort_by(|a, b| a.setting.train_share.total_cmp(&b.setting.train_share));
                draw(&mut panel, results, &curve);
                for outcome in curve {
                    table.push(&[&[loss.heading()], &results.key(&outcome.setting), &cells(outcome)]);
                }
            }
            panels.push(panel);
        }
    }
    let caption =
        "The generalised loss or measure, averaged over the costs, and that of deciding every label (MLC).";
    section.add_grid("learning-curves", caption, &panels, panels.len() / tasks.len().max(1), false);
    section.add_table(table);
    section
}

fn score(curves: &Curves, rule: Rule) -> Option<f64> {
    curves.average(rule, |point| point.loss)
}

/// One learner's curves, from its outcomes by rising share.
fn draw(panel: &mut Panel, results: &Results, curve: &[&Outcome]) {
    let learner = &curve[0].setting.learner;
    let style = Style::series(results.learner_index(learner));
    for rule in curve[0].main_penalty().into_iter().chain([Rule::Mlc]) {
        let (mut line, mut band) = (Vec::new(), Vec::new());
        for outcome in curve {
            let x = 100.0 * outcome.setting.train_share;
            line.extend(score(&outcome.mean, rule).map(|loss| (x, outcome.shown(loss))));
            let interval = outcome.interval(|fold| score(fold, rule)).map(|it| outcome.shown_interval(it));
            band.extend(interval.map(|(low, high)| (x, low, high)));
        }
        let name = format!("{learner}, {}", rule_title(rule));
        if rule == Rule::Mlc {
            panel.add(name, Mark::Series(line, style.without_markers().line(Line::Dashed)));
        } else {
            panel.add(name, Mark::Series(line, style.line(Line::Solid)));
            if results.bands() {
                panel.add_band(band, style);
            }
        }
    }
}

fn cells(outcome: &Outcome) -> [String; 5] {
    let (curves, rule) = (&outcome.mean, outcome.main_penalty());
    let rows = rule.and_then(|rule| {
        let shares: Option<Vec<f64>> =
            curves.of(rule).iter().map(|point| point.rows_with_abstention).collect();
        mean(shares?)
    });
    [
        significant(100.0 * outcome.setting.train_share, 4),
        outcome.cell(score(curves, Rule::Mlc)),
        outcome.cell(rule.and_then(|rule| score(curves, rule))),
        share_cell(rule.and_then(|rule| curves.average(rule, |point| point.abstention))),
        share_cell(rows),
    ]
}
