//! Assembles the sections into named files.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use crate::notices::notices;
use crate::plot::Picture;
use crate::results::Results;
use crate::section::Section;
use crate::words::printable;
use crate::{Error, page, sections};

/// Which figures a report has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figures {
    /// Each figure as SVG, PNG and PDF.
    #[default]
    All,
    /// SVG alone, which is much quicker.
    Svg,
    /// None, in the page either.
    None,
}

/// How to make a report.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    figures: Figures,
}

impl Options {
    /// Chooses the figures to draw.
    pub fn figures(mut self, figures: Figures) -> Self {
        self.figures = figures;
        self
    }
}

/// One file of a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct File {
    /// `report.html`, `figures/NAME.svg`, `.png` or `.pdf`, or `tables/NAME.md` or `.tex`. A name has
    /// only small ASCII letters, digits and hyphens, and no two files share a path.
    pub path: String,
    /// The contents.
    pub bytes: Vec<u8>,
}

/// Everything made from the result tables. The same tables give the same bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// What a reader must know before the findings: failed jobs, skipped or synthetic data, and the like.
    pub notices: Vec<String>,
    /// The results in a few sentences. Where the run has frontiers, the first is the advice on which penalty to use.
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
        let folders: Vec<_> = folders.into_iter().map(|folder| folder.as_ref().to_owned()).collect();
        let results = Results::read(&folders)?;
        let mut sections = sections::all(&results);
        if options.figures == Figures::None {
            sections.iter_mut().for_each(|section| section.charts.clear());
        }
        make_unique(sections.iter_mut().flat_map(|section| &mut section.charts).map(|chart| &mut chart.name));
        make_unique(sections.iter_mut().flat_map(|section| &mut section.tables).map(|table| &mut table.name));

        let charts: Vec<_> = sections.iter().flat_map(|section| &section.charts).collect();
        let svgs = charts.par_iter().map(|chart| chart.figure.svg()).collect::<Result<Vec<_>, _>>()?;

        let notices = notices(&results);
        let findings: Vec<_> = sections
            .iter()
            .flat_map(|it| it.answer.iter().chain(&it.findings))
            .map(|it| printable(it))
            .collect();
        let html = page::render(&results, &notices, &sections, &svgs)?;

        let drawn =
            charts.par_iter().zip(svgs).map(|(chart, svg)| figure_files(&chart.name, svg, options.figures));
        let mut files: Vec<File> = drawn.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        files.extend(sections.iter().flat_map(table_files));
        files.push(File { path: "report.html".to_owned(), bytes: html.into_bytes() });
        Ok(Self { notices, findings, files })
    }
}

fn figure_files(name: &str, svg: String, figures: Figures) -> Result<Vec<File>, Error> {
    let file = |kind: &str, bytes| File { path: format!("figures/{name}.{kind}"), bytes };
    if figures != Figures::All {
        return Ok(vec![file("svg", svg.into_bytes())]);
    }
    let picture = Picture::new(&svg)?;
    Ok(vec![file("svg", svg.into_bytes()), file("png", picture.png()?), file("pdf", picture.pdf()?)])
}

fn table_files(section: &Section) -> Vec<File> {
    let file = |name: &str, kind: &str, text: String| File {
        path: format!("tables/{name}.{kind}"),
        bytes: text.into(),
    };
    let tables = section.tables.iter();
    match section.document {
        Some(name) => vec![file(name, "md", section.markdown())],
        None => tables
            .flat_map(|t| [file(&t.name, "md", t.markdown()), file(&t.name, "tex", t.latex())])
            .collect(),
    }
}

/// Numbers the later of equal names: the pages of one figure, or losses whose names differ only in punctuation.
fn make_unique<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut taken = HashSet::new();
    for name in names {
        let (stem, mut number) = (name.clone(), 1);
        while !taken.insert(name.clone()) {
            number += 1;
            *name = format!("{stem}-{number}");
        }
    }
}
