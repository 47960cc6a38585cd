//! What `decide` and `predict` say of a review sheet.

use crate::SheetCounts;
use crate::cli::console::counted;

/// What is on the sheet, and what did not fit.
pub fn sheet(SheetCounts { rows, audited, audited_applied, waiting }: SheetCounts) -> String {
    let mut text = format!("On the review sheet: {}", counted(rows, "row"));
    if audited > 0 {
        text += &format!(", {audited} of them for the audit");
    }
    if audited_applied > 0 {
        text += &format!(", {audited_applied} of them for their applied labels");
    }
    if waiting > 0 {
        text += &format!("\nWaiting, with no room on the sheet: {}", counted(waiting, "row"));
        text += ". Their open labels count as missed until someone answers them";
    }
    text
}
