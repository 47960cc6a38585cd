//! The claims of Carranza-Alarcon and Destercke's section 4.2, counted from the tables.

use super::table_3::{self, S, chained};
use super::{failures, tally};
use crate::results::{CredalCurve, CredalPoint, Results};
use crate::sections::Section;
use crate::statistics::TIE;
use crate::table::Table;
use crate::words::{capital, distinct, fixed, grouped, list};

/// "Similar" is within this difference of incorrectness.
const SIMILAR: f64 = 0.02;
/// The paper's high rate of noise.
const HIGH: f64 = 0.8;

/// A curve, whether the claim holds for it, and the difference that decides that.
type Case<'a> = (&'a CredalCurve, bool, f64);
type Quantity = fn(&CredalPoint) -> f64;

const MINIMAX: [(&str, Quantity); 2] = [("rounded", |at| at.minimax_rounded), ("exact", |at| at.minimax)];

struct Claim<'a> {
    results: &'a Results,
    table: Table,
}

impl<'a> Claim<'a> {
    fn new(results: &'a Results, title: &str, rule: &str) -> Self {
        let table = Table::new("claim", title, rule).keys(&["Case"]);
        Self { results, table: table.numbers("", &["Holds in", "Differences (points)"]).prose("Fails on") }
    }

    /// Adds a row for each kind of case.
    fn count(mut self, cases: impl Iterator<Item = Case<'a>>, kind: impl Fn(&CredalCurve) -> String) -> Self {
        for (kind, cases) in grouped(cases, |case| kind(case.0)) {
            let points = |difference: f64| fixed(100.0 * difference, 2);
            let failed = cases.iter().filter(|case| !case.1).map(|&(curve, _, difference)| {
                let name = [&curve.setting.dataset, &table_3::learner(self.results, curve), &curve.strategy];
                let name: Vec<_> = name.into_iter().filter(|part| !part.is_empty()).cloned().collect();
                format!("{} ({})", name.join(", "), points(difference))
            });
            let failed: Vec<_> = failed.collect();
            let ends = [f64::min, f64::max]
                .map(|pick| points(cases.iter().map(|case| case.2).fold(cases[0].2, pick)));
            let held = tally(cases.len() - failed.len(), cases.len());
            self.table.push(&[&[capital(&kind), held, distinct(ends).join(" to "), failures(failed)]]);
        }
        self
    }

    /// Sets minimax, worked out both ways, against the precise chain at s = 2.
    fn minimax(mut self, applies: fn(&CredalCurve) -> bool, holds: fn(f64) -> bool) -> Table {
        for (way, minimax) in MINIMAX {
            let cases = chained(self.results).filter(|curve| applies(curve)).filter_map(|curve| {
                let difference = curve.at(S).map(|at| minimax(at) - at.precise)?;
                Some((curve, holds(difference), difference))
            });
            self = self.count(cases, |curve| format!("{}; {way} minimax", noise(curve)));
        }
        self.table
    }

    /// Whether a quantity never rises from one s to the next.
    fn falling(self, quantity: Quantity) -> Table {
        let cases = chained(self.results).filter_map(|curve| {
            let rise = curve
                .points
                .windows(2)
                .map(|pair| quantity(&pair[1]) - quantity(&pair[0]))
                .reduce(f64::max)?;
            Some((curve, rise <= TIE, rise))
        });
        self.count(cases, noise).table
    }

    /// Whether a quantity is lower under heavy noise than on clean labels.
    fn below_clean(self, part: &str, quantity: fn(&CredalCurve) -> Option<f64>) -> Self {
        let results = self.results;
        let cases = chained(results).filter(|curve| curve.setting.noise.rate == HIGH).filter_map(|curve| {
            let identity = |it: &'a CredalCurve| (&it.setting.dataset, &it.setting.learner, &it.strategy);
            let clean =
                chained(results).find(|it| it.setting.noise.is_clean() && identity(it) == identity(curve))?;
            let difference = quantity(curve)? - quantity(clean)?;
            Some((curve, difference < -TIE, difference))
        });
        self.count(cases, |curve| format!("{part}: {}", noise(curve)))
    }
}

fn noise(curve: &CredalCurve) -> String {
    curve.setting.noise.title()
}

pub(super) fn add(section: &mut Section, results: &Results) {
    let datasets = distinct(chained(results).map(|curve| &curve.setting.dataset));
    if datasets.is_empty() {
        return;
    }
    section.paragraphs.push(format!(
        "Claims A to F are Carranza-Alarcon and Destercke's, counted on {}. A case is one data set and strategy. The \
         paper reports flipping at β = 0.8 only.",
        list(datasets)
    ));
    section.paragraphs.extend(table_3::agreement(results));
    section.findings.extend(table_3::agreement(results));

    let claim = |title, rule| Claim::new(results, title, rule);
    let similar = claim(
        "Claim A: on clean labels, minimax and the precise chain do about equally well",
        "Minimax's incorrectness less the precise chain's at s = 2 is within 2 points.",
    );
    section.add_table(similar.minimax(|curve| curve.setting.noise.is_clean(), |gap| gap.abs() <= SIMILAR));
    let impaired = claim(
        "Claim B: with missing labels, minimax is worse than the precise chain",
        "Minimax's incorrectness less the precise chain's at s = 2 is positive.",
    );
    section.add_table(impaired.minimax(|curve| curve.setting.noise.kind == "missing", |gap| gap > TIE));
    section.add_table(table_3::rounding(results));
    let robust = claim(
        "Claim C: with 80 % of the labels noisy, minimax always beats the precise chain",
        "Minimax's incorrectness less the precise chain's at s = 2 is negative.",
    );
    let heavy =
        |curve: &CredalCurve| curve.setting.noise.rate == HIGH && curve.setting.noise.kind != "missing";
    section.add_table(robust.minimax(heavy, |gap| gap < -TIE));

    let rule = "It never rises from one s to the next. The difference is each curve's largest step upwards.";
    section.add_table(claim("Claim D: incorrectness falls as s grows", rule).falling(|at| at.incorrectness));
    section.add_table(claim("Claim E: completeness falls as s grows", rule).falling(|at| at.completeness));
    let quicker = claim(
        "Claim F: with 80 % of the labels hit, completeness falls more quickly, and so signals poor data",
        "Quicker: the change in completeness from the least s to the greatest, less that on clean labels, is negative. \
         Lower: so is completeness at the least s, less that on clean labels.",
    );
    let change = |curve: &CredalCurve| {
        (curve.points.len() > 1).then(|| curve.ends().1.completeness - curve.ends().0.completeness)
    };
    let both = quicker
        .below_clean("quicker", change)
        .below_clean("lower", |curve| Some(curve.ends().0.completeness));
    section.add_table(both.table);
}
