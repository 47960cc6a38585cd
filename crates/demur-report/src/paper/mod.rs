//! What is particular to the two papers: their figure numbers, their Table 3, and their claims.

mod abstention_claims;
mod credal_claims;
mod table_3;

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
        let index = LOSSES.iter().position(|&name| loss.name == name && loss.measure == name)?;
        Some(self.first_figure + index)
    }
}

/// Whether the setting is the paper's for this half of a figure. Large data sets use a linear kernel.
pub(crate) fn plays(setting: &Setting, half: &str) -> bool {
    setting.noise.is_clean() && matches!(setting.learner.strip_prefix(half), Some("" | "-linear"))
}

pub(crate) fn claims(results: &Results) -> Section {
    let mut section = Section::new(
        "The paper's claims",
        "Each claim is restated, and then counted from the result tables by the rule given under it. The rules and \
         thresholds are demur's, since the papers give none.",
    );
    section.document = Some("claims");
    if results.paper_layout() {
        // The file is read on its own, so it repeats what the page says first.
        section.preface = notices(results);
        abstention_claims::add(&mut section, results);
        credal_claims::add(&mut section, results);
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
