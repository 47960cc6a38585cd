//! What is particular to the two papers: their figure numbers, their Table 3, and their claims.

mod abstention_claims;
mod credal_claims;
mod scoreboard;
mod table_3;

use self::scoreboard::Scoreboard;
pub(crate) use self::table_3::table_3;
use crate::page::notices;
use crate::results::{Loss, Results, Setting};
use crate::sections::Section;

/// The first paper's losses, in the order of its figures.
const LOSSES: [&str; 5] = ["hamming", "rank", "subset", "f1", "jaccard"];

/// The two learners that share a figure.
pub(crate) struct Family {
    /// How the claims name the family, and where the paper reports on it.
    title: &'static str,
    pub(crate) halves: [&'static str; 2],
    first_figure: usize,
}

pub(crate) const FAMILIES: [Family; 2] = [
    Family { title: "LR (section 9.2)", halves: ["br+lr", "ecc+lr"], first_figure: 1 },
    Family { title: "SVM (Appendix E)", halves: ["br+svm", "ecc+svm"], first_figure: 8 },
];

impl Family {
    pub(crate) fn figure(&self, loss: &Loss) -> Option<usize> {
        Some(self.first_figure + position(loss)?)
    }
}

/// The loss's place among the first paper's, unless it is another or a variant.
pub(crate) fn position(loss: &Loss) -> Option<usize> {
    LOSSES.iter().position(|&name| loss.name == name && loss.measure == name)
}

/// Whether the setting is the paper's for this half of a figure. Large data sets use a linear kernel.
pub(crate) fn plays(setting: &Setting, half: &str) -> bool {
    setting.noise.is_clean() && matches!(setting.learner.strip_prefix(half), Some("" | "-linear"))
}

/// An image learner's description as a sentence, with a warning if its encoder is not the paper's.
pub(crate) fn network(description: &str) -> String {
    format!(
        "{description}.{}",
        if description.contains("VGG16") { "" } else { " Nguyen and Hüllermeier use VGG16." }
    )
}

pub(crate) fn claims(results: &Results) -> Section {
    let mut section = Section::new(
        "The published claims",
        "Each claim is restated, and then counted from the result tables by the rule given under it. The rules and \
         thresholds are demur's, since the papers give none.",
    );
    section.document = Some("claims");
    if results.paper_layout() {
        // The file is read on its own, so it repeats what the page says first.
        section.preface = notices(results);
        let mut board = Scoreboard::default();
        abstention_claims::add(&mut section, &mut board, results);
        credal_claims::add(&mut section, &mut board, results);
        section.tables.splice(..0, board.table());
    }
    section
}

/// "7 of 8".
fn tally(held: usize, cases: usize) -> String {
    if cases == 0 { String::new() } else { format!("{held} of {cases}") }
}

/// Every place where a claim fails.
fn failures(places: Vec<String>) -> String {
    if places.is_empty() { "nowhere".to_owned() } else { places.join("; ") }
}
