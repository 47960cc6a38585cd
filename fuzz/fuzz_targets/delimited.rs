//! CSV, TSV and the like, wide and long.

#![no_main]

use demur_fuzz::{decisions, file, start, tables};

const OPTIONS: [&str; 10] = [
    "labels=last:1",
    "labels=first:1 decimal=comma",
    "labels=last:2 label_values=-1=missing,blank=0,other=1",
    "labels=last:1 header_line=0",
    "labels=last:1 header_line=0 nominal=column1 fold_column=column2",
    "labels=last:1 header_line=2 delimiter=semicolon",
    "labels=last:1 delimiter=space",
    "labels=last:1 encoding=shift_jis",
    "header_line=0 long=column1,column2,column3",
    "header_line=0 long=column1,column2",
];

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (text, options) = tables::with_options(input, &OPTIONS);
    let path = file("sample.csv", text);
    tables::read(&path, &options);
    decisions::decide_file(&path);
});
