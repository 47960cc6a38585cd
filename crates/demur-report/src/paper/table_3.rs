//! Table 3 of Carranza-Alarcon and Destercke: demur's values in its layout, and beside its own.

use crate::results::{CredalCurve, CredalPoint, Results, Setting};
use crate::table::Table;
use crate::words::{capital, counted, distinct, fixed, grouped, share_cell, significant};

/// The paper's incorrectness in percent: data set, strategy, noise, rate, precise chain, minimax.
const PUBLISHED: &str = include_str!("table-3.csv");
const S: f64 = 2.0;
const BETA: f64 = 0.8;
const NOTE: &str = "Incorrectness in percent at s = 2, with β = 0.8 for flipping. CC is the precise chain, and ICC the \
                    imprecise one completed by minimax. Rounded minimax compares probabilities as doubles, which \
                    reproduces the paper: with few training labels the upper one rounds to 1, and the rule then says 1 \
                    whatever the evidence. Exact minimax compares log-odds.";

/// The curves of the paper's two strategies.
pub(super) fn chained(results: &Results) -> impl Iterator<Item = &CredalCurve> {
    results.credal.iter().filter(|curve| matches!(curve.strategy.as_str(), "branching" | "marginal"))
}

/// Whether the paper reports results for the curve's β, if it has one.
pub(super) fn reported(curve: &CredalCurve) -> bool {
    curve.setting.beta.is_none_or(|beta| beta == BETA)
}

pub(super) fn at_papers_s(curve: &CredalCurve) -> Option<&CredalPoint> {
    curve.points.iter().find(|point| point.s == S)
}

/// The paper's precise and minimax values for this curve, in percent.
pub(super) fn published(curve: &CredalCurve) -> Option<[f64; 2]> {
    let Setting { dataset, noise, rate, .. } = &curve.setting;
    let key = format!("{dataset},{},{noise},{rate},", curve.strategy);
    let line = PUBLISHED.lines().find_map(|line| line.strip_prefix(&key)).filter(|_| reported(curve))?;
    let (precise, minimax) = line.split_once(',')?;
    Some([precise.parse().ok()?, minimax.parse().ok()?])
}

pub(crate) fn table_3(results: &Results) -> [Table; 2] {
    let curves = chained(results).filter(|curve| reported(curve));
    let mut cells: Vec<_> = curves.filter_map(|curve| Some((curve, at_papers_s(curve)?))).collect();
    cells.sort_by_key(|(curve, _)| (&curve.strategy, &curve.setting.learner));
    let several = distinct(cells.iter().map(|(curve, _)| &curve.setting.learner)).len() > 1;
    let keys = |curve: &CredalCurve| {
        let learner = if several { curve.setting.learner.clone() } else { String::new() };
        [capital(curve.strategy_title()), learner, curve.setting.dataset.clone()]
    };

    let title = "Table 3 of Carranza-Alarcon and Destercke, as measured by demur";
    let note = format!("{NOTE} Clean labels (rate 0) stand under Missing.");
    let mut layout = Table::new("credal-table-3", title, note)
        .shown()
        .keys(&["Strategy", "Learner", "Data set"])
        .numbers("", &["Rate"])
        .numbers_by(["Missing", "Reversing", "Flipping"], &["CC", "ICC rounded", "ICC exact"]);
    for ((keys, rate), own) in grouped(&cells, |(curve, _)| (keys(curve), curve.setting.rate)) {
        let values = [["none", "missing"].as_slice(), &["reversing"], &["flipping"]].map(|kinds| {
            let found = own.iter().find(|(curve, _)| kinds.contains(&curve.setting.noise.as_str()));
            found.map(|(_, at)| [at.precise, at.minimax_rounded, at.minimax].map(share_cell))
        });
        layout.push(&[&keys, &[significant(rate, 6)], values.map(Option::unwrap_or_default).as_flattened()]);
    }

    let compared = cells.iter().filter_map(|&(curve, at)| {
        let [precise, minimax] = published(curve)?;
        Some((curve, at, [[precise, 100.0 * at.precise], [minimax, 100.0 * at.minimax_rounded]]))
    });
    let gaps: Vec<_> =
        compared.clone().flat_map(|(.., pairs)| pairs).map(|[paper, own]| (own - paper).abs()).collect();
    let note = format!(
        "In {} of the paper's {}, demur is within {} points of it. {NOTE}",
        gaps.len(),
        counted(2 * (PUBLISHED.lines().count() - 1), "cell"),
        fixed(gaps.iter().copied().fold(0.0, f64::max), 2)
    );
    let mut beside = Table::new("credal-table-3-against-paper", "The paper's Table 3 beside demur's", note)
        .keys(&["Strategy", "Learner", "Data set", "Noise"])
        .numbers_by(["CC", "ICC rounded"], &["Paper", "demur", "Difference"])
        .numbers("ICC exact", &["demur"]);
    for (curve, at, pairs) in compared {
        let values = pairs.map(|[paper, own]| [paper, own, own - paper].map(|value| fixed(value, 2)));
        let (noise, exact) = (curve.setting.noise_title(), share_cell(at.minimax));
        beside.push(&[&keys(curve), &[noise], values.as_flattened(), &[exact]]);
    }
    [layout, beside]
}
