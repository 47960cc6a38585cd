//! The parts of a report. Each turns the results into its own findings, figures and tables.

mod both_papers;
mod calibration;
mod credal;
mod curves;
mod gain;
mod images;
mod learners;
mod penalties;
mod sizes;

use crate::paper;
use crate::plot::{Axis, Figure, Panel, Style};
use crate::results::{Outcome, Results, Rule};
use crate::table::{Table, markdown_paragraph};
use crate::words::{distinct, printable};

/// A figure with more rows of panels than this would not fit on a page, and is continued in another.
const ROWS_ON_A_PAGE: usize = 6;

pub(crate) struct Chart {
    pub(crate) name: String,
    pub(crate) caption: String,
    pub(crate) figure: Figure,
    /// A variant of an earlier figure, which the page shows on request.
    pub(crate) folded: bool,
}

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) title: &'static str,
    pub(crate) paragraphs: Vec<String>,
    pub(crate) findings: Vec<String>,
    pub(crate) charts: Vec<Chart>,
    pub(crate) tables: Vec<Table>,
    /// If set, the section is one Markdown file of this name, instead of two files for each table.
    pub(crate) document: Option<&'static str>,
    /// Paragraphs that open that file, and that the page has elsewhere.
    pub(crate) preface: Vec<String>,
}

pub(crate) fn all(results: &Results) -> Vec<Section> {
    let parts = [
        curves::section,
        penalties::section,
        learners::section,
        calibration::section,
        credal::section,
        both_papers::section,
        paper::claims,
    ];
    let sections = parts.iter().map(|part| part(results));
    sections.filter(|section| !section.charts.is_empty() || !section.tables.is_empty()).collect()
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

    fn add_figure(&mut self, name: &str, caption: &str, figure: Figure, folded: bool) {
        self.charts.push(Chart { name: name.to_owned(), caption: printable(caption), figure, folded });
    }

    /// Adds the panels as a grid, over as many figures as they need. `run` neighbours belong together, and
    /// stay in one row if they can.
    fn add_grid(&mut self, name: &str, caption: &str, panels: &[Panel], run: usize, folded: bool) {
        let columns = match (panels.len(), run) {
            (count @ ..=3, _) => count.max(1),
            (4, _) => 2,
            (count, 3..=5) if count.is_multiple_of(run) => run,
            (5 | 6 | 9, _) => 3,
            _ => 4,
        };
        for (page, panels) in panels.chunks(columns * ROWS_ON_A_PAGE).enumerate() {
            self.add_figure(name, caption, Figure::grid(panels.to_vec(), columns), folded || page > 0);
        }
    }

    pub(crate) fn markdown(&self) -> String {
        let paragraphs =
            self.preface.iter().chain(&self.paragraphs).map(|paragraph| markdown_paragraph(paragraph));
        let parts = [format!("## {}\n", self.title)].into_iter().chain(paragraphs);
        parts.chain(self.tables.iter().map(Table::markdown)).collect::<Vec<_>>().join("\n")
    }
}

fn rule_style(rule: Rule) -> Style {
    match rule {
        Rule::Mlc => Style::REFERENCE,
        Rule::Abs => Style::ABSTAIN,
        _ => Style::series(rule as usize),
    }
}

/// The axis of SEP's cost. PAR runs at twice that, so that both charge the same for full abstention.
fn cost_axis(costs: &[f64], with_par: bool) -> Axis {
    Axis::new(if with_par { "Cost c (PAR at 2c)" } else { "Cost c" }).grid(costs)
}

const ABSTENTION: &str = "Abstention (% of labels)";

/// A panel titled by the outcome's setting.
fn outcome_panel(outcome: &Outcome, x: Axis, y: Axis) -> Panel {
    Panel::new(&outcome.setting.dataset, x, y).subtitle(outcome.setting.arm())
}

/// The number of outcomes on each data set.
fn arms(outcomes: &[&Outcome]) -> usize {
    outcomes.len() / distinct(outcomes.iter().map(|outcome| &outcome.setting.dataset)).len().max(1)
}
