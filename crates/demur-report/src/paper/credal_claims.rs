//! The claims of Carranza-Alarcon and Destercke's section 4.2, counted from the tables.

use super::claim::{Case, claim};
use super::table_3::{at_papers_s, chained, published, reported};
use crate::results::{CredalCurve, CredalPoint, Results, Setting};
use crate::section::Section;
use crate::statistics::TIE;
use crate::words::{distinct, list};

/// "Similar" is within this difference of incorrectness.
const SIMILAR: f64 = 0.02;
/// The paper's two rates of noise.
const LOW: f64 = 0.4;
const HIGH: f64 = 0.8;

fn case(curve: &CredalCurve, kind: impl Into<String>, holds: bool) -> Case {
    Case { kind: kind.into(), place: format!("{} ({})", curve.setting.dataset, curve.strategy), holds }
}

/// Judges minimax's incorrectness less the precise chain's, as measured and as the paper prints it.
fn minimax(results: &Results, applies: fn(&Setting) -> bool, holds: fn(f64) -> bool) -> Vec<Case> {
    let mut cases = vec![];
    for curve in chained(results).filter(|curve| applies(&curve.setting)) {
        let noise = curve.setting.noise_title();
        let kind = format!("{noise}{}", if reported(curve) { "" } else { ", which the paper leaves out" });
        cases.extend(at_papers_s(curve).map(|at| case(curve, kind, holds(at.minimax - at.precise))));
        cases.extend(published(curve).map(|[precise, minimax]| {
            case(curve, format!("{noise}, in the paper's own table"), holds((minimax - precise) / 100.0))
        }));
    }
    cases
}

fn never_rises(results: &Results, quantity: fn(&CredalPoint) -> f64) -> Vec<Case> {
    let cases = chained(results).filter(|curve| curve.points.len() > 1).map(|curve| {
        let is_drawn =
            curve.setting.dataset == "emotions" && curve.strategy == "branching" && reported(curve);
        let kind =
            if is_drawn { "emotions with branching, as in the paper's figure" } else { "the other curves" };
        case(curve, kind, curve.points.is_sorted_by(|a, b| quantity(b) <= quantity(a) + TIE))
    });
    cases.collect()
}

/// Whether a quantity is lower under heavy noise than under this rate of that noise.
fn lower_than(results: &Results, kind: &str, rate: f64, quantity: fn(&[CredalPoint]) -> f64) -> Vec<Case> {
    let cases = chained(results).filter(|curve| curve.setting.rate == HIGH).filter_map(|curve| {
        let own = &curve.setting;
        let other = chained(results).find(|CredalCurve { setting, strategy, .. }| {
            (&setting.dataset, &setting.learner, strategy) == (&own.dataset, &own.learner, &curve.strategy)
                && setting.rate == rate
                && (setting.is_clean() || setting.noise_kind() == own.noise_kind())
        })?;
        Some(case(curve, kind, quantity(&curve.points) < quantity(&other.points) - TIE))
    });
    cases.collect()
}

pub(super) fn add(section: &mut Section, results: &Results) {
    let datasets = distinct(chained(results).map(|curve| &curve.setting.dataset));
    if datasets.is_empty() {
        return;
    }
    section.paragraphs.push(format!(
        "Claims A to F are Carranza-Alarcon and Destercke's, counted on {}. A case is one data set, noise and strategy. \
         The paper reports flipping at β = 0.8 only, and draws its curves for emotions with imprecise branching only. \
         Minimax compares log-odds here.",
        list(datasets)
    ));
    let mut add = |title, rule, cases| section.add_tables([claim(title, rule, cases)]);
    add(
        "Claim A: on clean labels, minimax and the precise chain do about equally well",
        "Their incorrectness at s = 2 differs by 2 points at most.",
        minimax(results, Setting::is_clean, |gap| gap.abs() <= SIMILAR),
    );
    add(
        "Claim B: with missing labels, minimax is worse than the precise chain",
        "Minimax has the higher incorrectness at s = 2.",
        minimax(results, |setting| setting.noise == "missing", |gap| gap > TIE),
    );
    add(
        "Claim C: with 80 % of the labels noisy, minimax always beats the precise chain",
        "Minimax has the lower incorrectness at s = 2.",
        minimax(results, |setting| setting.rate == HIGH && setting.noise != "missing", |gap| gap < -TIE),
    );
    let rule = "It never rises from one s to the next.";
    add("Claim D: incorrectness falls as s grows", rule, never_rises(results, |at| at.incorrectness));
    add("Claim E: completeness falls as s grows", rule, never_rises(results, |at| at.completeness));

    let first = |points: &[CredalPoint]| points[0].completeness;
    let change = |points: &[CredalPoint]| points[points.len() - 1].completeness - points[0].completeness;
    let parts = [
        lower_than(results, "quicker than on clean labels", 0.0, change),
        lower_than(results, "lower than on clean labels", 0.0, first),
        lower_than(results, "lower than at 40\u{a0}%", LOW, first),
    ];
    add(
        "Claim F: with 80 % of the labels hit, completeness falls more quickly, and might signal poor data",
        "Quicker: from the least s to the greatest, completeness drops by more points. Lower: at the least s, it is \
         below that on clean labels, or at 40 % of the same noise, as a signal of quality should be.",
        parts.into_iter().flatten().collect(),
    );
}
