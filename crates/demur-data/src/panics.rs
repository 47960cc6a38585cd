//! Other crates' decoders panic on some damaged files, and demur makes errors of that.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static CATCHING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would be caught, and returned as the error of a damaged file.
///
/// The standard panic hook prints such a panic all the same. A program can keep it quiet:
///
/// ```
/// let report = std::panic::take_hook();
/// std::panic::set_hook(Box::new(move |info| {
///     if !demur_data::is_catching_panics() {
///         report(info);
///     }
/// }));
/// ```
pub fn is_catching_panics() -> bool {
    CATCHING.get()
}

/// What `decode` gives, or `None` if it panics.
pub(crate) fn catch<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let before = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    CATCHING.set(before);
    outcome.ok()
}
