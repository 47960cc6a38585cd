//! Signs in held-out rows that tuning should be done in another way.

use demur_core::{Argument, LabelMatrix, WarningKind, message};
use foldhash::HashMap;

use crate::Error;
use crate::context::Context;
use crate::fingerprint::Fingerprint;
use crate::words::percent;

/// Whether the probabilities promise clearly more or fewer mistakes than they make, among the 1s or among the 0s.
pub(crate) fn is_miscalibrated(
    probabilities: &LabelMatrix<'_, f64>,
    truth: &LabelMatrix<'_, Option<bool>>,
) -> bool {
    [true, false].into_iter().any(|answer| {
        let (mut promised, mut made) = (0.0, 0.0);
        for (row, truth) in probabilities.rows().zip(truth.rows()) {
            for (label, p) in row.listed().filter(|&(_, p)| (p > 0.5) == answer) {
                if let Some(relevant) = truth.get(label) {
                    promised += p.min(1.0 - p);
                    made += f64::from(relevant != answer);
                }
            }
        }
        let (less, more) = (f64::min(promised, made), f64::max(promised, made));
        // A count's standard error is about its square root.
        more > 1.25 * less && more - less > 4.0 * more.sqrt()
    })
}

/// Warns if new rows will often list a label that none of these does, which goes to review whatever its score.
///
/// That happens about as often as one of these rows lists a label that no other does (Good and Turing).
pub(super) fn warn_of_unseen_labels(probabilities: &LabelMatrix<'_, f64>, context: &Context<'_>) {
    /// A smaller share is lost in the noise of the share to review.
    const MIN_SHARE: f64 = 0.01;
    let mut listings = vec![0_usize; probabilities.ncols()];
    probabilities.rows().flat_map(|row| row.find(|p| p > 0.0)).for_each(|label| listings[label] += 1);
    let rows = probabilities.rows().filter(|row| row.find(|p| p > 0.0).any(|label| listings[label] == 1));
    let share = rows.count() as f64 / probabilities.nrows() as f64;
    if share >= MIN_SHARE {
        let message = format!(
            "about {} of new rows will list a label that none of these rows does, and go to review for it, which the \
             figures here do not count; more held-out rows make that rarer",
            percent(share)
        );
        context.warn(WarningKind::Data, message);
    }
}

/// Warns if many rows repeat an earlier one in both their probabilities and their truth, and refuses if most do.
///
/// A model with few distinct outputs repeats its probabilities too, but the truth then varies among those rows.
/// Independent draws repeat some rows, but not most.
pub(super) fn check_repeats(
    probabilities: &LabelMatrix<'_, f64>,
    truth: &LabelMatrix<'_, Option<bool>>,
    context: &Context<'_>,
) -> Result<(), Error> {
    // For each distinct row of probabilities, the first that has it, and whether another repeats that one.
    let mut firsts = HashMap::default();
    let (mut alike, mut same) = (0, 0);
    for (row, values) in probabilities.rows().enumerate() {
        let hash =
            values.listed().filter(|&(_, p)| p > 0.0).fold(Fingerprint::default(), |hash, (label, p)| {
                hash.with(p.to_bits().wrapping_add(label as u64))
            });
        let (first, is_repeated) = firsts.entry(hash).or_insert((row, false));
        if *first < row {
            let mut is_same = true;
            let rest = truth.row(*first).zip(truth.row(row), |_, a, b| is_same &= a == b);
            is_same &= rest.is_none_or(|(_, a, b)| a == b);
            alike += 1;
            same += usize::from(is_same);
            *is_repeated |= is_same;
        }
    }
    let (rows, distinct) = (probabilities.nrows(), firsts.len());
    if 5 * same < rows || 50 * (alike - same) > alike || distinct < 10 {
        return Ok(());
    }
    let fault = format!(
        "{same} of the {rows} rows repeat an earlier row's probabilities and truth, and the same case twice is no new \
         evidence; remove the copies, or name a column that is equal only for the same case with "
    );
    let message = message![fault, Argument::Group];
    if 3 * firsts.values().filter(|(_, is_repeated)| *is_repeated).count() > 2 * distinct {
        return Err(Error::invalid(message));
    }
    context.warn(WarningKind::Data, message);
    Ok(())
}
