//! A batch source for each format, and the choice among them.

mod arff;
mod delimited;
mod header;
mod json;
mod libsvm;
mod npy;
mod parquet;
mod sniff;
mod workbook;

pub(crate) use libsvm::ALWAYS_COLUMNS;
pub(crate) use parquet::has_parts;
pub(super) use parquet::open_folder;

use super::source::Opened;
use super::{Format, TableOptions};
use crate::Error;
use crate::input::{Input, Signature};
use crate::text::decode;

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
    if let Some(encoding) = options.encoding
        && !(options.shared && is_clearly_utf8(&input.start()?))
    {
        input = input.decoded_as(encoding.0);
    }
    let start = decode(input.start()?);
    let named = Format::of(&input.path);
    if arff::recognise(&start) {
        return arff::open(input);
    } else if json::recognise(&start, named) {
        return json::open(input);
    } else if json::recognise_fasttext(&start) && named.is_none() {
        return json::open_fasttext(input);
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

/// Whether the start of a file has letters beyond ASCII, and all of them in UTF-8. Its last may be cut off.
fn is_clearly_utf8(start: &[u8]) -> bool {
    !start.is_ascii() && str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none())
}
