//! Learners against each other: a paired test within a data set, and Friedman's test with Nemenyi's critical
//! difference across data sets.

use super::comparison::{self, Comparison, Entry, find};
use super::panels::{add_curve, cost_axis, learner_style};
use crate::plot::{Axis, Mark, Panel, Style};
use crate::results::{Outcome, Results, Reviewer, Rule};
use crate::section::Section;
use crate::statistics::Estimate;
use crate::table::Table;
use crate::words::{fixed, grouped, list, p_value, share_cell};

/// More bands than this in one panel hide each other.
const MAX_BANDS: usize = 3;

pub(super) fn fill(section: &mut Section, results: &Results) {
    // No grid of costs enters either measure.
    let by_area = results.outcomes.iter().any(|outcome| !outcome.areas.is_empty());
    let measure = if by_area {
        "Learners are compared by the loss after review under SEP, averaged over all shares of labels reviewed."
    } else {
        "Learners are compared by their loss without abstention, since these tables have no frontiers."
    };
    section.introduce("Learners", measure);
    let comparisons = comparisons(results, by_area);
    let main = comparisons.iter().min_by_key(|it| !it.entries[0].outcome.loss.is_hamming());
    let kind = if by_area { "after review" } else { "without abstention" };
    section.findings.extend(main.and_then(|main| finding(main, kind)));

    let words = ["learner-comparison", "Learners on each data set", measure];
    section.add_tables(comparison::tables(results, words, &["Loss", "Noise"], &comparisons));
    section.add_tables([pair_table(&comparisons, measure)]);
    comparison::add_ranks(section, results, "learner", &["Noise"], &comparisons);
    section.add_tables([metrics_table(results)]);

    let scored = results.in_loss_order(|outcome| outcome.main_penalty().is_some());
    let mut tasks = grouped(scored, |outcome| (outcome.setting.task(), &outcome.loss.loss));
    tasks.retain(|(_, outcomes)| outcomes.len() >= 2);
    let caption =
        "Each learner's generalised loss or measure as the cost rises. The prior may leave a panel.";
    section.add_grid("learners", caption, 1, tasks.iter().map(|(_, outcomes)| panel(results, outcomes)));
}

/// One for each loss and noise under which a data set has two learners.
fn comparisons(results: &Results, by_area: bool) -> Vec<Comparison<'_>> {
    let mut comparisons = Vec::new();
    for (loss, outcomes) in results.by_loss(|_| true) {
        for (noise, outcomes) in grouped(outcomes, |outcome| results.noise_title(&outcome.setting)) {
            let entries = outcomes.into_iter().filter_map(|outcome| {
                let loss =
                    if by_area { outcome.area(Rule::SEP, Reviewer::Asked(0.0)) } else { outcome.mlc() }?;
                // With the prior among them, any learners would seem to differ.
                let is_ranked = !outcome.is_prior;
                Some(Entry { method: outcome.setting.learner.clone(), outcome, loss, is_ranked })
            });
            comparisons.push(Comparison { keys: vec![loss.heading(), noise], entries: entries.collect() });
        }
    }
    comparisons.retain(|comparison| comparison.datasets().iter().any(|(_, entries)| entries.len() >= 2));
    comparisons
}

/// The learner of the first rank is the best only if it is clearly ahead of every other.
fn finding(comparison: &Comparison<'_>, measure: &str) -> Option<String> {
    let (ranking, mut datasets) = (comparison.ranking()?, comparison.datasets());
    let ((first, _), others) = ranking.methods.split_first()?;
    datasets.retain(|(_, entries)| ranking.methods.iter().all(|(method, _)| find(entries, method).is_some()));
    let lead_over = |&(other, _): &(&str, f64)| {
        let leads = datasets
            .iter()
            .filter_map(|(name, own)| Some((*name, find(own, first)?.lead(find(own, other)?))));
        Some((other.to_owned(), Estimate::across(leads)?))
    };
    let (other, lead) = others.iter().filter_map(lead_over).min_by_key(|(_, lead)| lead.is_ahead())?;

    let is_partial =
        comparison.entries.iter().filter(|it| it.is_ranked).count() > ranking.losses.concat().len();
    let scope = is_partial.then(|| format!(" of those that ran on {}", list(datasets.iter().map(|it| it.0))));
    let scope = scope.unwrap_or_default();
    let verdict = if lead.is_ahead() {
        format!("the best learner{scope} is {first}, clearly ahead of {other}: its lead")
    } else {
        format!("no learner{scope} is clearly the best: {first} ranks first, and its lead over {other}")
    };
    let loss = &comparison.entries[0].outcome.loss;
    Some(format!("By {} {measure}, {verdict} is {}.", loss.title(), loss.lead_words(lead)))
}

fn pair_table(comparisons: &[Comparison<'_>], measure: &str) -> Table {
    let note = format!(
        "{measure} Each test is paired, and not adjusted for the others. Learners from runs with different seeds or \
         splits met different folds, and get none."
    );
    let mut table = Table::new("learner-pairs", "Learners within each data set", note)
        .keys(&["Loss", "Noise", "Data set", "A", "B"])
        .numbers("", &["A's lead", "95 % interval", "p"])
        .keys(&["Better"]);
    for comparison in comparisons {
        for (dataset, entries) in comparison.datasets() {
            for (a, b) in (1..entries.len()).flat_map(|at| entries[at..].iter().map(move |b| (at - 1, b))) {
                let (a, loss) = (entries[a], &b.outcome.loss);
                let lead = a.lead(b);
                let winner =
                    lead.interval.map(|_| lead.winner(a.method.as_str(), &b.method).unwrap_or("unclear"));
                table.push(&[
                    &[loss.lead_heading(), comparison.keys[1].clone()],
                    &[dataset, &a.method, &b.method].map(str::to_owned),
                    &loss.lead_cells(Some(lead)),
                    &[p_value(lead.p), winner.unwrap_or_default().to_owned()],
                ]);
            }
        }
    }
    table
}

fn panel(results: &Results, outcomes: &[&Outcome]) -> Panel {
    let first = outcomes[0];
    let rule = first.main_penalty().unwrap_or(Rule::SEP);
    let y = Axis::new(first.loss.axis("Generalised ", ""));
    let mut panel = Panel::new(first.setting.task(), cost_axis(first), y).subtitle(rule.title());
    let bands = results.bands() && outcomes.iter().filter(|it| !it.is_prior).count() <= MAX_BANDS;
    for outcome in outcomes {
        let (learner, shown) = (outcome.setting.learner.as_str(), |loss| outcome.loss.shown(loss));
        let points = outcome.curve(rule).iter().map(|point| (point.at, &point.loss));
        if outcome.is_prior {
            let line = points.map(|(x, y)| (x, shown(y.mean()))).collect();
            panel.add(learner, Mark::Guide(line, Style::ABSTAIN));
        } else {
            add_curve(&mut panel, (learner, learner_style(results, learner)), points, shown, bands);
        }
    }
    panel
}

fn metrics_table(results: &Results) -> Table {
    let note = "Means over the folds, with every label decided at a probability of one half. All but the last three are \
                in percent. AUC and AP, the average precision, are means over the labels. In macro F1, a label that \
                a fold neither has nor predicts counts as 0. Prior is the Brier score of each label's training frequency, which a learner should beat.";
    let mut table = Table::new("metrics", "The usual measures, without abstention", note)
        .keys(Results::KEY)
        .numbers("F1", &["Micro", "Macro", "Example"])
        .numbers("", &["AUC", "AP"])
        .numbers("Loss", &["Hamming", "Subset", "Ranking", "Log"])
        .numbers("Brier score", &["Own", "Prior"]);
    for row in &results.metrics {
        let it = row.metrics;
        let scores =
            [it.micro_f1, it.macro_f1, it.example_f1, it.roc_auc, it.average_precision].map(share_cell);
        let losses = [it.hamming_loss, it.subset_loss, it.ranking_loss].map(share_cell);
        let plain = [it.log_loss, it.brier_score, row.prior_brier_score]
            .map(|value| value.map_or(String::new(), |value| fixed(value, 4)));
        table.push(&[&results.key(&row.setting), &scores, &losses, &plain]);
    }
    table
}
