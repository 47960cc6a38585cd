//! A review sheet as an Excel workbook.
//!
//! The names of the columns stay in the first row, where programs look for them. So the instructions are a text box
//! above those names, and a second sheet.

use std::path::Path;

use demur_core::quote;
use demur_data::files::FinishedFile;
use demur_data::simplified;
use rust_xlsxwriter::{
    Color, DataValidation, DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, ObjectMovement,
    Shape, ShapeFont, ShapeFormat, Workbook, XlsxError,
};

use super::guide;
use super::layout::SheetColumn::{Id, Label, Own};
use super::layout::{Layout, MAX_LABEL_COLUMNS, SheetCell, SheetColumn};
use crate::Error;
use crate::matching::own_columns::{
    APPLIED, BLANKS_MEAN_NO, PRIORITY, REASON, ROW_CHECK, ROW_NUMBER, SHEET_COLUMNS, SUGGESTS, TO_ANSWER,
    YOUR_TAGS,
};

/// Excel's limits. One row is the header.
const MAX_LINES: usize = 1_048_575;
const MAX_COLUMNS: usize = 16_384;
const MAX_CHARACTERS: usize = 32_767;
/// demur's own, which keeps the memory under 1 GB.
const MAX_CELLS: usize = 4_000_000;

/// With more labels than this, typing them is quicker than finding their columns, which are folded away.
const MAX_VISIBLE_LABELS: usize = 12;

/// Besides the shown columns, identifiers stay in view until there are this many.
const FROZEN_COLUMNS: usize = 3;
/// Widths in characters: of all that stays in view, of one such column at least, of any other at most, and of the suggestions.
const FROZEN_WIDTH: usize = 68;
const NARROWEST: usize = 8;
const WIDEST: usize = 22;
const SUGGESTIONS_WIDTH: usize = 40;
/// Heights in points: of a line of text, of a row at most, and of the header with the instructions in it.
const LINE_HEIGHT: usize = 15;
const TALLEST: usize = 409;
const HEADER_HEIGHT: f64 = 66.0;
const HEADER_COLOUR: Color = Color::RGB(0xE7_E7_E7);
/// The size of the instructions in pixels.
const TEXT_BOX: (u32, u32) = (900, 64);

/// Refuses a sheet that has grown too large for a workbook, which is built whole in memory.
pub(super) fn check_size(path: &Path, lines: usize, ids: usize, labels: usize) -> Result<(), Error> {
    let columns = ids + SHEET_COLUMNS.len() + if labels <= MAX_VISIBLE_LABELS { labels } else { 0 };
    if lines <= MAX_LINES && columns + MAX_LABEL_COLUMNS <= MAX_COLUMNS && lines * columns <= MAX_CELLS {
        return Ok(());
    }
    let fault = format!(
        "a workbook holds at most {MAX_LINES} lines, {MAX_COLUMNS} columns and {MAX_CELLS} cells, and this sheet has \
         {lines} lines of {columns} so far; write the sheet as .csv"
    );
    Err(Error::file(path, fault))
}

/// `shown` names the columns that the reviewer is to keep in view.
pub(super) fn write(path: &Path, layout: &Layout<'_>, shown: &[String]) -> Result<FinishedFile, Error> {
    check_size(path, layout.lines.len(), layout.ids.names.len(), layout.labels.len())?;
    let refusal = |fault: String| Error::file(path, format!("{fault}; write the sheet as .csv"));
    let (columns, frozen) = columns(layout, shown);
    let mut lengths = Vec::new();
    for &column in &columns {
        let lines = if matches!(column, Label(_)) { 0 } else { layout.lines.len() };
        let length = |line: usize| match layout.cell(line, column) {
            SheetCell::Text(text) => text.chars().count(),
            _ => 0,
        };
        let (longest, line) = (0..lines).map(|line| (length(line), line)).max().unwrap_or_default();
        if longest > MAX_CHARACTERS {
            let (name, row) = (quote(layout.name(column)), layout.lines[line].row + 1);
            let fault =
                format!("a cell holds at most {MAX_CHARACTERS} characters, and {name} has more in row {row}");
            return Err(refusal(fault));
        }
        // The filter's button takes some of the header's room.
        lengths.push(longest.max(layout.name(column).chars().count() + 3));
    }
    let widths = widths(&columns, lengths, frozen);
    let bytes = build(layout, &columns, &widths, frozen).map_err(|error| refusal(error.to_string()))?;
    Ok(FinishedFile::with(path, bytes)?)
}

/// The columns in the order in which a reviewer needs them, and how many of them stay in view.
fn columns(layout: &Layout<'_>, shown: &[String]) -> (Vec<SheetColumn>, usize) {
    let names = &layout.ids.names;
    let is_shown = |id: usize| shown.iter().any(|name| simplified(name) == simplified(&names[id]));
    let identifiers = FROZEN_COLUMNS.saturating_sub(shown.len()).max(1);
    let (frozen, others): (Vec<_>, Vec<_>) =
        (0..names.len()).partition(|&id| id < identifiers || is_shown(id));

    let mut columns = Vec::from_iter(frozen.iter().copied().map(Id));
    // Without an identifier, only its number says which row a line is about.
    let is_numbered = (0..names.len()).all(is_shown);
    columns.splice(..0, is_numbered.then_some(Own(ROW_NUMBER)));
    let frozen = columns.len();
    columns.extend([TO_ANSWER, YOUR_TAGS, SUGGESTS, APPLIED].map(Own));
    if layout.labels.len() <= MAX_LABEL_COLUMNS {
        columns.extend((0..layout.labels.len()).map(Label));
        columns.push(Own(BLANKS_MEAN_NO));
    }
    columns.extend(others.into_iter().map(Id));
    columns.extend([REASON, PRIORITY].map(Own));
    columns.extend((!is_numbered).then_some(Own(ROW_NUMBER)));
    columns.push(Own(ROW_CHECK));
    (columns, frozen)
}

/// Each column's width, from the length of its longest text. The frozen ones share theirs, the shortest first.
fn widths(columns: &[SheetColumn], mut lengths: Vec<usize>, frozen: usize) -> Vec<usize> {
    let mut by_length = Vec::from_iter(0..frozen);
    by_length.sort_by_key(|&column| lengths[column]);
    let mut room = FROZEN_WIDTH;
    for (done, column) in by_length.into_iter().enumerate() {
        lengths[column] = lengths[column].min((room / (frozen - done)).max(NARROWEST));
        room = room.saturating_sub(lengths[column]);
    }
    for (length, column) in lengths.iter_mut().zip(columns).skip(frozen) {
        *length = match column {
            Own(YOUR_TAGS) => WIDEST,
            Own(SUGGESTS) => SUGGESTIONS_WIDTH.min(*length),
            Own(ROW_CHECK) => *length,
            _ => WIDEST.min(*length),
        };
    }
    lengths
}

fn build(
    layout: &Layout<'_>,
    columns: &[SheetColumn],
    widths: &[usize],
    frozen: usize,
) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // With the time of writing in it, the same decisions would give other bytes.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet().set_name("review")?;
    let top = Format::new().set_align(FormatAlign::Top);
    let ruled = top.clone().set_border_bottom(FormatBorder::Thin).set_border_color(Color::RGB(0xD0_D0_D0));
    // The format @ keeps a spreadsheet from turning 007 into 7, or =b into a formula, when the cell is edited.
    let wrapped = ruled.clone().set_num_format("@").set_text_wrap();
    let bold = Format::new().set_bold().set_border_bottom(FormatBorder::Medium);
    let (header, centred) = (bold.set_background_color(HEADER_COLOUR), top.set_align(FormatAlign::Center));
    let left = ruled.set_align(FormatAlign::Left);
    let [tags, asked] = [&wrapped, &centred].map(|format| {
        let yellow = format.clone().set_background_color(Color::RGB(0xFF_F2_B3));
        yellow.set_border(FormatBorder::Thin).set_border_color(Color::RGB(0xC9_B4_58))
    });

    let has_label_cells = layout.labels.len() <= MAX_VISIBLE_LABELS;
    let mut heights = vec![1; layout.lines.len()];
    for ((&column, &width), position) in columns.iter().zip(widths).zip(0..) {
        sheet.write_string_with_format(0, position, layout.name(column), &header)?;
        sheet.set_column_width(position, (width + 1) as f64)?;
        if matches!(column, Label(_) | Own(BLANKS_MEAN_NO)) {
            sheet.set_column_format(position, &centred)?;
            if !has_label_cells {
                continue;
            }
        }
        for (line, row) in (0..layout.lines.len()).zip(1..) {
            match (layout.cell(line, column), column) {
                (SheetCell::Text(text), _) => {
                    heights[line] = heights[line].max(text_lines(&text, width));
                    sheet.write_string_with_format(row, position, text, &wrapped)?
                }
                (SheetCell::Number(number), _) => {
                    sheet.write_number_with_format(row, position, number, &left)?
                }
                (_, Own(YOUR_TAGS)) => sheet.write_blank(row, position, &tags)?,
                (_, Label(label)) if layout.lines[line].asks_for(label) => {
                    sheet.write_blank(row, position, &asked)?
                }
                _ => continue,
            };
        }
    }
    // LibreOffice does not fit a row to its wrapped text when it opens the file.
    for (height, row) in heights.into_iter().zip(1..).filter(|&(height, _)| height > 1) {
        sheet.set_row_height(row, (LINE_HEIGHT * height).min(TALLEST) as f64)?;
    }

    let last_row = layout.lines.len() as u32;
    if let Some(first) = columns.iter().position(|column| matches!(column, Label(_))) {
        let (first, after) = (first as u16, (first + layout.labels.len()) as u16);
        if !has_label_cells {
            sheet.group_columns_collapsed(first, after)?;
        } else if last_row > 0 {
            let tip = |text: &str| DataValidation::new().allow_any_value().set_input_message(text);
            sheet.add_data_validation(1, first, last_row, after - 1, &tip(guide::LABEL_CELL)?)?;
            sheet.add_data_validation(1, after, last_row, after, &tip(guide::BLANKS_CELL)?)?;
        }
    }
    sheet.set_row_height(0, HEADER_HEIGHT)?.insert_shape(0, 0, &instructions())?;
    sheet.set_freeze_panes(1, frozen as u16)?;
    sheet.autofilter(0, 0, last_row, columns.len() as u16 - 1)?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0).set_repeat_rows(0, 0)?;
    guide::write(workbook.add_worksheet(), layout.labels, has_label_cells)?;
    workbook.save_to_buffer()
}

fn instructions() -> Shape {
    Shape::textbox()
        .set_text(guide::IN_SHORT)
        .set_font(&ShapeFont::new().set_size(10))
        .set_format(&ShapeFormat::new().set_no_line().set_no_fill())
        .set_width(TEXT_BOX.0)
        .set_height(TEXT_BOX.1)
        .set_object_movement(ObjectMovement::DontMoveOrSizeWithCells)
}

/// About how many lines a text takes in a column of this width, where lines end between words.
fn text_lines(text: &str, width: usize) -> usize {
    // Chinese, Japanese and Korean characters, and emoji, are twice as wide.
    let length = |word: &str| word.chars().map(|c| if c < '\u{2e80}' { 1 } else { 2 }).sum::<usize>();
    let mut lines = 0;
    for paragraph in text.lines() {
        let mut used = 0;
        lines += 1;
        for word in paragraph.split(' ').map(length) {
            if used > 0 && used + word > width {
                (lines, used) = (lines + 1, 0);
            }
            let broken = word.saturating_sub(1) / width;
            (lines, used) = (lines + broken, used + word - broken * width + 1);
        }
    }
    lines
}
