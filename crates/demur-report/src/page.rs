//! `report.html`: one page that needs no other file and runs no script.

use minijinja::{Environment, Value, context};

use crate::Error;
use crate::results::{Results, Run};
use crate::section::{Chart, Section};
use crate::table::{Kind, Table};
use crate::words::{count, distinct, fixed, grouped, list, printable, slug};

/// A longer table starts folded.
const OPEN_ROWS: usize = 24;
/// Further notices are folded, so that the answer stays on the first screen.
const OPEN_NOTICES: usize = 4;

/// `svgs` are the sections' charts, in order.
pub(crate) fn render(
    results: &Results,
    notices: &[String],
    sections: &[Section],
    svgs: &[String],
) -> Result<String, Error> {
    let mut svgs = svgs.iter();
    let (mut opening, mut others) = (Vec::new(), Vec::new());
    for section in sections {
        let (mut charts, mut folded) = (Vec::new(), Vec::new());
        for (it, svg) in section.charts.iter().zip(&mut svgs) {
            if it.folded {
                folded.push(chart(it, svg));
            } else {
                charts.push(chart(it, svg));
            }
        }
        let drawn = context! {
            id => slug(section.title),
            title => section.title,
            answer => section.answer.as_deref().map(printable),
            paragraphs => strings(&section.paragraphs),
            charts => charts,
            folded => folded,
            tables => section.tables.iter().map(|it| table(it, section.document)).collect::<Vec<_>>(),
        };
        if section.answer.is_some() {
            opening.push(drawn);
        } else {
            others.push(drawn);
        }
    }
    let findings: Vec<_> = sections.iter().flat_map(|section| &section.findings).collect();
    let (first_notices, more_notices) = notices.split_at(notices.len().min(OPEN_NOTICES));
    let titles = distinct(results.runs.iter().filter_map(Run::title));
    let config = |run: &Run| {
        let text =
            serde_json::to_string_pretty(&run.record.config).ok().filter(|_| !run.record.config.is_null())?;
        Some(context! { name => printable(&run.name), text => text })
    };
    let page = context! {
        title => if titles.is_empty() { "Abstention report".to_owned() } else { printable(&titles.join(" · ")) },
        scope => printable(&scope(results)),
        notices => strings(first_notices),
        more_notices => strings(more_notices),
        opening => opening,
        findings => strings(&findings),
        sections => others,
        provenance => provenance(results).iter().map(|it| table(it, Some(""))).collect::<Vec<_>>(),
        configs => results.runs.iter().filter_map(config).collect::<Vec<_>>(),
    };
    // The template's name makes minijinja escape every value for HTML.
    Environment::new().render_named_str("page.html", include_str!("page.html"), page).map_err(Error::drawing)
}

fn strings<S: AsRef<str>>(texts: &[S]) -> Vec<Value> {
    texts.iter().map(|text| Value::from(printable(text.as_ref()))).collect()
}

fn chart(chart: &Chart, svg: &str) -> Value {
    // Plotters has escaped the names in it.
    let svg = Value::from_safe_string(svg.to_owned());
    context! { name => chart.name.as_str(), caption => chart.caption.as_str(), svg => svg }
}

/// `document` is the file that holds the table if it has none of its own, or empty for none at all.
fn table(table: &Table, document: Option<&str>) -> Value {
    let class = |kind| match kind {
        Kind::Key => "key",
        Kind::Number => "",
        Kind::Prose => "prose",
    };
    let columns =
        table.columns.iter().map(|it| context! { title => it.title.as_str(), class => class(it.kind) });
    let groups = table.groups().into_iter().map(|(title, span)| context! { title => title, span => span });
    context! {
        title => table.title.as_str(),
        note => table.note.as_str(),
        name => if document.is_none() { table.name.as_str() } else { "" },
        open => table.shown && table.rows.len() <= OPEN_ROWS,
        groups => groups.collect::<Vec<_>>(),
        columns => columns.collect::<Vec<_>>(),
        rows => table.printed_rows().iter().map(|row| Value::from(strings(row))).collect::<Vec<_>>(),
    }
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
    let number = |value: Option<usize>| value.map_or(String::new(), |value| value.to_string());
    let mut runs = Table::new("runs", "Runs", "")
        .keys(&["Folder", "demur", "Platform", "Split"])
        .numbers("", &["Folds", "Repeats", "Seed", "Jobs", "Threads", "Training (s)", "Scoring (s)"]);
    let mut failures = Table::new("failures", "Failed jobs", "").prose("Jobs").prose("Error").shown();
    for run in &results.runs {
        let (validation, timings) = (&run.record.config["validation"], &run.record.timings);
        let names = [
            &run.name,
            &run.record.demur,
            &run.record.platform,
            validation["split"].as_str().unwrap_or_default(),
        ]
        .map(str::to_owned);
        let jobs = Some(run.record.jobs.len()).filter(|&jobs| jobs > 0);
        let plan = [&validation["folds"], &validation["repeats"], &run.record.config["seed"]]
            .map(|it| it.as_u64().map_or(String::new(), |it| it.to_string()));
        let seconds = [timings.training_seconds, timings.scoring_seconds];
        let seconds = seconds.map(|seconds| seconds.map_or(String::new(), |seconds| fixed(seconds, 1)));
        runs.push(&[&names, &plan, &[jobs, timings.threads].map(number), &seconds]);
        for (error, jobs) in grouped(&run.record.failures, |failure| &failure.error) {
            failures.push(&[&[
                jobs.iter().map(|it| it.job.as_str()).collect::<Vec<_>>().join("; "),
                error.clone(),
            ]]);
        }
    }
    let mut datasets = Table::new("datasets", "Data sets", "")
        .keys(&["Data set"])
        .numbers("", &["Rows", "Features", "Labels"])
        .prose("Checksum");
    for (_, same) in
        grouped(results.runs.iter().flat_map(|run| &run.record.datasets), |dataset| &dataset.name)
    {
        let dataset = same[0];
        let name = format!("{}{}", dataset.name, if dataset.synthetic { " (synthetic)" } else { "" });
        let sizes = [dataset.rows, dataset.features, dataset.labels].map(number);
        datasets.push(&[&[name], &sizes, std::slice::from_ref(&dataset.checksum)]);
    }
    let mut tables = vec![failures, runs, datasets];
    tables.iter_mut().for_each(Table::prune);
    tables.retain(|table| !table.rows.is_empty());
    tables
}
