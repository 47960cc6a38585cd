//! The section that counts both papers' claims.

use super::{abstention_claims, credal_claims};
use crate::results::Results;
use crate::section::Section;

pub(crate) fn claims(results: &Results) -> Section {
    let mut section = Section::new(
        "The published claims",
        "Each claim is restated, and then counted from the result tables by the rule given under it. The rules and \
         thresholds are demur's, since the papers give none.",
    );
    if results.paper_layout() {
        abstention_claims::add(&mut section, results);
        credal_claims::add(&mut section, results);
        section.document = (!section.tables.is_empty()).then_some("claims");
    }
    section
}
