//! A short page for callers that have their own words and figures, and no run folder.

use minijinja::context;

use crate::table::Table;
use crate::words::{printable, slug};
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
        page::fill(context! {
            title => printable(&self.title),
            scope => printable(&self.scope),
            notices => page::strings(&self.notices),
            findings => page::strings(&self.findings),
            sections => self.parts.iter().map(HandoutPart::section).collect::<Result<Vec<_>, _>>()?,
        })
    }
}

impl HandoutPart {
    fn section(&self) -> Result<minijinja::Value, Error> {
        let mut charts = Vec::new();
        if let Some((chart, caption)) = &self.chart {
            charts.push(page::chart("", caption, chart.draw()?));
        }
        let mut tables = Vec::new();
        if let [header, rows @ ..] = &self.table[..] {
            let header: Vec<&str> = header.iter().map(String::as_str).collect();
            let (names, numbers) = header.split_at(header.len().min(1));
            let mut table = Table::new("", "", "").keys(names).numbers("", numbers);
            for row in rows {
                table.push(&[row]);
            }
            tables.push(page::table(&table));
        }
        Ok(context! {
            id => slug(&self.title),
            title => printable(&self.title),
            paragraphs => page::strings(&self.paragraphs),
            charts => charts,
            tables => tables,
        })
    }
}
