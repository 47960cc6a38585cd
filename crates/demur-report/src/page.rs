//! `report.html`: one page that needs no other file and runs no script.

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use crate::Error;
use crate::results::{Results, Run};
use crate::section::Section;
use crate::table::Table;
use crate::words::{count, distinct, grouped, list, printable, slug};

/// One page of a figure.
pub(crate) struct Drawing {
    /// The index of its section.
    pub(crate) section: usize,
    pub(crate) name: String,
    pub(crate) caption: String,
    pub(crate) svg: String,
}

pub(crate) fn render(
    results: &Results,
    notices: &[String],
    findings: &[String],
    sections: &[Section],
    drawings: &[Drawing],
) -> Result<String, Error> {
    let section = |(index, section): (usize, &Section)| {
        let charts: Vec<_> = drawings
            .iter()
            .filter(|it| it.section == index)
            .map(|it| chart(&it.name, &it.caption, it.svg.clone()))
            .collect();
        (!charts.is_empty() || !section.tables.is_empty()).then(|| {
            context! {
                id => slug(section.title),
                title => section.title,
                paragraphs => strings(&section.paragraphs),
                charts => charts,
                tables => section.tables.iter().map(table).collect::<Vec<_>>(),
            }
        })
    };
    let titles = distinct(results.runs.iter().filter_map(|run| run.option("title").as_str()));
    let config = |run: &Run| {
        let text =
            serde_json::to_string_pretty(&run.record.config).ok().filter(|_| !run.record.config.is_null())?;
        Some(context! { name => printable(&run.name), text => text })
    };
    fill(context! {
        title => if titles.is_empty() { "Abstention report".to_owned() } else { printable(&titles.join(" · ")) },
        scope => printable(&scope(results)),
        notices => strings(notices),
        findings => strings(findings),
        sections => sections.iter().enumerate().filter_map(section).collect::<Vec<_>>(),
        provenance => provenance(results).iter().map(table).collect::<Vec<_>>(),
        configs => results.runs.iter().filter_map(config).collect::<Vec<_>>(),
    })
}

pub(crate) fn fill(page: Value) -> Result<String, Error> {
    // The template's name makes minijinja escape every value for HTML.
    Environment::new().render_named_str("page.html", include_str!("page.html"), page).map_err(Error::drawing)
}

pub(crate) fn chart(name: &str, caption: &str, svg: String) -> Value {
    // Plotters has escaped the names in it.
    context! { name => name, caption => printable(caption), svg => Value::from_safe_string(svg) }
}

pub(crate) fn strings(texts: &[String]) -> Vec<Value> {
    texts.iter().map(|text| Value::from(printable(text))).collect()
}

pub(crate) fn table(table: &Table) -> Value {
    context! { groups => Serde(table.groups()), rows => Serde(table.printed_rows()), ..Value::from(Serde(table)) }
}

/// "br+lr and ecc+lr on 6 data sets".
fn scope(results: &Results) -> String {
    let named = |names: Vec<&String>, noun: &str| {
        if names.len() <= 4 { list(names) } else { count(names.len(), noun) }
    };
    let datasets = named(distinct(results.settings().map(|setting| &setting.dataset)), "data set");
    let learners = named(distinct(results.settings().map(|setting| &setting.learner)), "learner");
    if datasets.is_empty() { String::new() } else { format!("{learners} on {datasets}") }
}

fn provenance(results: &Results) -> Vec<Table> {
    let mut failures = Table::new("", "Failed jobs", "").prose("Jobs").prose("Error").shown();
    let mut runs = Table::new("", "Runs", "").keys(&["Folder", "demur"]).prose("Platform");
    for Run { name, record } in &results.runs {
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
    for dataset in distinct(results.runs.iter().flat_map(|run| &run.record.datasets)) {
        let name = format!("{}{}", dataset.name, if dataset.synthetic { " (synthetic)" } else { "" });
        let sizes = [dataset.rows, dataset.features, dataset.labels];
        let sizes = sizes.map(|size| size.map_or(String::new(), |size| size.to_string()));
        datasets.push(&[&[name], &sizes, std::slice::from_ref(&dataset.checksum)]);
    }
    [failures, runs, datasets].into_iter().filter_map(Table::pruned).collect()
}
