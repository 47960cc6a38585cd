//! What is particular to the two papers: their figure numbers, their Table 3, and their claims.

mod abstention_claims;
pub(crate) mod claims;
mod credal_claims;
pub(crate) mod layout;
mod scoreboard;
pub(crate) mod table_3;
