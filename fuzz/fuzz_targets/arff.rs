//! ARFF files, and MULAN's label files.

#![no_main]

use demur_fuzz::{file, start, tables};

const OPTIONS: [&str; 5] =
    ["", "labels=last:1", "labels=first:2", "labels=last:2 label_values=-1=0,other=1", "labels=list:tags"];

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (text, options) = tables::with_options(input, &OPTIONS);
    tables::read(&file("sample.arff", text), &options);

    let labels = demur_data::LabelChoice::Xml(file("sample.labels", text));
    let options = demur_data::DataOptions { labels: Some(labels), ..options };
    tables::read(&file("sample.csv", "x,a,b\n0.5,1,0\n"), &options);
});
