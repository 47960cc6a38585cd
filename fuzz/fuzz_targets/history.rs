//! The history of a check. One that opens must take a further batch, or say why not.

#![no_main]

use demur::{CheckOptions, Policy, Silent};
use demur_fuzz::{file, sealed_again, start, stored};

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let policy = Policy::read(stored("policy.toml")).unwrap();
    let history = Some(file("sample.history", sealed_again(input)));
    let options = CheckOptions { history, ..Default::default() };
    let (decisions, truth) = (stored("week1.csv"), stored("merged1.csv"));
    _ = demur::check(decisions.as_path(), truth.as_path(), &policy, &options, &Silent);
});
