use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};

use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::parquet::CowBuffer;
use polars_parquet::parquet::page::{DataPage, DataPageHeader, DataPageHeaderV1};
use polars_parquet::write::{
    CompressionOptions, Descriptor, DynIter, DynStreamingIterator, Encoding, FileWriter, Page,
    StatisticsOptions, Version, WriteOptions, compress, fallible_streaming_iterator,
};
use rayon::prelude::*;

use super::rows::{ColumnType, Stored};
use crate::Error;

/// A row group ends when it has this many cells.
const GROUP_CELLS: usize = 2 << 20;
/// Every group repeats the description of every column, which must not outweigh the data.
const LEAST_GROUP_ROWS: usize = 1024;
const COMPRESSION: CompressionOptions = CompressionOptions::Snappy;

/// Writes each column of a row group as one plainly encoded page.
///
/// The pages are filled here, where it is a copy; polars, built without optimisation, takes far longer.
pub(crate) struct Writer {
    file: FileWriter<Pipe>,
    written: Receiver<Vec<u8>>,
    types: Vec<ColumnType>,
    pages: Vec<OpenPage>,
    group_rows: usize,
}

/// Hands on what polars writes, since its writer gives no access to the sink until the end.
struct Pipe(Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Default)]
struct OpenPage {
    valid: Vec<bool>,
    values: Vec<u8>,
}

impl Writer {
    pub(crate) fn new(names: &[String], types: &[ColumnType]) -> Result<Self, Error> {
        let fields = names.iter().zip(types).map(|(name, kind)| {
            let kind = match kind {
                ColumnType::Text => ArrowDataType::LargeUtf8,
                ColumnType::Integer => ArrowDataType::Int64,
                ColumnType::Float => ArrowDataType::Float64,
            };
            Field::new(name.into(), kind, true)
        });
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: COMPRESSION,
            data_page_size: None,
        };
        let (sender, written) = mpsc::channel();
        Ok(Self {
            file: FileWriter::try_new(Pipe(sender), fields.collect(), options).map_err(failed)?,
            written,
            types: types.to_vec(),
            pages: vec![OpenPage::default(); types.len()],
            group_rows: (GROUP_CELLS / types.len()).max(LEAST_GROUP_ROWS),
        })
    }

    /// Takes rows, and gives the bytes of the row groups that they complete.
    pub(crate) fn encode(&mut self, columns: &[Stored]) -> Result<Vec<u8>, Error> {
        let (mut start, rows) = (0, columns[0].valid.len());
        while start < rows {
            let end = rows.min(start + self.group_rows - self.pages[0].valid.len());
            for ((page, column), &kind) in self.pages.iter_mut().zip(columns).zip(&self.types) {
                page.extend(column, kind, start..end);
            }
            if self.pages[0].valid.len() == self.group_rows {
                self.write_group()?;
            }
            start = end;
        }
        Ok(self.take_written())
    }

    pub(crate) fn finish(mut self) -> Result<Vec<u8>, Error> {
        if !self.pages[0].valid.is_empty() {
            self.write_group()?;
        }
        self.file.end(None).map_err(failed)?;
        Ok(self.take_written())
    }

    fn take_written(&self) -> Vec<u8> {
        self.written.try_iter().collect::<Vec<_>>().concat()
    }

    fn write_group(&mut self) -> Result<(), Error> {
        let rows = self.pages[0].valid.len();
        let pages = self.pages.par_iter_mut().zip(self.file.parquet_schema().columns());
        let pages =
            pages.map(|(page, column)| compress(page.close(&column.descriptor), Vec::new(), COMPRESSION));
        let pages = pages.collect::<Result<Vec<_>, _>>().map_err(failed)?;
        let columns = pages.iter().map(|page| {
            Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert([Ok(page)].into_iter())))
        });
        self.file.write(rows as u64, DynIter::new(columns)).map_err(failed)
    }
}

impl OpenPage {
    fn extend(&mut self, column: &Stored, kind: ColumnType, rows: Range<usize>) {
        self.valid.extend_from_slice(&column.valid[rows.clone()]);
        for row in rows.filter(|&row| column.valid[row]) {
            match kind {
                ColumnType::Float => self.values.extend_from_slice(&column.floats[row].to_le_bytes()),
                ColumnType::Integer => self.values.extend_from_slice(&column.integers[row].to_le_bytes()),
                ColumnType::Text => {
                    self.values.extend_from_slice(&(column.texts[row].len() as u32).to_le_bytes());
                    self.values.extend_from_slice(column.texts[row].as_bytes());
                }
            }
        }
    }

    /// The finished page: the length of the definition levels, those levels as one run, and the values.
    fn close(&mut self, descriptor: &Descriptor) -> Page {
        let rows = self.valid.len();
        let mut levels = Vec::new();
        if self.valid.contains(&false) {
            push_varint(&mut levels, rows.div_ceil(8) << 1 | 1);
            let pack = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
            levels.extend(self.valid.chunks(8).map(pack));
        } else {
            push_varint(&mut levels, rows << 1);
            levels.push(1);
        }
        let bytes = [&(levels.len() as u32).to_le_bytes()[..], &levels, &self.values].concat();
        self.valid.clear();
        self.values.clear();
        let header = DataPageHeader::V1(DataPageHeaderV1 {
            num_values: rows as i32,
            encoding: Encoding::Plain.into(),
            definition_level_encoding: Encoding::Rle.into(),
            repetition_level_encoding: Encoding::Rle.into(),
            statistics: None,
        });
        Page::Data(DataPage::new(header, CowBuffer::Owned(bytes), descriptor.clone(), rows))
    }
}

fn push_varint(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the table cannot be written as Parquet ({cause}); write it as CSV"))
}
