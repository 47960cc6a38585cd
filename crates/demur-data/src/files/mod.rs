//! How demur keeps files whole, whatever they hold.
//!
//! - An [`AtomicFile`] appears whole or not at all, and [`refuse_overwrite`] keeps it from replacing an input.
//!   Several appear together through [`commit_together`], which destroys no file that a person may have changed.
//! - A [`Seal`] is the envelope of a binary file, which tells a whole one from a cut, altered, foreign or newer one.
//! - A [`Publication`] replaces one part of a run's folder, and touches nothing that demur did not write.
//! - A [`Downloader`] fetches data sets and weights, and keeps a file only if it is the one that was asked for.
//! - A program that is told to end calls [`discard_unfinished`]. This crate handles no signals itself.

mod atomic;
mod checksum;
mod download;
mod guard;
mod name;
mod own;
mod publication;
mod sealed;
mod unfinished;

pub use atomic::{AtomicFile, FinishedFile, commit_together, write_atomic};
pub use checksum::{file_sha256, sha256_hex};
pub use download::{Downloader, RemoteFile, is_switched_on};
pub use guard::{is_same_file, is_stream, refuse_overwrite};
pub use name::safe_file_name;
pub use own::refuse_unless_own;
pub use publication::Publication;
pub use sealed::Seal;
pub use unfinished::{discard_unfinished, ending_flag};
