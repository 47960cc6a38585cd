//! What calamine does not tell of a workbook's zip archive, and what must be known before it allocates.

use std::collections::HashMap;
use std::error::Error;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::ops::RangeInclusive;

use memchr::memmem;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::limits::{MAX_CELL_BYTES, MAX_ODS_CELLS};
use crate::memory;

/// About what calamine takes for each cell within the corners of an OpenDocument sheet.
const ODS_CELL_BYTES: u64 = 128;

/// Cells that are merged into the top one, which alone has the value. Rows and columns count from 0.
pub(super) struct Merged {
    pub(super) rows: RangeInclusive<u32>,
    pub(super) column: u32,
}

#[derive(Default)]
pub(super) struct Package {
    /// Whether its writer calculated no formula, and left that to the program that opens it.
    pub(super) is_uncalculated: bool,
    /// Whether any sheet in XML has merged cells. Finding out which takes a second pass over the sheet.
    pub(super) has_merged_cells: bool,
    /// By sheet, the merged cells of an OpenDocument file.
    pub(super) merged: HashMap<String, Vec<Merged>>,
}

impl Package {
    /// The error says which limit the workbook is beyond. What is damaged or no archive is left to calamine.
    pub(super) fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut package = Self::default();
        let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else { return Ok(package) };
        let mut unpacked = 0_u64;
        for index in 0..archive.len() {
            let Ok(part) = archive.by_index(index) else { continue };
            unpacked = unpacked.saturating_add(part.size());
            if part.name().is_ok_and(|name| name.ends_with(".xml")) {
                package.scan(part)?;
            }
        }
        memory::check(unpacked.saturating_mul(2)).map_err(|lack| format!("its cells {lack}"))?;
        if let Ok(content) = archive.by_name("content.xml") {
            let cells = package.survey_ods(BufReader::new(content)).unwrap_or(0);
            if cells > MAX_ODS_CELLS {
                return Err(format!(
                    "its sheets span {cells} cells, and the limit is {MAX_ODS_CELLS}; delete any stray cell in a far corner"
                ));
            }
            memory::check(cells * ODS_CELL_BYTES).map_err(|lack| format!("its cells {lack}"))?;
        }
        Ok(package)
    }

    /// Searches XML without parsing it, which is many times faster.
    fn scan(&mut self, mut part: impl Read) -> Result<(), String> {
        /// Each piece starts with this much of the last, so that no word is cut.
        const OVERLAP: usize = 32;
        let mut piece = Vec::new();
        while part.by_ref().take(MAX_CELL_BYTES as u64).read_to_end(&mut piece).is_ok_and(|count| count > 0) {
            if piece.len() >= MAX_CELL_BYTES && memchr::memchr(b'<', &piece).is_none() {
                return Err(format!("a cell has over {} MiB, the limit; shorten it", MAX_CELL_BYTES >> 20));
            }
            let has = |text: &str| memmem::find(&piece, text.as_bytes()).is_some();
            self.has_merged_cells |= has("mergeCell ");
            self.is_uncalculated |= has("fullCalcOnLoad=\"1\"") || has("fullCalcOnLoad=\"true\"");
            piece.drain(..piece.len().saturating_sub(OVERLAP));
        }
        Ok(())
    }

    /// Notes the merged cells, and gives the number of cells up to each sheet's last row and column with a value.
    fn survey_ods(&mut self, content: impl BufRead) -> Result<u64, Box<dyn Error>> {
        let attribute = |tag: &BytesStart<'_>, name: &str| {
            let value = tag.try_get_attribute(name).ok()??.normalized_value(Default::default()).ok()?;
            Some(value.into_owned())
        };
        let count = |tag: &BytesStart<'_>, name| {
            attribute(tag, name).and_then(|text| text.parse().ok()).unwrap_or(1_u32)
        };
        let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
        let (mut sheet, mut extents) = (String::new(), Vec::<(u32, u32)>::new());
        // How many rows of the sheet, and columns of the row, have begun.
        let (mut rows, mut columns) = (0_u32, 0_u32);
        loop {
            buffer.clear();
            let tag = match reader.read_event_into(&mut buffer)? {
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::Eof => break,
                _ => continue,
            };
            match tag.name().as_ref() {
                "table:table" => {
                    (sheet, rows) = (attribute(&tag, "table:name").unwrap_or_default(), 0);
                    extents.push((0, 0));
                }
                "table:table-row" => {
                    (rows, columns) = (rows.saturating_add(count(&tag, "table:number-rows-repeated")), 0)
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    if let spanned @ 2.. = count(&tag, "table:number-rows-spanned") {
                        let top = rows.saturating_sub(1);
                        let merged = Merged { rows: top..=top.saturating_add(spanned - 1), column: columns };
                        self.merged.entry(sheet.clone()).or_default().push(merged);
                    }
                    columns = columns.saturating_add(count(&tag, "table:number-columns-repeated"));
                    let is_filled = ["office:value-type", "table:formula"]
                        .iter()
                        .any(|name| attribute(&tag, name).is_some());
                    if is_filled && let Some(extent) = extents.last_mut() {
                        *extent = (rows, extent.1.max(columns));
                    }
                }
                _ => {}
            }
        }
        Ok(extents
            .iter()
            .map(|&(rows, columns)| u64::from(rows) * u64::from(columns))
            .fold(0, u64::saturating_add))
    }
}
