//! What a column is likely to be, going by its name and its first rows.

use std::ops::Range;

use demur_data::{Batch, LabelValues};
use foldhash::HashSet;

/// What the label columns hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content<'a> {
    Probabilities,
    Logits,
    /// Answers, with this mark for an abstention beside the usual ones.
    Answers(&'a str),
}

/// Whether a cell is this mark for an abstention. A number may be written in any way, such as -1.0 for -1.
pub(crate) fn is_mark(batch: &Batch, row: usize, column: usize, mark: &str) -> bool {
    let text = batch.text(row, column);
    text == mark || mark.parse().is_ok_and(|mark: f64| text.trim().parse() == Ok(mark))
}

/// Whether a column of whole numbers with this name is taken for an identifier.
pub(crate) fn is_named_like_an_id(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(['_', ' ', '-', '.']).next().unwrap_or_default();
    matches!(last_word, "id" | "idx" | "uuid")
        || matches!(lower.as_str(), "index" | "row" | "repeat" | "fold")
        || (name.ends_with("Id") || name.ends_with("ID")) && name.starts_with(|c: char| c.is_lowercase())
}

/// Whether these are the names 0, 1, 2 and so on.
pub(crate) fn are_numbered(names: &[String]) -> bool {
    names.iter().zip(0..).all(|(name, number)| name.parse() == Ok::<usize, _>(number))
}

/// The rows of a table's first batch that are looked at.
fn first_rows(sample: &Batch) -> Range<usize> {
    0..sample.rows().min(1_000)
}

/// What the first rows of a column look like.
#[derive(Default)]
pub(crate) struct Look {
    words: usize,
    pub(crate) numbers: usize,
    pub(crate) distinct: usize,
    pub(crate) has_fractions: bool,
    pub(crate) has_negatives: bool,
    pub(crate) has_zero: bool,
    /// Whether a cell could be a label's, which then makes the words in the column faults.
    has_label_value: bool,
    pub(crate) leaves_unit_range: bool,
    pub(crate) largest: f64,
    /// How many of its numbers are above 1.
    pub(crate) above_one: usize,
    /// Whether it has rows, and all are missing.
    pub(crate) is_empty: bool,
    /// Whether it starts with a list or a record.
    pub(crate) is_nested: bool,
}

impl Look {
    pub(crate) fn at(sample: Option<&Batch>, column: usize, content: Content<'_>) -> Self {
        let (mut look, mut seen) = (Self::default(), HashSet::default());
        let Some(batch) = sample else { return look };
        if batch.is_partition(column) {
            return Self { words: 1, ..look };
        }
        let rows = first_rows(batch).len();
        look.is_empty = rows > 0 && (0..rows).all(|row| batch.is_missing(row, column));
        for row in 0..rows {
            let number = match content {
                Content::Answers(mark) if is_mark(batch, row, column, mark) => continue,
                Content::Answers(_) if let Ok(Some(answer)) = batch.label(row, column) => {
                    Ok(f64::from(answer))
                }
                _ => batch.number(row, column),
            };
            match number {
                Ok(number) if number.is_nan() => {}
                Ok(number) => {
                    let is_fraction = number.is_finite() && number.fract() != 0.0;
                    look.numbers += 1;
                    look.has_fractions |= is_fraction;
                    look.has_zero |= number == 0.0;
                    look.has_negatives |= number < 0.0;
                    look.has_label_value |=
                        is_fraction && content == Content::Logits || (0.0..=1.0).contains(&number);
                    look.leaves_unit_range |= !(0.0..=1.0).contains(&number);
                    look.above_one += usize::from(number > 1.0);
                    look.largest = look.largest.max(number.abs());
                    seen.insert(number.to_bits());
                }
                // A number whose decimal mark is open is no word, and its own error says how to settle it.
                Err(_) => look.words += usize::from(!is_spelt_like_a_number(&batch.text(row, column))),
            }
        }
        let is_nested = batch.rows() > 0 && batch.text(0, column).starts_with(['[', '{']);
        Self { distinct: seen.len(), is_nested, ..look }
    }

    pub(crate) fn is_text(&self) -> bool {
        self.words > 0 && !self.has_label_value
    }

    /// Whether the column could be a label's, going by its cells alone.
    pub(crate) fn is_like_a_label(&self) -> bool {
        self.words == 0 && (self.has_fractions || !self.leaves_unit_range)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.numbers > 0 && self.words == 0 && !self.has_fractions && self.largest < i64::MAX as f64
    }
}

fn is_spelt_like_a_number(text: &str) -> bool {
    text.trim_start_matches('-').split_once([',', '.']).is_some_and(|(whole, fraction)| {
        whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
    })
}

/// Whether the first rows of a column are texts or whole numbers that all differ, and are no label's values.
pub(crate) fn could_identify(sample: &Batch, column: usize) -> bool {
    let mut seen = HashSet::default();
    let is_fraction = |row| sample.number(row, column).is_ok_and(|number| number.fract() != 0.0);
    first_rows(sample).all(|row| !is_fraction(row) && seen.insert(sample.text(row, column)))
        && first_rows(sample).any(|row| sample.label(row, column).is_err())
}

/// Whether the first rows of a column take only a few values, as a status does.
pub(crate) fn has_few_values(sample: &Batch, column: usize) -> bool {
    const FEW: usize = 12;
    let mut seen = HashSet::default();
    first_rows(sample).all(|row| !seen.insert(sample.text(row, column)) || seen.len() <= FEW)
}

/// Whether the first rows of a column have a label's values, and not only missing ones.
pub(crate) fn has_label_values(sample: &Batch, column: usize, meanings: &LabelValues) -> bool {
    let mut values = first_rows(sample).map(|row| meanings.label(sample, row, column).ok());
    values.try_fold(false, |is_known, value| Some(value?.is_some() || is_known)) == Some(true)
        && !sample.is_partition(column)
}

/// Whether a column may be a label's although it does not read as one: it has ticks, a few slips, or an identifier's name.
pub(crate) fn is_nearly_a_label(sample: &Batch, column: usize, name: &str, meanings: &LabelValues) -> bool {
    const ROWS_PER_SLIP: usize = 20;
    let rows = first_rows(sample).len();
    let (mut ones, mut slips) = (0, 0);
    for row in 0..rows {
        match meanings.label(sample, row, column) {
            Ok(value) => ones += usize::from(value == Some(true)),
            Err(_) if sample.text(row, column).trim().eq_ignore_ascii_case("x") => ones += 1,
            Err(_) => slips += 1,
        }
    }
    let is_bookkeeping = ["fold", "repeat"].contains(&name) || sample.is_partition(column);
    rows >= ROWS_PER_SLIP && ones > slips && ROWS_PER_SLIP * slips <= rows && !is_bookkeeping
}

/// Whether two columns are a row's identifier and a label's name: rows come again, but no pair does.
pub(crate) fn is_long_table(sample: &Batch, id: usize, label: usize) -> bool {
    let rows = first_rows(sample).len();
    let ids: HashSet<_> = (0..rows).map(|row| sample.text(row, id)).collect();
    let labels: HashSet<_> = (0..rows).map(|row| sample.text(row, label)).collect();
    let pairs: HashSet<_> = (0..rows).map(|row| (sample.text(row, id), sample.text(row, label))).collect();
    ids.len() < rows && (labels.len() < rows || ids.len() == 1) && pairs.len() == rows
}
