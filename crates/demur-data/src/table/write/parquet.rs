//! Writes each column of a row group as one plainly encoded page.
//!
//! polars' own writer keeps kilobytes for each column of each group until the end, which a table with 100,000 labels
//! cannot afford. So the pages and the footer are put together here, from its Thrift types and its compressor.

use std::ops::Range;

use polars_parquet::parquet::compression::{CompressionOptions, compress};
use polars_parquet_format::thrift::protocol::{
    TCompactOutputProtocol, TFieldIdentifier, TListIdentifier, TOutputProtocol, TType,
};
use polars_parquet_format::{self as format, thrift};
use rayon::prelude::*;

use super::rows::{ColumnType, Stored};
use crate::Error;

const MAGIC: &[u8] = b"PAR1";
/// A row group ends when it has this many cells.
const GROUP_CELLS: usize = 2 << 20;
/// Every group repeats the description of every column, which must not outweigh the data.
const MIN_GROUP_ROWS: usize = 1024;
/// But a group is held in memory, so in a very wide table it gets fewer rows.
const MAX_GROUP_CELLS: usize = 16 << 20;

type Protocol<'a> = TCompactOutputProtocol<&'a mut Vec<u8>>;

pub(crate) struct Writer {
    names: Vec<String>,
    types: Vec<ColumnType>,
    pages: Vec<OpenPage>,
    group_rows: usize,
    groups: Vec<Group>,
    /// The bytes that have not been handed on yet, and how many came before them.
    pending: Vec<u8>,
    handed_on: usize,
}

/// What the footer needs of a row group that is written.
struct Group {
    rows: i64,
    chunks: Vec<Chunk>,
}

/// One column's page, with its header.
#[derive(Clone, Copy)]
struct Chunk {
    offset: i64,
    /// Its cells, or in a column of lists their items and the lists that have none.
    values: i32,
    compressed: i32,
    uncompressed: i32,
}

#[derive(Clone, Default)]
struct OpenPage {
    valid: Vec<bool>,
    values: Vec<u8>,
    /// In a column of lists, for each item or list without any: whether it continues a list, and 0 for a null, 1 for
    /// an empty list or 2 for an item. Parquet calls these the repetition and the definition levels.
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
}

impl Writer {
    pub(crate) fn new(names: &[String], types: &[ColumnType]) -> Self {
        let min_rows = MIN_GROUP_ROWS.min(MAX_GROUP_CELLS / types.len()).max(1);
        Self {
            names: names.to_vec(),
            types: types.to_vec(),
            pages: vec![OpenPage::default(); types.len()],
            group_rows: (GROUP_CELLS / types.len()).max(min_rows),
            groups: Vec::new(),
            pending: MAGIC.to_vec(),
            handed_on: 0,
        }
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
        self.handed_on += self.pending.len();
        Ok(std::mem::take(&mut self.pending))
    }

    pub(crate) fn finish(mut self) -> Result<Vec<u8>, Error> {
        if !self.pages[0].valid.is_empty() {
            self.write_group()?;
        }
        self.pages = Vec::new();
        let mut bytes = std::mem::take(&mut self.pending);
        let start = bytes.len();
        self.write_footer(&mut TCompactOutputProtocol::new(&mut bytes)).map_err(failed)?;
        let length =
            u32::try_from(bytes.len() - start).map_err(|_| failed("its footer would be over 4 GiB"))?;
        bytes.extend(length.to_le_bytes());
        bytes.extend(MAGIC);
        Ok(bytes)
    }

    fn write_group(&mut self) -> Result<(), Error> {
        let mut group =
            Group { rows: self.pages[0].valid.len() as i64, chunks: Vec::with_capacity(self.pages.len()) };
        let pages: Vec<_> = self.pages.par_iter_mut().map(OpenPage::close).collect::<Result<_, _>>()?;
        for (bytes, chunk) in pages {
            group.chunks.push(Chunk { offset: (self.handed_on + self.pending.len()) as i64, ..chunk });
            self.pending.extend(bytes);
        }
        self.groups.push(group);
        Ok(())
    }

    fn describe(&self, column: usize, chunk: Chunk) -> format::ColumnMetaData {
        format::ColumnMetaData {
            type_: physical_type(self.types[column]),
            encodings: vec![format::Encoding::PLAIN, format::Encoding::RLE],
            path_in_schema: elements(&self.names[column], self.types[column])
                .into_iter()
                .map(|element| element.name)
                .collect(),
            codec: format::CompressionCodec::SNAPPY,
            num_values: chunk.values.into(),
            total_uncompressed_size: chunk.uncompressed.into(),
            total_compressed_size: chunk.compressed.into(),
            key_value_metadata: None,
            data_page_offset: chunk.offset,
            index_page_offset: None,
            dictionary_page_offset: None,
            statistics: None,
            encoding_stats: None,
            bloom_filter_offset: None,
            bloom_filter_length: None,
            size_statistics: None,
        }
    }

    /// Parquet's `FileMetaData`, field by field, so that its lists are never in memory whole.
    fn write_footer(&self, out: &mut Protocol<'_>) -> thrift::Result<()> {
        let columns = self.names.len();
        begin_struct(out)?;
        begin_field(out, 1, TType::I32)?;
        out.write_i32(1)?;
        let schema = || self.names.iter().zip(&self.types).flat_map(|(name, &kind)| elements(name, kind));
        begin_list(out, 2, schema().count() + 1)?;
        format::SchemaElement { num_children: Some(columns as i32), ..element("root") }
            .write_to_out_protocol(out)?;
        for element in schema() {
            element.write_to_out_protocol(out)?;
        }
        begin_field(out, 3, TType::I64)?;
        out.write_i64(self.groups.iter().map(|group| group.rows).sum())?;
        begin_list(out, 4, self.groups.len())?;
        for group in &self.groups {
            self.write_group_footer(out, group)?;
        }
        begin_field(out, 6, TType::String)?;
        out.write_string("demur")?;
        end_struct(out)
    }

    /// Parquet's `RowGroup`.
    fn write_group_footer(&self, out: &mut Protocol<'_>, group: &Group) -> thrift::Result<()> {
        begin_struct(out)?;
        begin_list(out, 1, group.chunks.len())?;
        for (column, &chunk) in group.chunks.iter().enumerate() {
            let description = self.describe(column, chunk);
            format::ColumnChunk::new(None, 0, description, None, None, None, None, None, None)
                .write_to_out_protocol(out)?;
        }
        begin_field(out, 2, TType::I64)?;
        out.write_i64(group.chunks.iter().map(|chunk| i64::from(chunk.uncompressed)).sum())?;
        begin_field(out, 3, TType::I64)?;
        out.write_i64(group.rows)?;
        end_struct(out)
    }
}

// The compact protocol writes no names, and nothing at the end of a field or a list.
fn begin_struct(out: &mut Protocol<'_>) -> thrift::Result<()> {
    out.write_struct_begin(&thrift::protocol::TStructIdentifier::new("")).map(drop)
}

fn begin_field(out: &mut Protocol<'_>, id: i16, kind: TType) -> thrift::Result<()> {
    out.write_field_begin(&TFieldIdentifier::new("", kind, id)).map(drop)
}

fn begin_list(out: &mut Protocol<'_>, id: i16, structs: usize) -> thrift::Result<()> {
    begin_field(out, id, TType::List)?;
    out.write_list_begin(&TListIdentifier::new(TType::Struct, structs.try_into()?)).map(drop)
}

fn end_struct(out: &mut Protocol<'_>) -> thrift::Result<()> {
    out.write_field_stop()?;
    out.write_struct_end().map(drop)
}

fn physical_type(kind: ColumnType) -> format::Type {
    match kind {
        ColumnType::Text | ColumnType::Names => format::Type::BYTE_ARRAY,
        ColumnType::Integer => format::Type::INT64,
        ColumnType::Float => format::Type::DOUBLE,
    }
}

fn element(name: &str) -> format::SchemaElement {
    format::SchemaElement::new(None, None, None, name.to_owned(), None, None, None, None, None, None)
}

/// A column's part of the schema, from the outside in.
fn elements(name: &str, kind: ColumnType) -> Vec<format::SchemaElement> {
    use format::FieldRepetitionType as Repetition;
    if kind != ColumnType::Names {
        return vec![column_element(name, kind)];
    }
    let group = |name, repetition| format::SchemaElement {
        repetition_type: Some(repetition),
        num_children: Some(1),
        ..element(name)
    };
    let list = format::SchemaElement {
        converted_type: Some(format::ConvertedType::LIST),
        logical_type: Some(format::LogicalType::LIST(format::ListType {})),
        ..group(name, Repetition::OPTIONAL)
    };
    let item = column_element("element", ColumnType::Text);
    vec![
        list,
        group("list", Repetition::REPEATED),
        format::SchemaElement { repetition_type: Some(Repetition::REQUIRED), ..item },
    ]
}

fn column_element(name: &str, kind: ColumnType) -> format::SchemaElement {
    let is_text = kind == ColumnType::Text;
    format::SchemaElement {
        type_: Some(physical_type(kind)),
        repetition_type: Some(format::FieldRepetitionType::OPTIONAL),
        converted_type: is_text.then_some(format::ConvertedType::UTF8),
        logical_type: is_text.then_some(format::LogicalType::STRING(format::StringType {})),
        ..element(name)
    }
}

impl OpenPage {
    fn extend(&mut self, column: &Stored, kind: ColumnType, rows: Range<usize>) {
        self.valid.extend_from_slice(&column.valid[rows.clone()]);
        for row in rows {
            match kind {
                ColumnType::Names => self.push_list(column.valid[row].then(|| column.names(row))),
                _ if !column.valid[row] => {}
                ColumnType::Float => self.values.extend_from_slice(&column.floats[row].to_le_bytes()),
                ColumnType::Integer => self.values.extend_from_slice(&column.integers[row].to_le_bytes()),
                ColumnType::Text => push_sized(&mut self.values, column.texts[row].as_bytes()),
            }
        }
    }

    fn push_list<'a>(&mut self, names: Option<impl ExactSizeIterator<Item = &'a str>>) {
        if names.as_ref().is_none_or(|names| names.len() == 0) {
            self.repetitions.push(0);
            self.definitions.push(names.is_some().into());
        }
        for (position, name) in names.into_iter().flatten().enumerate() {
            self.repetitions.push((position > 0).into());
            self.definitions.push(2);
            push_sized(&mut self.values, name.as_bytes());
        }
    }

    /// The definition levels of a column without lists, as one run.
    fn validity(&self) -> Vec<u8> {
        let (rows, mut levels) = (self.valid.len(), Vec::new());
        if self.valid.contains(&false) {
            push_varint(&mut levels, rows.div_ceil(8) << 1 | 1);
            let pack = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
            levels.extend(self.valid.chunks(8).map(pack));
        } else {
            push_varint(&mut levels, rows << 1);
            levels.push(1);
        }
        levels
    }

    /// The page with its header, and all but its offset. A page has its levels, each kind after its length, and the
    /// values.
    fn close(&mut self) -> Result<(Vec<u8>, Chunk), Error> {
        let (values, mut bytes) = (self.valid.len().max(self.definitions.len()) as i32, Vec::new());
        if self.definitions.is_empty() {
            push_sized(&mut bytes, &self.validity());
        } else {
            push_sized(&mut bytes, &runs(&std::mem::take(&mut self.repetitions)));
            push_sized(&mut bytes, &runs(&std::mem::take(&mut self.definitions)));
        }
        bytes.append(&mut self.values);
        self.valid.clear();
        let mut body = Vec::new();
        compress(CompressionOptions::Snappy, &bytes, &mut body).map_err(failed)?;
        // With room for the header, and for what compression may add.
        if bytes.len() > i32::MAX as usize / 2 {
            return Err(failed("a column of one row group has over 1 GiB"));
        }
        let levels = format::Encoding::RLE;
        let data = format::DataPageHeader::new(values, format::Encoding::PLAIN, levels, levels, None);
        let kind = format::PageType::DATA_PAGE;
        let header = format::PageHeader::new(
            kind,
            bytes.len() as i32,
            body.len() as i32,
            None,
            data,
            None,
            None,
            None,
        );
        let mut page = Vec::with_capacity(body.len() + 32);
        let header_bytes =
            header.write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut page)).map_err(failed)?;
        page.extend(body);
        let (compressed, uncompressed) = (page.len() as i32, (header_bytes + bytes.len()) as i32);
        Ok((page, Chunk { offset: 0, values, compressed, uncompressed }))
    }
}

/// Levels in run-length encoding.
fn runs(levels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for run in levels.chunk_by(|a, b| a == b) {
        push_varint(&mut bytes, run.len() << 1);
        bytes.push(run[0]);
    }
    bytes
}

fn push_sized(bytes: &mut Vec<u8>, more: &[u8]) {
    bytes.extend_from_slice(&(more.len() as u32).to_le_bytes());
    bytes.extend_from_slice(more);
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
