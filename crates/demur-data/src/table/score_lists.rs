//! Scores that each row lists with their labels' names, in an order of its own.
//!
//! They are one list of pairs or records, or a list of names beside an equally long list of numbers. The rule goes
//! by the cells alone, so it is the same for every format, and for lists that CSV has as text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use demur_core::{Argument, message};

use super::cell::Cell;
use super::cells::{Mixed, Origin};
use super::expand::Expansion;
use super::listed::ListedLabels;
use super::{Batch, TableReader};
use crate::error::{quote, some_of};
use crate::json::Value;
use crate::names::{Nested, are_distinct, sorted};
use crate::{Error, json};

/// How many rows are looked at to find the lists.
pub(super) const SAMPLE_ROWS: usize = 200;

/// What one cell lists. A list of pairs has both names and numbers.
#[derive(Default)]
struct List<'a> {
    names: Vec<Cow<'a, str>>,
    numbers: Vec<f64>,
}

impl<'a> List<'a> {
    /// `None` if the cell is no such list.
    fn of(cell: Cell<'a>) -> Option<Self> {
        let mut list = Self::default();
        match cell {
            Cell::List(items, start, end) => {
                list.names.extend((start..end).map(|item| items[item].trim().into()))
            }
            Cell::Vector(numbers) => list.numbers.extend(numbers),
            Cell::Text(text) | Cell::Written { text, .. } if text.starts_with(['[', '{']) => {
                match json::parse(text).ok()? {
                    Value::Array(items) if items.iter().all(Value::is_string) => {
                        list.names.extend(items.iter().filter_map(json::name));
                    }
                    Value::Array(items) if items.iter().all(Value::is_number) => {
                        list.numbers.extend(items.iter().map(json::number));
                    }
                    Value::Array(items) => {
                        (list.names, list.numbers) = json::scores(&items)?.into_iter().unzip()
                    }
                    Value::Object(fields) if fields.iter().all(|(_, field)| field.is_number()) => {
                        list.numbers.extend(fields.iter().map(|(_, field)| json::number(field)));
                        list.names.extend(fields.into_iter().map(|(name, _)| name));
                    }
                    _ => return None,
                }
            }
            _ => return None,
        }
        Some(list)
    }

    fn len(&self) -> usize {
        self.names.len().max(self.numbers.len())
    }

    /// The items as names, which may be the labels' numbers.
    fn into_names(self) -> Vec<Cow<'a, str>> {
        if self.names.is_empty() {
            self.numbers.iter().map(|number| number.to_string().into()).collect()
        } else {
            self.names
        }
    }
}

/// Whether a cell lists names, numbers or both.
pub(super) fn is_list(cell: Cell<'_>) -> bool {
    List::of(cell).is_some()
}

/// The first lists of a column.
struct Sample<'a> {
    column: usize,
    lists: Vec<List<'a>>,
}

impl<'a> Sample<'a> {
    /// `None` unless the column has lists, and nothing else.
    fn of(batch: &'a Batch, column: usize) -> Option<Self> {
        let list = |row| {
            if batch.is_missing(row, column) {
                Some(List::default())
            } else {
                List::of(batch.cell(row, column))
            }
        };
        Some(Self { column, lists: (0..batch.rows().min(SAMPLE_ROWS)).map(list).collect::<Option<_>>()? })
    }

    fn names(&self) -> impl Iterator<Item = &Cow<'a, str>> {
        self.lists.iter().flat_map(|list| &list.names)
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.lists.iter().flat_map(|list| list.numbers.iter().copied())
    }

    fn has_fractions(&self) -> bool {
        self.numbers().any(|number| number.fract().abs() > 0.0)
    }

    /// Whether these lists name the labels of those `scores`. A few rows may be faulty, and are refused later.
    fn names_labels_of(&self, scores: &Self) -> bool {
        let filled = || self.lists.iter().zip(&scores.lists).filter(|(_, scores)| scores.len() > 0);
        let as_long = filled().filter(|(names, scores)| names.len() == scores.len()).count();
        let has_names = match (self.names().next(), self.numbers().next()) {
            (Some(_), None) => true,
            // Whole numbers are a model's best labels only beside scores in order of rank. They may be a ranking of
            // scores that are in the labels' order, or the true 0s and 1s.
            (None, Some(_)) => {
                !self.has_fractions()
                    && self.numbers().any(|number| number > 1.0)
                    && scores.lists.iter().all(|list| list.numbers.is_sorted_by(|a, b| a >= b))
            }
            _ => false,
        };
        self.column != scores.column && has_names && 2 * as_long > filled().count()
    }

    /// Whether a column has a whole number or a word of its own for each of these scores, which may be its label.
    fn may_be_named_by(&self, batch: &Batch, column: usize) -> bool {
        let items = |row: usize| match (List::of(batch.cell(row, column)), batch.cell(row, column)) {
            (Some(list), _)
                if list.names.is_empty() && list.numbers.iter().all(|number| number.fract() == 0.0) =>
            {
                list.into_names()
            }
            (None, Cell::Text(text) | Cell::Written { text, .. }) if json::parse(text).is_err() => {
                text.split([',', ';', '|']).map(|name| name.trim().into()).collect()
            }
            _ => Vec::new(),
        };
        let filled = || self.lists.iter().enumerate().filter(|(_, scores)| scores.len() > 1);
        let as_long =
            |(row, scores): (usize, &List<'_>)| Some(items(row)).filter(|items| items.len() == scores.len());
        let lists: Vec<_> = filled().filter_map(as_long).collect();
        let all_differ = |items: &Vec<Cow<'_, str>>| are_distinct(items, |item| item);
        let are_positions = |items: &Vec<Cow<'_, str>>| {
            items.iter().zip(0..).all(|(item, at)| item.parse() == Ok::<usize, _>(at))
        };
        column != self.column
            && 2 * lists.len() > filled().count()
            && lists.iter().all(all_differ)
            && !lists.iter().all(are_positions)
    }
}

/// Which lists of numbers may be the scores.
#[derive(Clone, Copy)]
pub(crate) enum Sought {
    Column(usize),
    /// Any with fractions.
    Scores,
    /// Any with fractions that lie between 0 and 1.
    Probabilities,
}

/// Where a table has its listed scores. In lists of pairs, the two are one column.
#[derive(Clone, Copy)]
pub(crate) struct ScoreLists {
    names: usize,
    pub(crate) scores: usize,
}

impl ScoreLists {
    /// Looks among these columns of a table's first rows.
    pub(crate) fn find(first: &Batch, columns: &[usize], sought: Sought) -> Result<Option<Self>, Error> {
        let samples: Vec<_> = columns.iter().filter_map(|&column| Sample::of(first, column)).collect();
        let has_scores = |sample: &&Sample<'_>| match sought {
            Sought::Column(chosen) => sample.column == chosen && sample.numbers().next().is_some(),
            Sought::Scores => sample.has_fractions(),
            Sought::Probabilities => {
                sample.has_fractions() && !sample.numbers().any(|number| !(0.0..=1.0).contains(&number))
            }
        };
        let mut found = Vec::new();
        for scores in samples.iter().filter(has_scores) {
            let mut partners: Vec<_> = match scores.names().next() {
                Some(_) => vec![scores],
                None => samples.iter().filter(|names| names.names_labels_of(scores)).collect(),
            };
            // Services give each label's number beside its name.
            let has_words = |names: &&Sample<'_>| names.names().any(|name| name.parse::<f64>().is_err());
            if partners.iter().any(has_words) {
                partners.retain(has_words);
            }
            found.extend(partners.iter().map(|names| Self { names: names.column, scores: scores.column }));
        }
        let name = |column: usize| first.schema.names[column].as_str();
        match found[..] {
            [] if matches!(sought, Sought::Probabilities) => Ok(None),
            [] => {
                for scores in samples.iter().filter(has_scores) {
                    if let Some(&names) =
                        columns.iter().find(|&&column| scores.may_be_named_by(first, column))
                    {
                        return Err(first.schema.error(message![
                            format!(
                                "{} may name the labels of the scores in {}; if so, write it as lists of text, \
                                 such as [\"7\", \"2\"], and if every row has its scores in one order, name it with ",
                                quote(name(names)),
                                quote(name(scores.column))
                            ),
                            Argument::Id
                        ]));
                    }
                }
                Ok(None)
            }
            [only] => Ok(Some(only)),
            [one, other, ..] if one.scores == other.scores => Err(first.schema.error(message![
                format!(
                    "each of {} could name the labels of the scores in {}; pass over all but one with ",
                    some_of(&[name(one.names), name(other.names)]),
                    quote(name(one.scores))
                ),
                Argument::Ignore
            ])),
            [one, other, ..] => Err(first.schema.error(message![
                format!(
                    "both {} and {} list scores; choose one with ",
                    quote(name(one.scores)),
                    quote(name(other.scores))
                ),
                Argument::Labels
            ])),
        }
    }

    /// A row's labels and scores, or `None` if they are missing.
    fn read(self, batch: &Batch, row: usize) -> Result<Option<List<'_>>, Error> {
        if batch.is_missing(row, self.scores) {
            return Ok(None);
        }
        let mut list = List::of(batch.cell(row, self.scores)).ok_or_else(|| {
            batch.error(row, self.scores, "this is no list of scores, as the first is; correct it")
        })?;
        if self.names != self.scores {
            list.names = List::of(batch.cell(row, self.names)).unwrap_or_default().into_names();
        }
        if list.names.len() != list.numbers.len() || !are_distinct(&list.names, |name| name) {
            let message = message![
                format!("it does not have a label of its own for each of the {} scores", list.numbers.len()),
                "; correct it, or pass the column over with ",
                Argument::Ignore
            ];
            return Err(batch.error(row, self.names, message));
        }
        Ok(Some(list))
    }
}

impl TableReader {
    /// Puts a column for each label, sorted by name, in the place of the lists, and declares them the labels if
    /// the file declares none.
    pub(crate) fn spread_scores(&mut self, lists: ScoreLists) -> Result<(), Error> {
        let mut taken = Vec::from_iter(self.next_batch()?);
        let mut rows = self.schema.rows;
        let listed = match self.schema.listed.get(&lists.names) {
            Some(listed) => listed.clone(),
            None => {
                let mut listed = ListedLabels::default();
                rows = Some(self.survey(&mut taken, &[lists.names, lists.scores], |batch, row| {
                    let Some(list) = lists.read(batch, row)? else { return Ok(0) };
                    listed.add(&list.names);
                    Ok(list.len())
                })?);
                Arc::new(listed)
            }
        };
        let (labels, unlisted_score) = (sorted(listed.names.names()), self.unlisted_score);
        let warning = listed.warning(self.path(), unlisted_score);
        let column = |(name, label): (&String, usize)| {
            let name = name.strip_prefix(json::FASTTEXT_PREFIX).unwrap_or(name);
            let full = format!("{}.{name}", self.names()[lists.scores]);
            (Nested { full, short: Some(name.to_owned()) }, Origin::Made { position: label })
        };
        let columns = labels.names.iter().zip(0..).map(column).collect();
        let ranks = labels.ranks;
        drop(labels.names);

        let read = move |batch: &Batch, rows: Range<usize>| {
            let mut scores = Mixed::default();
            for row in rows {
                if let Some(List { names, numbers }) = lists.read(batch, row)? {
                    scores.push_list(0..ranks.len(), unlisted_score);
                    for (name, number) in names.iter().zip(numbers) {
                        let late = || {
                            batch.error(
                                row,
                                lists.names,
                                json::came_late(format!("the label {}", quote(name))),
                            )
                        };
                        scores
                            .push(ranks[listed.names.position(name).ok_or_else(late)?], Cell::Number(number));
                    }
                }
                scores.end_row();
            }
            Ok(scores)
        };
        let expansion =
            Expansion { column: lists.scores, absorbed: Some(lists.names), columns, read: Arc::new(read) };
        self.expand(expansion, taken, |schema| {
            let added = schema.groups.last().map(|group| Ok(group.columns.clone().collect()));
            schema.labels = schema.labels.take().or(added);
            schema.listed_ranges.extend(schema.groups.last().map(|group| group.columns.clone()));
            schema.rows = rows;
            schema.has_score_lists = true;
            schema.warnings.extend(warning);
        })
    }
}
