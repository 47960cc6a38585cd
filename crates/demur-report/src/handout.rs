//! A short page for callers that have their own words and figures, and no run folder.

use crate::section::{Chart, Section};
use crate::table::Table;
use crate::{Error, TradeOff, page};

/// One HTML page that needs no other file and runs no script. All its text is escaped.
#[derive(Clone, Debug, Default)]
pub struct Handout {
    /// The heading.
    pub title: String,
    /// A line beneath the heading.
    pub scope: String,
    /// What the reader must not miss.
    pub notices: Vec<String>,
    /// The sentences that the page opens with.
    pub findings: Vec<String>,
    /// The rest of the page.
    pub parts: Vec<HandoutPart>,
}

/// A heading with its text, and perhaps a chart and a table.
#[derive(Clone, Debug, Default)]
pub struct HandoutPart {
    /// The heading.
    pub title: String,
    /// The text, which comes first.
    pub paragraphs: Vec<String>,
    /// A chart and its caption.
    pub chart: Option<(TradeOff, String)>,
    /// The table's header and rows, all of one length. Its first column holds names, and the others numbers.
    pub table: Vec<Vec<String>>,
}

impl Handout {
    /// The page as an HTML file.
    pub fn html(&self) -> Result<String, Error> {
        let sections: Vec<_> = self.parts.iter().map(HandoutPart::section).collect::<Result<_, _>>()?;
        page::fill([&self.title, &self.scope], &self.notices, &self.findings, &sections, &[])
    }
}

impl HandoutPart {
    fn section(&self) -> Result<Section, Error> {
        let mut section =
            Section { title: self.title.clone(), paragraphs: self.paragraphs.clone(), ..Section::default() };
        if let Some((chart, caption)) = self.chart.clone() {
            let canvas = chart.canvas();
            section.charts.push(Chart { name: String::new(), caption, svg: canvas.svg()?, canvas });
        }
        if let [header, rows @ ..] = &self.table[..] {
            let (names, numbers) = header.split_at(header.len().min(1));
            let table = section.tables.push_mut(Table::new("", "", "").keys(names).numbers("", numbers));
            rows.iter().for_each(|row| _ = table.push(&[row]));
        }
        Ok(section)
    }
}
