//! ARFF files, and MULAN's label files.

#![no_main]

use demur_fuzz::{file, start, tables};

const OPTIONS: [&str; 5] =
    ["", "labels=last:1", "labels=first:2", "labels=last:2 label_values=-1=0,other=1", "labels=list:tags"];

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    let (text, options) = tables::with_options(input, &OPTIONS);
    tables::read(&file("sample.arff", text), &options);

    if let Ok(names) = demur_data::arff::parse_label_xml(&String::from_utf8_lossy(text))
        && let Ok(written) = demur_data::arff::write_label_xml(&names)
    {
        assert_eq!(demur_data::arff::parse_label_xml(&written).unwrap(), names);
    }
});
