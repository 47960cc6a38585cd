//! What it means that the truth says nothing of a row, or of some of its labels.
//!
//! Such a gap may mean "no", or that nobody looked. Either guess gives false guarantees when it is wrong, so where
//! the gaps do not look like chance, the user has to say.

use std::collections::BTreeMap;

use demur_core::{Argument, LabelMatrix, WarningKind, message, quote};

use crate::Error;
use crate::context::Context;
use crate::matching::input::{Cell, Naming, Table};
use crate::matching::options::{AbsentRows, Purpose, ReadOptions};
use crate::matching::truth_file::LoadedTruth;

/// What is this many standard errors from its expectation is not put down to chance.
pub(super) const STANDARD_ERRORS: f64 = 4.0;
/// Nor is what has a smaller probability than this.
const MIN_CHANCE: f64 = 1e-6;
/// A label's noes are taken to be unwritten if it has this many times as many blanks, and more ones.
const BLANKS_PER_ZERO: i64 = 4;
/// A value of another column is common if this share of the rows has it.
const COMMON_SHARE: f64 = 0.01;

type TrueValues = LabelMatrix<'static, Option<bool>>;

/// A table beside its truth.
pub(super) struct Gaps<'a, 'b, T: Cell> {
    pub(super) table: &'a Table<'b, T>,
    pub(super) loaded: &'a LoadedTruth<'a>,
    /// Where each of the table's rows is in the truth.
    pub(super) rows: &'a [Option<usize>],
    /// The first that is not, in words.
    pub(super) first_absent: Option<String>,
    pub(super) purpose: Purpose,
    pub(super) options: &'a ReadOptions,
}

impl<T: Cell> Gaps<'_, '_, T> {
    /// Gives rows without a truth the meaning that the user stated, and returns the rows to keep.
    pub(super) fn settle(&self, truth: &mut TrueValues, context: &Context<'_>) -> Result<Vec<usize>, Error> {
        let has_none = |truth: &TrueValues, row: usize| truth.row(row).all(|label| label.is_none());
        let (without, with): (Vec<usize>, Vec<usize>) =
            (0..truth.nrows()).partition(|&row| has_none(truth, row));
        let are_blanks_stated =
            self.options.data.label_values.as_ref().is_some_and(|values| values.blank().is_some());
        if self.purpose == Purpose::Guarantee {
            self.refuse_skipped_rows(truth, &with)?;
            if !are_blanks_stated {
                self.refuse_unwritten_noes(truth, &with)?;
            }
        }

        let absent: Vec<usize> = without.iter().copied().filter(|&row| self.rows[row].is_none()).collect();
        let are_explained =
            are_blanks_stated || is_blank_by_chance(truth, self.rows, without.len() - absent.len());
        let unexplained = if are_explained { &absent } else { &without };
        let (own, other) = (self.table.path.display(), self.loaded.table.path.display());
        let fact = format!(
            "{} of the {} rows of {own} have no truth in {other}{}",
            unexplained.len(),
            truth.nrows(),
            self.first_absent.as_ref().map(|row| format!(", such as {row}")).unwrap_or_default()
        );
        match self.options.rows_without_truth {
            Some(AbsentRows::NoLabels) => {
                unexplained.iter().for_each(|&row| truth.change_row(row, |_| Some(false)))
            }
            None if !unexplained.is_empty() => {
                let question = message![
                    fact,
                    "; if they have no label, give ",
                    Argument::RowsWithoutTruth.set(AbsentRows::NoLabels),
                    ", and if the other rows are a random sample, ",
                    Argument::RowsWithoutTruth.set(AbsentRows::NotSampled)
                ];
                if self.purpose == Purpose::Guarantee
                    || self.lists_only_rows_with_labels(truth, &with, &absent)
                {
                    return Err(Error::invalid(question));
                }
                context.warn(WarningKind::Matching, message![question, ". Here they are left out"]);
            }
            _ => {}
        }

        // A row of blanks still shows how much goes to review.
        let kept: Vec<usize> =
            (0..truth.nrows()).filter(|&row| self.rows[row].is_some() || !has_none(truth, row)).collect();
        let missing: usize = kept.iter().map(|&row| truth.row(row).count(|label| label.is_none())).sum();
        if missing > 0 && !are_blanks_stated {
            let all = kept.len() * truth.ncols();
            let fact = format!("{missing} of the {all} true labels in {other} are missing, and are left out");
            let advice = message!["; if a blank means no, give ", Argument::LabelValues.set("blank=0")];
            context.warn(WarningKind::Matching, message![fact, advice]);
        }
        Ok(kept)
    }

    /// Whether the truth is of a form that leaves out rows without labels, and indeed has none.
    fn lists_only_rows_with_labels(&self, truth: &TrueValues, with: &[usize], absent: &[usize]) -> bool {
        let has_null_lists =
            self.loaded.table.naming == Naming::Lists && with.len() + absent.len() < truth.nrows();
        (self.loaded.table.is_listed || has_null_lists) && with.iter().all(|&row| has_a_label(truth, row))
    }

    /// Against ones among blanks, every label that is applied would be right, and any precision certified.
    fn refuse_unwritten_noes(&self, truth: &TrueValues, rows: &[usize]) -> Result<(), Error> {
        if rows.iter().all(|&row| truth.row(row).all(|label| label.is_some())) {
            return Ok(());
        }
        let tallies = self.tally(&truth.first_labels(self.table.labels.len()), rows);
        let lacks_noes =
            |tally: &BlankTally| BLANKS_PER_ZERO * tally.zeros < tally.blanks && tally.zeros < tally.ones;
        // Blanks that fall at random are as common among the likely labels as among the others.
        let (excess, variance) =
            tallies.iter().map(BlankTally::excess).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let fault = if let Some(label) = tallies.iter().position(lacks_noes) {
            format!("{} has ones among blanks, and few noes or none", quote(&self.table.labels[label]))
        } else if excess.abs() > 2.0 + STANDARD_ERRORS * f64::sqrt(variance) {
            "its blanks go with what the model says, so they are not missing at random".into()
        } else {
            return Ok(());
        };
        let question = message![
            fault,
            "; if a blank means no, give ",
            Argument::LabelValues.set("blank=0"),
            ", and if it means that nobody looked, ",
            Argument::LabelValues.set("blank=missing")
        ];
        Err(Error::file(&self.loaded.table.path, question))
    }

    fn tally(&self, truth: &LabelMatrix<'_, Option<bool>>, rows: &[usize]) -> Vec<BlankTally> {
        let mut tallies = vec![BlankTally::default(); truth.ncols()];
        // The sparse rows in which an unlisted label is blank, or no. Every label is counted so, unless it is listed.
        let mut unlisted_rows = BTreeMap::new();
        for &row in rows {
            let (values, cells) = (truth.row(row), self.table.values.row(row));
            let unlisted =
                values.unlisted().zip(cells.unlisted()).map(|(value, cell)| (value, cell.is_likely()));
            unlisted.into_iter().for_each(|unlisted| *unlisted_rows.entry(unlisted).or_insert(0) += 1);
            values.zip(cells, |label, value, cell| {
                tallies[label].add((value, cell.is_likely()), 1);
                unlisted.into_iter().for_each(|unlisted| tallies[label].add(unlisted, -1));
            });
        }
        for (unlisted, rows) in unlisted_rows {
            tallies.iter_mut().for_each(|tally| tally.add(unlisted, rows));
        }
        tallies
    }

    /// Annotation tools give a row that was skipped an empty list, and say so in another column.
    fn refuse_skipped_rows(&self, truth: &TrueValues, rows: &[usize]) -> Result<(), Error> {
        let loaded = &self.loaded.table;
        let empty_share =
            rows.iter().filter(|&&row| !has_a_label(truth, row)).count() as f64 / rows.len() as f64;
        for (name, cells) in loaded.ids.names.iter().zip(&loaded.ids.columns) {
            if !loaded.spare.contains(name) {
                continue;
            }
            // For each value, its rows, and whether any of them has a label.
            let mut values = BTreeMap::<&str, (usize, bool)>::new();
            for (&row, line) in rows.iter().filter_map(|row| Some((row, self.rows[*row]?))) {
                let (count, any_label) = values.entry(&cells[line]).or_default();
                *count += 1;
                *any_label |= has_a_label(truth, row);
            }
            let is_suspect = |&(count, any_label): &(usize, bool)| {
                let is_common = count as f64 >= COMMON_SHARE * rows.len() as f64;
                !any_label && is_common && empty_share.powf(count as f64) < MIN_CHANCE
            };
            if let Some((value, (count, _))) = values.into_iter().find(|(_, seen)| is_suspect(seen)) {
                let question = message![
                    format!(
                        "none of the {count} rows with {} in the column {} has a label. If they were skipped, have \
                         them answered, or remove them; if they rightly have none, give ",
                        quote(value),
                        quote(name)
                    ),
                    Argument::Ignore.set(quote(name))
                ];
                return Err(Error::file(&loaded.path, question));
            }
        }
        Ok(())
    }
}

fn has_a_label(truth: &TrueValues, row: usize) -> bool {
    truth.row(row).any(|label| label == Some(true))
}

/// Whether single blanks, if they fell at random, would leave as many whole rows blank.
fn is_blank_by_chance(truth: &TrueValues, rows: &[Option<usize>], blank_rows: usize) -> bool {
    let (present, labels) = (rows.iter().flatten().count(), truth.ncols());
    let blanks = truth.rows().map(|row| row.count(|label| label.is_none())).sum::<usize>()
        - (rows.len() - present) * labels;
    let expected = present as f64 * (blanks as f64 / (present * labels) as f64).powi(labels as i32);
    blanks > blank_rows * labels && blank_rows as f64 <= expected + 2.0 + STANDARD_ERRORS * expected.sqrt()
}

/// One label's true values, and how its blanks fall among the rows where it is likely.
#[derive(Clone, Default)]
struct BlankTally {
    ones: i64,
    zeros: i64,
    blanks: i64,
    likely: i64,
    likely_blanks: i64,
}

impl BlankTally {
    fn add(&mut self, (value, is_likely): (Option<bool>, bool), rows: i64) {
        self.ones += rows * i64::from(value == Some(true));
        self.zeros += rows * i64::from(value == Some(false));
        self.blanks += rows * i64::from(value.is_none());
        self.likely += rows * i64::from(is_likely);
        self.likely_blanks += rows * i64::from(is_likely && value.is_none());
    }

    /// The likely blanks beyond their expectation, and that count's variance, as in the Mantel–Haenszel test.
    fn excess(&self) -> (f64, f64) {
        let rows = (self.ones + self.zeros + self.blanks).max(1) as f64;
        let (blank, likely) = (self.blanks as f64 / rows, self.likely as f64 / rows);
        let expected = rows * blank * likely;
        (self.likely_blanks as f64 - expected, expected * (1.0 - blank) * (1.0 - likely))
    }
}
