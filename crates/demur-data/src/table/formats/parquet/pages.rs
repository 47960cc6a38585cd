//! Checks the sizes that a file declares, since polars allocates whatever they say, and the checksums, which
//! polars passes over.

use polars_parquet::read::{ColumnChunkMetadata, FileMetadata};
use polars_parquet_format::PageHeader;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;

use crate::limits::{MAX_COLUMNS, MAX_EXPANSION, MAX_LINE_BYTES, MAX_VALUES, expands_too_far};

/// Refuses what the footer declares beyond the limits.
pub(super) fn check_footer(metadata: &FileMetadata, columns: usize, file_bytes: u64) -> Result<(), String> {
    if !(1..=MAX_COLUMNS).contains(&columns) {
        return Err(format!("it has {columns} columns, and the limits are 1 and {MAX_COLUMNS}"));
    }
    for group in &metadata.row_groups {
        let total = |size: fn(&ColumnChunkMetadata) -> i64| {
            group.parquet_columns().iter().fold(0_u64, |sum, chunk| sum.saturating_add(size(chunk) as u64))
        };
        let values =
            total(ColumnChunkMetadata::num_values).max(group.num_rows().saturating_mul(columns) as u64);
        if values > MAX_VALUES as u64
            || expands_too_far(file_bytes, total(ColumnChunkMetadata::uncompressed_size))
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

/// Refuses pages that declare more than the footer and the limits allow, or whose checksums are wrong.
pub(super) fn check_pages(chunk: &ColumnChunkMetadata, mut bytes: &[u8]) -> Result<(), &'static str> {
    const IMPOSSIBLE: &str = "a page's header is unreadable, or declares an impossible size";
    let (compressed, mut expanded, mut values) = (bytes.len() as u64, 0, 0);
    // A negative size becomes a huge one.
    let size = |declared: i32| u64::from(declared as u32);
    while values < chunk.num_values() as u64 {
        let mut protocol = TCompactInputProtocol::new(&mut bytes, MAX_LINE_BYTES);
        let page = PageHeader::read_from_in_protocol(&mut protocol).map_err(|_| IMPOSSIBLE)?;
        let page_bytes = size(page.uncompressed_page_size);
        expanded += page_bytes;
        values += page.data_page_header.map_or(0, |header| size(header.num_values));
        values += page.data_page_header_v2.map_or(0, |header| size(header.num_values));
        // A dictionary's entries take a bit each at the least.
        let entries = page.dictionary_page_header.map_or(0, |header| size(header.num_values));
        let (body, rest) =
            bytes.split_at_checked(size(page.compressed_page_size) as usize).ok_or(IMPOSSIBLE)?;
        if entries > 8 * page_bytes || expands_too_far(compressed, expanded) {
            return Err(IMPOSSIBLE);
        } else if page.crc.is_some_and(|declared| declared as u32 != crc32fast::hash(body)) {
            return Err("a page's checksum is wrong");
        }
        bytes = rest;
    }
    if values == chunk.num_values() as u64 { Ok(()) } else { Err(IMPOSSIBLE) }
}
