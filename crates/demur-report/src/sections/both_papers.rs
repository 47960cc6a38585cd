//! Credal chains beside Bayes-optimal abstention, on the two measures that they share.

use super::credal::{COMPLETENESS, INCORRECTNESS};
use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{Outcome, PAPER_PENALTIES, Results, Rule};
use crate::section::Section;
use crate::statistics::mean;
use crate::table::Table;
use crate::words::{distinct, fixed, grouped, share_cell, significant};

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Credal chains against Bayes-optimal abstention",
        "Both abstain, for different reasons: a credal chain where it has seen too little, and SEP and PAR where a \
         probability is near one half. The methods also differ in their base learner, so a gap between the curves is \
         not due to the way of abstaining alone.",
    );
    let Some((_, outcomes)) = results.main_loss(|it| it.has_curves() && it.loss.is_hamming()) else { return };
    let note = "In percent. The incorrectness (IC) of each credal chain, beside that of Bayes-optimal abstention under \
                Hamming loss at the same completeness (CP), on the straight line between two costs. A cell is empty \
                where the costs do not reach that completeness.";
    let mut table = Table::new("both-papers", "Incorrectness at equal completeness", note)
        .keys(&["Data set", "Noise", "Credal chain", "Against"])
        .numbers("", &["s", "CP"])
        .numbers("IC", &["Credal", "SEP", "PAR"]);
    let (mut panels, mut names, mut gaps) = (vec![], vec![], vec![]);
    for (task, curves) in grouped(&results.credal, |curve| curve.setting.task()) {
        let rivals: Vec<_> = outcomes.iter().filter(|it| it.setting.task() == task).collect();
        let (dataset, noise) = (&curves[0].setting.dataset, results.noise_title(&curves[0].setting));
        let (x, y) = (Axis::percent(COMPLETENESS), Axis::new(INCORRECTNESS).cover([0.0]));
        let mut panel = Panel::new(dataset, x, y).subtitle(&noise);
        let mut draw = |name: String, points: Vec<(f64, f64)>| {
            names = distinct(names.drain(..).chain([name.clone()]));
            let style =
                Style::series(names.iter().position(|other| *other == name).unwrap_or(0)).line(Line::Solid);
            panel
                .add(name, Mark::Series(points.iter().map(|(x, y)| (100.0 * x, 100.0 * y)).collect(), style));
        };
        for (rival, rule) in rivals.iter().flat_map(|rival| PAPER_PENALTIES.map(|rule| (rival, rule))) {
            draw(format!("{}, {}", rival.setting.learner, rule.title()), line(rival, rule));
        }
        for curve in curves {
            let name = format!("{}, {}", curve.setting.learner, curve.strategy);
            draw(name.clone(), curve.points.iter().map(|it| (it.completeness, it.incorrectness)).collect());
            for (rival, point) in
                rivals.iter().flat_map(|rival| curve.points.iter().map(move |it| (rival, it)))
            {
                let [sep, par] =
                    PAPER_PENALTIES.map(|rule| interpolate(&line(rival, rule), point.completeness));
                // Noise can reverse the order, so a mean over its settings would hold for none of them.
                gaps.extend(
                    sep.filter(|_| curve.setting.is_clean()).map(|sep| 100.0 * (point.incorrectness - sep)),
                );
                let keys = [dataset, &noise, &name, &rival.setting.learner].map(String::clone);
                let shares = [Some(point.completeness), Some(point.incorrectness), sep, par].map(share_cell);
                table.push(&[&keys, &[significant(point.s, 6)], &shares]);
            }
        }
        panels.extend((!rivals.is_empty()).then_some(panel));
    }
    let caption = "Incorrectness against completeness: credal chains as s varies, beside SEP and PAR under Hamming loss \
                   as the cost varies. Lower and further right is better. A row with nothing decided counts as 0, which \
                   pulls every curve down at the left.";
    let noises = distinct(results.credal.iter().map(|curve| curve.setting.noise_title())).len();
    section.add_grid("both-papers", caption, noises, panels);
    section.add_tables([table]);
    section.findings.extend(mean(gaps).map(|gap| {
        format!(
            "Trained on clean labels, and where both decide as many, the share of those that is wrong is on average {} \
             points {} for the credal chain than for SEP.",
            fixed(gap.abs(), 1),
            if gap > 0.0 { "higher" } else { "lower" }
        )
    }));
}

/// Completeness and incorrectness by rising completeness, ending with MLC.
fn line(outcome: &Outcome, rule: Rule) -> Vec<(f64, f64)> {
    let own = outcome.curve(rule);
    let points = own.iter().chain(outcome.curve(Rule::Mlc).iter().filter(|_| !own.is_empty()));
    let mut points: Vec<_> =
        points.filter_map(|it| it.scores.completeness.zip(it.scores.incorrectness)).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points.dedup_by_key(|point| point.0);
    points
}

fn interpolate(points: &[(f64, f64)], x: f64) -> Option<f64> {
    let &[(x0, y0), (x1, y1)] = points.array_windows().find(|[from, to]| (from.0..=to.0).contains(&x))?;
    Some(y0 + (y1 - y0) * (x - x0) / (x1 - x0))
}
