//! One part of a report: its findings, figures and tables.

use crate::plot::{Canvas, Grid, Panel, RankDiagram, Width};
use crate::table::{Table, markdown_paragraph};

pub(crate) enum Figure {
    Grid(Grid),
    Ranks(Vec<RankDiagram>),
}

pub(crate) struct Chart {
    pub(crate) name: String,
    pub(crate) caption: String,
    figure: Figure,
    /// Sentences that must not be parted from the picture.
    pub(crate) notes: Vec<String>,
}

impl Chart {
    /// As many pages as the figure needs, which is none if it is empty.
    pub(crate) fn lay_out(&self, width: Width) -> Vec<Canvas> {
        let mut pages = match &self.figure {
            Figure::Grid(grid) => grid.lay_out(width),
            Figure::Ranks(diagrams) => RankDiagram::lay_out(diagrams, width),
        };
        for page in &mut pages {
            self.notes.iter().for_each(|note| page.add_note(note));
        }
        pages
    }
}

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) title: &'static str,
    pub(crate) paragraphs: Vec<String>,
    /// Sentences for the top of the page.
    pub(crate) findings: Vec<String>,
    /// The page shows the first, and folds the others.
    pub(crate) charts: Vec<Chart>,
    pub(crate) tables: Vec<Table>,
    /// If set, the section's text and its tables without a name are a Markdown file of this name.
    pub(crate) document: Option<&'static str>,
}

impl Section {
    pub(crate) fn new(title: &'static str, introduction: &str) -> Self {
        Self { title, paragraphs: vec![introduction.to_owned()], ..Self::default() }
    }

    pub(crate) fn add_table(&mut self, table: Table) {
        self.tables.extend(table.pruned());
    }

    pub(crate) fn add_figure(&mut self, name: &str, caption: &str, figure: Figure) -> &mut Chart {
        self.charts.push_mut(Chart {
            name: name.to_owned(),
            caption: caption.to_owned(),
            figure,
            notes: Vec::new(),
        })
    }

    /// `group` neighbours belong together, and stay in one row if they can.
    pub(crate) fn add_grid(
        &mut self,
        name: &str,
        caption: &str,
        group: usize,
        panels: impl IntoIterator<Item = Panel>,
    ) -> &mut Chart {
        self.add_figure(name, caption, Figure::Grid(Grid { panels: panels.into_iter().collect(), group }))
    }

    /// The file is read without the page, so it repeats the notices.
    pub(crate) fn markdown(&self, notices: &[String]) -> String {
        let paragraphs = notices.iter().chain(&self.findings).chain(&self.paragraphs);
        let parts =
            [format!("## {}\n", self.title)].into_iter().chain(paragraphs.map(|it| markdown_paragraph(it)));
        let tables = self.tables.iter().filter(|table| table.name.is_empty());
        parts.chain(tables.map(Table::markdown)).collect::<Vec<_>>().join("\n")
    }
}
