//! The section that counts both papers' claims.

use super::scoreboard::Scoreboard;
use super::{abstention_claims, credal_claims};
use crate::notices::notices;
use crate::results::Results;
use crate::section::Section;

pub(crate) fn section(results: &Results) -> Section {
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
