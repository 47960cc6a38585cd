//! Reads a stored column's pages. The library's own reader allocates whatever a page declares, so this one checks
//! each size first.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use parquet::basic::{CompressionCodec, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;
use polars_parquet_format::thrift::varint::VarIntReader;
use polars_parquet_format::{self as format, PageHeader};

use super::Fault;
use crate::limits::{MAX_LINE_BYTES, expands_too_far};

const IMPOSSIBLE: &str = "a page's header is unreadable, or declares an impossible size";
/// Enough for a page's header, and for all of a column in a small row group.
const BUFFER_BYTES: u64 = 8 << 10;

/// A file from some position on. Other threads read the same file elsewhere.
struct Cursor {
    file: Arc<Mutex<File>>,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().map_err(|_| io::Error::other("an earlier read failed"))?;
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// The pages of one column in one row group.
pub(super) struct Pages {
    bytes: io::Take<BufReader<Cursor>>,
    codec: CompressionCodec,
    /// The kinds of level that it has: none, definitions, or repetitions too.
    level_kinds: usize,
    entries_left: u64,
    compressed: u64,
    expanded: u64,
}

impl Pages {
    pub(super) fn new(file: &Arc<Mutex<File>>, file_bytes: u64, chunk: &ColumnChunkMetaData) -> Self {
        // Some writers give a dictionary's offset as 0 where there is none.
        let start = chunk.dictionary_page_offset().filter(|&start| start > 0);
        let position = start.unwrap_or(chunk.data_page_offset()) as u64;
        let compressed = (chunk.compressed_size() as u64).min(file_bytes.saturating_sub(position));
        let (cursor, column) = (Cursor { file: Arc::clone(file), position }, chunk.column_descr());
        Self {
            bytes: BufReader::with_capacity(compressed.min(BUFFER_BYTES) as usize, cursor).take(compressed),
            codec: chunk.compression_codec(),
            level_kinds: usize::from(column.max_def_level() > 0) + usize::from(column.max_rep_level() > 0),
            entries_left: chunk.num_values() as u64,
            compressed,
            expanded: 0,
        }
    }

    /// The next page, or `None` for one that holds no data.
    fn read_page(&mut self) -> Result<Option<Page>, Fault> {
        let mut protocol = TCompactInputProtocol::new(&mut self.bytes, MAX_LINE_BYTES);
        let header = PageHeader::read_from_in_protocol(&mut protocol).map_err(|_| IMPOSSIBLE)?;
        let (stored, size) = (count(header.compressed_page_size)?, count(header.uncompressed_page_size)?);
        self.expanded += u64::from(size);
        if u64::from(stored) > self.bytes.limit() || expands_too_far(self.compressed, self.expanded) {
            return Err(IMPOSSIBLE.into());
        }
        let mut body = vec![0; stored as usize];
        self.bytes.read_exact(&mut body)?;
        if header.crc.is_some_and(|declared| declared as u32 != crc32fast::hash(&body)) {
            return Err("a page's checksum is wrong".into());
        }

        Ok(Some(if let Some(page) = header.dictionary_page_header {
            let num_values = count(page.num_values)?;
            // No writer has a dictionary of booleans, and anything else takes a byte at the least.
            if num_values > size {
                return Err(IMPOSSIBLE.into());
            }
            let buf = decompress(self.codec, body, 0, size)?.into();
            Page::DictionaryPage { buf, num_values, encoding: encoding(page.encoding)?, is_sorted: false }
        } else if let Some(page) = header.data_page_header {
            let bytes = decompress(self.codec, body, 0, size)?;
            // Each kind of level follows its length.
            let values = (0..self.level_kinds).try_fold(&bytes[..], |rest, _| {
                let (length, rest) = rest.split_first_chunk()?;
                rest.get(u32::from_le_bytes(*length) as usize..)
            });
            let (num_values, values_encoding) = self.check_data(page.num_values, page.encoding, values)?;
            Page::DataPage {
                buf: bytes.into(),
                num_values,
                encoding: values_encoding,
                def_level_encoding: encoding(page.definition_level_encoding)?,
                rep_level_encoding: encoding(page.repetition_level_encoding)?,
                statistics: None,
            }
        } else if let Some(page) = header.data_page_header_v2 {
            let def_levels_byte_len = count(page.definition_levels_byte_length)?;
            let rep_levels_byte_len = count(page.repetition_levels_byte_length)?;
            let levels = (def_levels_byte_len + rep_levels_byte_len) as usize;
            let is_compressed = page.is_compressed != Some(false);
            let bytes = if is_compressed { decompress(self.codec, body, levels, size)? } else { body };
            let (num_values, encoding) =
                self.check_data(page.num_values, page.encoding, bytes.get(levels..))?;
            Page::DataPageV2 {
                buf: bytes.into(),
                num_values,
                encoding,
                num_nulls: count(page.num_nulls)?,
                num_rows: count(page.num_rows)?,
                def_levels_byte_len,
                rep_levels_byte_len,
                is_compressed,
                statistics: None,
            }
        } else {
            return Ok(None);
        }))
    }

    /// Holds a page's entries against the footer's, and the counts within its `values` against those.
    fn check_data(
        &mut self,
        entries: i32,
        code: format::Encoding,
        values: Option<&[u8]>,
    ) -> Result<(u32, Encoding), Fault> {
        let (entries, encoding, mut values) = (count(entries)?, encoding(code)?, values.unwrap_or_default());
        self.entries_left = self.entries_left.checked_sub(entries.into()).ok_or(IMPOSSIBLE)?;
        let runs_of_lengths = match encoding {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => 0,
        };
        for _ in 0..runs_of_lengths {
            values = skip_deltas(values, entries.into()).ok_or(IMPOSSIBLE)?;
        }
        Ok((entries, encoding))
    }
}

fn count(declared: i32) -> Result<u32, &'static str> {
    declared.try_into().map_err(|_| IMPOSSIBLE)
}

fn encoding(code: format::Encoding) -> Result<Encoding, &'static str> {
    Encoding::VARIANTS.iter().copied().find(|&known| known as i32 == code.0).ok_or("its encoding is unknown")
}

/// What follows a run of delta-encoded numbers, or `None` if it declares more than `max` of them.
fn skip_deltas(mut bytes: &[u8], max: u64) -> Option<&[u8]> {
    let number = |bytes: &mut &[u8]| bytes.read_varint::<u64>().ok();
    let (block, miniblocks, total) = (number(&mut bytes)?, number(&mut bytes)?, number(&mut bytes)?);
    let miniblock = block.checked_div(miniblocks).filter(|_| total <= max)?;
    // The first number stands by itself, and each block starts with its least difference.
    number(&mut bytes)?;
    let mut left = total.saturating_sub(1);
    while left > 0 {
        number(&mut bytes)?;
        for &width in bytes.split_off(..miniblocks as usize)? {
            if left > 0 {
                bytes.split_off(..(miniblock.checked_mul(width.into())? / 8) as usize)?;
                left = left.saturating_sub(miniblock);
            }
        }
    }
    Some(bytes)
}

/// A page of `size` bytes, of which the first are stored `plain`.
fn decompress(codec: CompressionCodec, body: Vec<u8>, plain: usize, size: u32) -> Result<Vec<u8>, Fault> {
    thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
    if codec == CompressionCodec::UNCOMPRESSED {
        return Ok(body);
    }
    let mut page = vec![0; size as usize];
    let (levels, packed) = body.split_at_checked(plain).ok_or(IMPOSSIBLE)?;
    let (start, rest) = page.split_at_mut_checked(plain).ok_or(IMPOSSIBLE)?;
    start.copy_from_slice(levels);
    let fill = |stream: &mut dyn Read, rest: &mut [u8]| {
        stream.read_exact(rest)?;
        // Reading on has gzip verify its checksum.
        Ok::<_, Fault>(rest.len() + stream.read(&mut [0])?)
    };
    let length = match codec {
        _ if rest.is_empty() => 0,
        CompressionCodec::SNAPPY => snap::raw::Decoder::new().decompress(packed, rest)?,
        CompressionCodec::ZSTD => ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(packed, rest))?,
        CompressionCodec::GZIP => fill(&mut flate2::bufread::MultiGzDecoder::new(packed), rest)?,
        CompressionCodec::BROTLI => fill(&mut brotli_decompressor::Decompressor::new(packed, 4096), rest)?,
        CompressionCodec::LZ4 if let Some(length) = hadoop_lz4(packed, rest) => length,
        CompressionCodec::LZ4 | CompressionCodec::LZ4_RAW => lz4_flex::decompress_into(packed, rest)?,
        other => return Err(format!("demur cannot unpack {other}").into()),
    };
    if length == rest.len() { Ok(page) } else { Err(IMPOSSIBLE.into()) }
}

/// Hadoop puts its two lengths before each block. Other writers mean a bare block by the same codec.
fn hadoop_lz4(mut packed: &[u8], page: &mut [u8]) -> Option<usize> {
    let mut length = 0;
    while let Some(lengths) = packed.split_off(..8) {
        let block = packed.split_off(..u32::from_be_bytes(*lengths.last_chunk()?) as usize)?;
        length += lz4_flex::decompress_into(block, &mut page[length..]).ok()?;
    }
    (length == page.len()).then_some(length)
}

impl Iterator for Pages {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.entries_left > 0 {
            if let Some(page) = self.read_page().map_err(ParquetError::External).transpose() {
                return Some(page);
            }
        }
        None
    }
}

/// Peeking and skipping serve only to skip rows, which demur never does.
impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        self.next().transpose()
    }

    fn at_record_boundary(&mut self) -> Result<bool, ParquetError> {
        Ok(self.entries_left == 0)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        Err(ParquetError::NYI("peeking at a page".into()))
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.get_next_page().map(drop)
    }
}
