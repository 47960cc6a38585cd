//! SEP against PAR for tables without exact frontiers: at equal abstention, by interpolation between their costs.

use super::panels::{ABSTENTION, arms, outcome_panel};
use crate::plot::{Axis, Mark, Panel, Style};
use crate::results::{Curves, Outcome, Results, Rule};
use crate::section::Section;
use crate::statistics::{Estimate, LEVEL, TIE, corrected_t, interpolate, mean};
use crate::table::Table;
use crate::words::{capital, count, fixed, p_value, slug};

/// The number of equally spaced levels of abstention at which the penalties are compared.
const LEVELS: usize = 21;
/// Penalties that share a narrower range of abstention than this are not compared.
const NARROWEST: f64 = 0.01;

pub(super) fn add(section: &mut Section, results: &Results) {
    let alone = results.outcomes.iter().all(|outcome| outcome.frontiers.is_empty());
    let name = if alone { "sep-against-par" } else { "sep-against-par-interpolated" };
    let note = "PAR's score on the decided labels less SEP's at equal abstention, averaged over the range that both \
                reach. These results have no exact frontiers, so the curves are interpolated between their costs, and \
                equal rows reviewed are not compared; running the config again adds both. Intervals and p-values are \
                from the corrected resampled t-test, and are not adjusted for making several comparisons.";
    let mut table = Table::new(name, "SEP against PAR at equal abstention, interpolated", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("", &["Abstention (%)", "PAR − SEP", "95 % interval", "p"])
        .keys(&["Better"]);
    let mut verdicts = Vec::new();
    for (loss, mut outcomes) in results.by_loss() {
        outcomes.retain(|outcome| outcome.frontiers.is_empty());
        let comparisons: Vec<_> = outcomes.iter().filter_map(|outcome| Comparison::new(outcome)).collect();
        let panels: Vec<_> = comparisons.iter().map(Comparison::panel).collect();
        let caption = format!(
            "PAR less SEP at equal abstention under {}, interpolated. Above zero, {} is better.",
            loss.title(),
            if loss.higher_is_better() { "PAR" } else { "SEP" }
        );
        section.add_grid(&format!("{name}-{}", slug(&loss.name)), &caption, &panels, arms(&outcomes), true);
        for comparison in &comparisons {
            let unit = [format!("{}, {}", capital(&loss.title()), loss.step_unit())];
            table.push(&[&unit, &results.key(&comparison.outcome.setting), &comparison.cells()]);
            verdicts.extend(comparison.verdict());
        }
    }
    section.add_table(table);

    if alone && !verdicts.is_empty() {
        let wins = |name: &str| verdicts.iter().filter(|&&verdict| verdict == name).count();
        section.findings.push(format!(
            "At equal abstention, SEP has the lower loss on the decided labels in {} of {} and PAR in {}; in {} the \
             difference is not clear. Running the config again compares them exactly, and at equal rows reviewed too.",
            wins("SEP"),
            count(verdicts.len(), "comparison"),
            wins("PAR"),
            wins("neither"),
        ));
    }
}

/// The decided loss as a function of abstention, through a rule's points and the two ends that all rules share:
/// MLC, and no loss at full abstention.
fn frontier(curves: &Curves, rule: Rule) -> Option<Vec<(f64, f64)>> {
    let own = Some(curves.of(rule)).filter(|points| !points.is_empty())?;
    let points = own.iter().chain(curves.mlc()).map(|point| Some((point.abstention, point.decided_loss?)));
    let mut points: Vec<_> = points.chain([Some((1.0, 0.0))]).collect::<Option<_>>()?;
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let same = points.chunk_by(|a, b| b.0 - a.0 <= TIE);
    same.map(|run| Some((run[0].0, mean(run.iter().map(|point| point.1))?))).collect()
}

/// PAR's decided loss less SEP's at each level. The curves are convex, so joining their points by straight lines
/// would count against the rule whose points lie further apart.
fn differences(curves: &Curves, levels: &[f64]) -> Option<Vec<f64>> {
    let (sep, par) = (frontier(curves, Rule::SEP)?, frontier(curves, Rule::PAR)?);
    levels.iter().map(|&level| Some(interpolate(&par, level)? - interpolate(&sep, level)?)).collect()
}

struct Comparison<'a> {
    outcome: &'a Outcome,
    levels: Vec<f64>,
    /// Each fold's differences, and its ratio of test to training rows. Without folds, the mean curves' differences.
    folds: Vec<(Vec<f64>, f64)>,
}

impl<'a> Comparison<'a> {
    fn new(outcome: &'a Outcome) -> Option<Self> {
        let end = |rule, pick: fn(f64, f64) -> f64| {
            outcome.mean.of(rule).iter().map(|it| it.abstention).reduce(pick)
        };
        let low = end(Rule::SEP, f64::min)?.max(end(Rule::PAR, f64::min)?);
        let high = end(Rule::SEP, f64::max)?.min(end(Rule::PAR, f64::max)?);
        if high - low < NARROWEST {
            return None;
        }
        let levels: Vec<_> =
            (0..LEVELS).map(|at| low + (high - low) * at as f64 / (LEVELS - 1) as f64).collect();
        let folds =
            outcome.folds.values().filter_map(|fold| Some((differences(&fold.result, &levels)?, fold.ratio)));
        let mut folds: Vec<_> = folds.collect();
        if folds.is_empty() {
            folds.push((differences(&outcome.mean, &levels)?, 0.0));
        }
        Some(Self { outcome, levels, folds })
    }

    /// The mean over the folds of a summary of their differences, with its interval if there are two folds or more.
    fn estimate(&self, summary: impl Fn(&[f64]) -> f64) -> (f64, Option<Estimate>) {
        let folds: Vec<_> =
            self.folds.iter().map(|(differences, ratio)| (summary(differences), *ratio)).collect();
        (mean(folds.iter().map(|fold| fold.0)).unwrap_or(0.0), corrected_t(&folds))
    }

    fn overall(&self) -> (f64, Option<Estimate>) {
        self.estimate(|differences| differences.iter().sum::<f64>() / LEVELS as f64)
    }

    fn verdict(&self) -> Option<&'static str> {
        let (difference, estimate) = self.overall();
        Some(match estimate?.p < LEVEL && !self.outcome.prints_as_zero(difference) {
            true if difference > 0.0 => "SEP",
            true => "PAR",
            false => "neither",
        })
    }

    fn cells(&self) -> [String; 5] {
        let (difference, estimate) = self.overall();
        [
            format!("{} to {}", fixed(100.0 * self.levels[0], 0), fixed(100.0 * self.levels[LEVELS - 1], 0)),
            self.outcome.change_cell(difference),
            self.outcome.interval_cell(estimate),
            estimate.map_or(String::new(), |estimate| p_value(estimate.p)),
            self.verdict().unwrap_or_default().to_owned(),
        ]
    }

    fn panel(&self) -> Panel {
        let outcome = self.outcome;
        let y = Axis::new(format!("PAR\u{a0}−\u{a0}SEP ({})", outcome.loss.step_unit()));
        let mut panel = outcome_panel(outcome, Axis::new(ABSTENTION).cover([0.0]), y);
        let (mut line, mut band) = (vec![], vec![]);
        for (at, level) in self.levels.iter().enumerate() {
            let (difference, estimate) = self.estimate(|differences| differences[at]);
            line.push((100.0 * level, outcome.change(difference)));
            band.extend(
                estimate.map(|it| outcome.change_interval(it)).map(|(low, high)| (100.0 * level, low, high)),
            );
        }
        let style = Style::series(0).without_markers();
        panel.add_band(band, style);
        panel.add("Mean difference", Mark::Series(line, style));
        panel.add("No difference", Mark::Level(0.0, Style::REFERENCE));
        panel
    }
}
