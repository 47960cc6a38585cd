//! The true labels of each row of probabilities or predictions.

mod labels;
mod reviewed;
mod rows;

use demur_core::{Argument, Message, Observer, Warning, WarningKind, message};
use demur_data::DataOptions;
use ndarray::Array2;

use self::labels::{Cell, match_labels};
pub(crate) use self::reviewed::Rows;
use self::reviewed::keep_reviewed;
use self::rows::match_rows;
pub(crate) use self::rows::repeats;
use crate::review::input::Table;
use crate::review::{Error, TruthSource};

/// The truth for a table.
pub(crate) struct Aligned {
    /// The table's rows × its labels.
    pub(crate) truth: Array2<Option<bool>>,
    /// Where each of those rows is in the truth.
    pub(crate) rows: Vec<usize>,
}

impl TruthSource<'_> {
    /// The truth for each row and label of `table`, which keeps only the rows that the truth has.
    pub(crate) fn align<T: Cell>(
        self,
        table: &mut Table<'_, T>,
        wanted: Rows,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Aligned, Error> {
        let is_file = matches!(self, Self::File(_));
        let mut truth = self.load(table, options, warnings, observer)?;
        let mut rows = match_rows(table, &truth.table, &options.id, warnings)?;
        let is_merged = truth.table.is_merged();
        if is_merged {
            keep_reviewed(&mut truth.table, &mut rows, wanted, warnings)?;
        }
        let kept: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].is_some()).collect();
        if kept.len() < rows.len() {
            table.keep_rows(&kept);
        }
        let rows: Vec<usize> = rows.into_iter().flatten().collect();
        let columns = match_labels(table, &truth, &rows, options, warnings)?;
        let aligned = Array2::from_shape_fn((rows.len(), columns.len()), |(row, label)| {
            truth.table.value(rows[row], &columns[label])
        });

        let missing = aligned.iter().filter(|label| label.is_none()).count();
        if missing == aligned.len() {
            return Err(Error::file(&truth.table.path, "every true label of these rows is missing"));
        }
        // A spreadsheet's blanks may have been meant as 0.
        if missing > 0 && !is_merged {
            let (all, path) = (aligned.len(), truth.table.path.display());
            let fact = format!("{missing} of the {all} true labels in {path} are missing, and are left out");
            let advice = if is_file {
                message!["; if a blank means no, give ", Argument::LabelValues.set("blank=0")]
            } else {
                "; if they mean no, fill them with 0".into()
            };
            // Against nothing but ones, every label that is applied would be right, and any precision certified.
            if wanted == Rows::Audited && !aligned.iter().any(|&label| label == Some(false)) {
                return Err(Error::file(&truth.table.path, message!["it has only ones and blanks", advice]));
            }
            warn(warnings, message![fact, advice]);
        }
        Ok(Aligned { truth: aligned, rows })
    }
}

fn warn(warnings: &mut Vec<Warning>, message: impl Into<Message>) {
    warnings.push(Warning::new(WarningKind::Matching, message));
}
