//! Credal chains as the imprecision s grows: the second paper's Figure 3, and the tables behind it.

use crate::paper::table_3;
use crate::plot::{Axis, Mark, Panel, Style, lay_out_grid};
use crate::results::{CredalCurve, CredalPoint, Results};
use crate::section::Section;
use crate::table::Table;
use crate::words::{distinct, grouped, percent, share_cell, significant, slug};

pub(super) const INCORRECTNESS: &str = "Incorrectness (%\u{a0}of\u{a0}decided)";
pub(super) const COMPLETENESS: &str = "Completeness (%)";

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Credal chains",
        "A credal chain abstains where its interval of probability includes one half, and the intervals widen with s. \
         Incorrectness is the share wrong among a row's decided labels (0 if there are none), and completeness is the \
         share decided. Minimax fills in the abstentions afterwards, and the precise chain never abstains. Noise is \
         applied to the training labels alone.",
    );
    let several = distinct(results.credal.iter().map(|curve| &curve.setting.learner)).len() > 1;
    let stem = if results.paper_layout() { "credal-figure-3" } else { "credal" };
    for (_, curves) in grouped(&results.credal, |it| (&it.setting.dataset, &it.setting.learner, &it.strategy))
    {
        let CredalCurve { setting, strategy, .. } = curves[0];
        let learner = if several { format!("-{}", slug(&setting.learner)) } else { String::new() };
        let name = format!("{stem}-{}-{}{learner}", slug(&setting.dataset), slug(strategy));
        let note = format!("Learner {}, with {}.", setting.learner, curves[0].strategy_title());
        let lay_out = |width| lay_out_grid(panels(&curves), 2, width);
        section.add_figure(&name, "Incorrectness and completeness as s grows.", &[note], lay_out);
    }
    if results.paper_layout() {
        section.add_tables(table_3(results));
    }
    section.add_tables([table(results)]);
    section.findings.extend(example(results));
}

/// Two panels for each kind of noise, with a curve for each rate and for the clean labels.
fn panels(curves: &[&CredalCurve]) -> Vec<Panel> {
    let (clean, noisy): (Vec<&CredalCurve>, Vec<_>) =
        curves.iter().partition(|curve| curve.setting.is_clean());
    let rates = distinct(clean.iter().chain(&noisy).map(|curve| curve.setting.rate));
    let mut kinds = grouped(noisy, |curve| curve.setting.noise_kind());
    if kinds.is_empty() {
        kinds.push((String::new(), vec![]));
    }
    let grid = distinct(curves.iter().flat_map(|curve| &curve.points).map(|point| point.s));
    let panel = |(kind, noisy): &(String, Vec<&CredalCurve>), y: Axis, value: fn(&CredalPoint) -> f64| {
        let mut panel =
            Panel::new(&curves[0].setting.dataset, Axis::new("Imprecision s").grid(&grid), y).subtitle(kind);
        for CredalCurve { setting, points, .. } in clean.iter().chain(noisy) {
            let name = format!("{} of training labels hit", setting.noise_rate());
            let style = Style::series(rates.iter().position(|&rate| rate == setting.rate).unwrap_or(0));
            let points = points.iter().map(|point| (point.s, 100.0 * value(point))).collect();
            panel.add(if setting.is_clean() { "Clean labels" } else { &name }, Mark::Series(points, style));
        }
        panel
    };
    let pair = |kind| {
        let wrong = panel(kind, Axis::new(INCORRECTNESS).cover([0.0]), |at| at.incorrectness);
        [wrong, panel(kind, Axis::percent(COMPLETENESS), |at| at.completeness)]
    };
    kinds.iter().flat_map(pair).collect()
}

fn table(results: &Results) -> Table {
    let note = "In percent. IC is incorrectness and CP completeness. Precise and Minimax are the incorrectness of those \
                complete predictions, and Rounded is minimax by comparing probabilities rounded to doubles instead of \
                log-odds. The interval is that of minimax less precise.";
    let mut table = Table::new("credal", "Credal chains at each s", note)
        .keys(Results::KEY)
        .keys(&["Strategy"])
        .numbers("", &["s", "IC", "CP", "Precise", "Minimax", "Rounded", "95 % interval"]);
    for curve in &results.credal {
        let key = results.key(&curve.setting);
        for at in &curve.points {
            let shares = [at.incorrectness, at.completeness, at.precise, at.minimax, at.minimax_rounded];
            let interval = at.minimax_less_precise.estimate().interval;
            let interval = interval.map(|(low, high)| format!("{} to {}", share_cell(low), share_cell(high)));
            let strategy = [curve.strategy.clone(), significant(at.s, 6)];
            table.push(&[&key, &strategy, &shares.map(share_cell), &[interval.unwrap_or_default()]]);
        }
    }
    table
}

/// The first curve at its least s above 0, where the chain is not yet precise.
fn example(results: &Results) -> Option<String> {
    let curve = results.credal.iter().min_by_key(|curve| !curve.setting.is_clean())?;
    let point = curve.points.iter().find(|point| point.s > 0.0)?;
    Some(format!(
        "On {}, the credal chain at s\u{a0}=\u{a0}{} decides {} of the labels and gets {} of those wrong, against {} for \
         a chain that decides them all.",
        curve.setting.task(),
        significant(point.s, 6),
        percent(point.completeness),
        percent(point.incorrectness),
        percent(point.precise),
    ))
}
