//! Assembles the sections into named files.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use crate::notices::notices;
use crate::results::Results;
use crate::section::Section;
use crate::words::printable;
use crate::{Error, page, sections};

/// Which figures a report has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figures {
    /// Each figure as SVG and PNG.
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
    /// `report.html`, `figures/NAME.svg`, `figures/NAME.png`, `tables/NAME.md` or `tables/NAME.tex`. A name has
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
    /// The results in a few sentences.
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
        let drawn = charts.par_iter().map(|chart| {
            let png = (options.figures == Figures::All).then(|| chart.figure.png()).transpose()?;
            Ok((chart.figure.svg()?, png))
        });
        let (svgs, pngs): (Vec<String>, Vec<_>) = drawn.collect::<Result<_, Error>>()?;

        let notices = notices(&results);
        let findings: Vec<_> =
            sections.iter().flat_map(|section| &section.findings).map(|s| printable(s)).collect();
        let html = page::render(&results, &notices, &findings, &sections, &svgs)?;

        let mut files = vec![];
        for ((chart, svg), png) in charts.iter().zip(svgs).zip(pngs) {
            files.push(File { path: format!("figures/{}.svg", chart.name), bytes: svg.into_bytes() });
            files.extend(png.map(|bytes| File { path: format!("figures/{}.png", chart.name), bytes }));
        }
        files.extend(sections.iter().flat_map(table_files));
        files.push(File { path: "report.html".to_owned(), bytes: html.into_bytes() });
        Ok(Self { notices, findings, files })
    }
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
