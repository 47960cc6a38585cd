//! The true labels of each row of probabilities or predictions.

mod blanks;
mod complete_rows;
mod labels;
mod reviewed;
mod rows;

use demur_core::{LabelMatrix, Message, WarningKind};

pub(crate) use self::complete_rows::refuse_unlike_rows;
use self::labels::{Unscored, match_labels};
use self::reviewed::keep_reviewed;
pub(crate) use self::reviewed::{LINES_PER_SLIP, Review, are_slips, ask_about_blanks};
pub(crate) use self::rows::repeats;
use super::input::{Cell, Table};
use super::options::{Purpose, ReadOptions};
use super::truth::TruthSource;
use crate::Error;
use crate::context::Context;

/// The truth for a table.
pub(crate) struct Aligned {
    /// The table's rows × its labels. It is sparse if the table is.
    pub(crate) truth: LabelMatrix<'static, Option<bool>>,
    /// The truth's labels that the table lacks, which are missed wherever they are true.
    pub(crate) unscored_labels: Vec<String>,
    /// The table's rows × those labels.
    pub(crate) unscored: LabelMatrix<'static, Option<bool>>,
    /// Where each of the table's rows is in the truth.
    pub(crate) truth_rows: Vec<Option<usize>>,
    /// Where each of them was in the table, before any were left out.
    pub(crate) positions: Vec<usize>,
    /// The rows from this one on were added to the table, since only the truth has them.
    pub(crate) first_added: usize,
    /// Whether the truth is the reviewers' answers, which know of no label that the table lacks.
    pub(crate) is_merged: bool,
    /// What else a merged table says, if it is read for a check.
    pub(crate) review: Option<Review>,
    /// The question to ask if it matters that further columns of the truth, which are left out, may be labels.
    doubt: Option<Message>,
}

impl Aligned {
    /// Leaves only these rows, which are in increasing order.
    pub(crate) fn keep_rows(&mut self, rows: &[usize]) {
        self.truth = self.truth.select_rows(rows);
        self.unscored = self.unscored.select_rows(rows);
        self.truth_rows = rows.iter().map(|&row| self.truth_rows[row]).collect();
        self.positions = rows.iter().map(|&row| self.positions[row]).collect();
        self.first_added = rows.partition_point(|&row| row < self.first_added);
    }

    /// For each row, the number of its true labels that the table lacks.
    pub(crate) fn unscored_counts(&self) -> Vec<u32> {
        self.unscored.rows().map(|row| row.count(|label| label == Some(true)) as u32).collect()
    }

    /// The number of rows that the truth gives no label.
    pub(crate) fn rows_without_labels(&self) -> usize {
        let rows = self.truth.rows().zip(self.unscored_counts());
        rows.filter(|&(known, unscored)| unscored == 0 && known.all(|label| label == Some(false))).count()
    }

    /// Fails if the truth may have labels that are not counted. A guarantee that counts misses must ask this.
    pub(crate) fn require_all_labels(&self) -> Result<(), Error> {
        self.doubt.clone().map_or(Ok(()), |question| Err(Error::invalid(question)))
    }
}

/// The truth for each row and label of `table`, which keeps only the rows that have one.
pub(crate) fn align<T: Cell>(
    table: &mut Table<'_, T>,
    source: TruthSource<'_>,
    purpose: Purpose,
    options: &ReadOptions,
    context: &Context<'_>,
) -> Result<Aligned, Error> {
    let is_check = purpose == Purpose::Checking;
    let purpose = if is_check { Purpose::Guarantee } else { purpose };
    let mut loaded = source.load(table, purpose, options, context)?;
    let (mut rows, first_absent) = rows::match_rows(table, &loaded.table, &options.data.id, context)?;
    let scored_rows = rows.len();
    rows::add_unscored_rows(table, &mut rows, &loaded.table, purpose, options, context)?;
    let is_merged = loaded.table.is_merged();
    let review = (is_merged && is_check).then(|| Review::of(&loaded.table, &rows));
    if is_merged {
        let seems_empty = Vec::from_iter(table.values.rows().map(|row| !row.any(|cell| cell.is_likely())));
        let purpose = if is_check { Purpose::Checking } else { purpose };
        keep_reviewed(&mut loaded.table, &mut rows, &seems_empty, purpose, options, context)?;
    }

    let (mut columns, Unscored { columns: further, doubt }) =
        match_labels(table, &loaded, &rows, &options.data, context)?;
    let labels = columns.len();
    columns.extend(further.iter().map(|&column| vec![column]));
    let mut truth = loaded.table.gather(rows.iter().copied(), &columns, table.values.is_sparse());
    if let Some(meaning @ Some(_)) = options.data.label_values.as_ref().and_then(|values| values.blank())
        && source.path().is_none()
        && !is_merged
    {
        // A file's blanks have their meaning already.
        for row in (0..rows.len()).filter(|&row| rows[row].is_some()) {
            truth.change_row(row, |value| value.or(meaning));
        }
    }

    if truth.rows().all(|row| row.all(|value| value.is_none())) {
        return Err(Error::file(&loaded.table.path, "every true label of these rows is missing"));
    }
    let kept: Vec<usize> = if is_merged {
        (0..rows.len()).filter(|&row| rows[row].is_some()).collect()
    } else {
        let gaps = blanks::Gaps { table, loaded: &loaded, rows: &rows, first_absent, purpose, options };
        gaps.settle(&mut truth, context)?
    };
    let doubt = doubt.or_else(|| loaded.doubt());
    if let Some(question) = doubt.clone() {
        context.warn(WarningKind::Matching, question);
    }
    let mut aligned = Aligned {
        unscored: truth.select_labels(&Vec::from_iter(labels..columns.len())),
        truth: if further.is_empty() { truth } else { truth.first_labels(labels).into_owned() },
        unscored_labels: further.iter().map(|&column| loaded.table.labels[column].clone()).collect(),
        positions: (0..rows.len()).collect(),
        truth_rows: rows,
        first_added: scored_rows,
        is_merged,
        review,
        doubt,
    };
    if kept.len() < aligned.truth_rows.len() {
        table.keep_rows(&kept);
        aligned.keep_rows(&kept);
    }
    Ok(aligned)
}
