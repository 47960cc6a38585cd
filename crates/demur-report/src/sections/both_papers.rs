//! Credal chains beside Bayes-optimal abstention, on the two measures that they share.

use super::credal::{COMPLETENESS, INCORRECTNESS};
use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{CredalCurve, Outcome, PAPER_PENALTIES, Results, Rule, rule_title, share_cell};
use crate::section::Section;
use crate::statistics::{TIE, interpolate};
use crate::table::Table;
use crate::words::{count, distinct, grouped, significant};

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Credal chains against Bayes-optimal abstention",
        "Both abstain, for different reasons: a credal chain where it has seen too little, and SEP and PAR where a \
         probability is near one half. The methods also differ in their base learner, so a gap between the curves is \
         not due to the way of abstaining alone.",
    );
    let hamming = results.learned_by_loss().into_iter().filter(|(loss, _)| loss.is_hamming());
    let Some((_, outcomes)) = hamming.min_by_key(|(loss, _)| loss.is_variant()) else { return section };
    let learners = distinct(outcomes.iter().map(|outcome| &outcome.setting.learner));
    let chains = distinct(results.credal.iter().map(|curve| (&curve.setting.learner, &curve.strategy)));
    let several = distinct(chains.iter().map(|(learner, _)| learner)).len() > 1;

    let note = "In percent. The incorrectness (IC) of each credal chain, beside that of Bayes-optimal abstention under \
                Hamming loss, interpolated to the same completeness (CP). A cell is empty where the costs do not reach \
                that completeness.";
    let mut table = Table::new("both-papers", "Incorrectness at equal completeness", note)
        .keys(&["Data set", "Noise", "Credal chain", "Against"])
        .numbers("", &["s", "CP"])
        .numbers("IC", &["Credal", "SEP", "PAR"]);
    let (mut panels, mut margins) = (vec![], vec![]);
    let tasks = grouped(&results.credal, |curve| (&curve.setting.dataset, &curve.setting.noise));
    for ((dataset, noise), curves) in &tasks {
        let same_task = |it: &&Outcome| (&it.setting.dataset, &it.setting.noise) == (*dataset, *noise);
        let rivals: Vec<&Outcome> = outcomes.iter().copied().filter(same_task).collect();
        if rivals.is_empty() {
            continue;
        }
        let (x, y) = (Axis::percent(COMPLETENESS), Axis::new(INCORRECTNESS).cover([0.0]));
        let mut panel = Panel::new(*dataset, x, y).subtitle(results.noise_title(noise));
        let in_percent =
            |points: Vec<(f64, f64)>| points.into_iter().map(|(x, y)| (100.0 * x, 100.0 * y)).collect();
        for (rival, rule) in rivals.iter().flat_map(|rival| PAPER_PENALTIES.map(|rule| (rival, rule))) {
            let learner = &rival.setting.learner;
            let index = 2 * learners.iter().position(|other| *other == learner).unwrap_or(0)
                + usize::from(rule == Rule::PAR);
            let name = format!("{learner}, {} as the cost varies", rule_title(rule));
            panel.add(name, Mark::Series(in_percent(frontier(rival, rule)), Style::series(index)));
        }
        for curve in curves {
            let chain = (&curve.setting.learner, &curve.strategy);
            let index = 2 * learners.len() + chains.iter().position(|other| *other == chain).unwrap_or(0);
            let name = format!("{}, {}", if several { chain.0 } else { "Credal" }, curve.strategy_title());
            let points = curve.points.iter().map(|point| (point.completeness, point.incorrectness)).collect();
            let style = Style::series(index).line(Line::Solid);
            panel.add(format!("{name} as s varies"), Mark::Series(in_percent(points), style));
            for rival in &rivals {
                let keys = [
                    (*dataset).clone(),
                    results.noise_title(noise),
                    name.clone(),
                    rival.setting.learner.clone(),
                ];
                margins.extend(compare(&mut table, &keys, curve, rival));
            }
        }
        panels.push(panel);
    }
    let caption = "Incorrectness against completeness: credal chains as s varies, beside SEP and PAR under Hamming loss \
                   as the cost varies. Lower and further right is better. A row with nothing decided counts as 0, which \
                   pulls every curve down at the left.";
    let noises = distinct(tasks.iter().map(|((_, noise), _)| noise)).len();
    section.add_grid("both-papers", caption, &panels, noises, false);
    section.add_table(table);
    if !margins.is_empty() {
        section.findings.push(format!(
            "At equal completeness, Bayes-optimal abstention has the lower incorrectness in {} of {}, and the credal \
             chain in {}.",
            margins.iter().filter(|&&margin| margin > TIE).count(),
            count(margins.len(), "comparison"),
            margins.iter().filter(|&&margin| margin < -TIE).count(),
        ));
    }
    section
}

/// Completeness and incorrectness by rising completeness, ending with MLC.
fn frontier(outcome: &Outcome, rule: Rule) -> Vec<(f64, f64)> {
    let own = outcome.mean.of(rule);
    let points = own.iter().chain(outcome.mean.mlc().filter(|_| !own.is_empty()));
    let mut points: Vec<_> = points.filter_map(|point| point.completeness.zip(point.incorrectness)).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points.dedup_by(|later, earlier| later.0 - earlier.0 <= TIE);
    points
}

/// Adds a row for each s, and returns the credal chain's incorrectness less that of the rival's main penalty.
fn compare(table: &mut Table, keys: &[String], curve: &CredalCurve, rival: &Outcome) -> Vec<f64> {
    let frontiers = PAPER_PENALTIES.map(|rule| frontier(rival, rule));
    let mut margins = vec![];
    for point in &curve.points {
        let [sep, par] = frontiers.each_ref().map(|frontier| {
            let reached = (frontier.first()?.0..=frontier.last()?.0).contains(&point.completeness);
            interpolate(frontier, point.completeness).filter(|_| reached)
        });
        margins.extend(sep.or(par).map(|rival| point.incorrectness - rival));
        let shares = [Some(point.completeness), Some(point.incorrectness), sep, par].map(share_cell);
        table.push(&[keys, &[significant(point.s, 6)], &shares]);
    }
    margins
}
