//! A NumPy array of rows × columns, whose columns are named `0`, `1`, `2` and so on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::PathBuf;

use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};

use crate::input::Input;
use crate::limits::MAX_COLUMNS;
use crate::table::Format;
use crate::table::cells::{Cells, Column, RowGroup, Values};
use crate::table::schema::{Content, Schema};
use crate::table::source::{BATCH_CELLS, BatchSource, Opened, Unparsed, parsed};
use crate::{Error, Place, panics};

/// Reads this many values, from this position in the file's own order.
type ReadValues = Box<dyn FnMut(usize, usize) -> io::Result<Vec<f64>> + Send>;

struct NpySource {
    path: PathBuf,
    read: ReadValues,
    rows: usize,
    columns: usize,
    /// Whether each column lies in one piece, as in the arrays that pandas gives.
    by_column: bool,
    next_row: usize,
}

pub(super) fn open(input: Input) -> Result<Opened, Error> {
    let path = input.path.clone();
    let refuse = |message: &dyn std::fmt::Display| Place::file(&path).error(message);
    let mut file = BufReader::new(input.into_file()?);
    let is_plain = has_plain_header(file.fill_buf().map_err(Error::io("read", &path))?);
    let header = if is_plain { panics::catch(|| NpyHeader::from_reader(&mut file)) } else { None };
    let Some(Ok(header)) = header else {
        return Err(refuse(
            &"its NumPy header is damaged, or it holds records; save an array of plain numbers, or a table as Parquet",
        ));
    };
    let (rows, columns) = match *header.shape() {
        [0, ..] => return Err(refuse(&"the array has no rows")),
        [rows] => (rows, 1),
        [rows, columns] if (1..=MAX_COLUMNS as u64).contains(&columns) => (rows, columns),
        ref shape => {
            return Err(refuse(&format_args!(
                "the array has the shape {shape:?}; save one of rows × columns, with 1 to {MAX_COLUMNS} columns. \
                 For scikit-learn's list of probabilities p, that is numpy.array(p)[:, :, 1].T"
            )));
        }
    };
    let (dtype, by_column) = (header.dtype(), header.order() == Order::Fortran);
    let start = file.stream_position().map_err(Error::io("read", &path))?;
    let length = file.get_ref().metadata().map_err(Error::io("read", &path))?.len();
    let Some(read) = numbers(NpyFile::with_header(header, file)) else {
        return Err(refuse(&format_args!(
            "the array has the type {}; save one of plain numbers, as with .astype(float), or a table as Parquet",
            dtype.descr()
        )));
    };
    let bytes = rows.saturating_mul(columns).saturating_mul(dtype.num_bytes().unwrap_or(0) as u64);
    if start.saturating_add(bytes) != length {
        return Err(refuse(&format_args!(
            "it does not hold just the {rows} × {columns} values that it declares; it is cut off, or has several arrays"
        )));
    }
    let (rows, columns) = (rows as usize, columns as usize);
    let names = (0..columns).map(|column| (column.to_string(), Content::Numbers { only_labels: false }));
    let mut schema = Schema::new(Place::file(&path), Format::Npy, names)?;
    schema.rows = Some(rows);
    Ok(Opened { schema, source: Box::new(NpySource { path, read, rows, columns, by_column, next_row: 0 }) })
}

/// Whether the header ends within the file's `start`, and has no brackets but its own and its shape's.
///
/// npyz allocates whatever length a header states, and its time doubles with each level of brackets.
fn has_plain_header(start: &[u8]) -> bool {
    let header = match start {
        [_, _, _, _, _, _, 1, _, a, b, rest @ ..] => rest.get(..u16::from_le_bytes([*a, *b]).into()),
        [_, _, _, _, _, _, _, _, a, b, c, d, rest @ ..] => {
            rest.get(..u32::from_le_bytes([*a, *b, *c, *d]) as usize)
        }
        _ => None,
    };
    header.is_some_and(|header| header.iter().filter(|byte| b"{[(".contains(byte)).count() <= 2)
}

/// `None` if the array holds anything but plain numbers.
fn numbers(file: NpyFile<BufReader<File>>) -> Option<ReadValues> {
    let DType::Plain(kind) = file.dtype() else { return None };
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool, _) => typed::<bool>(file, f64::from),
        (TypeChar::Float, 2) => typed::<f16>(file, f64::from),
        (TypeChar::Float, 4) => typed::<f32>(file, f64::from),
        (TypeChar::Float, 8) => typed::<f64>(file, f64::from),
        (TypeChar::Int, 1) => typed::<i8>(file, f64::from),
        (TypeChar::Int, 2) => typed::<i16>(file, f64::from),
        (TypeChar::Int, 4) => typed::<i32>(file, f64::from),
        (TypeChar::Int, 8) => typed::<i64>(file, |number| number as f64),
        (TypeChar::Uint, 1) => typed::<u8>(file, f64::from),
        (TypeChar::Uint, 2) => typed::<u16>(file, f64::from),
        (TypeChar::Uint, 4) => typed::<u32>(file, f64::from),
        (TypeChar::Uint, 8) => typed::<u64>(file, |number| number as f64),
        _ => None,
    }
}

fn typed<T>(file: NpyFile<BufReader<File>>, widen: fn(T) -> f64) -> Option<ReadValues>
where
    T: Deserialize<TypeReader: Send> + 'static,
{
    let mut reader = file.data::<T>().ok()?;
    Some(Box::new(move |start, count| {
        reader.seek_to(start as u64)?;
        reader.by_ref().take(count).map(|value| value.map(widen)).collect()
    }))
}

impl NpySource {
    fn read_columns(&mut self, start: usize, rows: usize) -> io::Result<Vec<Vec<f64>>> {
        if self.by_column {
            return (0..self.columns).map(|column| (self.read)(column * self.rows + start, rows)).collect();
        }
        let values = (self.read)(start * self.columns, rows * self.columns)?;
        let column = |first: usize| values[first..].iter().step_by(self.columns).copied().collect();
        Ok((0..self.columns).map(column).collect())
    }
}

impl BatchSource for NpySource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let start = self.next_row;
        // Each column costs an allocation and perhaps a seek, which a few rows must share.
        let rows = (BATCH_CELLS / self.columns).max(16).min(self.rows - start);
        if rows == 0 {
            return Ok(None);
        }
        self.next_row += rows;
        let columns = self.read_columns(start, rows).map_err(Error::io("read", &self.path))?;
        let columns =
            columns.into_iter().map(|values| Column { values: Values::Floats(values), valid: Vec::new() });
        let group =
            RowGroup { path: self.path.clone(), columns: columns.collect(), rows, rows_before: start as u64 };
        Ok(Some(parsed(Cells::Typed(group.into(), 0..rows))))
    }
}
