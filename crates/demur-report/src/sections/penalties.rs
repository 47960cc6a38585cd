//! SEP against PAR on common ground. Their generalised losses are different objectives, so they are compared by
//! the loss on the decided labels at equal abstention.

use super::panels::{ABSTENTION, arms, outcome_panel, rule_style};
use super::sizes;
use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{Curves, Outcome, Point, Results, Rule, rule_title};
use crate::section::Section;
use crate::statistics::{Estimate, LEVEL, TIE, corrected_t, interpolate, mean};
use crate::table::Table;
use crate::words::{capital, count, fixed, p_value, slug};

/// The number of equally spaced levels of abstention at which the penalties are compared.
const LEVELS: usize = 21;
/// Penalties that share a narrower range of abstention than this are not compared.
const NARROWEST: f64 = 0.01;

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Loss against abstention",
        "SEP and PAR minimise different generalised losses, so their scores above do not say which is better. Here \
         the penalty is left out: for the same amount of review, which has the lower loss on the labels that it \
         decides, and how is that review spread over the rows?",
    );
    let note = "PAR's loss on the decided labels less SEP's at equal abstention, averaged over the range of abstention \
                that both reach. A positive difference favours SEP. Intervals and p-values are from the corrected \
                resampled t-test over the folds, and are not adjusted for making several comparisons.";
    let mut table = Table::new("sep-against-par", "SEP against PAR at equal abstention", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("", &["Abstention (%)", "PAR − SEP", "95 % interval", "p"])
        .keys(&["Better"]);
    let mut verdicts = vec![];
    for (index, (loss, outcomes)) in results.by_loss().into_iter().enumerate() {
        let (name, title, run, folded) = (slug(&loss.name), loss.title(), arms(&outcomes), index > 0);
        let panels: Vec<_> = outcomes.iter().filter_map(|outcome| trade_off_panel(outcome)).collect();
        let caption =
            format!("{} on the decided labels ({}) against abstention.", capital(&title), loss.reading());
        section.add_grid(&format!("trade-off-{name}"), &caption, &panels, run, folded);

        let comparisons: Vec<_> = outcomes.iter().filter_map(|outcome| Comparison::new(outcome)).collect();
        let panels: Vec<_> = comparisons.iter().map(Comparison::panel).collect();
        let caption = format!(
            "PAR against SEP at equal abstention under {title}, with pointwise intervals from the folds. Above zero, \
             SEP is better."
        );
        section.add_grid(&format!("sep-against-par-{name}"), &caption, &panels, run, folded);
        for comparison in &comparisons {
            let unit = [format!("{}, {}", capital(&title), loss.step_unit())];
            table.push(&[&unit, &results.key(&comparison.outcome.setting), &comparison.cells()]);
            verdicts.extend(comparison.verdict());
        }

        let panels: Vec<_> = outcomes.iter().filter_map(|outcome| sizes::panel(outcome)).collect();
        let caption = format!(
            "The spread of abstentions over the rows under {title}, at the costs where the penalties abstain most alike."
        );
        section.add_grid(&format!("abstention-sizes-{name}"), &caption, &panels, run, folded);
    }
    section.add_table(table);
    section.add_table(sizes::table(results));

    if !verdicts.is_empty() {
        let wins = |name: &str| verdicts.iter().filter(|&&verdict| verdict == name).count();
        section.findings.push(format!(
            "At equal abstention, SEP has the lower loss on the decided labels in {} of {} and PAR in {}; in {} the \
             95\u{a0}% interval includes zero.",
            wins("SEP"),
            count(verdicts.len(), "comparison"),
            wins("PAR"),
            wins("neither"),
        ));
    }
    section
}

fn trade_off_panel(outcome: &Outcome) -> Option<Panel> {
    let y = Axis::new(outcome.loss.axis("Decided-part"));
    let mut panel = outcome_panel(outcome, Axis::percent(ABSTENTION), y);
    let mut any = false;
    for rule in [Rule::SEP, Rule::PAR, Rule::Cap, Rule::PerLabel, Rule::Mlc] {
        let place = |point: &Point| Some((100.0 * point.abstention, outcome.shown(point.decided_loss?)));
        let points: Vec<_> = outcome.mean.of(rule).iter().filter_map(place).collect();
        any |= rule != Rule::Mlc && !points.is_empty();
        let style = match rule {
            Rule::Mlc => Style::CHOSEN,
            Rule::PerLabel => rule_style(rule).line(Line::None),
            _ => rule_style(rule),
        };
        panel.add(rule_title(rule), Mark::Series(points, style));
    }
    any.then_some(panel)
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
        Some(match estimate?.p < LEVEL {
            true if difference > 0.0 => "SEP",
            true => "PAR",
            false => "neither",
        })
    }

    fn cells(&self) -> [String; 5] {
        let (difference, estimate) = self.overall();
        [
            format!("{} to {}", fixed(100.0 * self.levels[0], 0), fixed(100.0 * self.levels[LEVELS - 1], 0)),
            self.outcome.step_cell(difference),
            self.outcome.interval_cell(estimate),
            estimate.map_or(String::new(), |estimate| p_value(estimate.p)),
            self.verdict().unwrap_or_default().to_owned(),
        ]
    }

    fn panel(&self) -> Panel {
        let outcome = self.outcome;
        let y = Axis::new(format!("Decided-part loss, PAR\u{a0}−\u{a0}SEP ({})", outcome.loss.step_unit()));
        let mut panel = outcome_panel(outcome, Axis::new(ABSTENTION).cover([0.0]), y);
        let (mut line, mut band) = (vec![], vec![]);
        for (at, level) in self.levels.iter().enumerate() {
            let (difference, estimate) = self.estimate(|differences| differences[at]);
            line.push((100.0 * level, outcome.step(difference)));
            band.extend(estimate.map(|it| (100.0 * level, outcome.step(it.low), outcome.step(it.high))));
        }
        let style = Style::series(0).without_markers();
        if !band.is_empty() {
            panel.add("95 % interval", Mark::Band(band, style));
        }
        panel.add("Mean difference", Mark::Series(line, style));
        panel.add("No difference", Mark::Level(0.0, Style::REFERENCE));
        panel
    }
}
