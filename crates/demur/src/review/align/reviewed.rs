//! What of a merged table is the truth.

use demur_core::{Argument, Warning, message};

use super::warn;
use crate::review::Error;
use crate::review::input::Table;
use crate::review::sheet::BLANKS_MEAN_NO;

/// Which rows of a merged table serve as the truth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rows {
    /// All in which a reviewer answered something.
    Any,
    /// Only those that were drawn at random and answered in full, as a guarantee needs.
    Audited,
}

/// Takes out of a merged table what demur decided, which would agree with itself, and out of `rows` those that are
/// not `wanted`.
pub(super) fn keep_reviewed(
    truth: &mut Table<'_, Option<bool>>,
    rows: &mut [Option<usize>],
    wanted: Rows,
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    for label in 0..truth.labels.len() {
        for (row, is_reviewed) in truth.reviewed(label).into_iter().flatten().enumerate() {
            if !is_reviewed {
                truth.values[[row, label]] = None;
            }
        }
    }
    match wanted {
        Rows::Any => keep_answered(truth, rows, warnings),
        Rows::Audited => keep_audited(truth, rows, warnings),
    }
}

fn keep_answered(
    truth: &Table<'_, Option<bool>>,
    rows: &mut [Option<usize>],
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    let kept = keep(rows, |row| truth.values.row(row).iter().any(Option::is_some));
    if kept == 0 {
        return Err(Error::file(&truth.path, "no reviewer has answered any of these rows"));
    }
    let fact =
        format!("only the reviewers' answers in {kept} rows of {} count as the truth", truth.path.display());
    warn(
        warnings,
        message![
            fact,
            ", so hard rows weigh too much here; ",
            Argument::Check,
            " uses the audited rows alone"
        ],
    );
    Ok(())
}

fn keep_audited(
    truth: &Table<'_, Option<bool>>,
    rows: &mut [Option<usize>],
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    let reasons = truth.reasons();
    let audited = keep(rows, |row| reasons[row].is_audit);
    if audited == 0 {
        let fault = "no row was audited, and rows that were opened because they were hard are no fair sample";
        return Err(Error::file(&truth.path, message![fault, "; write the sheet with ", Argument::Audit]));
    }
    // Someone who marks only what applies, or only demur's mistakes, has answered no fair sample of a row's labels.
    let complete = keep(rows, |row| truth.values.row(row).iter().all(Option::is_some));
    let has_a_no =
        rows.iter().flatten().any(|&row| truth.values.row(row).iter().any(|&label| label == Some(false)));
    if complete < audited && !has_a_no {
        let fault = format!(
            "{} of its {audited} audited rows lack answers, and no other has a no; have them answered, or if a blank \
             means no, put x in the sheet's column {BLANKS_MEAN_NO}, and merge again",
            audited - complete
        );
        return Err(Error::file(&truth.path, fault));
    }
    if complete < audited {
        let message = format!(
            "{} of the {audited} audited rows of {} lack an answer for some label, and are left out; the rest stand \
             for all only if these are no easier or harder",
            audited - complete,
            truth.path.display()
        );
        warn(warnings, message);
    }
    Ok(())
}

/// Forgets the rows that are not wanted, and counts the rest.
fn keep(rows: &mut [Option<usize>], is_wanted: impl Fn(usize) -> bool) -> usize {
    for row in rows.iter_mut() {
        *row = row.filter(|&row| is_wanted(row));
    }
    rows.iter().flatten().count()
}
