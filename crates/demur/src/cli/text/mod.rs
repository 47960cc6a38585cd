//! Results as a person reads them. The Python package prints the same.

pub(crate) mod data;
mod evaluate;
mod layout;
pub(crate) mod run;
mod tune;

pub use self::evaluate::{checked, evaluated};
pub(crate) use self::layout::duration;
use self::layout::{strings, table};
pub use self::tune::{trade_off, tuned};
use crate::words::{counted, percent};
use crate::{Calibrated, CalibrationMethod, MergeCounts, SheetCounts, Summary};

/// How much is left for review, and what is on any sheet.
pub fn decided(summary: &Summary) -> String {
    let share = |part: u64, whole: u64, noun: &str| {
        format!("{} of the {noun} ({part} of {whole})", percent(part as f64 / whole.max(1) as f64))
    };
    let labels = share(summary.abstained, summary.rows * summary.labels as u64, "labels");
    let rows = share(summary.rows_with_abstention, summary.rows, "rows");
    let mut text = format!("Left for review: {labels}, in {rows}");
    if summary.unknown_scores > 0 {
        let scores = counted(summary.unknown_scores as usize, "listed score");
        text += &format!("\nAmong them, for labels that the policy does not know: {scores}");
    }
    let Some(SheetCounts { rows, audited, audited_applied, waiting }) = summary.sheet else { return text };
    text += &format!("\nOn the review sheet: {}", counted(rows, "row"));
    if audited > 0 {
        text += &format!(", {audited} of them for the audit");
    }
    if audited_applied > 0 {
        text += &format!(", {audited_applied} of them for the audit of applied labels");
    }
    if waiting > 0 {
        text += &format!("\nWaiting, with no room on the sheet: {}", counted(waiting, "row"));
        text += ". Their open labels count as missed until someone answers them";
    }
    text
}

/// What the reviewers answered.
pub fn merged(MergeCounts { answered, open, confirmed, corrected, .. }: &MergeCounts) -> String {
    format!(
        "Labels left for review: {answered} answered, {open} still open\n\
         Labels that demur decided: {confirmed} confirmed, {corrected} corrected"
    )
}

/// The chosen calibrator and why, with the log-loss of each method.
pub fn calibrated(Calibrated { account, .. }: &Calibrated) -> String {
    if account.candidates.is_empty() {
        return format!("Chose {account}.");
    }
    let mut lines = vec![strings(["method", "", "per label", "per label set", "gain over none"])];
    for candidate in &account.candidates {
        let is_none = candidate.method == CalibrationMethod::None;
        lines.push(vec![
            candidate.method.to_string(),
            if candidate.method == account.chosen { "chosen" } else { "" }.to_owned(),
            format!("{:.4}", candidate.label_log_loss.mean),
            format!("{:.3}", candidate.set_log_loss.mean),
            if is_none { String::new() } else { candidate.gain_over_none.to_string() },
        ]);
    }
    let rows = format!("{} of {} rows, in {} folds", account.scored_rows, account.rows, account.folds);
    format!("Chose {account}.\n\nCross-validated log-loss ({rows}); lower is better:\n{}", table(&lines, 2))
}
