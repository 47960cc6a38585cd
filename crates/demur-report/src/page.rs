//! `report.html`: one page that needs no other file and runs no script.

use minijinja::value::Serde;
use minijinja::{Environment, Value, context, escape_formatter};

use crate::Error;
use crate::results::{Results, Run};
use crate::section::Section;
use crate::table::Table;
use crate::words::{counted, distinct, grouped, list, printable, slug};

pub(crate) fn render(
    results: &Results,
    notices: &[String],
    findings: &[String],
    sections: &[Section],
) -> Result<String, Error> {
    let titles = distinct(results.runs.iter().filter_map(|run| run.option("title").as_str()));
    let title = if titles.is_empty() { "Abstention report".to_owned() } else { titles.join(" · ") };
    fill([&title, &scope(results)], notices, findings, sections, &results.runs)
}

pub(crate) fn fill(
    [title, scope]: [&str; 2],
    notices: &[String],
    findings: &[String],
    sections: &[Section],
    runs: &[Run],
) -> Result<String, Error> {
    let tables = |tables: &[Table]| {
        let table = |it: &Table| {
            context! { groups => Serde(it.groups()), rows => Serde(it.printed_rows()), ..Value::from(Serde(it)) }
        };
        Vec::from_iter(tables.iter().map(table))
    };
    let sections = sections.iter().map(|it| {
        let (title, paragraphs, charts) = (&it.title, Serde(&it.paragraphs), Serde(&it.charts));
        context! { id => slug(title), title, paragraphs, charts, tables => tables(&it.tables) }
    });
    let configs = runs.iter().filter(|run| !run.record.config.is_null());
    let configs =
        configs.map(|run| context! { name => &run.name, text => format!("{:#}", run.record.config) });
    let page = context! {
        title,
        scope,
        notices => Serde(notices),
        findings => Serde(findings),
        sections => Vec::from_iter(sections),
        provenance => tables(&provenance(runs)),
        configs => Vec::from_iter(configs),
    };
    let mut environment = Environment::new();
    environment.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => escape_formatter(out, state, &printable(text).into()),
        None => escape_formatter(out, state, value),
    });
    // The template's name makes minijinja escape every value for HTML. Plotters has escaped the names in the figures.
    environment.render_named_str("page.html", include_str!("page.html"), page).map_err(Error::drawing)
}

/// "br+lr and ecc+lr on 6 data sets".
fn scope(results: &Results) -> String {
    let named = |names: Vec<&String>, noun: &str| {
        if names.len() <= 4 { list(names) } else { counted(names.len(), noun) }
    };
    let datasets = named(distinct(results.settings().map(|setting| &setting.dataset)), "data set");
    let learners = named(distinct(results.settings().map(|setting| &setting.learner)), "learner");
    if datasets.is_empty() { String::new() } else { format!("{learners} on {datasets}") }
}

fn provenance(all: &[Run]) -> Vec<Table> {
    let mut failures = Table::new("", "Failed jobs", "").prose("Jobs").prose("Error").shown();
    let mut runs = Table::new("", "Runs", "").keys(&["Folder", "demur"]).prose("Platform");
    for Run { name, record } in all {
        runs.push(&[&[name, &record.demur, &record.platform].map(String::clone)]);
        for (error, jobs) in grouped(&record.failures, |failure| &failure.error) {
            let jobs: Vec<_> = jobs.iter().map(|it| it.job.as_str()).collect();
            failures.push(&[&[jobs.join("; "), error.clone()]]);
        }
    }
    let mut datasets = Table::new("", "Data sets", "")
        .keys(&["Data set"])
        .numbers("", &["Rows", "Features", "Labels"])
        .prose("Checksum");
    for dataset in distinct(all.iter().flat_map(|run| &run.record.datasets)) {
        let name = format!("{}{}", dataset.name, if dataset.synthetic { " (synthetic)" } else { "" });
        let sizes = [dataset.rows, dataset.features, dataset.labels];
        let sizes = sizes.map(|size| size.map_or(String::new(), |size| size.to_string()));
        datasets.push(&[&[name], &sizes, std::slice::from_ref(&dataset.checksum)]);
    }
    [failures, runs, datasets].into_iter().filter_map(Table::pruned).collect()
}
