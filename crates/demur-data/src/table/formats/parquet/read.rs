use std::error::Error as StdError;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use polars_arrow::compute::concatenate::concatenate;
use polars_arrow::datatypes::Field;
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, RowGroupMetadata, column_iter_to_arrays, infer_schema,
    read_metadata,
};
use rayon::prelude::*;

use super::columns;
use super::sizes::{check_footer, pages_fit};
use crate::input::Input;
use crate::table::Format;
use crate::table::cells::{Cells, Column, RowGroup};
use crate::table::schema::Schema;
use crate::table::source::{BatchSource, Opened, Unparsed};
use crate::{Error, Place};

const BATCH_CELLS: usize = 1 << 16;

type Fault = Box<dyn StdError>;

struct ParquetSource {
    path: PathBuf,
    file: Mutex<File>,
    metadata: FileMetadata,
    fields: Vec<Field>,
    next_group: usize,
    group: Arc<RowGroup>,
    next_row: usize,
}

pub(crate) fn open(input: Input) -> Result<Opened, Error> {
    let path = input.path.clone();
    let mut file = input.into_file()?;
    let (metadata, fields) = guarded(&path, || {
        let metadata = read_metadata(&mut file)?;
        let fields: Vec<_> = infer_schema(&metadata)?.iter_values().map(columns::plain).collect();
        Ok((metadata, fields))
    })?;
    let length = file.metadata().map_err(|error| Error::reading(&path, error))?.len();
    check_footer(&metadata, fields.len(), length).map_err(|message| Place::file(&path).error(message))?;
    let columns = fields.iter().map(|field| (field.name.to_string(), columns::content(&field.dtype)));
    let mut schema = Schema::new(Place::file(&path), Format::Parquet, columns)?;
    schema.rows = Some(metadata.num_rows);
    let file = Mutex::new(file);
    let source =
        ParquetSource { path, file, metadata, fields, next_group: 0, group: Arc::default(), next_row: 0 };
    Ok(Opened { schema, source: Box::new(source) })
}

impl BatchSource for ParquetSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        while self.next_row == self.group.rows {
            let Some(metadata) = self.metadata.row_groups.get(self.next_group) else { return Ok(None) };
            let rows_before = self.group.rows_before + self.group.rows as u64;
            // The last group is let go first, so that two are not held at once.
            (self.group, self.next_row) = (Arc::default(), 0);
            let rows = metadata.num_rows();
            let read = |field| guarded(&self.path, || self.read_column(metadata, field));
            let fields = if rows == 0 { &[] } else { self.fields.as_slice() };
            let columns =
                fields.par_iter().map(read).collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
            self.group = Arc::new(RowGroup { columns, rows, rows_before });
            self.next_group += 1;
        }
        let start = self.next_row;
        self.next_row = self.group.rows.min(start + BATCH_CELLS.div_ceil(self.fields.len()));
        let cells = Cells::Typed(Arc::clone(&self.group), start..self.next_row);
        Ok(Some(Box::new(|| Ok(cells))))
    }
}

impl ParquetSource {
    fn read_column(&self, group: &RowGroupMetadata, field: &Field) -> Result<Column, Fault> {
        let (mut pages, mut types) = (Vec::new(), Vec::new());
        for chunk in group.columns_under_root_iter(&field.name).ok_or("a column has no data")? {
            let bytes = self.read_bytes(chunk.byte_range())?;
            if !pages_fit(chunk, &bytes) {
                return Err("a page's header is unreadable, or declares an impossible size".into());
            }
            let reader = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
            pages.push(BasicDecompressor::new(reader, Vec::new()));
            types.push(&chunk.descriptor().descriptor.primitive_type);
        }
        let (mut arrays, _) = column_iter_to_arrays(pages, types, field.clone(), None)?;
        let array = match arrays.len() {
            1 => arrays.remove(0),
            _ => concatenate(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
        };
        if array.len() != group.num_rows() {
            return Err("its columns differ in length".into());
        }
        Ok(columns::column(array.as_ref()))
    }

    fn read_bytes(&self, range: Range<u64>) -> Result<Vec<u8>, Fault> {
        let mut file = self.file.lock().map_err(|_| "an earlier read failed")?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(range.start))?;
        file.by_ref().take(range.end - range.start).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Runs polars' decoder, which panics on some damaged files, and makes an error of every failure.
fn guarded<T>(path: &Path, decode: impl FnOnce() -> Result<T, Fault>) -> Result<T, Error> {
    let outcome = crate::panics::catch(decode);
    outcome.unwrap_or_else(|| Err("its data cannot be decoded".into())).map_err(|fault| {
        Place::file(path).error(format_args!(
            "this is not Parquet, or it is damaged or cut off ({fault}); write or get the file again"
        ))
    })
}
