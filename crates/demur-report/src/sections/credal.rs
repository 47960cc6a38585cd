//! Credal chains as the imprecision s grows: the second paper's Figure 3, and the tables behind it.

use crate::paper::table_3::table_3;
use crate::plot::{Axis, Block, Figure, Mark, Panel, Style};
use crate::results::{CredalCurve, CredalPoint, Results, share_cell};
use crate::section::Section;
use crate::statistics::{TIE, corrected_t};
use crate::table::Table;
use crate::words::{capital, count, distinct, grouped, percent, significant, slug};

pub(super) const INCORRECTNESS: &str = "Incorrectness (% of decided labels)";
pub(super) const COMPLETENESS: &str = "Completeness (% of labels)";

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Credal chains",
        "A credal chain abstains where its interval of probability includes one half, and the intervals widen with s. \
         Incorrectness is the share wrong among a row's decided labels (0 if there are none), and completeness is the \
         share decided. Minimax fills in the abstentions afterwards, and the precise chain never abstains. Noise is \
         applied to the training labels alone.",
    );
    let several = distinct(results.credal.iter().map(|curve| &curve.setting.learner)).len() > 1;
    let (stem, lead) = if results.paper_layout() {
        ("credal-figure-3", "After Figure 3 of Carranza-Alarcon and Destercke. ")
    } else {
        ("credal", "")
    };
    for (_, curves) in grouped(&results.credal, |it| (&it.setting.dataset, &it.setting.learner, &it.strategy))
    {
        let CredalCurve { setting, strategy, .. } = curves[0];
        let mut name = format!("{stem}-{}-{}", slug(&setting.dataset), slug(strategy));
        let mut heading = format!("{}, {}", setting.dataset, curves[0].strategy_title());
        if several {
            name += &format!("-{}", slug(&setting.learner));
            heading += &format!(", {}", setting.learner);
        }
        let caption = format!("{lead}Incorrectness and completeness as s grows: {heading}.");
        section.add_figure(&name, &caption, figure(heading, &curves), !section.charts.is_empty());
    }
    if results.paper_layout() {
        table_3(results).into_iter().for_each(|table| section.add_table(table));
    }
    section.add_table(table(results));
    section.findings.extend(example(results).into_iter().chain(against_precise(results)));
    section
}

/// A column for each manner of noise, with a curve for each rate and for the clean labels.
fn figure(heading: String, curves: &[&CredalCurve]) -> Figure {
    let (clean, noisy): (Vec<&CredalCurve>, Vec<_>) =
        curves.iter().partition(|curve| curve.setting.noise.is_clean());
    let mut rates = distinct(noisy.iter().map(|curve| curve.setting.noise.rate));
    rates.sort_by(f64::total_cmp);
    let mut manners = grouped(noisy, |curve| curve.setting.noise.manner());
    if manners.is_empty() {
        manners.push((String::new(), vec![]));
    }
    let grid = distinct(curves.iter().flat_map(|curve| &curve.points).map(|point| point.s));
    let panel = |(manner, noisy): &(String, Vec<&CredalCurve>), y: Axis, value: fn(&CredalPoint) -> f64| {
        let mut panel = Panel::new(capital(manner), Axis::new("Imprecision s").grid(&grid), y);
        for curve in clean.iter().chain(noisy) {
            let noise = &curve.setting.noise;
            let (name, index) = match rates.iter().position(|&rate| !noise.is_clean() && rate == noise.rate) {
                Some(index) => (format!("{} of training labels hit", noise.amount()), index + 1),
                None => ("Clean labels".to_owned(), 0),
            };
            let points = curve.points.iter().map(|point| (point.s, 100.0 * value(point)));
            panel.add(name, Mark::Series(points.collect(), Style::series(index)));
        }
        Some(panel)
    };
    let block = |manners: &[(String, Vec<&CredalCurve>)]| {
        let wrong =
            manners.iter().map(|it| panel(it, Axis::new(INCORRECTNESS).cover([0.0]), |at| at.incorrectness));
        let decided = manners.iter().map(|it| panel(it, Axis::percent(COMPLETENESS), |at| at.completeness));
        vec![Block {
            heading: heading.clone(),
            columns: manners.len().max(2),
            panels: wrong.chain(decided).collect(),
        }]
    };
    Figure::new(manners.chunks(4).map(block).collect())
}

fn table(results: &Results) -> Table {
    let note = "In percent. IC is incorrectness and CP completeness. Precise and Minimax are the incorrectness of those \
                complete predictions, and Rounded is minimax by comparing probabilities rounded to doubles instead of \
                log-odds. The interval, for minimax less precise, is from the corrected resampled t-test over the folds.";
    let mut table = Table::new("credal", "Credal chains at each s", note)
        .keys(Results::KEY)
        .keys(&["Strategy"])
        .numbers("", &["s", "IC", "CP", "Precise", "Minimax", "Rounded", "95 % interval"]);
    for curve in &results.credal {
        let key = results.key(&curve.setting);
        for at in &curve.points {
            let shares = [at.incorrectness, at.completeness, at.precise, at.minimax, at.minimax_rounded];
            let folds: Vec<_> = at.folds.values().map(|fold| (fold.result, fold.ratio)).collect();
            let interval =
                corrected_t(&folds).map(|it| format!("{} to {}", share_cell(it.low), share_cell(it.high)));
            let strategy = [curve.strategy.clone(), significant(at.s, 6)];
            table.push(&[&key, &strategy, &shares.map(share_cell), &[interval.unwrap_or_default()]]);
        }
    }
    table
}

/// The first curve at its least s above 0, where the chain is not yet precise.
fn example(results: &Results) -> Option<String> {
    let curve = results.credal.iter().min_by_key(|curve| !curve.setting.noise.is_clean())?;
    let point = curve.points.iter().find(|point| point.s > 0.0)?;
    let rows = point
        .rows_with_abstention
        .map_or(String::new(), |rows| format!(", leaving some in {} of the rows,", percent(rows)));
    Some(format!(
        "On {}, the credal chain ({}, s\u{a0}=\u{a0}{}) decides {} of the labels{rows} and gets {} of those \
         wrong, against {} for the precise chain.",
        curve.setting.task(),
        curve.strategy_title(),
        significant(point.s, 6),
        percent(point.completeness),
        percent(point.incorrectness),
        percent(point.precise),
    ))
}

fn against_precise(results: &Results) -> Option<String> {
    let points: Vec<_> =
        results.credal.iter().flat_map(|curve| &curve.points).filter(|at| at.s > 0.0).collect();
    let below =
        |value: fn(&CredalPoint) -> f64| points.iter().filter(|at| value(at) < at.precise - TIE).count();
    (points.len() > 1).then(|| {
        format!(
            "Across {} of setting, strategy and s, the credal chain's incorrectness is below the precise chain's in {}; \
             once minimax fills in its abstentions, in {}.",
            count(points.len(), "combination"),
            below(|at| at.incorrectness),
            below(|at| at.minimax),
        )
    })
}
