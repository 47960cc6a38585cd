//! A batch source for each format, and the choice among them.

mod arff;
mod delimited;
mod header;
mod json;
mod libsvm;
mod lines;
mod npy;
mod parquet;
mod records;
mod sniff;
mod workbook;

pub(super) use json::{Shape, is_wrapped_record};
pub(crate) use libsvm::ALWAYS_COLUMNS;
pub(crate) use parquet::has_parts;
pub(super) use parquet::open_folder;

use std::io::Seek;

use super::source::Opened;
use super::{Format, TableOptions};
use crate::Error;
use crate::input::{Input, Signature};
use crate::text::Blocks;

/// Tells the format, by the content where that can and else by the name, and reads the header.
pub(super) fn open(input: Input, options: &TableOptions) -> Result<Opened, Error> {
    match input.signature {
        Signature::Parquet => parquet::open(input),
        Signature::Npy => npy::open(input),
        Signature::Archive => workbook::open(input.whole(), options),
        Signature::Text => {
            let pace = input.pace.clone();
            let opened = open_text(input, options)?;
            if let Some(pace) = pace {
                pace.settle();
            }
            Ok(opened)
        }
    }
}

fn open_text(mut input: Input, options: &TableOptions) -> Result<Opened, Error> {
    let mut encoding = options.encoding.map(|encoding| encoding.0);
    // demur's own outputs are UTF-8, whatever the file that they are read beside is in.
    if options.shared && encoding.is_some_and(|encoding| encoding.is_ascii_compatible()) {
        let (path, mut file) = (input.path.clone(), input.into_file()?);
        if Blocks::of_file(&path, &file)?.for_each_line(|_, _| Ok(())).is_ok() {
            encoding = None;
        }
        file.rewind().map_err(Error::io("read", &path))?;
        input = Input::text(path, Box::new(file));
    }
    let mut input = input.decoded(encoding)?;
    let start = String::from_utf8_lossy(&input.start()?).into_owned();
    let named = Format::of(&input.path);
    if arff::recognise(&start) {
        return arff::open(input);
    } else if json::recognise(&start, named) {
        return json::open(input, &start, options);
    } else if json::recognise_fasttext(&start) && named.is_none() {
        return json::open_fasttext(input, &start, options);
    }
    match named {
        Some(Format::Parquet) => parquet::open(input),
        Some(Format::Arff) => arff::open(input),
        Some(Format::Libsvm) => libsvm::open(input),
        Some(Format::Csv | Format::Tsv) => delimited::open(input, options),
        _ if libsvm::recognise(&start) => libsvm::open(input),
        _ => delimited::open(input, options),
    }
}
