//! Which columns of a table of probabilities or predictions are labels, and which pass through.

use crate::Policy;
use demur_core::{Argument, Warning, WarningKind, message};
use std::collections::HashSet;

use demur_core::{quote, some_of};
use demur_data::{Batch, DataOptions, Format, TableReader, Texts};

use crate::outputs::RESULT_COLUMNS;
use crate::{Error, IdColumn};

/// The columns that a run's out-of-fold file, or an outside learner's, has beside the labels.
pub(crate) const BOOKKEEPING: [&str; 3] = ["row", "repeat", "fold"];

/// What the label columns hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content<'a> {
    Probabilities,
    Logits,
    /// Answers, with this mark for an abstention beside the usual ones.
    Answers(&'a str),
}

pub(crate) struct Columns {
    pub(crate) labels: Vec<usize>,
    /// The labels' names, spelt as they were wanted.
    pub(crate) names: Vec<String>,
    ids: Vec<usize>,
    pub(crate) id_columns: Vec<IdColumn>,
    /// The columns that pass through unasked, although they have fractions as a label's would.
    spare: Vec<String>,
    pub(crate) warnings: Vec<Warning>,
}

impl Columns {
    /// The labels are those that `options` chooses, else the `wanted` ones, else those that the names and the first
    /// rows show. Every other column is an identifier.
    pub(crate) fn settle(
        reader: &mut TableReader,
        wanted: Option<&[String]>,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        let (named_ids, ignored) = (find_all(reader, &options.id)?, find_all(reader, &options.ignore)?);
        let labels = match (&options.labels, wanted) {
            (Some(_), _) => Some(options.label_columns(reader)?),
            (None, wanted) => wanted.map(|names| find_all(reader, names)).transpose()?,
        };
        let sample = reader.peek()?;
        let results = RESULT_COLUMNS.map(|(name, _)| reader.position(name));
        let is_result = |column| matches!(content, Content::Answers(_)) && results.contains(&Some(column));
        let columns =
            (0..reader.names().len()).filter(|column| !is_result(*column) && !ignored.contains(column));
        let looks: Vec<Look> =
            (0..reader.names().len()).map(|column| Look::at(sample.as_ref(), column, content)).collect();
        let mut warnings = reader.typed_warnings().to_vec();
        let labels = match labels {
            Some(labels) => labels,
            None => {
                let open = columns.clone().filter(|column| !named_ids.contains(column)).collect();
                tell_labels(reader, open, &looks, content, &mut warnings)?
            }
        };
        if let Some(&both) = labels.iter().find(|label| named_ids.contains(label)) {
            return Err(reader
                .error(format!("{} cannot be a label and an identifier", quote(&reader.names()[both])))
                .into());
        }
        if content == Content::Logits
            && sample.is_some()
            && labels.iter().all(|&label| !looks[label].leaves_unit_range)
        {
            let message = message![
                "the first rows all lie between 0 and 1; if they are probabilities, leave out ",
                Argument::Logits
            ];
            warnings.push(Warning::new(WarningKind::Reading, message));
        }
        let is_label: HashSet<_> = labels.iter().collect();
        let ids: Vec<usize> = columns.filter(|column| !is_label.contains(column)).collect();
        // In text, 007 and 7 are different identifiers, so only a typed file has whole numbers.
        let id_column = |&column: &usize| IdColumn {
            name: reader.names()[column].clone(),
            integer: reader.format() == Format::Parquet
                && reader.is_numeric(column)
                && looks[column].is_whole(),
        };
        let unexplained = |column: &&usize| looks[**column].has_fractions && !named_ids.contains(column);
        let spare = ids.iter().filter(unexplained).map(|&column| reader.names()[column].clone()).collect();
        let names = match wanted.filter(|_| options.labels.is_none()) {
            Some(wanted) => wanted.to_vec(),
            None => labels.iter().map(|&column| reader.names()[column].clone()).collect(),
        };
        Ok(Self { names, spare, id_columns: ids.iter().map(id_column).collect(), labels, ids, warnings })
    }

    /// The columns to decide under `policy`. Numbers that its pinned labels would pass over are refused.
    pub(crate) fn for_policy(
        reader: &mut TableReader,
        policy: &Policy,
        options: &DataOptions,
        content: Content<'_>,
    ) -> Result<Self, Error> {
        let columns = Self::settle(reader, policy.labels.as_deref(), options, content)?;
        if policy.labels.is_some() && options.labels.is_none() && !columns.spare.is_empty() {
            let fault = format!("the policy has no label for the numbers in {}", some_of(&columns.spare));
            let message = message![
                fault,
                "; make a policy for these labels, or pass such columns through with ",
                Argument::Id
            ];
            return Err(reader.error(message).into());
        }
        Ok(columns)
    }

    /// The cells of each identifier column.
    pub(crate) fn id_cells(&self, batch: &Batch) -> Vec<Texts> {
        self.ids
            .iter()
            .map(|&column| (0..batch.rows()).map(|row| batch.text(row, column)).collect())
            .collect()
    }
}

/// The columns with these names.
fn find_all(reader: &TableReader, names: &[String]) -> Result<Vec<usize>, Error> {
    Ok(names.iter().map(|name| reader.find(name)).collect::<Result<_, _>>()?)
}

fn tell_labels(
    reader: &TableReader,
    mut open: Vec<usize>,
    looks: &[Look],
    content: Content<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<usize>, Error> {
    let name = |column: usize| reader.names()[column].as_str();
    let has_bookkeeping = BOOKKEEPING.iter().all(|name| reader.position(name).is_some());
    open.retain(|&column| {
        let is_bookkeeping = has_bookkeeping && BOOKKEEPING.contains(&name(column));
        !(is_bookkeeping || reader.is_index(column) || looks[column].is_text())
    });
    let any_fractions = open.iter().any(|&column| looks[column].has_fractions);
    let (mut labels, mut doubtful) = (Vec::new(), Vec::new());
    for column in open {
        let (look, quoted) = (&looks[column], quote(name(column)));
        if is_named_like_an_id(name(column)) {
            if look.has_fractions {
                doubtful.push(name(column));
            } else {
                if content == Content::Logits || !look.leaves_unit_range {
                    let message = message![
                        format!(
                            "the column {quoted} is taken as an identifier, because of its name; say so with "
                        ),
                        Argument::Id,
                        ", or name the labels with ",
                        Argument::Labels
                    ];
                    warnings.push(Warning::new(WarningKind::Reading, message));
                }
                continue;
            }
        } else if look.is_whole() && !look.has_negatives {
            let all_differ = look.distinct == look.numbers;
            // Any number is a logit, so no later check would catch a column of ticket numbers.
            let unlike_logits = content == Content::Logits
                && (look.largest > 40.0 || any_fractions && all_differ && look.numbers > 4);
            if unlike_logits && look.distinct > 1 {
                let message = message![
                    format!(
                        "the column {quoted} holds whole numbers, so it may be an identifier or a label; name it with "
                    ),
                    Argument::Id,
                    ", or name the labels with ",
                    Argument::Labels
                ];
                return Err(reader.error(message).into());
            }
            if unlike_logits || any_fractions && (all_differ || look.distinct > 1) {
                doubtful.push(name(column));
            }
        }
        labels.push(column);
    }
    if labels.is_empty() {
        let message =
            format!("no column holds numbers for a label; the columns are {}", some_of(reader.names()));
        return Err(reader.error(message).into());
    }
    if !doubtful.is_empty() {
        let message = message![
            format!(
                "taken as labels, though they might be identifiers: {}; settle it with ",
                some_of(&doubtful)
            ),
            Argument::Id,
            " or ",
            Argument::Labels
        ];
        warnings.push(Warning::new(WarningKind::Reading, message));
    }
    Ok(labels)
}

fn is_named_like_an_id(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(['_', ' ', '-', '.']).next().unwrap_or_default();
    matches!(last_word, "id" | "idx" | "uuid")
        || matches!(lower.as_str(), "index" | "row" | "repeat" | "fold")
        || (name.ends_with("Id") || name.ends_with("ID")) && name.starts_with(|c: char| c.is_lowercase())
}

/// What the first rows of a column look like.
#[derive(Default)]
struct Look {
    words: usize,
    numbers: usize,
    distinct: usize,
    has_fractions: bool,
    has_negatives: bool,
    /// Whether a cell could be a label's, which then makes the words in the column faults.
    has_label_value: bool,
    leaves_unit_range: bool,
    largest: f64,
}

impl Look {
    const ROWS: usize = 1_000;

    fn at(sample: Option<&Batch>, column: usize, content: Content<'_>) -> Self {
        let (mut look, mut seen) = (Self::default(), HashSet::new());
        let Some(batch) = sample else { return look };
        for row in 0..batch.rows().min(Self::ROWS) {
            let number = match content {
                Content::Answers(mark) if batch.text(row, column) == mark => continue,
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
                    look.has_negatives |= number < 0.0;
                    look.has_label_value |=
                        is_fraction && content == Content::Logits || (0.0..=1.0).contains(&number);
                    look.leaves_unit_range |= !(0.0..=1.0).contains(&number);
                    look.largest = look.largest.max(number.abs());
                    seen.insert(number.to_bits());
                }
                // A number whose decimal mark is open is no word, and its own error says how to settle it.
                Err(_) => look.words += usize::from(!is_spelt_like_a_number(&batch.text(row, column))),
            }
        }
        Self { distinct: seen.len(), ..look }
    }

    fn is_text(&self) -> bool {
        self.words > 0 && !self.has_label_value
    }

    fn is_whole(&self) -> bool {
        self.numbers > 0 && self.words == 0 && !self.has_fractions && self.largest < i64::MAX as f64
    }
}

fn is_spelt_like_a_number(text: &str) -> bool {
    text.trim_start_matches('-').split_once([',', '.']).is_some_and(|(whole, fraction)| {
        whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
    })
}
