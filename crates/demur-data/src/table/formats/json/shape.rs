//! What the rows of a JSON file have in common, and the columns that follow from it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use demur_core::Warning;

use super::uniform::Uniform;
use crate::categories::Categories;
use crate::error::quote;
use crate::json::{self, Value, scores};
use crate::limits::MAX_COLUMNS;
use crate::names::{Nested, shortest, sorted};
use crate::table::Format;
use crate::table::cell::Cell;
use crate::table::cells::{Mixed, Token};
use crate::table::listed::ListedLabels;
use crate::table::schema::{Content, Group, Schema, Tally};
use crate::{Error, Place, Texts};

/// The key under which a row that is just a list is found.
const LIST_KEY: &str = "labels";

/// A row as an object.
pub(super) fn row(mut value: Value<'_>) -> Result<Value<'_>, String> {
    if let Value::Array(items) = &mut value {
        // A pipeline that is given one text at a time answers with a batch of one.
        if matches!(&items[..], [Value::Array(inner)] if scores(inner).is_some()) {
            value = items.remove(0);
        }
        if value.as_array().is_some_and(|items| has_score(items) && scores(items).is_none()) {
            return Err("this list has scores, but not a label of its own for each; correct it".into());
        }
        return Ok(Value::record(LIST_KEY, value));
    }
    if value.is_nested() { Ok(value) } else { Err("a row must be a JSON object or list".into()) }
}

fn has_score(items: &[Value<'_>]) -> bool {
    items.iter().any(|item| json::score_of(item).is_some())
}

/// Whether a list has nothing but one record with more lists or records in it, as a service wraps its answer.
pub(crate) fn is_wrapped_record(items: &[Value<'_>]) -> bool {
    matches!(items, [Value::Object(fields)] if fields.iter().any(|(_, field)| field.is_nested()))
}

/// What has been found at one place in the rows.
#[derive(Default)]
pub(crate) struct Shape {
    kind: Kind,
    /// Its first column, once the columns are laid out.
    column: usize,
}

#[derive(Default)]
enum Kind {
    /// Nothing but nulls.
    #[default]
    Null,
    /// Nothing but nulls and empty lists.
    EmptyList,
    Plain(Tally),
    /// The names are kept for as long as they are those of every row, in case scores stand beside them.
    Names(Option<ListedLabels>),
    Numbers,
    Scores {
        labels: ListedLabels,
        /// Each label's position among the sorted ones, once the columns are laid out.
        ranks: Vec<usize>,
    },
    /// Lists of one record each, which stand for that record.
    Wrapped(Box<Shape>),
    Object {
        keys: Categories,
        fields: Vec<Shape>,
    },
    /// Whatever makes no columns. It stays JSON text, which may still list labels.
    Other,
}

/// The columns, while they are laid out.
#[derive(Default)]
struct Columns {
    path: PathBuf,
    unlisted_score: f64,
    names: Vec<Nested>,
    contents: Vec<Content>,
    groups: Vec<Group>,
    /// Those of each list of scores.
    scored: Vec<Range<usize>>,
    warnings: Vec<Warning>,
    listed: HashMap<usize, Arc<ListedLabels>>,
}

impl Shape {
    pub(crate) fn add(&mut self, value: &Value<'_>) {
        self.descend(value, &mut |shape, leaf| match leaf {
            Value::Array(items) => shape.add_list(items),
            _ => with_cell(leaf, |cell| shape.add_cell(cell)),
        });
    }

    /// Adds all these rows.
    pub(super) fn add_uniform(&mut self, rows: &Uniform) {
        self.descend(&rows.numbered(), &mut |shape, number| {
            let column = json::number(number) as usize;
            // Of the numbers it matters only how many there are, and whether any is no label's value.
            let (mut count, mut no_label) = (0, None);
            for span in rows.cells.column(column) {
                count += usize::from(span.is_number());
                if !(span.is_number() | span.is(Token::Null)) {
                    shape.add_cell(rows.cells.cell(span, column));
                } else if no_label.is_none() && span.plain_label(&rows.cells.text).is_none() {
                    no_label = Some(rows.cells.cell(span, column))
                        .filter(|cell| cell.label(Format::JsonLines).is_none());
                }
            }
            if count > 0 {
                shape.add_cell(no_label.unwrap_or(Cell::Integer(0)));
                if let Kind::Plain(tally) = &mut shape.kind {
                    tally.numbers += count - 1;
                }
            }
        });
    }

    /// Calls `add` on each value that is no object, with its place, which is made if it is new.
    fn descend(&mut self, value: &Value<'_>, add: &mut impl FnMut(&mut Self, &Value<'_>)) {
        let Value::Object(object) = value else { return add(self, value) };
        if matches!(self.kind, Kind::Null) {
            self.kind = Kind::Object { keys: Categories::default(), fields: Vec::new() };
        }
        let Kind::Object { keys, fields } = &mut self.kind else { return self.kind = Kind::Other };
        for (position, (key, field)) in object.iter().enumerate() {
            let position = keys.insert_expecting(key, position);
            if position == fields.len() {
                fields.push(Self::default());
            }
            fields[position].descend(field, add);
        }
    }

    #[inline]
    fn add_cell(&mut self, cell: Cell<'_>) {
        match &mut self.kind {
            _ if matches!(cell, Cell::Missing) => {}
            Kind::Plain(tally) => tally.add(cell),
            Kind::Null => {
                let mut tally = Tally::default();
                tally.add(cell);
                self.kind = Kind::Plain(tally);
            }
            // Annotation tools give a single choice without its list.
            Kind::EmptyList | Kind::Names(_) | Kind::Numbers => self.kind = Kind::Names(None),
            _ => self.kind = Kind::Other,
        }
    }

    fn add_list(&mut self, items: &[Value<'_>]) {
        let is_plain = !items.iter().any(Value::is_nested);
        match &mut self.kind {
            Kind::Object { .. } | Kind::Other => self.kind = Kind::Other,
            Kind::Null if items.is_empty() => self.kind = Kind::EmptyList,
            Kind::EmptyList if items.is_empty() => {}
            Kind::Null if is_wrapped_record(items) && scores(items).is_none() => {
                self.kind = Kind::Wrapped(Box::default());
                self.add_list(items);
            }
            Kind::Wrapped(record) if is_wrapped_record(items) => record.add(&items[0]),
            Kind::Null | Kind::EmptyList if !is_plain => {
                self.kind = Kind::Scores { labels: ListedLabels::default(), ranks: Vec::new() };
                self.add_list(items);
            }
            Kind::Scores { labels, .. } if let Some(pairs) = scores(items) => {
                labels.add(pairs.iter().map(|(label, _)| label));
            }
            Kind::Scores { .. } | Kind::Wrapped(_) => self.kind = Kind::Other,
            _ if !is_plain => self.kind = Kind::Other,
            Kind::Null | Kind::EmptyList | Kind::Numbers if !items.iter().any(is_name) => {
                self.kind = Kind::Numbers
            }
            Kind::Null => {
                self.kind = Kind::Names(Some(ListedLabels::default()));
                self.add_list(items);
            }
            Kind::Names(Some(labels)) if items.iter().all(Value::is_string) => {
                labels.add(items.iter().filter_map(Value::as_str).map(str::trim));
            }
            _ => self.kind = Kind::Names(None),
        }
    }

    /// Gives each place its columns, once all rows have been added.
    pub(crate) fn lay_out(
        &mut self,
        path: &Path,
        format: Format,
        unlisted_score: f64,
    ) -> Result<Schema, Error> {
        let mut columns = Columns { path: path.to_owned(), unlisted_score, ..Columns::default() };
        self.add_columns(None, None, &mut columns);
        if !(1..=MAX_COLUMNS).contains(&columns.names.len()) {
            let fault = format!(
                "its rows have {} columns, and the limits are 1 and {MAX_COLUMNS}",
                columns.names.len()
            );
            return Err(Place::file(path).error(fault));
        }
        let mut schema = Schema::new(
            Place::file(path),
            format,
            shortest(columns.names).into_iter().zip(columns.contents),
        )?;
        schema.groups = columns.groups;
        schema.listed = columns.listed;
        schema.has_score_lists = !columns.scored.is_empty();
        if let [only] = &columns.scored[..] {
            schema.labels = Some(Ok(only.clone().collect()));
        }
        schema.listed_ranges = columns.scored;
        schema.warnings.extend(columns.warnings);
        Ok(schema)
    }

    /// `path` has the keys that lead here, with dots between them.
    fn add_columns(&mut self, path: Option<&str>, short: Option<&str>, columns: &mut Columns) {
        self.column = columns.names.len();
        let below = |key: &str| path.map_or(key.to_owned(), |path| format!("{path}.{key}"));
        let name = path.unwrap_or_default().to_owned();
        let content = match &mut self.kind {
            Kind::Object { keys, fields } => {
                let only_numbers = path.is_some() && fields.iter().all(Self::holds_numbers);
                for (key, field) in keys.names().iter().zip(fields) {
                    field.add_columns(Some(&below(key)), only_numbers.then_some(key), columns);
                }
                if path.is_some() {
                    columns.groups.push(Group { name, columns: self.column..columns.names.len() });
                }
                return;
            }
            Kind::Wrapped(record) => return record.add_columns(path, short, columns),
            Kind::Scores { labels, ranks } => {
                let sorted = sorted(labels.names.names());
                *ranks = sorted.ranks;
                for label in sorted.names {
                    columns.names.push(Nested { full: below(&label), short: Some(label) });
                    columns.contents.push(Content::Numbers { only_labels: false });
                }
                columns.groups.push(Group { name, columns: self.column..columns.names.len() });
                columns.scored.push(self.column..columns.names.len());
                columns.warnings.extend(labels.warning(&columns.path, columns.unlisted_score));
                return;
            }
            Kind::Null => Tally::default().content(),
            Kind::Plain(tally) => tally.content(),
            Kind::Numbers => Content::Vectors,
            Kind::Names(labels) => {
                columns.listed.extend(labels.take().map(|labels| (self.column, labels.into())));
                Content::Lists
            }
            Kind::EmptyList | Kind::Other => Content::Lists,
        };
        columns.names.push(Nested { full: name, short: short.map(str::to_owned) });
        columns.contents.push(content);
    }

    fn holds_numbers(&self) -> bool {
        match &self.kind {
            Kind::Null => true,
            Kind::Plain(tally) => matches!(tally.content(), Content::Numbers { .. }),
            _ => false,
        }
    }

    /// Whether the columns of these rows are the table's, of which there are `width`, in its order.
    pub(super) fn has_columns_of(&self, rows: &Uniform, width: usize) -> bool {
        let mut row = Mixed::default();
        let fits = rows.cells.marks.len() == width && self.fill(&rows.numbered(), 0.0, &mut row).is_ok();
        row.end_row();
        fits && (0..width)
            .all(|column| matches!(row.get(0, column), Cell::Integer(own) if own == column as i64))
    }

    /// Adds a value's cells to the current row, or gives what in it has no column.
    pub(crate) fn fill(&self, value: &Value<'_>, unlisted_score: f64, row: &mut Mixed) -> Result<(), String> {
        match (&self.kind, value) {
            (_, Value::Null) => {}
            (Kind::Object { keys, fields }, Value::Object(object)) => {
                for (position, (key, field)) in object.iter().enumerate() {
                    let position = if keys.names().get(position).is_some_and(|own| own == key) {
                        Some(position)
                    } else {
                        keys.position(key)
                    };
                    fields[position.ok_or_else(|| format!("the key {}", quote(key)))?].fill(
                        field,
                        unlisted_score,
                        row,
                    )?;
                }
            }
            (Kind::Wrapped(record), Value::Array(items)) if items.len() == 1 => {
                record.fill(&items[0], unlisted_score, row)?;
            }
            (Kind::Scores { labels, ranks }, Value::Array(items)) => {
                row.push_list(self.column..self.column + ranks.len(), unlisted_score);
                for (label, score) in scores(items).ok_or("a list without scores")? {
                    let position = labels
                        .names
                        .position(&label)
                        .ok_or_else(|| format!("the label {}", quote(&label)))?;
                    row.push(self.column + ranks[position], Cell::Number(score));
                }
            }
            (Kind::Numbers, Value::Array(items)) => {
                let number = |item| with_cell(item, |cell| cell.number().unwrap_or(f64::NAN));
                row.push(self.column, Cell::Vector(&items.iter().map(number).collect::<Vec<_>>()));
            }
            (Kind::EmptyList | Kind::Names(_), Value::Array(items)) => {
                let mut names = Texts::default();
                items.iter().for_each(|item| with_cell(item, |cell| names.push(&cell.text())));
                row.push(self.column, Cell::List(&names, 0, names.len()));
            }
            // One name, which may have a comma in it.
            (Kind::Names(_), Value::String(name)) => {
                row.push(self.column, Cell::List(&Texts::from_iter([name]), 0, 1))
            }
            (Kind::Object { .. } | Kind::Scores { .. } | Kind::Wrapped(_), _) => {
                return Err(format!("the value {}", quote(&value.to_string())));
            }
            _ => with_cell(value, |cell| row.push(self.column, cell)),
        }
        Ok(())
    }
}

/// A huge whole number in a list names a label, and would lose its last digits as a float.
fn is_name(item: &Value<'_>) -> bool {
    item.is_string()
        || item.as_number().is_some_and(|number| !number.is_f64()) && json::number(item).abs() >= 1e15
}

fn with_cell<T>(value: &Value<'_>, read: impl FnOnce(Cell<'_>) -> T) -> T {
    match value {
        Value::Null => read(Cell::Missing),
        Value::Bool(truth) => read(Cell::Integer((*truth).into())),
        Value::String(text) => read(Cell::Text(text)),
        Value::Number(number) if let Some(whole) = number.as_i64() => read(Cell::Integer(whole)),
        Value::Number(number) if number.is_f64() => read(Cell::Number(number.as_f64().unwrap_or(f64::NAN))),
        // A 64-bit hash keeps its digits in this way too.
        _ => read(Cell::Text(&value.to_string())),
    }
}
