//! Whether the probabilities can be believed, since a prediction is Bayes-optimal only for the true ones.

use crate::plot::{Axis, Mark, Panel, Style};
use crate::results::{Bin, Calibration, Outcome, Point, Results, Rule, share_cell};
use crate::section::Section;
use crate::statistics::mean;
use crate::table::Table;
use crate::words::{capital, fixed, grouped};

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
    section.add_grid("reliability", caption, &panels, 1, false);

    let expecting = results.outcomes.iter().filter(|outcome| !expectations(outcome).is_empty());
    let tasks = grouped(expecting, |outcome| outcome.setting.task());
    let losses =
        tasks.iter().flat_map(|(_, outcomes)| grouped(outcomes.iter().copied(), |outcome| &outcome.loss));
    let panels: Vec<_> = losses.map(|(_, learners)| expectation_panel(results, &learners)).collect();
    let caption = "The realised generalised loss or measure against the one that the model expects, at each cost \
                   under SEP (PAR in a run without it) and for MLC.";
    section.add_grid("expected-loss", caption, &panels, panels.len() / tasks.len().max(1), false);

    section.add_table(calibration_table(results));
    section.add_table(expectation_table(results));
    section.findings.extend(finding(results));
    section
}

/// The mean over all labels of a function of their bin.
fn average(calibration: &Calibration, of: impl Fn(&Bin) -> f64) -> f64 {
    let bins = &calibration.bins;
    bins.iter().map(|bin| bin.count * of(bin)).sum::<f64>() / bins.iter().map(|bin| bin.count).sum::<f64>()
}

/// The expected calibration error.
fn error(calibration: &Calibration) -> f64 {
    average(calibration, |bin| (bin.mean_probability - bin.positive_share).abs())
}

fn reliability_panel(results: &Results, learners: &[&Calibration]) -> Panel {
    let setting = &learners[0].setting;
    let (x, y) = (Axis::percent("Predicted probability (%)"), Axis::percent("Relevant labels (%)"));
    let mut panel = Panel::new(&setting.dataset, x, y).subtitle(results.noise_title(&setting.noise));
    panel.add("Calibrated", Mark::Diagonal(Style::REFERENCE));
    for Calibration { setting, bins } in learners {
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
    let note = "In percent, over all labels. The calibration error is the gap between a bin's mean probability and its \
                share of relevant labels, averaged over the bins by their size.";
    let mut table = Table::new("calibration", "Calibration of the probabilities", note)
        .keys(Results::KEY)
        .numbers("", &["Mean probability", "Relevant", "Calibration error"]);
    for it in &results.calibrations {
        let shares =
            [average(it, |bin| bin.mean_probability), average(it, |bin| bin.positive_share), error(it)];
        table.push(&[&results.key(&it.setting), &shares.map(share_cell)]);
    }
    table
}

fn expectation_table(results: &Results) -> Table {
    const CELLS: &[&str] = &["Expected", "Realised"];
    let note = "The generalised loss or measure that the model expects from its own probabilities, beside the one \
                measured. Those of SEP and PAR are averaged over the costs.";
    let mut table = Table::new("expected-loss", "Expected against realised loss", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("MLC", CELLS)
        .numbers("SEP", CELLS)
        .numbers("PAR", CELLS);
    for (loss, outcomes) in results.by_loss() {
        for outcome in outcomes.into_iter().filter(|outcome| !expectations(outcome).is_empty()) {
            let [mlc, sep, par] = [Rule::Mlc, Rule::SEP, Rule::PAR].map(|rule| {
                let points = || outcome.mean.of(rule).iter().filter(|point| point.expected_loss.is_some());
                let realised = mean(points().map(|point: &Point| point.loss));
                [mean(points().filter_map(|point| point.expected_loss)), realised]
                    .map(|loss| outcome.cell(loss))
            });
            let title = [format!("{}, {}", capital(&loss.title()), loss.unit())];
            table.push(&[&title, &results.key(&outcome.setting), &mlc, &sep, &par]);
        }
    }
    table
}

fn finding(results: &Results) -> Option<String> {
    let mut sorted: Vec<_> = results.calibrations.iter().collect();
    sorted.sort_by(|a, b| error(a).total_cmp(&error(b)));
    let describe = |it: &Calibration| {
        format!("{} points ({} on {})", fixed(100.0 * error(it), 1), it.setting.learner, it.setting.task())
    };
    let size = match sorted[..] {
        [] => return None,
        [only] => describe(only),
        [best, .., worst] => format!("between {} and {}", describe(best), describe(worst)),
    };
    Some(format!("On average, the predicted probabilities miss the observed frequencies by {size}."))
}
