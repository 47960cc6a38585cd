//! Reports on small made-up tables whose answers are known.

mod bad_tables;
mod claims;
mod figures;
mod findings;
mod frontiers;
mod names;
mod notices;
mod run;
