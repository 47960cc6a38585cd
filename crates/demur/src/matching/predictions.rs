//! Reading partial predictions: a column for each label, demur's two lists, or one column of lists.

use std::path::Path;

use demur_core::{Argument, Decision, Hint, LabelMatrix, message, quote};
use demur_data::{Batch, DataOptions, LabelChoice, TableReader, TableSource};
use demur_decide::Answer;
use ndarray::Array2;

use crate::Error;
use crate::context::Context;
use crate::matching::columns::Columns;
use crate::matching::input::{Naming, Table};
use crate::matching::look::{Content, Look, is_mark, is_named_like_an_id};
use crate::matching::options::ReadOptions;
use crate::matching::own_columns::{EXPECTED_LOSS, end_of_decisions};
use crate::matching::read::{has_column, list_column, open_shared, read_declared, settle_labels};
use crate::matching::{Array, Input, Pairing, answer_lists};

/// Where partial predictions are. Whatever converts to an [`Input`] of [`Answer`]s converts to it.
#[derive(Clone, Copy, Debug)]
pub enum PredictionSource<'a> {
    /// A table, or answers in memory.
    Answers(Input<'a, Answer>),
    /// Decisions in memory, which take an eighth of the space and cannot be a ranking.
    Decisions(Array<'a, Decision>),
}

impl<'a, I: Into<Input<'a, Answer>>> From<I> for PredictionSource<'a> {
    fn from(input: I) -> Self {
        Self::Answers(input.into())
    }
}

impl<'a> From<Array<'a, Decision>> for PredictionSource<'a> {
    fn from(array: Array<'a, Decision>) -> Self {
        Self::Decisions(array)
    }
}

const NAME: &str = "the predictions";

impl<'a> PredictionSource<'a> {
    /// The file, if it is one.
    pub fn path(&self) -> Option<&'a Path> {
        match self {
            Self::Answers(input) => input.path(),
            Self::Decisions(_) => None,
        }
    }

    /// The table to open, unless it is an array.
    pub(crate) fn table(self) -> Option<TableSource> {
        match self {
            Self::Answers(input) => input.source().ok(),
            Self::Decisions(_) => None,
        }
    }

    /// The decisions on the `wanted` labels, or else on all. `options` serve the truth too.
    pub(crate) fn read(
        self,
        ReadOptions { data: options, abstain_as, .. }: &ReadOptions,
        wanted: Option<&[String]>,
        context: &Context<'_>,
    ) -> Result<Table<'a, Decision>, Error> {
        let mut reader = match self {
            Self::Decisions(array) => return array.subject(NAME, wanted, options, context),
            Self::Answers(input) => match input.source() {
                Ok(source) => open_shared(source, options, context)?,
                Err(array) => return as_decisions(array.subject(NAME, wanted, options, context)?),
            },
        };
        if let Some(columns) = answer_lists::columns(&reader) {
            return pin_lists(answer_lists::read(&mut reader, columns, options, context)?, wanted, context);
        }
        if has_only_lists(&mut reader, options, Content::Answers(abstain_as))? {
            return pin_lists(read_lists(reader, options, context)?, wanted, context);
        }
        let cells = |batch: &Batch, columns: &[usize]| {
            let plain = match abstain_as.as_str() {
                "0" | "1" => vec![None; batch.rows() * columns.len()],
                _ => batch.plain_labels(columns),
            };
            let read = |row, label: usize| match columns[label] {
                column if is_mark(batch, row, column, abstain_as) => Ok(None),
                column => batch.label(row, column).map_err(|_| no_answer(batch, row, column, false)),
            };
            Ok(settle_labels(&plain, (batch.rows(), columns.len()), read)?.map(Decision::from))
        };
        read_columns(reader, (options, abstain_as), wanted, cells, context)
    }

    /// The same under rank loss.
    pub(crate) fn read_ranking(
        self,
        ReadOptions { data: options, abstain_as, .. }: &ReadOptions,
        wanted: Option<&[String]>,
        context: &Context<'_>,
    ) -> Result<Table<'a, Answer>, Error> {
        let mut reader = match self {
            Self::Decisions(array) => {
                return Ok(array.subject(NAME, wanted, options, context)?.map(Answer::from));
            }
            Self::Answers(input) => match input.source() {
                Ok(source) => open_shared(source, options, context)?,
                Err(array) => return array.subject(NAME, wanted, options, context),
            },
        };
        if answer_lists::columns(&reader).is_some()
            || has_only_lists(&mut reader, options, Content::Answers(abstain_as))?
        {
            return Err(reader.error("lists of labels are no ranking; choose a loss other than rank").into());
        }
        let cells = |batch: &Batch, columns: &[usize]| {
            let is_position = |it: f64| it.fract() == 0.0 && (1.0..=columns.len() as f64).contains(&it);
            let mut answers = Array2::from_elem((batch.rows(), columns.len()), Answer::Abstain);
            for ((row, label), answer) in answers.indexed_iter_mut() {
                *answer = match batch.number(row, columns[label]) {
                    _ if is_mark(batch, row, columns[label], abstain_as) => Answer::Abstain,
                    Ok(number) if number.is_nan() => Answer::Abstain,
                    Ok(number) if is_position(number) => Answer::Position(number as u32),
                    _ => return Err(no_answer(batch, row, columns[label], true)),
                };
            }
            Ok(answers.into())
        };
        read_columns(reader, (options, abstain_as), wanted, cells, context)
    }
}

fn as_decisions<'a>(table: Table<'_, Answer>) -> Result<Table<'a, Decision>, Error> {
    if let Some(row) = table.values.rows().position(|row| row.any(|answer| answer.decision().is_none())) {
        let fault =
            format!("row {} is a ranking, which has no labels, and which only rank loss can score", row + 1);
        return Err(Error::file(&table.path, fault));
    }
    Ok(table.map(|answer| answer.decision().unwrap_or(Decision::Abstain)))
}

/// A table with a column for each label, of which `cells` reads a batch.
fn read_columns<'a, T: Copy + Into<Answer> + Send + Sync + 'static>(
    mut reader: TableReader,
    (options, abstain_as): (&DataOptions, &str),
    wanted: Option<&[String]>,
    cells: impl Fn(&Batch, &[usize]) -> Result<LabelMatrix<'static, T>, Error> + Sync,
    context: &Context<'_>,
) -> Result<Table<'a, T>, Error> {
    let mut columns = Columns::beside_truth(&mut reader, wanted, options, Content::Answers(abstain_as))?;
    columns.keep_aside(&reader, EXPECTED_LOSS);
    let mut table = columns.read_all(&mut reader, wanted, |batch| cells(batch, &columns.labels), context)?;
    if columns.is_guessed && end_of_decisions(&reader).is_some() {
        let never_abstains =
            |&label: &usize| table.values.rows().all(|row| row.get(label).into() != Answer::Abstain);
        table.doubtful_labels = (0..columns.labels.len() - 1).take_while(never_abstains).count();
    }
    Ok(table)
}

/// The decisions on these labels in an outside rule's file, whose column `level` is an identifier.
pub(crate) fn read_decisions<'a>(
    path: &'a Path,
    labels: &[String],
    level: &str,
    context: &Context<'_>,
) -> Result<Table<'a, Decision>, Error> {
    // Python's rules abstain with −1, and a file may too.
    let mut options = ReadOptions { abstain_as: "-1".into(), ..Default::default() };
    if !has_column(&open_shared(path, &options.data, context)?, &level.to_owned()) {
        let fault = format!("it has no column `{level}`; add one that tells the levels of review apart");
        return Err(Error::file(path, fault));
    }
    options.data.id.push(level.to_owned());
    PredictionSource::from(path).read(&options, Some(labels), context)
}

/// Whether the column of lists that `options` names is the predictions. Beside columns of answers it is the truth,
/// which passed through.
fn has_only_lists(
    reader: &mut TableReader,
    options: &DataOptions,
    content: Content<'_>,
) -> Result<bool, Error> {
    let Some(list) = list_column(reader, options) else { return Ok(false) };
    let sample = reader.peek()?;
    let is_named = |column: usize| {
        options.id.iter().chain(&options.ignore).any(|name| reader.position(name) == Some(column))
            || reader.is_index(column)
            || is_named_like_an_id(&reader.names()[column])
    };
    let has_answers = |column: usize| {
        let look = Look::at(sample.as_ref(), column, content);
        look.numbers > 0 && look.is_like_a_label() && !look.has_fractions
    };
    let is_single_label = matches!(options.labels, Some(LabelChoice::Names(_))) && has_answers(list);
    let mut others = (0..reader.names().len()).filter(|&column| column != list && !is_named(column));
    Ok(!is_single_label && !others.any(has_answers))
}

/// A row whose list is missing abstains on every label.
fn read_lists<'a>(
    mut reader: TableReader,
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<Table<'a, Option<bool>>, Error> {
    let mut own = options.clone();
    own.ignore.retain(|name| has_column(&reader, name));
    let sample = reader.peek()?;
    if own.id.is_empty() {
        let list = list_column(&reader, options);
        for (column, name) in reader.names().iter().enumerate() {
            let is_ignored = own.ignore.iter().any(|name| reader.position(name) == Some(column));
            let has_fractions = Look::at(sample.as_ref(), column, Content::Probabilities).has_fractions;
            if Some(column) != list && !is_ignored && !has_fractions {
                own.id.push(name.clone());
            }
        }
    }
    let lists = read_declared(reader, &own, context)?;
    Ok(Table { spare: own.ignore, ..lists })
}

/// Lists of answers, in which `None` abstains, as a table of the `wanted` labels followed by any others.
fn pin_lists<'a>(
    mut lists: Table<'a, Option<bool>>,
    wanted: Option<&[String]>,
    context: &Context<'_>,
) -> Result<Table<'a, Decision>, Error> {
    context.check_cancelled()?;
    if let Some(wanted) = wanted {
        let pairing = Pairing::new(wanted, &lists.labels);
        context.warn_all(pairing.note(wanted, &lists.labels, &lists.path));
        let others = pairing.unused(lists.labels.len());
        let mut spellings: Vec<_> = (0..wanted.len()).map(|label| pairing.spellings(label)).collect();
        spellings.extend(others.iter().map(|&other| vec![other]));
        lists.values = lists.gather((0..lists.values.nrows()).map(Some), &spellings, true);
        lists.labels =
            wanted.iter().chain(others.iter().map(|&other| &lists.labels[other])).cloned().collect();
        lists.unknown_labels = others.len();
        lists.naming = Naming::Pinned;
    }
    Ok(Table { is_listed: false, ..lists.map(Decision::from) })
}

#[cold]
fn no_answer(batch: &Batch, row: usize, column: usize, is_ranked: bool) -> Error {
    let expected = if is_ranked { "a position from 1, or ?" } else { "1, 0 or ?" };
    let or_id = message![", and a column of identifiers needs ", Argument::Id];
    let advice = match batch.number(row, column).ok() {
        Some(0.0) => "labellings need a loss other than rank".into(),
        Some(number) if number.fract() != 0.0 => {
            message!["probabilities go through ", Hint::Workflow("decide"), " first"]
        }
        Some(_) if !is_ranked => message!["a ranking needs ", Argument::Loss.set("rank"), or_id],
        _ => message!["another mark for abstentions needs ", Argument::AbstainAs, or_id],
    };
    let fault = format!("{} is not {expected}; ", quote(&batch.text(row, column)));
    batch.error(row, column, message![fault, advice]).into()
}
