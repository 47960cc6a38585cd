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
use crate::memory::Growth;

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
    /// The bytes that values repeat of those before them, which no page's size shows.
    prefixes: Growth,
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
            prefixes: Growth::default(),
        }
    }

    /// The next page, or `None` for one that holds no data, which the library would take for the column's end.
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
        } else if let Some(page) = header.data_page_header.filter(|page| page.num_values != 0) {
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
        } else if let Some(page) = header.data_page_header_v2.filter(|page| page.num_values != 0) {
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
        let mut lengths = || sum_of_lengths(&mut values, entries.into()).ok_or(IMPOSSIBLE);
        if encoding == Encoding::DELTA_BYTE_ARRAY {
            self.prefixes.add(lengths()?).map_err(|lack| format!("its values {lack}"))?;
        }
        if matches!(encoding, Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY) {
            lengths()?;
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

/// Takes a run of delta-encoded lengths off `bytes`, or gives `None` if it declares more than `max` of them.
fn sum_of_lengths(bytes: &mut &[u8], max: u64) -> Option<u64> {
    let number = |bytes: &mut &[u8]| bytes.read_varint::<u64>().ok();
    let signed = |bytes: &mut &[u8]| Some(bytes.read_varint::<i64>().ok()? as i32);
    let (block, miniblocks, total) = (number(bytes)?, number(bytes)?, number(bytes)?);
    let miniblock = block.checked_div(miniblocks).filter(|_| total <= max)?;
    // The first length stands by itself, and each block starts with its least difference.
    let mut length = signed(bytes)?;
    let (mut sum, mut left) = (length.max(0) as u64, total.saturating_sub(1));
    while left > 0 {
        let least = signed(bytes)?;
        for &width in bytes.split_off(..miniblocks as usize)? {
            // The widths of the miniblocks that the last block does not use may be anything.
            if left == 0 {
                break;
            }
            let (width, count) = (u64::from(width), left.min(miniblock));
            let packed =
                bytes.split_off(..(miniblock.checked_mul(width).filter(|_| width <= 32)? / 8) as usize)?;
            for bit in (0..count).map(|at| at * width) {
                let word = packed[(bit / 8) as usize..]
                    .iter()
                    .take(5)
                    .rfold(0, |word, &byte| word << 8 | u64::from(byte));
                length = length.wrapping_add(least).wrapping_add(((word >> (bit % 8)) % (1 << width)) as i32);
                sum += length.max(0) as u64;
            }
            left -= count;
        }
    }
    Some(sum)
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

#[cfg(test)]
mod tests {
    use std::io::Write;

    use polars_parquet_format::thrift::protocol::TCompactOutputProtocol;

    use super::*;

    /// The pages of a column without levels, each from its number of values and their bytes.
    fn pages(encoding: format::Encoding, bodies: &[(i32, &[u8])]) -> Pages {
        let mut file = tempfile::tempfile().unwrap();
        for &(values, body) in bodies {
            let (rle, size) = (format::Encoding::RLE, body.len() as i32);
            let page = format::DataPageHeader::new(values, encoding, rle, rle, None);
            PageHeader::new(format::PageType::DATA_PAGE, size, size, None, page, None, None, None)
                .write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut file))
                .unwrap();
            file.write_all(body).unwrap();
        }
        let compressed = file.metadata().unwrap().len();
        Pages {
            bytes: BufReader::new(Cursor { file: Arc::new(Mutex::new(file)), position: 0 }).take(compressed),
            codec: CompressionCodec::UNCOMPRESSED,
            level_kinds: 0,
            entries_left: bodies.iter().map(|&(values, _)| values as u64).sum(),
            compressed,
            expanded: 0,
            prefixes: Growth::default(),
        }
    }

    #[test]
    fn an_empty_page_does_not_end_a_column() {
        let pages = pages(format::Encoding::PLAIN, &[(1, &[0; 4]), (0, &[]), (2, &[0; 8])]);
        assert_eq!(Vec::from_iter(pages.map(|page| page.unwrap().num_values())), [1, 2]);
    }

    #[test]
    fn lengths_are_summed() {
        // 7, 5, 3, 1, 2, 3, 4, 5 in a block of 8: from 7, the differences -2 + 0, 0, 0, 3, 3, 3, 3 in two bits each.
        let mut bytes: &[u8] = &[8, 1, 8, 14, 3, 2, 0b1100_0000, 0b0011_1111, 99];
        assert_eq!(sum_of_lengths(&mut { bytes }, 7), None);
        assert_eq!(sum_of_lengths(&mut bytes, 8), Some(30));
        assert_eq!(bytes, [99]);
    }

    #[test]
    fn prefixes_beyond_any_memory_are_refused() {
        // One block of 2^20 lengths, which are all 2^31 - 1.
        let run = [0x80, 0x80, 0x40, 1, 0x80, 0x80, 0x40, 0xfe, 0xff, 0xff, 0xff, 0x0f, 0, 0].repeat(2);
        let outcome = pages(format::Encoding::DELTA_BYTE_ARRAY, &[(1 << 20, &run)]).get_next_page();
        assert!(outcome.is_err_and(|fault| fault.to_string().contains("MiB of memory")));
    }
}
