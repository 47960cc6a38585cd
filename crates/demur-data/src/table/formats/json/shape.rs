//! What the rows of a JSON file have in common, and the columns that follow from it.

use std::collections::HashSet;
use std::path::Path;

use crate::categories::Categories;
use serde_json::{Value, json};

use crate::error::quote;
use crate::limits::MAX_COLUMNS;
use crate::names::{Nested, shortest, sorted};
use crate::table::Format;
use crate::table::cell::Cell;
use crate::table::cells::Mixed;
use crate::table::schema::{Content, Group, Schema, Tally};
use crate::{Error, Place, Texts, json};

/// The key under which a row that is just a list is found.
const LIST_KEY: &str = "labels";

/// A row as an object, in which scores are a list of pairs however they came.
pub(super) fn row(mut value: Value) -> Result<Value, String> {
    if let Some(items) = value.as_array_mut() {
        // A pipeline that is given one text at a time answers with a batch of one.
        if matches!(&items[..], [Value::Array(inner)] if scores(inner).is_some()) {
            value = items.remove(0);
        }
        if value.as_array().is_some_and(|items| has_score(items) && scores(items).is_none()) {
            return Err("this list has scores, but not a label of its own for each; correct it".into());
        }
        return Ok(json!({ LIST_KEY: value }));
    }
    let Some(fields) = value.as_object_mut() else {
        return Err("a row must be a JSON object or list".into());
    };
    // Zero-shot classifiers give two lists, in an order that differs from row to row.
    if let (Some(Value::Array(labels)), Some(Value::Array(numbers))) =
        (fields.get("labels"), fields.get("scores"))
        && labels.len() == numbers.len()
        && labels.iter().all(Value::is_string)
        && numbers.iter().all(Value::is_number)
    {
        fields["scores"] = labels.iter().zip(numbers).map(|(label, score)| json!([label, score])).collect();
        fields.shift_remove("labels");
    }
    Ok(value)
}

fn has_score(items: &[Value]) -> bool {
    items.iter().any(|item| json::score_of(item).is_some())
}

/// The labels and scores in a list of `{"label": …, "score": …}` or of `[label, score]`, each label once.
fn scores(items: &[Value]) -> Option<Vec<(String, f64)>> {
    let pair = |item: &Value| match item {
        Value::Array(pair) if pair.len() == 2 => Some((pair[0].as_str()?.to_owned(), pair[1].as_f64()?)),
        _ => Some((json::label_of(item)?, json::score_of(item).map_or(f64::NAN, json::number))),
    };
    if items.iter().any(Value::is_object) && !has_score(items) {
        return None;
    }
    let pairs: Vec<_> = items.iter().map(pair).collect::<Option<_>>()?;
    let distinct: HashSet<_> = pairs.iter().map(|(label, _)| label).collect();
    (distinct.len() == pairs.len()).then_some(pairs)
}

/// Whether a file's only value holds the rows, and is not itself one.
pub(super) fn is_list_of_rows(value: &Value) -> bool {
    let Some(items) = value.as_array() else { return false };
    let only_pairs = items.iter().all(|item| item.as_object().is_none_or(|fields| fields.len() == 2));
    items.iter().all(|item| item.is_array() || item.is_object()) && !(only_pairs && scores(items).is_some())
}

/// Whether a file's only value is a whole table, in one of pandas' other layouts or as a list for each column.
pub(super) fn is_table_by_columns(value: &Value) -> bool {
    let Ok(Value::Object(fields)) = row(value.clone()) else { return false };
    let is_scores = |field: &Value| field.as_array().is_some_and(|items| scores(items).is_some());
    value.is_object()
        && fields.values().all(|field| (field.is_array() || field.is_object()) && !is_scores(field))
}

/// What has been found at one place in the rows.
#[derive(Default)]
pub(super) struct Shape {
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
    Names,
    Numbers,
    Scores(Scores),
    Object {
        keys: Categories,
        fields: Vec<Shape>,
    },
    /// Whatever makes no columns. It stays JSON text, which may still list labels.
    Other,
}

#[derive(Default)]
struct Scores {
    labels: Categories,
    /// Each label's position among the sorted ones, once the columns are laid out.
    ranks: Vec<usize>,
    lists: usize,
    pairs: usize,
}

/// The columns, while they are laid out.
#[derive(Default)]
struct Columns {
    names: Vec<Nested>,
    contents: Vec<Content>,
    groups: Vec<Group>,
    /// The groups that are lists of scores.
    scored: Vec<Group>,
    unlisted_scores: usize,
}

impl Shape {
    pub(super) fn add(&mut self, value: &Value) {
        match (value, &mut self.kind) {
            (Value::Null, _) | (_, Kind::Other) => {}
            (Value::Object(_), Kind::Null) => {
                self.kind = Kind::Object { keys: Categories::default(), fields: Vec::new() };
                self.add(value);
            }
            (Value::Object(object), Kind::Object { keys, fields }) => {
                for (position, (key, field)) in object.iter().enumerate() {
                    let position =
                        if keys.names().get(position) == Some(key) { position } else { keys.insert(key) };
                    if position == fields.len() {
                        fields.push(Self::default());
                    }
                    fields[position].add(field);
                }
            }
            (Value::Object(_), _) | (_, Kind::Object { .. }) => self.kind = Kind::Other,
            (Value::Array(items), _) => self.add_list(items),
            (_, Kind::Null) => {
                self.kind = Kind::Plain(Tally::default());
                self.add(value);
            }
            (_, Kind::Plain(tally)) => with_cell(value, |cell| tally.add(cell)),
            // Annotation tools give a single choice without its list.
            (_, Kind::EmptyList | Kind::Names | Kind::Numbers) => self.kind = Kind::Names,
            (_, Kind::Scores(_)) => self.kind = Kind::Other,
        }
    }

    fn add_list(&mut self, items: &[Value]) {
        let is_plain = items.iter().all(|item| !item.is_array() && !item.is_object());
        match &mut self.kind {
            Kind::Null if items.is_empty() => self.kind = Kind::EmptyList,
            Kind::EmptyList if items.is_empty() => {}
            Kind::Null | Kind::EmptyList if !is_plain => {
                self.kind = Kind::Scores(Scores::default());
                self.add_list(items);
            }
            Kind::Scores(found) => match scores(items) {
                Some(pairs) => {
                    found.lists += 1;
                    found.pairs += pairs.len();
                    for (label, _) in &pairs {
                        found.labels.insert(label);
                    }
                }
                None => self.kind = Kind::Other,
            },
            _ if !is_plain => self.kind = Kind::Other,
            Kind::Null | Kind::EmptyList | Kind::Numbers if !items.iter().any(Value::is_string) => {
                self.kind = Kind::Numbers
            }
            _ => self.kind = Kind::Names,
        }
    }

    /// Gives each place its columns, once all rows have been added.
    pub(super) fn lay_out(&mut self, path: &Path, format: Format) -> Result<Schema, Error> {
        let mut columns = Columns::default();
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
        if let [only] = &columns.scored[..] {
            schema.labels = Some(Ok(only.columns.clone().collect()));
        }
        if columns.unlisted_scores > 0 {
            schema.warnings.push(Place::file(path).warning(format_args!(
                "not every row has a score for every label; those that are left out ({} in all) count as 0",
                columns.unlisted_scores
            )));
        }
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
            Kind::Scores(scores) => {
                let labels = sorted(scores.labels.names());
                columns.unlisted_scores += scores.lists * labels.names.len() - scores.pairs;
                scores.ranks = labels.ranks;
                for label in labels.names {
                    columns.names.push(Nested { full: below(&label), short: Some(label) });
                    columns.contents.push(Content::Numbers { only_labels: false });
                }
                let group = Group { name, columns: self.column..columns.names.len() };
                columns.groups.push(group.clone());
                columns.scored.push(group);
                return;
            }
            Kind::Null => Tally::default().content(),
            Kind::Plain(tally) => tally.content(),
            Kind::Numbers => Content::Vectors,
            Kind::EmptyList | Kind::Names | Kind::Other => Content::Lists,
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

    /// Adds a value's cells to the current row, or gives what in it has no column.
    pub(super) fn fill(&self, value: &Value, row: &mut Mixed) -> Result<(), String> {
        match (&self.kind, value) {
            (_, Value::Null) => {}
            (Kind::Object { keys, fields }, Value::Object(object)) => {
                for (position, (key, field)) in object.iter().enumerate() {
                    let position = if keys.names().get(position) == Some(key) {
                        Some(position)
                    } else {
                        keys.position(key)
                    };
                    fields[position.ok_or_else(|| format!("the key {}", quote(key)))?].fill(field, row)?;
                }
            }
            (Kind::Scores(found), Value::Array(items)) => {
                let mut numbers = vec![0.0; found.ranks.len()];
                for (label, score) in scores(items).ok_or("a list without scores")? {
                    let position = found
                        .labels
                        .position(&label)
                        .ok_or_else(|| format!("the label {}", quote(&label)))?;
                    numbers[found.ranks[position]] = score;
                }
                for (column, number) in (self.column..).zip(numbers) {
                    row.push(column, Cell::Number(number));
                }
            }
            (Kind::Numbers, Value::Array(items)) => {
                let number = |item| with_cell(item, |cell| cell.number().unwrap_or(f64::NAN));
                row.push(self.column, Cell::Vector(&items.iter().map(number).collect::<Vec<_>>()));
            }
            (Kind::EmptyList | Kind::Names, Value::Array(items)) => {
                let names: Texts =
                    items.iter().map(|item| with_cell(item, |cell| cell.text().into_owned())).collect();
                row.push(self.column, Cell::List(&names, 0, names.len()));
            }
            // One name, which may have a comma in it.
            (Kind::Names, Value::String(name)) => {
                row.push(self.column, Cell::List(&Texts::from_iter([name]), 0, 1))
            }
            (Kind::Object { .. } | Kind::Scores(_), _) => {
                return Err(format!("the value {}", quote(&value.to_string())));
            }
            _ => with_cell(value, |cell| row.push(self.column, cell)),
        }
        Ok(())
    }
}

fn with_cell<T>(value: &Value, read: impl FnOnce(Cell<'_>) -> T) -> T {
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
