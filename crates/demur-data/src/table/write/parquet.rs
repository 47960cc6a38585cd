//! Writes each column of a row group as one page: of bits if it has only 0 and 1, and else plain.
//!
//! The libraries' writers keep several hundred bytes for each column of each group until the end, which a table with
//! 100,000 labels cannot afford. So the pages and the footer are put together here, from Parquet's Thrift types.

use polars_parquet_format::thrift::protocol::{
    TCompactOutputProtocol, TFieldIdentifier, TListIdentifier, TOutputProtocol, TStructIdentifier, TType,
};
use polars_parquet_format::{self as format, Encoding, PageHeader, PageType, thrift};
use rayon::prelude::*;

use super::output::Output;
use super::rows::{ColumnType, Stored};
use crate::Error;
use crate::table::source::BATCH_CELLS;

const MAGIC: &[u8] = b"PAR1";
/// A row group ends when it has this many cells, or this many rows.
const GROUP_CELLS: usize = 2 << 20;
const MAX_GROUP_ROWS: usize = 1 << 15;
/// Every group repeats the description of every column, which must not outweigh the data.
const MIN_GROUP_ROWS: usize = 1024;
/// But a group is held in memory, so in a very wide table it gets fewer rows.
const MAX_GROUP_CELLS: usize = 16 << 20;
/// So many rows are taken column by column, and stay in the cache meanwhile.
const TILE_ROWS: usize = 128;

type Protocol<'a> = TCompactOutputProtocol<&'a mut Vec<u8>>;

pub(crate) struct Writer {
    names: Vec<String>,
    types: Vec<ColumnType>,
    pages: Vec<OpenPage>,
    group_rows: usize,
    groups: Vec<Group>,
    /// The bytes so far. There are none before the first group, so that an early error leaves no output.
    written: usize,
}

/// What the footer needs of a row group that is written.
struct Group {
    rows: i64,
    chunks: Vec<Chunk>,
}

/// One column's pages, with their headers.
#[derive(Clone, Copy)]
struct Chunk {
    offset: i64,
    /// The bytes of the dictionary that comes first, or 0.
    dictionary: i32,
    /// Its cells, or in a column of lists their items and the lists that have none.
    values: i32,
    compressed: i32,
    uncompressed: i32,
}

/// Nulls are in `valid` alone, and at most one of `bits`, `numbers` and `texts` has values.
#[derive(Clone, Default)]
struct OpenPage {
    valid: Vec<bool>,
    /// Whole numbers, as long as all are 0 or 1.
    bits: Vec<bool>,
    numbers: Vec<[u8; 8]>,
    texts: Vec<u8>,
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
            group_rows: (GROUP_CELLS / types.len()).clamp(min_rows, MAX_GROUP_ROWS),
            groups: Vec::new(),
            written: 0,
        }
    }

    /// Takes rows, and writes the row groups that they complete.
    pub(crate) fn write(&mut self, stored: &Stored, output: &mut Output) -> Result<(), Error> {
        let width = self.types.len();
        let (mut start, rows) = (0, stored.valid.len() / width);
        while start < rows {
            let end = rows.min(start + TILE_ROWS.min(self.group_rows - self.pages[0].valid.len()));
            for (column, (page, &kind)) in self.pages.iter_mut().zip(&self.types).enumerate() {
                page.extend(stored, kind, (start..end).map(|row| row * width + column));
            }
            if self.pages[0].valid.len() == self.group_rows {
                self.write_group(output)?;
            }
            start = end;
        }
        Ok(())
    }

    /// Writes the last group, and gives the footer.
    pub(crate) fn finish(mut self, output: &mut Output) -> Result<Vec<u8>, Error> {
        self.write_group(output)?;
        self.pages = Vec::new();
        let mut bytes = Vec::new();
        self.write_footer(&mut TCompactOutputProtocol::new(&mut bytes)).map_err(failed)?;
        let length = u32::try_from(bytes.len()).map_err(|_| failed("its footer would be over 4 GiB"))?;
        bytes.extend(length.to_le_bytes());
        bytes.extend(MAGIC);
        Ok(bytes)
    }

    fn write_group(&mut self, output: &mut Output) -> Result<(), Error> {
        if self.written == 0 {
            output.write(MAGIC)?;
            self.written = MAGIC.len();
        }
        let (rows, mut chunks) = (self.pages[0].valid.len(), Vec::with_capacity(self.pages.len()));
        if rows == 0 {
            return Ok(());
        }
        // A few columns at a time, so that their pages reuse the memory of those before.
        for pages in self.pages.chunks_mut(rayon::current_num_threads() * BATCH_CELLS.div_ceil(rows)) {
            for (bytes, chunk) in pages.par_iter_mut().map(OpenPage::close).collect::<Result<Vec<_>, _>>()? {
                chunks.push(Chunk { offset: self.written as i64, ..chunk });
                output.write(&bytes)?;
                self.written += bytes.len();
            }
        }
        self.groups.push(Group { rows: rows as i64, chunks });
        Ok(())
    }

    fn describe(&self, column: usize, chunk: &Chunk) -> format::ColumnChunk {
        let (kind, has_dictionary) = (self.types[column], chunk.dictionary > 0);
        let encodings = [Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY];
        let description = format::ColumnMetaData {
            type_: physical_type(kind),
            encodings: encodings[..2 + usize::from(has_dictionary)].to_vec(),
            path_in_schema: elements(&self.names[column], kind)
                .into_iter()
                .map(|element| element.name)
                .collect(),
            codec: format::CompressionCodec::SNAPPY,
            num_values: chunk.values.into(),
            total_uncompressed_size: chunk.uncompressed.into(),
            total_compressed_size: chunk.compressed.into(),
            key_value_metadata: None,
            data_page_offset: chunk.offset + i64::from(chunk.dictionary),
            index_page_offset: None,
            dictionary_page_offset: has_dictionary.then_some(chunk.offset),
            statistics: None,
            encoding_stats: None,
            bloom_filter_offset: None,
            bloom_filter_length: None,
            size_statistics: None,
        };
        format::ColumnChunk::new(None, 0, description, None, None, None, None, None, None)
    }

    /// Parquet's `FileMetaData`, field by field, so that only one row group's description is in memory at once.
    fn write_footer(&self, out: &mut Protocol<'_>) -> thrift::Result<()> {
        let columns = self.names.len();
        // The compact protocol writes no names, and nothing at the end of a field or a list.
        out.write_struct_begin(&TStructIdentifier::new(""))?;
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
            let chunks = group.chunks.iter().enumerate().map(|(column, chunk)| self.describe(column, chunk));
            let bytes = group.chunks.iter().map(|chunk| i64::from(chunk.uncompressed)).sum();
            format::RowGroup::new(chunks.collect(), bytes, group.rows, None, None, None, None)
                .write_to_out_protocol(out)?;
        }
        begin_field(out, 6, TType::String)?;
        out.write_string("demur")?;
        out.write_field_stop()?;
        out.write_struct_end().map(drop)
    }
}

fn begin_field(out: &mut Protocol<'_>, id: i16, kind: TType) -> thrift::Result<()> {
    out.write_field_begin(&TFieldIdentifier::new("", kind, id)).map(drop)
}

fn begin_list(out: &mut Protocol<'_>, id: i16, structs: usize) -> thrift::Result<()> {
    begin_field(out, id, TType::List)?;
    out.write_list_begin(&TListIdentifier::new(TType::Struct, structs.try_into()?)).map(drop)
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
    /// Adds the stored cells at these `positions`.
    fn extend(
        &mut self,
        stored: &Stored,
        kind: ColumnType,
        positions: impl ExactSizeIterator<Item = usize> + Clone,
    ) {
        let before = self.valid.len();
        self.valid.extend(positions.clone().map(|at| stored.valid[at]));
        let (cells, valid) = (positions.clone().map(|at| stored.cells[at]), &self.valid[before..]);
        match kind {
            ColumnType::Text => {
                for at in positions.filter(|&at| stored.valid[at]) {
                    push_sized(&mut self.texts, stored.text(at).as_bytes());
                }
            }
            ColumnType::Names => {
                positions.for_each(|at| self.push_list(stored.valid[at].then(|| stored.names(at))))
            }
            ColumnType::Integer | ColumnType::Float => {
                if kind == ColumnType::Integer && self.numbers.is_empty() {
                    let (known, mut all) = (self.bits.len(), 0);
                    push_valid(
                        &mut self.bits,
                        cells.clone().inspect(|cell| all |= cell).map(|cell| cell == 1),
                        valid,
                    );
                    if all <= 1 {
                        return;
                    }
                    self.numbers.extend(self.bits[..known].iter().map(|&bit| u64::from(bit).to_le_bytes()));
                    self.bits.clear();
                }
                push_valid(&mut self.numbers, cells.map(u64::to_le_bytes), valid);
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
            push_sized(&mut self.texts, name.as_bytes());
        }
    }

    /// The column's pages, and their description but for the offset. A page has its levels, each kind after its
    /// length, and then the values.
    fn close(&mut self) -> Result<(Vec<u8>, Chunk), Error> {
        let (values, mut body) = (self.valid.len().max(self.definitions.len()) as i32, Vec::new());
        if self.definitions.is_empty() {
            push_sized(&mut body, &packed(&self.valid));
        } else {
            push_sized(&mut body, &runs(&self.repetitions));
            push_sized(&mut body, &runs(&self.definitions));
        }
        let (mut bytes, mut uncompressed, mut encoding) = (Vec::new(), 0, Encoding::PLAIN);
        if !self.bits.is_empty() {
            let page = format::DictionaryPageHeader::new(2, Encoding::PLAIN, None);
            let header = PageHeader::new(PageType::DICTIONARY_PAGE, 0, 0, None, None, None, page, None);
            uncompressed = push_page(&mut bytes, header, [0, 1].map(i64::to_le_bytes).as_flattened())?;
            // The positions in the dictionary follow their width in bits.
            body.push(1);
            body.extend(packed(&self.bits));
            encoding = Encoding::RLE_DICTIONARY;
        }
        body.extend_from_slice(self.numbers.as_flattened());
        body.append(&mut self.texts);
        self.valid.clear();
        self.bits.clear();
        self.numbers.clear();
        self.repetitions.clear();
        self.definitions.clear();

        let dictionary = bytes.len() as i32;
        let page = format::DataPageHeader::new(values, encoding, Encoding::RLE, Encoding::RLE, None);
        let header = PageHeader::new(PageType::DATA_PAGE, 0, 0, None, page, None, None, None);
        uncompressed += push_page(&mut bytes, header, &body)?;
        let compressed = bytes.len() as i32;
        Ok((bytes, Chunk { offset: 0, dictionary, values, compressed, uncompressed }))
    }
}

/// Adds the values that are not null, without a branch on each, which could not be predicted.
fn push_valid<T: Copy + Default>(all: &mut Vec<T>, values: impl Iterator<Item = T>, valid: &[bool]) {
    let (start, mut kept) = (all.len(), 0);
    all.resize(start + valid.len(), T::default());
    let added = &mut all[start..];
    for (value, &valid) in values.zip(valid) {
        added[kept] = value;
        kept += usize::from(valid);
    }
    all.truncate(start + kept);
}

/// Adds a page under this header, whose sizes it fills in, and gives what both would take uncompressed.
fn push_page(bytes: &mut Vec<u8>, mut header: PageHeader, body: &[u8]) -> Result<i32, Error> {
    // With room for the header, and for what compression may add.
    if body.len() > i32::MAX as usize / 2 {
        return Err(failed("a column of one row group has over 1 GiB"));
    }
    let compressed = snap::raw::Encoder::new().compress_vec(body).map_err(failed)?;
    (header.uncompressed_page_size, header.compressed_page_size) =
        (body.len() as i32, compressed.len() as i32);
    let header_bytes =
        header.write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut *bytes)).map_err(failed)?;
    bytes.extend(compressed);
    Ok((header_bytes + body.len()) as i32)
}

/// Levels or positions of one bit each, as one run: of one value if they are all alike, and else bit-packed.
fn packed(bits: &[bool]) -> Vec<u8> {
    let mut bytes = Vec::new();
    if !bits.contains(&!bits[0]) {
        push_varint(&mut bytes, bits.len() << 1);
        bytes.push(bits[0].into());
        return bytes;
    }
    push_varint(&mut bytes, bits.len().div_ceil(8) << 1 | 1);
    // The product gathers the lowest bit of each byte in its highest byte.
    let pack = |bits: &[bool; 8]| {
        (u64::from_le_bytes(bits.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (whole, rest) = bits.as_chunks();
    bytes.extend(whole.iter().map(pack));
    bytes.extend((!rest.is_empty()).then(|| pack(&std::array::from_fn(|at| rest.get(at) == Some(&true)))));
    bytes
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
