//! What is particular to the two papers: their figure numbers, their Table 3, and their claims.

mod abstention_claims;
mod claim;
mod credal_claims;
mod figures;
mod section;
mod table_3;

pub(crate) use self::figures::{paper_figure, paper_network};
pub(crate) use self::section::claims;
pub(crate) use self::table_3::table_3;
