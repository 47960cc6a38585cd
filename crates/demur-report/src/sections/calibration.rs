//! Whether the probabilities can be believed, since a prediction is Bayes-optimal only for the true ones.

use std::f64::consts::FRAC_2_PI;

use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{Bin, Calibration, Outcome, PENALTIES, Point, Results, Rule, share_cell};
use crate::section::Section;
use crate::statistics::mean;
use crate::table::Table;
use crate::words::{capital, fixed, grouped};

/// The figure of single labels draws no more than this, and no point for fewer rows.
const MOST_LABELS: usize = 40;
const FEWEST_IN_BIN: f64 = 20.0;

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Calibration",
        "A prediction is Bayes-optimal only if its probabilities are right and, for losses other than Hamming, the \
         labels are independent given the features. Where the curves leave the diagonal, a cost does not buy what \
         it should.",
    );
    let tasks = grouped(&results.calibrations, |it| (&it.setting.dataset, &it.setting.noise));
    let panels: Vec<_> = tasks.iter().map(|(_, learners)| reliability_panel(results, learners)).collect();
    let caption = "Reliability: the share of labels that are relevant against their predicted probability, in bins \
                   over all labels. A bin with few labels is noisy.";
    section.add_grid("reliability", caption, &panels, 1, true);

    let panels: Vec<_> = results.calibrations.iter().filter_map(label_panel).collect();
    let caption = format!(
        "Reliability label by label, for up to {MOST_LABELS} of the commonest, in bins of {FEWEST_IN_BIN} rows or more. \
         A level line means that a label's probabilities carry no information, however good the pooled curve looks."
    );
    section.add_grid("reliability-by-label", &caption, &panels, panels.len() / tasks.len().max(1), true);

    let expecting = results.learned().filter(|outcome| !expectations(outcome).is_empty());
    let tasks = grouped(expecting, |outcome| outcome.setting.task());
    let losses =
        tasks.iter().flat_map(|(_, outcomes)| grouped(outcomes.iter().copied(), |outcome| &outcome.loss));
    let panels: Vec<_> = losses.map(|(_, learners)| expectation_panel(results, &learners)).collect();
    let caption = "The realised generalised loss or measure against the one that the model expects, at each cost \
                   under SEP (or the run's first penalty) and for MLC.";
    section.add_grid("expected-loss", caption, &panels, panels.len() / tasks.len().max(1), true);

    section.add_table(calibration_table(results));
    section.add_table(expectation_table(results));
    section.findings.extend(finding(results));
    section
}

/// The mean over all probabilities of a function of their bin.
fn average(bins: &[Bin], of: impl Fn(&Bin) -> f64) -> f64 {
    bins.iter().map(|bin| bin.count * of(bin)).sum::<f64>() / bins.iter().map(|bin| bin.count).sum::<f64>()
}

/// The expected calibration error.
fn error(bins: &[Bin]) -> f64 {
    average(bins, |bin| (bin.mean_probability - bin.positive_share).abs())
}

/// About the error that right probabilities would show in bins of these sizes: a normal's mean absolute deviation.
fn chance_error(bins: &[Bin]) -> f64 {
    average(bins, |bin| (FRAC_2_PI * bin.mean_probability * (1.0 - bin.mean_probability) / bin.count).sqrt())
}

fn mean_over_labels(calibration: &Calibration, of: fn(&[Bin]) -> f64) -> Option<f64> {
    mean(calibration.labels.values().map(|bins| of(bins)))
}

/// Joins neighbouring bins until each run has enough rows. Those left over at the top join the last run.
fn full_runs(mut bins: &[Bin]) -> Vec<&[Bin]> {
    let rows = |bins: &[Bin]| bins.iter().map(|bin| bin.count).sum::<f64>();
    let mut runs = Vec::new();
    while !bins.is_empty() {
        let splits_well =
            |&at: &usize| rows(&bins[..at]) >= FEWEST_IN_BIN && rows(&bins[at..]) >= FEWEST_IN_BIN;
        let (run, rest) = bins.split_at((1..bins.len()).find(splits_well).unwrap_or(bins.len()));
        runs.push(run);
        bins = rest;
    }
    runs
}

/// A thin line for each of the commonest labels, and the pooled curve above them.
fn label_panel(calibration: &Calibration) -> Option<Panel> {
    let mut labels: Vec<&Vec<Bin>> = calibration.labels.values().collect();
    let frequency = |bins: &[Bin]| average(bins, |bin| bin.positive_share);
    labels.sort_by(|a, b| frequency(b).total_cmp(&frequency(a)));
    let line = |bins: &[Bin]| -> Vec<_> {
        let point = |run| {
            (average(run, |bin| 100.0 * bin.mean_probability), average(run, |bin| 100.0 * bin.positive_share))
        };
        full_runs(bins).into_iter().map(point).collect()
    };
    let lines: Vec<_> =
        labels.iter().map(|bins| line(bins)).filter(|line| line.len() >= 2).take(MOST_LABELS).collect();
    if lines.is_empty() {
        return None;
    }
    let (x, y) = (Axis::percent("Predicted probability (%)"), Axis::percent("Relevant labels (%)"));
    let mut panel = Panel::new(&calibration.setting.dataset, x, y).subtitle(calibration.setting.arm());
    for line in lines {
        panel.add("One label", Mark::Series(line, Style::series(0).without_markers().line(Line::Hair)));
    }
    panel.add("All labels pooled", Mark::Series(line(&calibration.bins), Style::series(1)));
    panel.add("Perfect calibration", Mark::Diagonal(Style::REFERENCE));
    Some(panel)
}

fn reliability_panel(results: &Results, learners: &[&Calibration]) -> Panel {
    let setting = &learners[0].setting;
    let (x, y) = (Axis::percent("Predicted probability (%)"), Axis::percent("Relevant labels (%)"));
    let mut panel = Panel::new(&setting.dataset, x, y).subtitle(results.noise_title(&setting.noise));
    panel.add("Perfect calibration", Mark::Diagonal(Style::REFERENCE));
    for Calibration { setting, bins, .. } in learners {
        let points = bins.iter().map(|bin| (100.0 * bin.mean_probability, 100.0 * bin.positive_share));
        let style = Style::series(results.learner_index(&setting.learner));
        panel.add(&setting.learner, Mark::Series(points.collect(), style));
    }
    panel
}

/// The expected and the realised loss at each cost, and last for MLC, which is the limit of a rising cost.
fn expectations(outcome: &Outcome) -> Vec<(f64, f64)> {
    let points = outcome.main_penalty().into_iter().chain([Rule::Mlc]).flat_map(|rule| outcome.mean.of(rule));
    points.filter_map(|point| Some((point.expected_loss?, point.loss))).collect()
}

fn expectation_panel(results: &Results, learners: &[&Outcome]) -> Panel {
    let shown = |outcome: &Outcome| -> Vec<_> {
        expectations(outcome).into_iter().map(|(x, y)| (outcome.shown(x), outcome.shown(y))).collect()
    };
    let values = || learners.iter().flat_map(|outcome| shown(outcome)).flat_map(|(x, y)| [x, y]);
    let Outcome { setting, loss, .. } = learners[0];
    let [x, y] =
        ["Expected", "Realised"].map(|word| Axis::new(format!("{word} ({})", loss.unit())).cover(values()));
    let mut panel = Panel::new(setting.task(), x, y).subtitle(capital(&loss.title()));
    panel.add("As expected", Mark::Diagonal(Style::REFERENCE));
    for outcome in learners {
        let learner = &outcome.setting.learner;
        panel.add(learner, Mark::Series(shown(outcome), Style::series(results.learner_index(learner))));
    }
    panel
}

fn calibration_table(results: &Results) -> Table {
    let note = "In percent. The calibration error is the gap between a bin's mean probability and its share of relevant \
                labels, averaged over the bins by their size. Pooling the labels can hide each one's error. A label's \
                bins are small, so even right probabilities would show about the error given as By chance.";
    let mut table = Table::new("calibration", "Calibration of the probabilities", note)
        .keys(Results::KEY)
        .numbers("", &["Mean probability", "Relevant", "Calibration error"])
        .numbers("Error of each label", &["Mean", "By chance", "Largest"])
        .keys(&["Worst label"]);
    for it in &results.calibrations {
        let bins = &it.bins;
        let pooled =
            [average(bins, |bin| bin.mean_probability), average(bins, |bin| bin.positive_share), error(bins)];
        let worst =
            it.labels.iter().map(|(name, bins)| (name, error(bins))).max_by(|a, b| a.1.total_cmp(&b.1));
        let each =
            [mean_over_labels(it, error), mean_over_labels(it, chance_error), worst.map(|worst| worst.1)];
        let name = worst.map_or(String::new(), |worst| worst.0.clone());
        table.push(&[&results.key(&it.setting), &pooled.map(share_cell), &each.map(share_cell), &[name]]);
    }
    table
}

fn expectation_table(results: &Results) -> Table {
    const CELLS: &[&str] = &["Expected", "Realised"];
    let note = "The generalised loss or measure that the model expects from its own probabilities, beside the one \
                measured. Those of the penalties are averaged over the costs.";
    let rules = || [Rule::Mlc].into_iter().chain(PENALTIES);
    let mut table = Table::new("expected-loss", "Expected against realised loss", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers_by_rule(rules(), CELLS);
    for (loss, outcomes) in results.by_loss() {
        for outcome in outcomes.into_iter().filter(|outcome| !expectations(outcome).is_empty()) {
            let cells = rules().flat_map(|rule| {
                let points = || outcome.mean.of(rule).iter().filter(|point| point.expected_loss.is_some());
                let realised = mean(points().map(|point: &Point| point.loss));
                [mean(points().filter_map(|point| point.expected_loss)), realised]
                    .map(|loss| outcome.cell(loss))
            });
            table.push(&[&[loss.heading()], &results.key(&outcome.setting), &cells.collect::<Vec<_>>()]);
        }
    }
    table
}

fn finding(results: &Results) -> Option<String> {
    let by_label = results
        .calibrations
        .iter()
        .filter_map(|it| Some((it, mean_over_labels(it, error)?, mean_over_labels(it, chance_error)?)));
    let points = |share: f64| fixed(100.0 * share, 1);
    if let Some((worst, own, chance)) = by_label.max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2))) {
        let lead = if results.calibrations.len() > 1 { "Calibration is worst for" } else { "For" };
        let link = if results.calibrations.len() > 1 { ":" } else { "," };
        return Some(format!(
            "{lead} {}{link} a label's probabilities miss its observed frequencies by {} points on average, where chance \
             would give about {}. Pooled over the labels, they miss by {}.",
            worst.setting.title(),
            points(own),
            points(chance),
            points(error(&worst.bins))
        ));
    }

    let mut sorted: Vec<_> = results.calibrations.iter().collect();
    sorted.sort_by(|a, b| error(&a.bins).total_cmp(&error(&b.bins)));
    let describe = |it: &Calibration| format!("{} points ({})", points(error(&it.bins)), it.setting.title());
    let size = match sorted[..] {
        [] => return None,
        [only] => describe(only),
        [best, .., worst] => format!("between {} and {}", describe(best), describe(worst)),
    };
    Some(format!("On average, the predicted probabilities miss the observed frequencies by {size}."))
}
