//! The field's standard table: data sets by methods, with mean ± sd, the best in bold, marks against a control, and
//! mean ranks.

use crate::plot::RankDiagram;
use crate::results::{Outcome, Results};
use crate::section::Section;
use crate::statistics::{Estimate, Friedman, LEVEL, Sample, TIE, friedman, mean_ranks};
use crate::table::Table;
use crate::words::{capital, counted, distinct, fixed, grouped, list, p_value};

/// With more ranked methods than this, the table is continued in another.
const MAX_METHODS: usize = 6;

/// One method's loss on one data set.
pub(super) struct Entry<'a> {
    pub(super) method: String,
    pub(super) outcome: &'a Outcome,
    pub(super) loss: &'a Sample,
    /// A baseline or a yardstick is shown, but takes no rank.
    pub(super) is_ranked: bool,
}

impl Entry<'_> {
    /// Methods that met different folds get no interval.
    pub(super) fn lead(&self, other: &Self) -> Estimate {
        let loss = &self.outcome.loss;
        if self.outcome.protocol == other.outcome.protocol {
            loss.lead(self.loss, other.loss)
        } else {
            Estimate::untested(loss.scaled(other.loss.mean() - self.loss.mean()))
        }
    }
}

/// Methods on data sets, under conditions that the keys name.
pub(super) struct Comparison<'a> {
    pub(super) keys: Vec<String>,
    pub(super) entries: Vec<Entry<'a>>,
}

/// The losses of at least two methods on the data sets on which all of them ran.
pub(super) struct Ranking<'a> {
    /// The methods with their mean ranks, best first.
    pub(super) methods: Vec<(&'a str, f64)>,
    pub(super) losses: Vec<Vec<f64>>,
}

impl<'a> Comparison<'a> {
    pub(super) fn datasets(&self) -> Vec<(&str, Vec<&Entry<'a>>)> {
        grouped(&self.entries, |entry| entry.outcome.setting.dataset.as_str())
    }

    /// Where some methods are limited to some data sets, this is the largest complete table that one data set's
    /// methods give.
    pub(super) fn ranking(&self) -> Option<Ranking<'_>> {
        let datasets = self.datasets();
        let rankings = datasets.iter().map(|(_, entries)| {
            let names: Vec<&str> =
                entries.iter().filter(|it| it.is_ranked).map(|it| it.method.as_str()).collect();
            let row = |(_, entries): &(&str, Vec<&Entry>)| {
                names.iter().map(|name| Some(find(entries, name)?.loss.mean())).collect()
            };
            let losses: Vec<Vec<f64>> = datasets.iter().filter_map(row).collect();
            let mut methods: Vec<_> = names.into_iter().zip(mean_ranks(&losses)).collect();
            methods.sort_by(|a, b| a.1.total_cmp(&b.1));
            Ranking { methods, losses }
        });
        rankings.filter(|it| it.methods.len() >= 2).max_by_key(|it| it.methods.len() * it.losses.len())
    }
}

pub(super) fn find<'a, 'b>(entries: &[&'a Entry<'b>], method: &str) -> Option<&'a Entry<'b>> {
    entries.iter().copied().find(|entry| entry.method == method)
}

pub(super) fn tables(
    results: &Results,
    [name, title, note]: [&str; 3],
    keys: &[&str],
    comparisons: &[Comparison<'_>],
) -> Vec<Table> {
    let methods = distinct(comparisons.iter().flat_map(|it| &it.entries).map(|it| it.method.as_str()));
    let control = results.control.as_deref().filter(|control| methods.contains(control));
    let marks = control.map(|control| {
        format!(" • is better than {control} and ◦ worse, by a paired 95\u{a0}% interval on that data set.")
    });
    let has_folds = comparisons.iter().flat_map(|it| &it.entries).any(|entry| entry.loss.sd().is_some());
    let cells =
        if has_folds { "Mean ± standard deviation over the folds, with the best" } else { "The best is" };
    let (marks, synthetic) = (marks.unwrap_or_default(), results.synthetic().unwrap_or_default());
    let note = format!("{note} {cells} in bold.{marks} {synthetic}");
    let table = |methods: &[&str]| {
        let mut table =
            Table::new(name, title, &note).keys(keys).keys(&["Data set"]).numbers("", methods).shown();
        for comparison in comparisons {
            for (dataset, entries) in comparison.datasets() {
                let own = || methods.iter().map(|method| find(&entries, method));
                let control = control.and_then(|control| find(&entries, control));
                let cells: Vec<_> =
                    own().map(|entry| entry.map_or(String::new(), |it| cell(it, control))).collect();
                let row = table.push(&[&comparison.keys, &[dataset.to_owned()], &cells]);
                let ranked = entries.iter().filter(|it| it.is_ranked);
                let best = ranked.map(|it| it.loss.mean()).fold(f64::INFINITY, f64::min);
                for (cell, entry) in row[keys.len() + 1..].iter_mut().zip(own()) {
                    cell.bold = entry.is_some_and(|it| it.is_ranked && it.loss.mean() <= best + TIE);
                }
            }
            if let Some(ranking) = comparison.ranking().filter(|it| it.losses.len() >= 2) {
                let rank = |method: &&str| {
                    ranking.methods.iter().find(|it| it.0 == *method).map(|it| fixed(it.1, 2))
                };
                let ranks: Vec<_> = methods.iter().map(|method| rank(method).unwrap_or_default()).collect();
                table.push(&[&comparison.keys, &["Mean rank".to_owned()], &ranks]);
            }
        }
        table
    };
    let entries = comparisons.iter().flat_map(|it| &it.entries);
    let unranked = distinct(entries.filter(|it| !it.is_ranked).map(|it| &it.method)).len();
    // The marks refer to the control, so every part shows it.
    let with_control = |part: &[&str]| table(&distinct(part.iter().copied().chain(control)));
    methods.chunks(MAX_METHODS + unranked).map(with_control).collect()
}

fn cell(entry: &Entry<'_>, control: Option<&Entry<'_>>) -> String {
    let loss = &entry.outcome.loss;
    let mark = control.and_then(|control| entry.lead(control).winner("•\u{a0}", "◦\u{a0}"));
    mark.unwrap_or_default().to_owned() + &loss.format_with_sd(entry.loss.mean(), entry.loss.sd())
}

/// Friedman's test and Demšar's diagram of the methods, each of which is a `noun`. `keys` are the titles of the
/// comparisons' keys after the loss.
pub(super) fn add_ranks(
    section: &mut Section,
    results: &Results,
    noun: &str,
    keys: &[&str],
    comparisons: &[Comparison<'_>],
) {
    let note = format!(
        "Friedman's test over the data sets on which all the {noun}s listed ran, and Nemenyi's critical difference \
         (CD) of mean ranks at the 5 % level. With few data sets the p-value is rough, and little can be shown. {}",
        results.synthetic().unwrap_or_default()
    );
    let name = format!("{noun}-ranks");
    let mut table = Table::new(&name, capital(&format!("{noun}s across the data sets")), note)
        .keys(&["Loss"])
        .keys(keys)
        .keys(&[&capital(noun)])
        .numbers("", &["Mean rank", "Data sets", "χ²", "p", "CD"])
        .prose("Better than");
    let mut diagrams = Vec::new();
    for comparison in comparisons {
        let Some(ranking) = comparison.ranking() else { continue };
        let Some(Friedman { statistic, p, critical_difference }) = friedman(&ranking.losses) else {
            continue;
        };
        let keys = [&[capital(&comparison.entries[0].outcome.loss.title())], &comparison.keys[1..]].concat();
        let datasets = ranking.losses.len();
        let mut test = [datasets.to_string(), fixed(statistic, 2), p_value(p), fixed(critical_difference, 2)];
        for &(method, rank) in &ranking.methods {
            let beaten =
                ranking.methods.iter().filter(|other| p < LEVEL && other.1 - rank > critical_difference);
            let beaten = list(beaten.map(|other| other.0));
            table.push(&[&keys, &[method.to_owned(), fixed(rank, 2)], &std::mem::take(&mut test), &[beaten]]);
        }
        let p = if p_value(p).starts_with('<') { p_value(p) } else { format!("= {}", p_value(p)) };
        let (keys, datasets) = (keys.join(", "), counted(datasets, "data set"));
        let title = format!("{}: {datasets}, Friedman's p {p}", keys.trim_end_matches(", "));
        let mean_ranks = ranking.methods.iter().map(|&(method, rank)| (method.to_owned(), rank)).collect();
        diagrams.push(RankDiagram { title, mean_ranks, critical_difference });
    }
    section.add_tables([table]);
    let caption = format!(
        "Mean ranks across the data sets, where 1 is best. A bar joins {noun}s that Nemenyi's test cannot tell apart \
         at the 5 % level."
    );
    section.add_figure(&name, &caption, results.synthetic().as_slice(), |it| {
        RankDiagram::lay_out(&diagrams, it)
    });
}
