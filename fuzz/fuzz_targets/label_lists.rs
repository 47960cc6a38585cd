//! A column of label lists. Each line of the input is one of its cells.

#![no_main]

use demur_fuzz::{file, start, tables};

const OPTIONS: [&str; 7] = [
    "labels=tags",
    "labels=list:tags",
    "labels=words:tags",
    "labels=list:tags list_separator=#",
    "labels=list:tags list_separator=space",
    "labels=list:tags label_values=other=1,blank=missing",
    "labels=tags label_values=-1=0,ja=1",
];

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (text, mut options) = tables::with_options(input, &OPTIONS);
    options.delimiter = Some("comma".parse().unwrap());
    options.header_line = Some(1);
    let mut table = String::from("x,tags\n");
    for cell in String::from_utf8_lossy(text).split('\n') {
        table += &format!("0,\"{}\"\n", cell.replace('"', "\"\""));
    }
    let path = file("sample.csv", table);
    tables::read(&path, &options);
});
