//! Parquet files. A library decodes their pages, and demur their columns and lists.

#![no_main]

use demur_fuzz::{decisions, file, start, tables};

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (_, options) = tables::with_options(&[], &["labels=last:1"]);
    let path = file("sample.parquet", input);
    tables::read(&path, &options);
    decisions::decide_file(&path);
});
