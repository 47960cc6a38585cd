//! The parts of a table that Spark, Dask or pyarrow has written as a folder.

use std::io;
use std::path::{Path, PathBuf};

use super::part::Partition;
use crate::error::some_of;
use crate::input::{Input, Signature};
use crate::table::Format;
use crate::{Error, Place};

pub(super) struct PartFile {
    pub(super) path: PathBuf,
    pub(super) partitions: Vec<Partition>,
}

#[derive(Default)]
pub(super) struct Listing {
    /// In the order of their names.
    pub(super) parts: Vec<PartFile>,
    /// What else is there, beside the marks that the writers leave.
    pub(super) others: Vec<String>,
    /// A folder in which a writer still has parts.
    unfinished: Option<PathBuf>,
}

/// Whether a folder holds a Parquet file.
pub(crate) fn has_parts(folder: &Path) -> bool {
    let mut listing = Listing::default();
    listing.add(folder, &[]).is_ok() && (!listing.parts.is_empty() || listing.unfinished.is_some())
}

pub(super) fn list(folder: &Path) -> Result<Listing, Error> {
    let place = Place::file(folder);
    if folder.join("_delta_log").is_dir() {
        return Err(place.error(
            "this is a Delta table, whose folder also holds rows that were deleted; \
             export it as plain Parquet",
        ));
    }
    let mut listing = Listing::default();
    listing.add(folder, &[]).map_err(Error::io("read", folder))?;
    if let Some(unfinished) = &listing.unfinished {
        return Err(place.error(format_args!(
            "it may lack rows, since there are still parts in {}; wait for the job that writes it, or run that again",
            unfinished.display()
        )));
    } else if listing.parts.is_empty() {
        return Err(place.error("it is a folder, and has no Parquet parts; name a file"));
    }
    let names: Vec<_> = listing
        .parts
        .iter()
        .map(|part| part.path.file_name().unwrap_or_default().to_string_lossy())
        .collect();
    let splits =
        ["train", "valid", "test"].iter().filter(|split| names.iter().any(|name| name.contains(**split)));
    if splits.count() > 1 {
        return Err(place.error(format_args!(
            "its files are for training and for testing, and no parts of one table; name one of {}",
            some_of(&names)
        )));
    }
    Ok(listing)
}

impl Listing {
    fn add(&mut self, folder: &Path, partitions: &[Partition]) -> io::Result<()> {
        let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_cached_key(|entry| {
            (counting_order(&entry.file_name().to_string_lossy()), entry.file_name())
        });
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if let Some((column, value)) = name.split_once('=')
                && entry.file_type()?.is_dir()
            {
                let value = (value != "__HIVE_DEFAULT_PARTITION__").then(|| unescaped(value));
                self.add(&path, &[partitions, &[(unescaped(column), value)]].concat())?;
            } else if (name.starts_with("_temporary") || name.contains("staging") && name.starts_with('.'))
                && has_files(&path)
            {
                self.unfinished = Some(path);
            } else if name.starts_with(['_', '.']) {
                // Such as _SUCCESS, _metadata and the .crc files.
            } else if is_parquet(&path) {
                self.parts.push(PartFile { path, partitions: partitions.to_vec() });
            } else {
                self.others.push(name);
            }
        }
        Ok(())
    }
}

/// Whether there is a file at any depth below a folder.
fn has_files(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.file_type().is_ok_and(|kind| !kind.is_dir()) || has_files(&entry.path()))
}

/// Hive gives its parts no extension.
fn is_parquet(path: &Path) -> bool {
    let by_content = || Input::open(path).is_ok_and(|input| input.signature == Signature::Parquet);
    path.is_file() && Format::of(path).map_or_else(by_content, |format| format == Format::Parquet)
}

/// The name with its numbers padded, so that Dask's `part.2` comes before its `part.10`.
fn counting_order(name: &str) -> Vec<String> {
    let pad = |word: &str| {
        if word.bytes().all(|byte| byte.is_ascii_digit()) { format!("{word:0>20}") } else { word.to_owned() }
    };
    name.split(['.', '-', '_', '=']).map(pad).collect()
}

/// A folder's name has `%2F` for a slash, and so on.
fn unescaped(name: &str) -> String {
    percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned()
}
