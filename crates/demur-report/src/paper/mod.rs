//! What is particular to the two papers: their figure numbers, their Table 3, and their claims.

mod abstention_claims;
mod claim;
mod credal_claims;
mod figures;
mod table_3;

pub(crate) use self::figures::{paper_figure, paper_network};
pub(crate) use self::table_3::table_3;
use crate::results::Results;
use crate::section::Section;

pub(crate) fn claims(section: &mut Section, results: &Results) {
    section.introduce(
        "The published claims",
        "Each claim is restated, and then counted from the result tables by the rule given under it. The rules and \
         thresholds are demur's, since the papers give none.",
    );
    if results.paper_layout() {
        abstention_claims::add(section, results);
        credal_claims::add(section, results);
        section.document = (!section.tables.is_empty()).then_some("claims");
    }
}
