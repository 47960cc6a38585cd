//! One Parquet file, which is a table or a part of one.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::pages::Pages;
use super::{Fault, footer};
use crate::input::Input;
use crate::limits::{MAX_COLUMNS, MAX_EXPANSION, MAX_VALUES, expands_too_far};
use crate::{Error, Place, panics};

/// A column that is named by a folder, and its value there.
pub(super) type Partition = (String, Option<String>);

pub(super) struct Part {
    pub(super) path: PathBuf,
    /// `None` for a file that is a table by itself.
    pub(super) partitions: Option<Vec<Partition>>,
    pub(super) metadata: ParquetMetaData,
    file: Arc<Mutex<File>>,
    bytes: u64,
}

impl Part {
    pub(super) fn open(input: Input, partitions: Option<Vec<Partition>>) -> Result<Self, Error> {
        let path = input.path.clone();
        let file = input.into_file()?;
        let bytes = file.metadata().map_err(Error::io("read", &path))?.len();
        let metadata = guarded(|| footer::read(&file, bytes)).map_err(|fault| {
            Place::file(&path).error(format_args!(
                "this is not Parquet, or it is damaged or cut off ({fault}); write or get the file again"
            ))
        })?;
        check_footer(&metadata, bytes).map_err(|message| Place::file(&path).error(message))?;
        Ok(Self { path, partitions, metadata, file: Arc::new(Mutex::new(file)), bytes })
    }

    pub(super) fn rows(&self) -> usize {
        self.metadata.row_groups().iter().map(|group| group.num_rows() as usize).sum()
    }

    /// A reader for a stored column in a row group.
    pub(super) fn reader(&self, group: usize, leaf: usize) -> ColumnReader {
        let chunk = self.metadata.row_group(group).column(leaf);
        get_column_reader(chunk.column_descr_ptr(), Box::new(Pages::new(&self.file, self.bytes, chunk)))
    }
}

/// Refuses what the footer declares beyond the limits. A negative size counts as a huge one.
fn check_footer(metadata: &ParquetMetaData, file_bytes: u64) -> Result<(), String> {
    let columns = metadata.file_metadata().schema_descr().num_columns();
    if !(1..=MAX_COLUMNS).contains(&columns) {
        return Err(format!("it has {columns} columns, and the limits are 1 and {MAX_COLUMNS}"));
    }
    for group in metadata.row_groups() {
        let total = |size: fn(&ColumnChunkMetaData) -> i64| {
            group.columns().iter().fold(0_u64, |sum, chunk| sum.saturating_add(size(chunk) as u64))
        };
        let cells = (group.num_rows() as u64).saturating_mul(columns as u64);
        let values = total(ColumnChunkMetaData::num_values).max(cells);
        if values > MAX_VALUES as u64
            || expands_too_far(file_bytes, total(ColumnChunkMetaData::uncompressed_size))
            || expands_too_far(file_bytes, values.saturating_mul(8))
        {
            return Err(format!(
                "a row group declares over {MAX_VALUES} values or over {MAX_EXPANSION} times the file's size, \
                 the limits; if it is not damaged, save it with smaller row groups"
            ));
        }
    }
    Ok(())
}

/// Runs the library's decoders, which panic on some damaged files, and gives the bare reason for a failure.
pub(super) fn guarded<T>(decode: impl FnOnce() -> Result<T, Fault>) -> Result<T, String> {
    let outcome = panics::catch(decode).ok_or("the decoder fails on it")?;
    outcome.map_err(|fault| match fault.downcast_ref() {
        Some(ParquetError::External(cause)) => cause.to_string(),
        Some(ParquetError::General(cause) | ParquetError::EOF(cause)) => cause.clone(),
        _ => fault.to_string(),
    })
}
