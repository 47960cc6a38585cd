//! What the library offers beyond the commands, whose own tests are in the crate `demur`.

mod coverage;
mod policy;
mod writer;
