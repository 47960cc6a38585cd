//! Table 3 of Carranza-Alarcon and Destercke: demur's values in its layout, and beside its own.

use super::scoreboard::tally;
use crate::results::{CredalCurve, CredalPoint, Results, share_cell};
use crate::table::Table;
use crate::words::{capital, count, distinct, fixed, grouped, significant};

/// The paper's incorrectness in percent: data set, strategy, noise, rate, precise chain, minimax.
const PUBLISHED: &str = include_str!("table-3.csv");
pub(super) const S: f64 = 2.0;
const BETA: f64 = 0.8;

/// The curves that the table covers, at its s: chained, and with its β if labels are flipped.
pub(super) fn cells(results: &Results) -> Vec<(&CredalCurve, &CredalPoint)> {
    chained(results).filter(|curve| reported(curve)).filter_map(|curve| Some((curve, curve.at(S)?))).collect()
}

/// Whether the paper reports results for the curve's β, if it has one.
pub(super) fn reported(curve: &CredalCurve) -> bool {
    curve.setting.noise.beta.is_none_or(|beta| beta == BETA)
}

/// The curves of the paper's two strategies.
pub(super) fn chained(results: &Results) -> impl Iterator<Item = &CredalCurve> {
    results.credal.iter().filter(|curve| matches!(curve.strategy.as_str(), "branching" | "marginal"))
}

/// The learner's name if there are several to tell apart, or else nothing.
pub(super) fn learner(results: &Results, curve: &CredalCurve) -> String {
    let alone = results.credal.iter().all(|other| other.setting.learner == curve.setting.learner);
    if alone { String::new() } else { curve.setting.learner.clone() }
}

/// The paper's precise and minimax values for this curve, in percent.
pub(super) fn published(curve: &CredalCurve) -> Option<[f64; 2]> {
    let (dataset, noise) = (&curve.setting.dataset, &curve.setting.noise);
    let key = format!("{dataset},{},{},{},", curve.strategy, noise.kind, noise.rate);
    let line = PUBLISHED.lines().find_map(|line| line.strip_prefix(&key)).filter(|_| reported(curve))?;
    let (precise, minimax) = line.split_once(',')?;
    Some([precise.parse().ok()?, minimax.parse().ok()?])
}

pub(crate) fn table_3(results: &Results) -> [Table; 2] {
    [layout(results), against_paper(results)]
}

fn layout(results: &Results) -> Table {
    const CELLS: &[&str] = &["CC", "ICC rounded", "ICC exact"];
    let note = "Incorrectness in percent at s = 2, with β = 0.8 for flipping. CC is the precise chain, and ICC the \
                imprecise one completed by minimax. ICC rounded compares probabilities as doubles, which is what \
                reproduces the paper; ICC exact compares log-odds. Clean labels (rate 0) stand under Missing.";
    let mut table =
        Table::new("credal-table-3", "Table 3 of Carranza-Alarcon and Destercke, as measured by demur", note)
            .shown()
            .keys(&["Strategy", "Learner", "Data set"])
            .numbers("", &["Rate"])
            .numbers("Missing", CELLS)
            .numbers("Reversing", CELLS)
            .numbers("Flipping", CELLS);
    for (_, strategy) in grouped(cells(results), |(curve, _)| (&curve.strategy, &curve.setting.learner)) {
        for (dataset, cells) in grouped(strategy, |(curve, _)| &curve.setting.dataset) {
            let mut rates = distinct(cells.iter().map(|(curve, _)| curve.setting.noise.rate));
            rates.sort_by(f64::total_cmp);
            for rate in rates {
                let kinds: [&[&str]; 3] = [&["none", "missing"], &["reversing"], &["flipping"]];
                let values = kinds.map(|kinds| {
                    let found = cells.iter().find(|(curve, _)| {
                        curve.setting.noise.rate == rate && kinds.contains(&curve.setting.noise.kind.as_str())
                    });
                    found.map_or(Default::default(), |(_, at)| {
                        [at.precise, at.minimax_rounded, at.minimax].map(share_cell)
                    })
                });
                let curve = cells[0].0;
                let keys = [
                    capital(curve.strategy_title()),
                    learner(results, curve),
                    dataset.clone(),
                    significant(rate, 6),
                ];
                table.push(&[&keys, values.as_flattened()]);
            }
        }
    }
    table
}

/// A curve with the paper's two values and demur's, in percent.
fn compared(results: &Results) -> Vec<(&CredalCurve, &CredalPoint, [[f64; 2]; 2])> {
    let pair = |(curve, point): (_, &'_ CredalPoint)| {
        let [precise, minimax] = published(curve)?;
        Some([[precise, 100.0 * point.precise], [minimax, 100.0 * point.minimax_rounded]])
    };
    cells(results)
        .into_iter()
        .filter_map(|(curve, point)| Some((curve, point, pair((curve, point))?)))
        .collect()
}

/// How near demur comes to the paper, in a sentence.
pub(super) fn agreement(results: &Results) -> Option<String> {
    let compared = compared(results);
    let gaps = compared.iter().flat_map(|(curve, _, pairs)| {
        ["CC", "ICC"]
            .into_iter()
            .zip(pairs)
            .map(move |(column, [paper, own])| ((own - paper).abs(), curve, column))
    });
    let gaps: Vec<_> = gaps.collect();
    let (largest, curve, column) = gaps.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let all = 2 * (PUBLISHED.lines().count() - 1);
    Some(format!(
        "demur is within 1 point of Carranza-Alarcon and Destercke's Table 3 in {} of {}{}. The largest difference \
         is {} points ({}, {}, {}, {column}).",
        gaps.iter().filter(|gap| gap.0 <= 1.0).count(),
        count(gaps.len(), "cell"),
        if gaps.len() < all { format!(" (the whole table has {all})") } else { String::new() },
        fixed(*largest, 2),
        curve.setting.dataset,
        curve.setting.noise.title(),
        curve.strategy_title(),
    ))
}

fn against_paper(results: &Results) -> Table {
    const CELLS: &[&str] = &["Paper", "demur", "Difference"];
    let note = format!(
        "Incorrectness in percent at s = 2. CC is the precise chain, and ICC the imprecise one completed by minimax. {}",
        agreement(results).unwrap_or_default()
    );
    let mut table = Table::new("credal-table-3-against-paper", "The paper's Table 3 beside demur's", note)
        .keys(&["Data set", "Learner", "Strategy", "Noise"])
        .numbers("CC", CELLS)
        .numbers("ICC rounded", CELLS)
        .numbers("ICC exact", &["demur"]);
    let groups = grouped(compared(results), |(curve, ..)| {
        (&curve.setting.dataset, &curve.setting.learner, &curve.strategy)
    });
    for (curve, point, pairs) in groups.into_iter().flat_map(|(_, rows)| rows) {
        let setting = &curve.setting;
        let keys =
            [setting.dataset.clone(), learner(results, curve), curve.strategy.clone(), setting.noise.title()];
        let values = pairs.map(|[paper, own]| [paper, own, own - paper].map(|value| fixed(value, 2)));
        table.push(&[&keys, values.as_flattened(), &[share_cell(point.minimax)]]);
    }
    table
}

/// The cells in which the two ways of working out minimax differ visibly.
pub(super) fn rounding(results: &Results) -> Table {
    let all = cells(results);
    let moved: Vec<_> =
        all.iter().filter(|(_, at)| (at.minimax_rounded - at.minimax).abs() >= 0.001).collect();
    let note = format!(
        "Minimax says 1 where the lower probability exceeds one less the upper. With few training labels the \
         intervals are so wide that the upper probability often rounds to 1 as a double, and the rule then says 1 \
         whatever the evidence; comparing log-odds does not. These are \
         the {} settings at s = 2 where the two differ by 0.1 points of incorrectness or more.",
        tally(moved.len(), all.len())
    );
    let mut table = Table::new("claim", "The rounding effect in claim B", note)
        .keys(&["Data set", "Learner", "Noise", "Strategy"])
        .numbers("", &["Precise"])
        .numbers("Minimax", &["Exact", "Rounded", "Paper"])
        .numbers("", &["Added by rounding"]);
    for (curve, at) in moved {
        let setting = &curve.setting;
        let keys =
            [setting.dataset.clone(), learner(results, curve), setting.noise.title(), curve.strategy.clone()];
        let paper = published(curve).map(|[_, minimax]| minimax / 100.0);
        let own = [at.precise, at.minimax, at.minimax_rounded].map(share_cell);
        table.push(&[&keys, &own, &[share_cell(paper), share_cell(at.minimax_rounded - at.minimax)]]);
    }
    table
}
