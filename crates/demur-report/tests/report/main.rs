//! Reports on small made-up tables whose answers are known.

mod advice;
mod bad_tables;
mod claims;
mod figures;
mod findings;
mod names;
mod notices;
mod run;
