//! A review sheet as it comes back from a reviewer.

#![no_main]

use demur::{MergeOptions, Silent};
use demur_fuzz::{file, start, stored};

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (decisions, sheet) = (stored("week2.csv"), file("sample.csv", input));
    _ = demur::merge(decisions.as_path(), &[sheet], &MergeOptions::default(), &Silent);
});
