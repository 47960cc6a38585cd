//! The advice that 0/0 should count as 1 where many rows have no relevant label.

use demur_core::{Argument, LabelMatrix, Warning, WarningKind, message};
use demur_decide::Loss;

/// From this share of rows without a label on, 0/0 = 0 is likely a mistake.
const MANY_EMPTY_ROWS: f64 = 0.1;
/// The same for an expected share. Independent labels overestimate it, by about 0.1 on data where it is 0.
const MANY_EXPECTED_EMPTY_ROWS: f64 = 0.25;

/// Whether a row without labels is a case of 0/0 under this loss.
pub(crate) fn divides_by_positives(loss: &Loss) -> bool {
    loss.zero_division().is_some() && ![Loss::SPECIFICITY, Loss::NPV].contains(loss)
}

/// Advice for a loss whose value of 0/0 nobody has chosen, if a tenth of the rows or more have no relevant label.
pub(crate) fn zero_division_warning<'a>(
    loss: &Loss,
    truth: impl Into<LabelMatrix<'a, Option<bool>>>,
) -> Option<Warning> {
    let truth = truth.into();
    let empty = truth.rows().filter(|row| row.all(|label| label == Some(false))).count();
    let share = empty as f64 / truth.nrows() as f64;
    (share >= MANY_EMPTY_ROWS && divides_by_positives(loss)).then(|| advice(loss, share, "have"))
}

/// The expected number of rows without a relevant label.
pub(crate) fn expected_empty_rows(probabilities: &LabelMatrix<'_, f64>) -> f64 {
    probabilities.rows().map(|row| row.values().iter().fold(1.0, |none, p| none * (1.0 - p))).sum()
}

/// The same advice without any truth, from the expected share of such rows.
pub(crate) fn expected_warning(loss: &Loss, share: f64) -> Option<Warning> {
    (share > MANY_EXPECTED_EMPTY_ROWS).then(|| advice(loss, share, "are expected to have"))
}

fn advice(loss: &Loss, share: f64, have: &str) -> Warning {
    let fault = format!(
        "{:.0}% of the rows {have} no relevant label, and {loss} scores 0/0 as 0, so saying so is never right",
        100.0 * share
    );
    Warning::new(WarningKind::ZeroDivision, message![fault, "; consider ", Argument::ZeroDivision.set(1)])
}
