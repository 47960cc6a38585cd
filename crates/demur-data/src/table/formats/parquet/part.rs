//! One Parquet file, which is a table or a part of one.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use demur_core::{Argument, message};
use polars_arrow::array::Array;
use polars_arrow::compute::concatenate::concatenate;
use polars_arrow::datatypes::Field;
use polars_parquet::read::{
    BasicDecompressor, FileMetadata, PageReader, RowGroupMetadata, column_iter_to_arrays, read_metadata,
};
use rayon::prelude::*;

use super::columns;
use super::fields::{self, Flattened};
use super::pages::{check_footer, check_pages};
use super::pandas::{Notes, RangeIndex};
use crate::input::Input;
use crate::names::shortest;
use crate::table::Format;
use crate::table::cells::{Column, RowGroup, Values};
use crate::table::schema::{Content, Schema};
use crate::{Error, Place, panics};

type Fault = Box<dyn StdError>;

/// Where the cells of a column come from.
enum Origin {
    /// A field's position, and then positions within structs.
    Field(Vec<usize>),
    Range(RangeIndex),
    /// The name of a folder above the file, as in `year=2024`.
    Partition(Option<String>),
}

pub(super) struct Part {
    path: PathBuf,
    file: Mutex<File>,
    metadata: FileMetadata,
    fields: Vec<Field>,
    /// For each column of its schema.
    origins: Vec<Origin>,
}

/// A column that is named by a folder, and its value there.
pub(super) type Partition = (String, Option<String>);

impl Part {
    /// `partitions` is `None` for a file that is a table by itself.
    pub(super) fn open(input: Input, partitions: Option<&[Partition]>) -> Result<(Schema, Self), Error> {
        let path = input.path.clone();
        let mut file = input.into_file()?;
        let (metadata, fields) = guarded(|| {
            let metadata = read_metadata(&mut file)?;
            let fields = fields::read(&metadata);
            if fields.len() != metadata.schema().fields().len() {
                return Err("two columns have one name".into());
            }
            Ok((metadata, fields))
        })
        .map_err(|fault| {
            Place::file(&path).error(format_args!(
                "this is not Parquet, or it is damaged or cut off ({fault}); write or get the file again"
            ))
        })?;
        let length = file.metadata().map_err(Error::io("read", &path))?.len();
        check_footer(&metadata, fields.len(), length).map_err(|message| Place::file(&path).error(message))?;

        let mut part = Self { path, file: Mutex::new(file), metadata, fields, origins: Vec::new() };
        Ok((part.lay_out(partitions)?, part))
    }

    fn lay_out(&mut self, partitions: Option<&[Partition]>) -> Result<Schema, Error> {
        let notes = Notes::of(&self.metadata);
        let Flattened { names, leaves, mut groups } = Flattened::new(&self.fields);
        let names = shortest(names);
        let (mut columns, mut index) = (Vec::new(), Vec::new());

        if let Some(range) = notes.range {
            // Without a name, counting from 0 says nothing, and each part counts for itself.
            let says_more = (range.start, range.step) != (0, 1) && partitions.is_none();
            let name = range.name.clone().or_else(|| says_more.then(|| "__index_level_0__".into()));
            if let Some(name) = name.filter(|name| !names.contains(name)) {
                index.push(0);
                columns.push((name, Content::Numbers { only_labels: false }));
                self.origins.push(Origin::Range(range));
                for group in &mut groups {
                    group.columns = group.columns.start + 1..group.columns.end + 1;
                }
            }
        }
        for (name, leaf) in names.into_iter().zip(leaves) {
            if notes.index.contains(&name) {
                index.push(columns.len());
            }
            let is_coded =
                matches!(leaf.content, Content::Numbers { .. }) && notes.categoricals.contains(&name);
            columns.push((name, if is_coded { Content::Codes } else { leaf.content }));
            self.origins.push(Origin::Field(leaf.steps));
        }
        for (name, value) in partitions.unwrap_or_default() {
            if columns.iter().all(|(other, _)| other != name) {
                columns.push((name.clone(), Content::Partition));
                self.origins.push(Origin::Partition(value.clone()));
            }
        }
        let mut schema = Schema::new(Place::file(&self.path), Format::Parquet, columns)?;
        schema.rows = Some(self.metadata.num_rows);
        schema.index = index;
        schema.groups = groups;
        Ok(schema)
    }

    pub(super) fn groups(&self) -> usize {
        self.metadata.row_groups.len()
    }

    /// Decodes a row group. `wanted` has this part's column for each of the table's, or `None` to skip it.
    pub(super) fn read_group(
        &self,
        group: usize,
        rows_before: u64,
        wanted: &[Option<usize>],
    ) -> Result<RowGroup, Error> {
        let metadata = &self.metadata.row_groups[group];
        let rows = metadata.num_rows();
        let mut columns: Vec<_> = wanted.iter().map(|_| Column::default()).collect();
        // The columns of one struct are decoded together.
        let mut by_field = BTreeMap::<usize, Vec<(usize, &[usize])>>::new();
        for (position, own) in wanted.iter().enumerate().filter(|_| rows > 0) {
            match own.map(|own| &self.origins[own]) {
                None | Some(Origin::Partition(None)) => {}
                Some(Origin::Partition(Some(text))) => {
                    columns[position].values = Values::Constant(text.clone())
                }
                Some(Origin::Field(steps)) => {
                    by_field.entry(steps[0]).or_default().push((position, &steps[1..]))
                }
                Some(Origin::Range(range)) => {
                    let number = |row: u64| range.start.wrapping_add(range.step.wrapping_mul(row as i64));
                    columns[position].values =
                        Values::Integers((rows_before..).take(rows).map(number).collect());
                }
            }
        }
        let decode = |(field, leaves): (usize, Vec<(usize, &[usize])>)| {
            let field = &self.fields[field];
            let decoded = guarded(|| {
                let array = self.read_field(metadata, field)?;
                leaves
                    .iter()
                    .map(|&(position, steps)| Ok((position, columns::leaf(array.as_ref(), steps)?)))
                    .collect()
            });
            decoded.map_err(|fault| self.undecodable(field, &fault))
        };
        // All are collected first, so that the error is the first in the file whatever the threads.
        let decoded: Vec<Result<Vec<_>, _>> = Vec::from_iter(by_field).into_par_iter().map(decode).collect();
        for field in decoded {
            for (position, column) in field? {
                columns[position] = column;
            }
        }
        Ok(RowGroup { path: self.path.clone(), columns, rows, rows_before })
    }

    fn undecodable(&self, field: &Field, fault: &Fault) -> Error {
        Place::file(&self.path).column(&field.name).error(message![
            format!("it cannot be decoded ({fault}); write or get the file again if it is damaged"),
            ", or pass the column over with ",
            Argument::Ignore
        ])
    }

    fn read_field(&self, group: &RowGroupMetadata, field: &Field) -> Result<Box<dyn Array>, Fault> {
        let (mut pages, mut types) = (Vec::new(), Vec::new());
        for chunk in group.columns_under_root_iter(&field.name).ok_or("it has no data")? {
            let bytes = self.read_bytes(chunk.byte_range())?;
            check_pages(chunk, &bytes)?;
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
            return Err("it differs in length from the others".into());
        }
        Ok(array)
    }

    fn read_bytes(&self, range: Range<u64>) -> Result<Vec<u8>, Fault> {
        let mut file = self.file.lock().map_err(|_| "an earlier read failed")?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(range.start))?;
        file.by_ref().take(range.end - range.start).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Runs polars' decoder, which panics on some damaged files and on types that it lacks.
fn guarded<T>(decode: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panics::catch(decode).unwrap_or_else(|| Err("the decoder fails on it".into()))
}
