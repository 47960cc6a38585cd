//! JSON Lines and JSON, as tables and as lists of scores.

#![no_main]

use demur_fuzz::{decisions, file, start, tables};

const OPTIONS: [&str; 4] = ["labels=last:1", "labels=first:2", "labels=list:tags", "long=id,label,score"];

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (text, options) = tables::with_options(input, &OPTIONS);
    let path = file(if text.starts_with(b"[") { "sample.json" } else { "sample.jsonl" }, text);
    tables::read(&path, &options);
    decisions::decide_file(&path);
});
