//! Learners against each other: the corrected resampled t-test within a data set, and Friedman's test with
//! Nemenyi's critical difference across data sets.

use super::metrics;
use super::panels::{cost_axis, loss_band};
use crate::plot::{Axis, Figure, Line, Mark, Panel, Style};
use crate::results::{Curves, Loss, Noise, Outcome, PENALTIES, Results, Rule, rule_title};
use crate::section::Section;
use crate::statistics::{Estimate, Friedman, LEVEL, TIE, corrected_t, friedman, holm, mean};
use crate::table::Table;
use crate::words::{capital, count, distinct, fixed, grouped, list, p_value};

/// More bands than this in one panel hide each other.
const MOST_BANDS: usize = 3;

/// The learners on one data set, under one loss and noise, and the rule and costs that they all have.
struct Contest<'a> {
    outcomes: Vec<&'a Outcome>,
    rule: Rule,
    costs: Vec<f64>,
}

/// Two learners of a contest.
struct Pair<'a> {
    outcomes: [&'a Outcome; 2],
    scores: [f64; 2],
    /// Its p-value is adjusted for the other pairs of the contest.
    estimate: Option<Estimate>,
}

impl Pair<'_> {
    fn winner(&self) -> Option<&str> {
        let better = self.outcomes[usize::from(self.scores[1] < self.scores[0])];
        let visible = !better.prints_as_zero(self.scores[0] - self.scores[1]);
        self.estimate
            .filter(|estimate| visible && estimate.p < LEVEL)
            .map(|_| better.setting.learner.as_str())
    }
}

impl<'a> Contest<'a> {
    fn new(outcomes: Vec<&'a Outcome>) -> Option<Self> {
        let first = outcomes.first().filter(|_| outcomes.len() >= 2)?;
        let (rule, costs) = PENALTIES.into_iter().chain([Rule::Mlc]).find_map(|rule| {
            let shared = |&cost: &f64| outcomes.iter().all(|outcome| outcome.mean.at(rule, cost).is_some());
            let costs: Vec<f64> = first.mean.of(rule).iter().map(|point| point.at).filter(shared).collect();
            (!costs.is_empty()).then_some((rule, costs))
        })?;
        Some(Self { outcomes, rule, costs })
    }

    /// The generalised loss, averaged over the shared costs.
    fn score(&self, curves: &Curves) -> Option<f64> {
        let losses = self.costs.iter().map(|&cost| Some(curves.at(self.rule, cost)?.loss));
        mean(losses.collect::<Option<Vec<_>>>()?)
    }

    fn score_of(&self, learner: &str) -> Option<f64> {
        self.score(&self.outcomes.iter().find(|outcome| outcome.setting.learner == learner)?.mean)
    }

    fn pair(&self, a: &'a Outcome, b: &'a Outcome) -> Option<Pair<'a>> {
        let folds = a.folds.iter().filter(|_| a.protocol == b.protocol).filter_map(|(id, fold)| {
            Some((self.score(&fold.result)? - self.score(&b.folds.get(id)?.result)?, fold.ratio))
        });
        let estimate = corrected_t(&folds.collect::<Vec<_>>());
        Some(Pair { outcomes: [a, b], scores: [self.score(&a.mean)?, self.score(&b.mean)?], estimate })
    }

    fn pairs(&self) -> Vec<Pair<'a>> {
        let later = self
            .outcomes
            .iter()
            .enumerate()
            .flat_map(|(at, a)| self.outcomes[at + 1..].iter().map(move |b| (a, b)));
        let mut pairs: Vec<_> = later.filter_map(|(a, b)| self.pair(a, b)).collect();
        let adjusted = holm(&pairs.iter().filter_map(|pair| Some(pair.estimate?.p)).collect::<Vec<_>>());
        for (estimate, p) in pairs.iter_mut().filter_map(|pair| pair.estimate.as_mut()).zip(adjusted) {
            estimate.p = p;
        }
        pairs
    }

    fn panel(&self, results: &Results) -> Panel {
        let first = self.outcomes[0];
        let (x, y) =
            (cost_axis(&self.costs, self.rule == Rule::SEP), Axis::new(first.loss.axis("Generalised")));
        let rule = format!("{}, {}", capital(&first.loss.title()), rule_title(self.rule));
        let mut panel = Panel::new(first.setting.task(), x, y).subtitle(rule);
        for outcome in &self.outcomes {
            let points = outcome.mean.of(self.rule).iter().map(|point| (point.at, outcome.shown(point.loss)));
            let learner = &outcome.setting.learner;
            if outcome.is_prior {
                panel.add(learner, Mark::Guide(points.collect(), Style::ABSTAIN));
                continue;
            }
            let style = Style::series(results.learner_index(learner));
            panel.add(learner, Mark::Series(points.collect(), style));
            if results.bands() && self.outcomes.iter().filter(|it| !it.is_prior).count() <= MOST_BANDS {
                panel.add_band(loss_band(outcome, self.rule), style);
            }
        }
        panel
    }
}

/// The learners across the data sets on which all of them ran, under one loss and noise.
struct Ranking<'a> {
    loss: &'a Loss,
    noise: &'a Noise,
    datasets: usize,
    /// Best first, with their mean ranks.
    learners: Vec<(&'a str, f64)>,
    test: Friedman,
}

impl<'a> Ranking<'a> {
    fn new(contests: &[&Contest<'a>]) -> Option<Self> {
        // With the prior among them, any learners would seem to differ.
        let outcomes = contests.iter().flat_map(|contest| &contest.outcomes).filter(|it| !it.is_prior);
        let everyone = distinct(outcomes.map(|outcome| outcome.setting.learner.as_str()));
        let scores = |learners: &[&str]| -> Vec<Vec<f64>> {
            contests.iter().filter_map(|it| learners.iter().map(|name| it.score_of(name)).collect()).collect()
        };
        // Where learners are limited to some data sets, the largest complete table is that of one contest's learners.
        let fields = contests.iter().map(|contest| {
            everyone.iter().copied().filter(|name| contest.score_of(name).is_some()).collect::<Vec<_>>()
        });
        let common =
            everyone.iter().copied().filter(|name| contests.iter().all(|it| it.score_of(name).is_some()));
        let (names, losses) = [common.collect()]
            .into_iter()
            .chain(fields)
            .map(|names: Vec<&str>| (scores(&names), names))
            .filter(|(losses, names)| losses.len() >= 2 && names.len() >= 2)
            .map(|(losses, names)| (names, losses))
            .max_by_key(|(names, losses)| names.len() * losses.len())?;
        let (test, first) = (friedman(&losses)?, contests[0].outcomes[0]);
        let mut learners: Vec<_> = names.into_iter().zip(test.mean_ranks.iter().copied()).collect();
        learners.sort_by(|a, b| a.1.total_cmp(&b.1));
        Some(Self { loss: &first.loss, noise: &first.setting.noise, datasets: losses.len(), learners, test })
    }

    /// The learners that this rank beats by more than the critical difference, if Friedman's test allows any.
    fn beaten_by(&self, rank: f64) -> Vec<&str> {
        let beaten =
            |(_, other): &&(&str, f64)| self.test.p < LEVEL && other - rank > self.test.critical_difference;
        self.learners.iter().filter(beaten).map(|(name, _)| *name).collect()
    }

    fn panel(&self, results: &Results) -> Panel {
        let y = Axis::named(self.learners.iter().rev().map(|(name, _)| (*name).to_owned()).collect());
        let x = Axis::new("Mean rank (1 is best)").cover([1.0, self.learners.len() as f64]).whole();
        let test = format!("{}, Friedman p {}", count(self.datasets, "data set"), equals(self.test.p));
        let noise = results.noise_title(self.noise);
        let title = capital(&self.loss.title()) + if noise.is_empty() { "" } else { ", " } + &noise;
        let mut panel = Panel::new(title, x, y).subtitle(test);
        let (half, style) = (self.test.critical_difference / 2.0, Style::series(0));
        for (row, &(_, rank)) in self.learners.iter().rev().enumerate() {
            let row = row as f64;
            panel.add("Mean rank", Mark::Series(vec![(rank, row)], style.line(Line::None)));
            let bar = vec![(rank - half, row), (rank + half, row)];
            panel.add("Critical difference", Mark::Series(bar, style.without_markers()));
        }
        panel
    }
}

fn equals(p: f64) -> String {
    let value = p_value(p);
    if value.starts_with('<') { value } else { format!("=\u{a0}{value}") }
}

pub(super) fn section(results: &Results) -> Section {
    let mut section = Section::new(
        "Learners",
        "Learners are compared by their generalised loss under SEP (or the run's first penalty), averaged over the costs \
         that they share.",
    );
    let mut contests = vec![];
    for (_, outcomes) in results.by_loss() {
        let tasks = grouped(outcomes, |outcome| (&outcome.setting.dataset, &outcome.setting.noise));
        contests.extend(tasks.into_iter().filter_map(|(_, outcomes)| Contest::new(outcomes)));
    }
    let curves = contests.iter().filter(|contest| contest.rule != Rule::Mlc);
    let tasks = grouped(curves, |contest| contest.outcomes[0].setting.task());
    let panels: Vec<_> =
        tasks.iter().flat_map(|(_, contests)| contests).map(|it| it.panel(results)).collect();
    let mut caption = "Each learner's generalised loss or measure as the cost rises.".to_owned();
    if results.outcomes.iter().any(|outcome| outcome.is_prior) {
        caption += " The prior leaves a panel where it is far behind.";
    }
    section.add_grid("learners", &caption, &panels, panels.len() / tasks.len().max(1), true);

    let fields =
        grouped(&contests, |contest| (&contest.outcomes[0].loss, &contest.outcomes[0].setting.noise));
    let rankings: Vec<_> = fields.iter().filter_map(|(_, contests)| Ranking::new(contests)).collect();
    for rankings in rankings.chunks(9) {
        let rows = rankings.iter().map(|ranking| ranking.learners.len()).max().unwrap_or(0);
        let columns = if rankings.len() == 4 { 2 } else { 3 };
        let figure = Figure::grid(rankings.iter().map(|ranking| ranking.panel(results)).collect(), columns);
        let caption = "Mean ranks across the data sets. Two learners differ by Nemenyi's test at the 5 % level where \
                       their bars do not overlap.";
        let figure = results.synthetic().into_iter().fold(figure, Figure::note);
        section.add_figure(
            "learner-ranks",
            caption,
            figure.panel_size(210.0, 20.0 * rows.max(4) as f64),
            true,
        );
    }

    let pairs: Vec<_> = contests.iter().flat_map(Contest::pairs).collect();
    if pairs.iter().any(|pair| pair.outcomes[0].protocol != pair.outcomes[1].protocol) {
        let reason = "Learners from runs with different seeds or splits met different folds, so they get no paired test.";
        section.paragraphs.push(reason.to_owned());
    }
    section.add_table(metrics::table(results));
    section.add_table(pairs_table(results, &pairs));
    section.add_table(ranks_table(results, &rankings));
    section.findings.extend(finding(&contests, &pairs, &rankings));
    section
}

fn pairs_table(results: &Results, pairs: &[Pair<'_>]) -> Table {
    let note = "Scores are averaged over the costs. The interval of A's score less B's is \
                from the corrected resampled t-test over the folds, and p is adjusted by Holm's method \
                for the pairs on one data set under one loss.";
    let mut table = Table::new("learner-pairs", "Learners within each data set", note)
        .keys(&["Loss", "Data set", "Noise", "A", "B"])
        .numbers("Score", &["A", "B"])
        .numbers("", &["A − B", "95 % interval", "p"])
        .keys(&["Better"]);
    for pair in pairs {
        let [a, b] = pair.outcomes;
        let [dataset, learner, noise] = results.key(&a.setting);
        let loss = a.loss.heading();
        let test = [
            a.change_cell(pair.scores[0] - pair.scores[1]),
            a.interval_cell(pair.estimate),
            pair.estimate.map_or(String::new(), |estimate| p_value(estimate.p)),
            pair.estimate.map_or("", |_| pair.winner().unwrap_or("neither")).to_owned(),
        ];
        let scores = pair.scores.map(|score| a.cell(Some(score)));
        table.push(&[&[loss, dataset, noise, learner, b.setting.learner.clone()], &scores, &test]);
    }
    table
}

fn ranks_table(results: &Results, rankings: &[Ranking<'_>]) -> Table {
    let note = "Friedman's test over the data sets on which all the learners listed ran, and Nemenyi's critical \
                difference (CD) of mean ranks at the 5 % level. With few data sets the p-value is rough, and little \
                can be shown.";
    let note = results.synthetic().map_or(note.to_owned(), |warning| format!("{note} {warning}"));
    let mut table = Table::new("learner-ranks", "Learners across the data sets", note)
        .keys(&["Loss", "Noise", "Learner"])
        .numbers("", &["Mean rank", "Data sets", "χ²", "p", "CD"])
        .prose("Better than");
    for ranking in rankings {
        let test = &ranking.test;
        let mut cells = [
            ranking.datasets.to_string(),
            fixed(test.statistic, 2),
            p_value(test.p),
            fixed(test.critical_difference, 2),
        ];
        for &(learner, rank) in &ranking.learners {
            let keys =
                [capital(&ranking.loss.title()), results.noise_title(ranking.noise), learner.to_owned()];
            table.push(&[
                &keys,
                &[fixed(rank, 2)],
                &std::mem::take(&mut cells),
                &[list(ranking.beaten_by(rank))],
            ]);
        }
    }
    table
}

fn finding(contests: &[Contest<'_>], pairs: &[Pair<'_>], rankings: &[Ranking<'_>]) -> Option<String> {
    let best = contests.iter().filter_map(|contest| {
        let scored =
            contest.outcomes.iter().filter_map(|it| Some((&it.setting.learner, contest.score(&it.mean)?)));
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| a.1.total_cmp(&b.1));
        (scored.get(1)?.1 - scored[0].1 > TIE).then_some(scored[0].0)
    });
    let (learner, wins) =
        grouped(best, |learner| *learner).into_iter().rev().max_by_key(|(_, wins)| wins.len())?;
    let mut sentence = format!(
        "{learner} has the lowest generalised loss most often, in {} of {} of data set and loss",
        wins.len(),
        count(contests.len(), "combination"),
    );
    let learned = || pairs.iter().filter(|pair| !pair.outcomes.iter().any(|it| it.is_prior));
    let tested = learned().filter(|pair| pair.estimate.is_some()).count();
    if tested > 0 {
        let clear = learned().filter_map(Pair::winner).count();
        sentence +=
            &format!("; the folds tell two learners apart in {clear} of {}", count(tested, "paired test"));
    }
    if !rankings.is_empty() {
        let clear = rankings.iter().filter(|ranking| ranking.test.p < LEVEL).count();
        sentence += &format!(
            "; Friedman's test finds a difference in {clear} of {}",
            count(rankings.len(), "ranking")
        );
    }
    Some(sentence + ".")
}
