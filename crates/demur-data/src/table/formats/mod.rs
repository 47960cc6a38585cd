//! A batch source for each format, and the choice among them.

mod arff;
mod delimited;
mod libsvm;
mod parquet;
mod sniff;

use super::source::Opened;
use super::{Format, TableOptions};
use crate::Error;
use crate::input::Input;
use crate::text::decode;

/// Tells the format, by the content where that can and else by the name, and reads the header.
pub(super) fn open(mut input: Input, options: &TableOptions) -> Result<Opened, Error> {
    if input.is_parquet {
        return parquet::open(input);
    }
    let start = decode(input.start()?);
    if arff::recognise(&start) {
        return arff::open(input);
    }
    match Format::of(&input.path) {
        Some(Format::Parquet) => parquet::open(input),
        Some(Format::Arff) => arff::open(input),
        Some(Format::Libsvm) => libsvm::open(input),
        None if libsvm::recognise(&start) => libsvm::open(input),
        _ => delimited::open(input, options),
    }
}
