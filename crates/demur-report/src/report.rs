//! Assembles the sections into named files.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use crate::notices::notices;
use crate::plot::{Picture, Width};
use crate::results::{Results, read_folders};
use crate::section::{Chart, Section};
use crate::words::{distinct, printable};
use crate::{Error, page, sections};

const MAX_FINDINGS: usize = 5;

/// Which figures a report has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Figures {
    /// Each figure as SVG, PNG and PDF, with its numbers as CSV.
    #[default]
    All,
    /// SVG and CSV alone, which is much quicker.
    Svg,
    /// None, in the page either.
    None,
}

/// How to make a report.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The figures to draw.
    pub figures: Figures,
    /// Their width, in place of the config's.
    pub width: Option<Width>,
    /// The learner or rule that the others are tested against, in place of the config's.
    pub control: Option<String>,
}

/// One file of a report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// `report.html`, `figures/NAME.svg`, `.png`, `.pdf` or `.csv`, or `tables/NAME.md` or `.tex`. A name has
    /// only small ASCII letters, digits and hyphens, and no two files share a path.
    pub path: String,
    /// The contents.
    pub bytes: Vec<u8>,
}

/// Everything made from the result tables. The same tables give the same bytes, but for the PDFs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// What a reader must know before the findings: failed jobs, skipped or synthetic data, and the like.
    pub notices: Vec<String>,
    /// The results in five sentences or fewer. Where the run has frontiers, the first two compare the penalties.
    pub findings: Vec<String>,
    /// The figures, the tables, and last the page.
    pub files: Vec<File>,
}

impl Report {
    /// Reports on the runs in these folders. Where two hold the same setting, each keeps its own results, under
    /// a name that includes the folder's.
    pub fn from_folders(
        folders: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut results =
            read_folders(&Vec::from_iter(folders.into_iter().map(|it| it.as_ref().to_owned())))?;
        choose_control(&mut results, options)?;
        let width = match (options.width, results.option("width").as_str()) {
            (None, Some(configured)) => configured.parse()?,
            (given, _) => given.unwrap_or_default(),
        };
        let notices = notices(&results);
        let mut sections = sections::all(&results, (options.figures != Figures::None).then_some(width));
        let findings = sections.iter().flat_map(|section| &section.findings).take(MAX_FINDINGS);
        let findings: Vec<_> = findings.map(|finding| printable(finding)).collect();

        let (mut names, mut charts) =
            (HashSet::new(), Vec::from_iter(sections.iter_mut().flat_map(|it| &mut it.charts)));
        charts.iter_mut().for_each(|chart| chart.name = unique(&chart.name, &mut names));
        let drawn: Result<Vec<_>, Error> =
            charts.into_par_iter().map(|chart| draw(chart, options.figures)).collect();
        let mut files: Vec<File> = drawn?.into_iter().flatten().collect();
        files.extend(table_files(&mut sections, &notices));
        sections.retain(|section| !section.charts.is_empty() || !section.tables.is_empty());
        let html = page::render(&results, &notices, &findings, &sections)?;
        files.push(File { path: "report.html".to_owned(), bytes: html.into_bytes() });
        Ok(Self { notices, findings, files })
    }
}

/// A config's control may have failed to train, which must not cost the run its report.
fn choose_control(results: &mut Results, options: &Options) -> Result<(), Error> {
    let Some(control) = options.control.as_deref().or(results.option("control").as_str()) else {
        return Ok(());
    };
    let learners = results.outcomes.iter().map(|outcome| outcome.setting.learner.clone());
    let rules = results.outcomes.iter().flat_map(|outcome| &outcome.areas).map(|area| area.0.to_string());
    let (control, known) = (control.to_owned(), distinct(learners.chain(rules)));
    if known.contains(&control) {
        results.control = Some(control);
    } else if options.control.is_some() {
        let known = known.join(", ");
        return Err(Error::new(format!(
            "the control {control:?} is not among the results; choose one of {known}"
        )));
    } else {
        let remark = format!("The control {control} has no results, so nothing is tested against it.");
        results.remarks.push(remark);
    }
    Ok(())
}

fn draw(chart: &mut Chart, figures: Figures) -> Result<Vec<File>, Error> {
    chart.svg = chart.canvas.svg()?;
    let file = |kind: &str, bytes| File { path: format!("figures/{}.{kind}", chart.name), bytes };
    let mut files = vec![file("svg", chart.svg.clone().into()), file("csv", chart.canvas.csv().into())];
    if figures == Figures::All {
        let picture = Picture::new(&chart.svg)?;
        files.extend([file("png", picture.png()?), file("pdf", picture.pdf()?)]);
    }
    Ok(files)
}

fn table_files(sections: &mut [Section], notices: &[String]) -> Vec<File> {
    let file =
        |name: &str, kind, text: String| File { path: format!("tables/{name}.{kind}"), bytes: text.into() };
    let (mut names, mut files) = (HashSet::new(), Vec::new());
    for section in sections {
        files.extend(section.document.map(|name| file(name, "md", section.markdown(notices))));
        for table in section.tables.iter_mut().filter(|table| !table.name.is_empty()) {
            table.name = unique(&table.name, &mut names);
            files.push(file(&table.name, "md", table.markdown()));
            files.push(file(&table.name, "tex", table.latex()));
        }
    }
    files
}

/// Numbers the later of equal names: the pages of one figure, or losses whose names differ only in punctuation.
fn unique(stem: &str, taken: &mut HashSet<String>) -> String {
    let (mut name, mut number) = (stem.to_owned(), 1);
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    name
}
