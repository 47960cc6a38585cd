//! LIBSVM's multi-label text.

#![no_main]

use demur_fuzz::{file, start, tables};

const OPTIONS: [&str; 5] = ["", "labels=last:1", "labels=first:1", "nominal=x1", "fold_column=x2"];

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (text, options) = tables::with_options(input, &OPTIONS);
    // Under a name that says nothing, the format is told from the content.
    let name = if text.len() % 4 == 0 { "sample.txt" } else { "sample.svm" };
    tables::read(&file(name, text), &options);
});
