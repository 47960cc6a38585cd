//! What a workbook tells the reviewer.

use rust_xlsxwriter::{Format, Worksheet, XlsxError};

/// The name by which demur-data knows that this sheet is no table.
const NAME: &str = "how to review";

/// What stands above the columns.
pub(super) const IN_SHORT: &str = "\
In the yellow cell of your_tags, type the labels of to_answer that apply, with commas between them. Leaving one out means no.
If none of them applies, type: none. An empty cell is no answer, so leave it empty if you cannot tell.
You may add any other label. To take back one of demur_applied, type: not LABEL. The sheet \"how to review\" lists all labels.";

pub(super) const LABEL_CELL: &str = "x, yes or 1 if the label applies; no or 0 if it does not. A blank cell is no \
                                     answer. Yellow cells are asked for, and you may correct any other.";
pub(super) const BLANKS_CELL: &str =
    "Put x here, and the yellow cells that you left blank in this line mean no.";

const FURTHER: &str = "\
Where to_answer says \"every label\", type all the labels that apply.
Go from the top, and skip no line because it is hard: some were drawn at random, to check the automatic labels.
demur_suggests has the chance that each label applies, likeliest first. A label counts only if you type it.
Save the file when you stop. Leave the other columns as they are.";

const WITH_LABEL_CELLS: &str = "Instead of typing, you may put x or no in the yellow cells under the labels.";

/// Writes the instructions, and the labels in alphabetical order.
pub(super) fn write(
    sheet: &mut Worksheet,
    labels: &[String],
    has_label_cells: bool,
) -> Result<(), XlsxError> {
    let (heading, text) = (Format::new().set_bold(), Format::new().set_num_format("@"));
    let mut sorted = Vec::from_iter(labels.iter().map(String::as_str));
    sorted.sort_by_cached_key(|label| label.to_lowercase());
    let instructions = IN_SHORT.lines();
    let instructions = instructions.chain(has_label_cells.then_some(WITH_LABEL_CELLS)).chain(FURTHER.lines());

    let mut lines = vec![("What to do", &heading)];
    lines.extend(instructions.chain([""]).map(|line| (line, &text)));
    lines.push(("The labels", &heading));
    lines.extend(sorted.into_iter().map(|label| (label, &text)));
    sheet.set_name(NAME)?.set_column_width(0, 110)?.set_print_fit_to_pages(1, 0);
    for ((line, format), row) in lines.into_iter().zip(0..) {
        sheet.write_string_with_format(row, 0, line, format)?;
    }
    Ok(())
}
