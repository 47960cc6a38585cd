//! One part of a report: its findings, figures and tables.

use crate::plot::{Canvas, Panel, Width, lay_out_grid};
use crate::table::{Table, markdown_paragraph};

/// One page of a figure.
#[derive(serde::Serialize)]
pub(crate) struct Chart {
    pub(crate) name: String,
    pub(crate) caption: String,
    #[serde(skip)]
    pub(crate) canvas: Canvas,
    /// Empty until it is drawn.
    pub(crate) svg: String,
}

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) title: String,
    pub(crate) paragraphs: Vec<String>,
    /// Sentences for the top of the page.
    pub(crate) findings: Vec<String>,
    /// That of the figures, unless the report has none.
    pub(crate) width: Option<Width>,
    /// The page shows the first, and folds the others.
    pub(crate) charts: Vec<Chart>,
    pub(crate) tables: Vec<Table>,
    /// If set, the section's text and its tables without a name are a Markdown file of this name.
    pub(crate) document: Option<&'static str>,
}

impl Section {
    pub(crate) fn introduce(&mut self, title: &str, introduction: &str) {
        (self.title, self.paragraphs) = (title.to_owned(), vec![introduction.to_owned()]);
    }

    pub(crate) fn add_tables(&mut self, tables: impl IntoIterator<Item = Table>) {
        self.tables.extend(tables.into_iter().filter_map(Table::pruned));
    }

    /// Adds as many pages as the figure needs, which is none if it is empty. `notes` are sentences that must not be
    /// parted from the picture.
    pub(crate) fn add_figure(
        &mut self,
        name: &str,
        caption: &str,
        notes: &[String],
        lay_out: impl FnOnce(Width) -> Vec<Canvas>,
    ) {
        for mut canvas in self.width.map(lay_out).unwrap_or_default() {
            notes.iter().for_each(|note| canvas.add_note(note));
            let (name, caption) = (name.to_owned(), caption.to_owned());
            self.charts.push(Chart { name, caption, canvas, svg: String::new() });
        }
    }

    /// `group` neighbours belong together, and stay in one row if they can.
    pub(crate) fn add_grid(
        &mut self,
        name: &str,
        caption: &str,
        group: usize,
        panels: impl IntoIterator<Item = Panel>,
    ) {
        self.add_figure(name, caption, &[], |width| lay_out_grid(panels, group, width));
    }

    /// The file is read without the page, so it repeats the notices.
    pub(crate) fn markdown(&self, notices: &[String]) -> String {
        let paragraphs = notices.iter().chain(&self.findings).chain(&self.paragraphs);
        let mut parts = vec![format!("## {}\n", self.title)];
        parts.extend(paragraphs.map(|paragraph| markdown_paragraph(paragraph)));
        parts.extend(self.tables.iter().filter(|table| table.name.is_empty()).map(Table::markdown));
        parts.join("\n")
    }
}
