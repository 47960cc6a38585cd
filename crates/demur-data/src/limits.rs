//! The sizes beyond which a file is refused. They lie far above real data, and stop a damaged file from
//! taking all memory.

/// How deep the elements of a label file may be nested.
pub const MAX_XML_DEPTH: usize = 256;

/// How deep the columns of a Parquet file may be nested. A list takes two levels.
pub const MAX_PARQUET_DEPTH: usize = 100;

/// The most bytes in a line, in a record that spans lines, or in a config or label file.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// The most columns or attributes in a file.
pub const MAX_COLUMNS: usize = 5_000_000;

/// The most values that are held at once: stored features, rows × labels, or a Parquet row group's cells.
pub const MAX_VALUES: usize = 4_000_000_000;

/// The most bytes in a cell of a workbook. Excel allows 32,767 characters.
pub const MAX_CELL_BYTES: usize = 1 << 20;

/// The most cells, empty ones too, from the first corner to the last of an OpenDocument file's sheets.
pub const MAX_ODS_CELLS: u64 = 10_000_000;

/// Compressed data may always grow to this many bytes.
pub const FREE_EXPANSION_BYTES: u64 = 256 << 20;

/// Beyond [`FREE_EXPANSION_BYTES`], compressed data may grow to this many times its size.
pub const MAX_EXPANSION: u64 = 1000;

pub(crate) fn expands_too_far(compressed: u64, expanded: u64) -> bool {
    expanded > FREE_EXPANSION_BYTES.max(compressed.saturating_mul(MAX_EXPANSION))
}
