//! One part of a report: its findings, figures and tables.

use crate::plot::{Figure, Panel};
use crate::table::{Table, markdown_paragraph};
use crate::words::printable;

/// A figure with more rows of panels than this would not fit on a page, and is continued in another.
pub(crate) const ROWS_ON_A_PAGE: usize = 6;

pub(crate) struct Chart {
    pub(crate) name: String,
    pub(crate) caption: String,
    pub(crate) figure: Figure,
    /// Whether the page shows it only on request.
    pub(crate) folded: bool,
}

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) title: &'static str,
    /// If set, the section opens the page, with this sentence.
    pub(crate) answer: Option<String>,
    pub(crate) paragraphs: Vec<String>,
    pub(crate) findings: Vec<String>,
    pub(crate) charts: Vec<Chart>,
    pub(crate) tables: Vec<Table>,
    /// If set, the section is one Markdown file of this name, instead of two files for each table.
    pub(crate) document: Option<&'static str>,
    /// Paragraphs that open that file, and that the page has elsewhere.
    pub(crate) preface: Vec<String>,
}

impl Section {
    pub(crate) fn new(title: &'static str, introduction: &str) -> Self {
        Self { title, paragraphs: vec![introduction.to_owned()], ..Self::default() }
    }

    pub(crate) fn add_table(&mut self, mut table: Table) {
        table.prune();
        if !table.rows.is_empty() {
            self.tables.push(table);
        }
    }

    pub(crate) fn add_figure(&mut self, name: &str, caption: &str, figure: Figure, folded: bool) {
        self.charts.push(Chart { name: name.to_owned(), caption: printable(caption), figure, folded });
    }

    pub(crate) fn add_grid(&mut self, name: &str, caption: &str, panels: &[Panel], run: usize, folded: bool) {
        for (page, figure) in grid(panels, run).into_iter().enumerate() {
            self.add_figure(name, caption, figure, folded || page > 0);
        }
    }

    pub(crate) fn markdown(&self) -> String {
        let paragraphs = self.preface.iter().chain(&self.answer).chain(&self.paragraphs);
        let paragraphs = paragraphs.map(|paragraph| markdown_paragraph(paragraph));
        let parts = [format!("## {}\n", self.title)].into_iter().chain(paragraphs);
        parts.chain(self.tables.iter().map(Table::markdown)).collect::<Vec<_>>().join("\n")
    }
}

/// The panels as a grid, over as many figures as they need. `run` neighbours belong together, and stay in one row if
/// they can.
pub(crate) fn grid(panels: &[Panel], run: usize) -> Vec<Figure> {
    let columns = match (panels.len(), run) {
        (count @ ..=3, _) => count.max(1),
        (4, _) | (6, 2) => 2,
        (count, 3..=5) if count.is_multiple_of(run) => run,
        (5 | 6 | 9, _) => 3,
        _ => 4,
    };
    panels.chunks(columns * ROWS_ON_A_PAGE).map(|panels| Figure::grid(panels.to_vec(), columns)).collect()
}
