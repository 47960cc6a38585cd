//! Whether the probabilities can be believed, since a prediction is Bayes-optimal only for the true ones.

use std::f64::consts::FRAC_2_PI;

use super::panels::learner_style;
use crate::plot::{Axis, Line, Mark, Panel, Style};
use crate::results::{Bin, Calibration, Outcome, Results, Rule};
use crate::section::Section;
use crate::statistics::mean;
use crate::table::Table;
use crate::words::{capital, grouped, share_cell};

/// The figure of single labels draws no more than this, and no point for fewer rows.
const MAX_LABELS: usize = 40;
const MIN_IN_BIN: f64 = 20.0;

pub(super) fn fill(section: &mut Section, results: &Results) {
    section.introduce(
        "Calibration",
        "A prediction is Bayes-optimal only if its probabilities are right and, for losses other than Hamming, the \
         labels are independent given the features. Where the curves leave the diagonal, a cost does not buy what \
         it should.",
    );
    let tasks = grouped(&results.calibrations, |it| it.setting.task());
    let caption = "Reliability: the share of labels that are relevant against their predicted probability, in bins \
                   over all labels. A bin with few labels is noisy.";
    let panels = tasks.iter().map(|(_, learners)| reliability_panel(results, learners));
    section.add_grid("reliability", caption, 1, panels);

    let caption = format!(
        "Reliability label by label, for up to {MAX_LABELS} of the commonest, in bins of {MIN_IN_BIN} rows or more. \
         A level line means that a label's probabilities carry no information, however good the pooled curve looks."
    );
    let panels = results.calibrations.iter().filter_map(label_panel);
    section.add_grid("reliability-by-label", &caption, 1, panels);

    let expecting = results.outcomes.iter().filter(|it| !it.is_prior && !expectations(it).is_empty());
    let tasks = grouped(expecting, |outcome| (outcome.setting.task(), &outcome.loss.loss));
    let caption = "The realised generalised loss or measure against the one that the model expects, at each cost \
                   under SEP (or the run's first penalty) and for MLC.";
    let panels = tasks.iter().map(|(_, learners)| expectation_panel(results, learners));
    section.add_grid("expected-loss", caption, 1, panels);
    section.add_tables([calibration_table(results), expectation_table(results)]);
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

/// Joins neighbouring bins until each run has enough rows. Those left over at the top join the last run.
fn full_runs(mut bins: &[Bin]) -> Vec<&[Bin]> {
    let rows = |bins: &[Bin]| bins.iter().map(|bin| bin.count).sum::<f64>();
    let mut runs = Vec::new();
    while !bins.is_empty() {
        let splits_well = |&at: &usize| rows(&bins[..at]) >= MIN_IN_BIN && rows(&bins[at..]) >= MIN_IN_BIN;
        let (run, rest) = bins.split_at((1..bins.len()).find(splits_well).unwrap_or(bins.len()));
        runs.push(run);
        bins = rest;
    }
    runs
}

fn empty_panel(title: &str) -> Panel {
    let mut panel =
        Panel::new(title, Axis::percent("Predicted probability (%)"), Axis::percent("Relevant labels (%)"));
    panel.add("Perfect calibration", Mark::Series(vec![(0.0, 0.0), (100.0, 100.0)], Style::REFERENCE));
    panel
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
        labels.iter().map(|bins| line(bins)).filter(|line| line.len() >= 2).take(MAX_LABELS).collect();
    if lines.is_empty() {
        return None;
    }
    let mut panel = empty_panel(&calibration.setting.dataset).subtitle(calibration.setting.method());
    for line in lines {
        panel.add("One label", Mark::Series(line, Style::series(0).without_markers().line(Line::Hair)));
    }
    panel.add("All labels pooled", Mark::Series(line(&calibration.bins), Style::series(1)));
    Some(panel)
}

fn reliability_panel(results: &Results, learners: &[&Calibration]) -> Panel {
    let setting = &learners[0].setting;
    let mut panel = empty_panel(&setting.dataset).subtitle(results.noise_title(setting));
    for Calibration { setting, bins, .. } in learners {
        let points = bins.iter().map(|bin| (100.0 * bin.mean_probability, 100.0 * bin.positive_share));
        let style = learner_style(results, &setting.learner);
        panel.add(&setting.learner, Mark::Series(points.collect(), style));
    }
    panel
}

/// The expected and the realised loss as they are shown, at each cost and last for MLC, the limit of a rising cost.
fn expectations(outcome: &Outcome) -> Vec<(f64, f64)> {
    let points = outcome.main_penalty().into_iter().chain([Rule::Mlc]).flat_map(|rule| outcome.curve(rule));
    let shown = |loss| outcome.loss.shown(loss);
    points.filter_map(|point| Some((shown(point.scores.expected_loss?), shown(point.loss.mean())))).collect()
}

fn expectation_panel(results: &Results, learners: &[&Outcome]) -> Panel {
    let Outcome { setting, loss, .. } = learners[0];
    let [x, y] = ["Expected", "Realised"].map(|word| Axis::new(format!("{word} ({})", loss.unit())));
    let mut panel = Panel::new(setting.task(), x, y).subtitle(capital(&loss.title()));
    let values = || learners.iter().flat_map(|outcome| expectations(outcome)).flat_map(|(x, y)| [x, y]);
    let diagonal =
        [f64::min, f64::max].into_iter().filter_map(|pick| values().reduce(pick)).map(|end| (end, end));
    panel.add("As expected", Mark::Series(diagonal.collect(), Style::REFERENCE));
    for outcome in learners {
        let learner = &outcome.setting.learner;
        panel.add(learner, Mark::Series(expectations(outcome), learner_style(results, learner)));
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
        let over_labels = |of: fn(&[Bin]) -> f64| mean(it.labels.values().map(|bins| of(bins)));
        let each = [over_labels(error), over_labels(chance_error), worst.map(|worst| worst.1)];
        let name = worst.map_or(String::new(), |worst| worst.0.clone());
        table.push(&[&results.key(&it.setting), &pooled.map(share_cell), &each.map(share_cell), &[name]]);
    }
    table
}

fn expectation_table(results: &Results) -> Table {
    let note = "The generalised loss or measure that the model expects from its own probabilities, beside the one \
                measured. Those of the penalties are averaged over the costs.";
    let rules = || [Rule::Mlc].into_iter().chain(results.rules());
    let mut table = Table::new("expected-loss", "Expected against realised loss", note)
        .keys(Results::LOSS_AND_KEY)
        .numbers_by(rules().map(Rule::title), &["Expected", "Realised"]);
    for outcome in results.in_loss_order(|it| !expectations(it).is_empty()) {
        let losses = rules()
            .flat_map(|rule| [outcome.average(rule, |it| it.scores.expected_loss), outcome.mean_loss(rule)]);
        let cells: Vec<_> = losses.map(|loss| outcome.loss.format(loss)).collect();
        table.push(&[&[outcome.loss.heading()], &results.key(&outcome.setting), &cells]);
    }
    table
}
