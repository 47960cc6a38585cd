//! Reading partial predictions: a column for each label, demur's two lists, or one column of lists.

use std::path::Path;

use demur_core::{Argument, Hint, message, quote};
use demur_data::{Batch, DataOptions, LabelChoice, TableReader};
use demur_decide::Answer;
use ndarray::Array2;

use crate::Error;
use crate::context::Context;
use crate::matching::columns::Columns;
use crate::matching::input::{Naming, Table};
use crate::matching::look::{Content, Look, is_mark, is_named_like_an_id};
use crate::matching::options::ReadOptions;
use crate::matching::own_columns::{EXPECTED_LOSS, end_of_decisions};
use crate::matching::read::{has_column, list_column, open_shared, read_declared};
use crate::matching::{Input, Pairing, answer_lists};

impl<'a> Input<'a, Answer> {
    /// The answers for the `wanted` labels, or else for all. `options` serve the truth too.
    pub(crate) fn read(
        self,
        ReadOptions { data: options, abstain_as, .. }: &ReadOptions,
        wanted: Option<&[String]>,
        is_ranked: bool,
        context: &Context<'_>,
    ) -> Result<Table<'a, Answer>, Error> {
        let mut reader = match self.source() {
            Ok(source) => open_shared(source, options, context)?,
            Err(array) => return array.subject("the predictions", wanted, options, context),
        };
        if let Some(columns) = answer_lists::columns(&reader) {
            let lists = answer_lists::read(&mut reader, columns, options, context)?;
            return pin_lists(lists, wanted, is_ranked, context);
        }
        let content = Content::Answers(abstain_as);
        if has_only_lists(&mut reader, options, content)? {
            return pin_lists(read_lists(reader, options, context)?, wanted, false, context);
        }
        let mut columns = Columns::beside_truth(&mut reader, wanted, options, content)?;
        columns.keep_aside(&reader, EXPECTED_LOSS);
        let labels = columns.labels.len();
        let cells = |batch: &Batch| {
            let are_plain = !is_ranked && !matches!(abstain_as.as_str(), "0" | "1");
            let plain = if are_plain {
                batch.plain_labels(&columns.labels)
            } else {
                vec![None; batch.rows() * labels]
            };
            let codes = [Answer::Label(false), Answer::Label(true), Answer::Abstain];
            let code = |label: Option<bool>| codes[label.map_or(2, usize::from)];
            let mut answers = Vec::from_iter(plain.iter().map(|label| code(label.flatten())));
            for (at, _) in plain.iter().enumerate().filter(|(_, label)| label.is_none()) {
                let (row, column) = (at / labels, columns.labels[at % labels]);
                if !is_mark(batch, row, column, abstain_as) {
                    answers[at] = read_answer(batch, row, column, is_ranked.then_some(labels))?;
                }
            }
            Ok(Array2::from_shape_vec((batch.rows(), labels), answers).expect("one for each cell").into())
        };
        let mut table = columns.read_all(&mut reader, wanted, cells, context)?;
        if columns.is_guessed && end_of_decisions(&reader).is_some() {
            let never_abstains =
                |&label: &usize| table.values.rows().all(|row| row.get(label) != Answer::Abstain);
            table.doubtful_labels = (0..labels - 1).take_while(never_abstains).count();
        }
        Ok(table)
    }
}

/// The decisions on these labels in an outside rule's file, whose column `level` is an identifier.
pub(crate) fn read_decisions<'a>(
    path: &'a Path,
    labels: &[String],
    level: &str,
    context: &Context<'_>,
) -> Result<Table<'a, Answer>, Error> {
    // Python's rules abstain with −1, and a file may too.
    let mut options = ReadOptions { abstain_as: "-1".into(), ..Default::default() };
    if !has_column(&open_shared(path, &options.data, context)?, &level.to_owned()) {
        let fault = format!("it has no column `{level}`; add one that tells the levels of review apart");
        return Err(Error::file(path, fault));
    }
    options.data.id.push(level.to_owned());
    Input::File(path).read(&options, Some(labels), false, context)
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
    is_ranked: bool,
    context: &Context<'_>,
) -> Result<Table<'a, Answer>, Error> {
    if is_ranked {
        let fault = "lists of labels are no ranking; choose a loss other than rank";
        return Err(Error::file(&lists.path, fault));
    }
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
    let values = lists.values.map(|value| value.map_or(Answer::Abstain, Answer::Label));
    let Table { path, labels, naming, ids, spare, unknown_labels, has_answer_lists, .. } = lists;
    Ok(Table { naming, spare, unknown_labels, has_answer_lists, ..Table::new(path, labels, ids, values) })
}

/// `ranked` is the number of labels, if the cell is a position among them.
fn read_answer(batch: &Batch, row: usize, column: usize, ranked: Option<usize>) -> Result<Answer, Error> {
    let number = || batch.number(row, column).ok();
    let answer = match ranked {
        None => batch.label(row, column).ok().map(|label| label.map_or(Answer::Abstain, Answer::Label)),
        Some(labels) => number().and_then(|position| match position {
            _ if position.is_nan() => Some(Answer::Abstain),
            _ if position.fract() == 0.0 && (1.0..=labels as f64).contains(&position) => {
                Some(Answer::Position(position as u32))
            }
            _ => None,
        }),
    };
    answer.ok_or_else(|| {
        let expected = if ranked.is_some() { "a position from 1, or ?" } else { "1, 0 or ?" };
        let or_id = message![", and a column of identifiers needs ", Argument::Id];
        let advice = match number() {
            Some(0.0) => "labellings need a loss other than rank".into(),
            Some(number) if number.fract() != 0.0 => {
                message!["probabilities go through ", Hint::Workflow("decide"), " first"]
            }
            Some(_) if ranked.is_none() => message!["a ranking needs ", Argument::Loss.set("rank"), or_id],
            _ => message!["another mark for abstentions needs ", Argument::AbstainAs, or_id],
        };
        let fault = format!("{} is not {expected}; ", quote(&batch.text(row, column)));
        batch.error(row, column, message![fault, advice]).into()
    })
}
