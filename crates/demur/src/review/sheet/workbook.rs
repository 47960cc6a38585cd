//! A review sheet as an Excel workbook.

use std::path::Path;

use demur_core::quote;
use demur_data::files::FinishedFile;
use rust_xlsxwriter::{
    Color, DataValidation, DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Workbook,
    Worksheet, XlsxError,
};

use super::layout::{Layout, Line, SheetCell, SheetColumn};
use crate::Error;

/// Excel's limits. One row is the header.
const MAX_LINES: usize = 1_048_575;
const MAX_COLUMNS: usize = 16_384;
const MAX_CHARACTERS: usize = 32_767;
/// demur's own, which keeps the memory under 1 GB.
const MAX_CELLS: usize = 4_000_000;

/// A column is at most this many characters wide, and longer text wraps.
const WIDEST: usize = 44;
/// The height of a line of text and the greatest of a row, in points.
const LINE_HEIGHT: usize = 15;
const TALLEST: usize = 409;

const HOW_TO_ANSWER: &str = "x, yes or 1 if the label applies; no or 0 if it does not. A blank cell is no answer. \
                             Yellow cells are asked for, and you may correct any other.";
const HOW_TO_SKIP: &str = "Put x here, and the yellow cells that you left blank in this line mean no.";

/// Refuses a sheet that has grown too large for a workbook, which is built whole in memory.
pub(super) fn check_size(path: &Path, lines: usize, columns: usize) -> Result<(), Error> {
    if lines <= MAX_LINES && columns <= MAX_COLUMNS && lines * columns <= MAX_CELLS {
        return Ok(());
    }
    let fault = format!(
        "a workbook holds at most {MAX_LINES} lines, {MAX_COLUMNS} columns and {MAX_CELLS} cells, and this sheet has \
         {lines} lines of {columns} so far; write the sheet as .csv"
    );
    Err(Error::file(path, fault))
}

pub(super) fn write(path: &Path, layout: &Layout<'_>, lines: &[Line]) -> Result<FinishedFile, Error> {
    let refusal = |fault: String| Error::file(path, format!("{fault}; write the sheet as .csv"));
    let columns = layout.columns();
    for line in lines {
        let is_too_long = |&&column: &&SheetColumn| matches!(layout.cell(line, column), SheetCell::Text(text) if text.chars().count() > MAX_CHARACTERS);
        if let Some(&column) = columns.iter().find(is_too_long) {
            let (name, row) = (quote(layout.name(column)), line.row + 1);
            return Err(refusal(format!(
                "a cell holds at most {MAX_CHARACTERS} characters, and {name} has more in row {row}"
            )));
        }
    }
    let bytes = build(layout, &columns, lines).map_err(|error| refusal(error.to_string()))?;
    Ok(FinishedFile::with(path, bytes)?)
}

struct Styles {
    header: Format,
    label_header: Format,
    text: Format,
    number: Format,
    asked: Format,
    free: Format,
}

impl Styles {
    fn new() -> Self {
        let top = Format::new().set_align(FormatAlign::Top);
        // The format @ keeps a spreadsheet from turning 007 into 7 when the cell is edited.
        let text = top.clone().set_num_format("@").set_text_wrap();
        let header = top.clone().set_bold().set_border_bottom(FormatBorder::Thin);
        let free = top.clone().set_align(FormatAlign::Center);
        let asked = free.clone().set_background_color(Color::RGB(0xFF_F2_B3));
        Self {
            header: header.clone().set_background_color(Color::RGB(0xE7_E7_E7)),
            label_header: header.set_background_color(Color::RGB(0xFF_DD_66)),
            text,
            number: top,
            asked: asked.set_border(FormatBorder::Thin).set_border_color(Color::RGB(0xC9_B4_58)),
            free,
        }
    }
}

fn build(layout: &Layout<'_>, columns: &[SheetColumn], lines: &[Line]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // With the time of writing in it, the same decisions would give other bytes.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_name("review")?;
    let styles = Styles::new();
    for (&column, position) in columns.iter().zip(0..) {
        write_column(sheet, layout, column, position, lines, &styles)?;
    }

    for (line, row) in lines.iter().zip(1..) {
        // LibreOffice does not fit a row to its wrapped text when it opens the file.
        let height = columns.iter().map(|&column| text_lines(&layout.cell(line, column))).max().unwrap_or(1);
        if height > 1 {
            sheet.set_row_height(row, (LINE_HEIGHT * height).min(TALLEST) as f64)?;
        }
    }

    let (last_row, last_column) = (lines.len() as u32, columns.len() as u16 - 1);
    sheet.set_freeze_panes(1, u16::from(!layout.ids.names.is_empty()))?;
    sheet.autofilter(0, 0, last_row, last_column)?;
    if let Some(first) = columns.iter().position(|column| matches!(column, SheetColumn::Label(_)))
        && !lines.is_empty()
    {
        let (first, after) = (first as u16, (first + layout.labels.len()) as u16);
        let tip = |text: &str| DataValidation::new().allow_any_value().set_input_message(text);
        sheet.add_data_validation(1, first, last_row, after - 1, &tip(HOW_TO_ANSWER)?)?;
        sheet.add_data_validation(1, after, last_row, after, &tip(HOW_TO_SKIP)?)?;
    }
    sheet.set_landscape().set_print_fit_to_pages(1, 0).set_repeat_rows(0, 0)?;
    workbook.save_to_buffer()
}

/// About how many lines a cell takes. Lines that wrap end early, between words.
fn text_lines(cell: &SheetCell<'_>) -> usize {
    let SheetCell::Text(text) = cell else { return 1 };
    let wrapped = |length: usize| if length <= WIDEST { 1 } else { length.div_ceil(WIDEST - 4) };
    text.lines().map(|line| wrapped(line.chars().count())).sum()
}

fn write_column(
    sheet: &mut Worksheet,
    layout: &Layout<'_>,
    column: SheetColumn,
    position: u16,
    lines: &[Line],
    styles: &Styles,
) -> Result<(), XlsxError> {
    let name = layout.name(column);
    let is_for_reviewer = matches!(column, SheetColumn::Label(_) | SheetColumn::BlanksMeanNo);
    sheet.write_string_with_format(
        0,
        position,
        name,
        if is_for_reviewer { &styles.label_header } else { &styles.header },
    )?;
    if is_for_reviewer {
        sheet.set_column_format(position, &styles.free)?;
    }
    // The filter's button takes some of the header's room.
    let mut width = name.chars().count() + 3;
    for (line, row) in lines.iter().zip(1..) {
        match layout.cell(line, column) {
            SheetCell::Text(text) => {
                width = width.max(text.chars().count());
                sheet.write_string_with_format(row, position, text, &styles.text)?;
            }
            SheetCell::Number(number) => {
                _ = sheet.write_number_with_format(row, position, number, &styles.number)?
            }
            SheetCell::Blank { is_asked: true } => _ = sheet.write_blank(row, position, &styles.asked)?,
            SheetCell::Blank { is_asked: false } => {}
        }
    }
    sheet.set_column_width(position, (width.min(WIDEST) + 1) as f64)?;
    Ok(())
}
