//! The claims of Carranza-Alarcon and Destercke's section 4.2, counted from the tables.

use super::scoreboard::{Scoreboard, failures, tally};
use super::table_3::{self, S, chained, published, reported};
use crate::results::{CredalCurve, CredalPoint, Noise, Results};
use crate::section::Section;
use crate::statistics::TIE;
use crate::table::Table;
use crate::words::{capital, distinct, fixed, grouped, list};

/// "Similar" is within this difference of incorrectness.
const SIMILAR: f64 = 0.02;
/// The paper's two rates of noise.
const LOW: f64 = 0.4;
const HIGH: f64 = 0.8;
/// Rounding that moves minimax by less than this gets no row of its own.
const VISIBLE: f64 = 0.001;

struct Case<'a> {
    curve: &'a CredalCurve,
    /// The case's row in the claim's table, and on the scoreboard.
    row: String,
    kind: String,
    /// What decides the claim, as demur measured it and as the paper prints it.
    difference: f64,
    published: Option<f64>,
}

struct Claims<'a> {
    results: &'a Results,
    section: &'a mut Section,
    board: &'a mut Scoreboard,
}

impl Claims<'_> {
    fn add(&mut self, title: &'static str, rule: &str, cases: Vec<Case<'_>>, holds: fn(f64) -> bool) {
        let mut table = Table::new("claim", title, rule)
            .keys(&["Case"])
            .numbers("", &["Holds in", "In the paper's table", "Differences (points)"])
            .prose("Fails on");
        cases.iter().for_each(|case| self.board.add(title, &case.kind, holds(case.difference)));
        for (row, cases) in grouped(&cases, |case| &case.row) {
            let points = |difference: f64| fixed(100.0 * difference, 2);
            let failed = cases.iter().filter(|case| !holds(case.difference)).map(|case| {
                let curve = case.curve;
                let name = [&curve.setting.dataset, &table_3::learner(self.results, curve), &curve.strategy];
                let name: Vec<_> = name.into_iter().filter(|part| !part.is_empty()).cloned().collect();
                format!("{} ({})", name.join(", "), points(case.difference))
            });
            let failed: Vec<_> = failed.collect();
            let ends = [f64::min, f64::max]
                .map(|pick| points(cases.iter().map(|case| case.difference).fold(cases[0].difference, pick)));
            let printed: Vec<_> = cases.iter().filter_map(|case| case.published).collect();
            table.push(&[&[
                capital(row),
                tally(cases.len() - failed.len(), cases.len()),
                tally(printed.iter().filter(|&&difference| holds(difference)).count(), printed.len()),
                distinct(ends).join(" to "),
                failures(failed),
            ]]);
        }
        self.section.add_table(table);
    }
}

/// Minimax less the precise chain at s = 2. Under a noise where rounding matters, it is worked out both ways.
fn minimax(results: &Results, applies: fn(&Noise) -> bool) -> Vec<Case<'_>> {
    let points =
        chained(results).filter(|it| applies(&it.setting.noise)).filter_map(|it| Some((it, it.at(S)?)));
    let mut cases = vec![];
    for (noise, points) in grouped(points, |(curve, _)| &curve.setting.noise) {
        let moved = points.iter().any(|(_, at)| (at.minimax_rounded - at.minimax).abs() >= VISIBLE);
        let ways = if moved { &[(", exact", false), (", rounded", true)][..] } else { &[("", false)] };
        for (&(way, rounded), (curve, at)) in
            ways.iter().flat_map(|way| points.iter().map(move |it| (way, it)))
        {
            let row = format!("{}{way}", noise.title());
            cases.push(Case {
                curve,
                kind: capital(&row) + if reported(curve) { "" } else { " (not in the paper's table)" },
                row,
                difference: if rounded { at.minimax_rounded } else { at.minimax } - at.precise,
                published: published(curve).map(|[precise, minimax]| (minimax - precise) / 100.0),
            });
        }
    }
    cases
}

/// A quantity's largest rise from one s to the next.
fn rise(results: &Results, quantity: fn(&CredalPoint) -> f64) -> Vec<Case<'_>> {
    let cases = chained(results).filter_map(|curve| {
        let steps = curve.points.windows(2).map(|pair| quantity(&pair[1]) - quantity(&pair[0]));
        let drawn = curve.setting.dataset == "emotions" && curve.strategy == "branching" && reported(curve);
        Some(Case {
            curve,
            row: curve.setting.noise.title(),
            kind: if drawn {
                "Emotions with branching, as in the paper's figure"
            } else {
                "The other curves"
            }
            .to_owned(),
            difference: steps.reduce(f64::max)?,
            published: None,
        })
    });
    cases.collect()
}

/// A quantity under heavy noise, less the same under this rate of that noise.
fn heavy_less<'a>(
    results: &'a Results,
    part: &str,
    rate: f64,
    quantity: fn(&CredalCurve) -> Option<f64>,
) -> Vec<Case<'a>> {
    let cases = chained(results).filter(|curve| curve.setting.noise.rate == HIGH).filter_map(|curve| {
        let identity = |it: &'a CredalCurve| (&it.setting.dataset, &it.setting.learner, &it.strategy);
        let lighter = Noise { rate, ..curve.setting.noise.clone() };
        let matches = |noise: &Noise| if rate == 0.0 { noise.is_clean() } else { *noise == lighter };
        let other =
            chained(results).find(|it| matches(&it.setting.noise) && identity(it) == identity(curve))?;
        Some(Case {
            curve,
            row: format!("{part}: {}", curve.setting.noise.title()),
            kind: part.to_owned(),
            difference: quantity(curve)? - quantity(other)?,
            published: None,
        })
    });
    cases.collect()
}

/// The change in completeness from the least s to the greatest.
fn change(curve: &CredalCurve) -> Option<f64> {
    let (first, last) = curve.ends();
    (curve.points.len() > 1).then_some(last.completeness - first.completeness)
}

pub(super) fn add(section: &mut Section, board: &mut Scoreboard, results: &Results) {
    let datasets = distinct(chained(results).map(|curve| &curve.setting.dataset));
    if datasets.is_empty() {
        return;
    }
    section.paragraphs.push(format!(
        "Claims A to F are Carranza-Alarcon and Destercke's, counted on {}. A case is one data set and strategy. The \
         paper reports flipping at β = 0.8 only, and draws its curves for emotions with imprecise branching only. Where \
         its Table 3 has the values, the same rule is applied to them too.",
        list(datasets)
    ));
    section.paragraphs.extend(table_3::agreement(results));
    section.findings.extend(table_3::agreement(results));

    let mut claims = Claims { results, section, board };
    claims.add(
        "Claim A: on clean labels, minimax and the precise chain do about equally well",
        "Minimax's incorrectness less the precise chain's at s = 2 is within 2 points.",
        minimax(results, Noise::is_clean),
        |gap| gap.abs() <= SIMILAR,
    );
    claims.add(
        "Claim B: with missing labels, minimax is worse than the precise chain",
        "Minimax's incorrectness less the precise chain's at s = 2 is positive. Exact minimax compares log-odds, and \
         rounded minimax compares probabilities as doubles.",
        minimax(results, |noise| noise.kind == "missing"),
        |gap| gap > TIE,
    );
    claims.section.add_table(table_3::rounding(results));
    claims.add(
        "Claim C: with 80 % of the labels noisy, minimax always beats the precise chain",
        "Minimax's incorrectness less the precise chain's at s = 2 is negative.",
        minimax(results, |noise| noise.rate == HIGH && noise.kind != "missing"),
        |gap| gap < -TIE,
    );

    let rule = "It never rises from one s to the next. The difference is each curve's largest step upwards.";
    let falls = |step| step <= TIE;
    claims.add("Claim D: incorrectness falls as s grows", rule, rise(results, |at| at.incorrectness), falls);
    claims.add("Claim E: completeness falls as s grows", rule, rise(results, |at| at.completeness), falls);

    let first = |curve: &CredalCurve| Some(curve.ends().0.completeness);
    let relative = |curve: &CredalCurve| {
        Some(change(curve)? / curve.ends().0.completeness).filter(|share| share.is_finite())
    };
    let parts = [
        heavy_less(results, "Quicker in points", 0.0, change),
        heavy_less(results, "Quicker in proportion", 0.0, relative),
        heavy_less(results, "Lower than on clean labels", 0.0, first),
        heavy_less(results, "Lower than at 40\u{a0}%", LOW, first),
    ];
    claims.add(
        "Claim F: with 80 % of the labels hit, completeness falls more quickly, and might signal poor data",
        "Quicker: from the least s to the greatest, completeness drops further than on clean labels, in points or in \
         proportion to where it starts (a curve that starts low cannot lose many points). Lower: at the least s, it is \
         below that on clean labels, or at 40 % of the same noise, as a signal of quality should be.",
        parts.into_iter().flatten().collect(),
        |gap| gap < -TIE,
    );
}
