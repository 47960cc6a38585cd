//! Whether the rows with a whole truth can stand in for those with a gap.

use demur_core::LabelMatrix;

use super::blanks::STANDARD_ERRORS;
use crate::Error;
use crate::matching::input::Cell;

type TrueValues<'a> = LabelMatrix<'a, Option<bool>>;

/// Fails unless the model does alike on both kinds of row, in the labels that both have a truth for.
pub(crate) fn refuse_unlike_rows<T: Cell>(
    model: &LabelMatrix<'_, T>,
    truth: &TrueValues<'_>,
) -> Result<(), Error> {
    let rows = Vec::from_iter((0..truth.nrows()).filter(|&row| truth.row(row).any(|label| label.is_some())));
    let has_gap = Vec::from_iter(rows.iter().map(|&row| truth.row(row).any(|label| label.is_none())));
    let differs = |missed| differs(&excess_mistakes(model, truth, &rows, missed), &has_gap);
    if has_gap.contains(&true) && (differs(true) || differs(false)) {
        return Err(Error::invalid(
            "some rows of the truth lack a label, and the model does not do alike on those and on the complete rows, \
             so these cannot speak for all; have a random sample answered in full or, if the complete rows are such a \
             sample, remove the others",
        ));
    }
    Ok(())
}

/// Each row's `missed` labels, or else its false ones, beyond the average of the labels that it has a truth for.
fn excess_mistakes<T: Cell>(
    model: &LabelMatrix<'_, T>,
    truth: &TrueValues<'_>,
    rows: &[usize],
    missed: bool,
) -> Vec<f64> {
    // A sparse row is gone through only where it lists labels: its gaps if the rest is known, and else its known ones.
    let is_rest_known = |row: usize| truth.row(row).unlisted() != Some(None);
    let exceptions = |row: usize| {
        let is_rest_known = is_rest_known(row);
        truth.row(row).find(move |label| label.is_some() != is_rest_known)
    };
    let mut known = vec![rows.iter().filter(|&&row| is_rest_known(row)).count() as f64; truth.ncols()];
    let (mut mistakes, mut excess) = (vec![0.0; truth.ncols()], vec![0.0; rows.len()]);
    for (&row, excess) in rows.iter().zip(&mut excess) {
        exceptions(row).for_each(|label| known[label] += if is_rest_known(row) { -1.0 } else { 1.0 });
        truth.row(row).zip(model.row(row), |label, value, cell| {
            let mistake = f64::from(value == Some(missed) && cell.is_likely() != missed);
            mistakes[label] += mistake;
            *excess += mistake;
        });
    }
    let rates = Vec::from_iter(mistakes.iter().zip(known).map(|(mistakes, known)| mistakes / known.max(1.0)));
    let in_a_row: f64 = rates.iter().sum();
    for (&row, excess) in rows.iter().zip(&mut excess) {
        let sum: f64 = exceptions(row).map(|label| rates[label]).sum();
        *excess -= if is_rest_known(row) { in_a_row - sum } else { sum };
    }
    excess
}

/// Whether the chosen ones of some values that sum to zero are further from that than chance explains.
fn differs(values: &[f64], is_chosen: &[bool]) -> bool {
    let share = is_chosen.iter().filter(|&&is_chosen| is_chosen).count() as f64 / values.len() as f64;
    let terms =
        || values.iter().zip(is_chosen).map(|(value, &is_chosen)| value * (f64::from(is_chosen) - share));
    // Mistakes are rare, so either variance alone is too small where the chosen are few.
    let pooled = share * (1.0 - share) * values.iter().map(|value| value * value).sum::<f64>();
    let variance = pooled.max(terms().map(|term| term * term).sum());
    terms().sum::<f64>().abs() > 2.0 + STANDARD_ERRORS * variance.sqrt()
}
