//! Which row of another table each row is.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use demur_core::{Argument, Message, WarningKind, message, quote, some_of};
use demur_data::{Identifiers, Texts, simplified};

use crate::Error;
use crate::context::Context;
use crate::matching::keys::{Times, canonical, has_offsets, id_value};
use crate::matching::provenance::is_provenance;

/// One of the two tables.
#[derive(Clone, Debug)]
pub(crate) struct Side<'a> {
    /// What messages call it.
    pub(crate) path: &'a Path,
    /// The number of its rows.
    pub(crate) rows: usize,
    /// The columns that may tell its rows apart, by name.
    pub(crate) ids: Vec<(&'a str, &'a Texts)>,
}

impl<'a> Side<'a> {
    /// A table with these identifiers.
    pub(crate) fn new(path: &'a Path, rows: usize, ids: &'a Identifiers) -> Self {
        let mut ids: Vec<_> = ids.names.iter().map(String::as_str).zip(&ids.columns).collect();
        ids.retain(|(name, _)| !is_provenance(name));
        Self { path, rows, ids }
    }

    /// The same table, with these columns no part of any key.
    #[must_use]
    pub(crate) fn without(mut self, columns: &[String]) -> Self {
        let columns: HashSet<&str> = columns.iter().map(String::as_str).collect();
        self.ids.retain(|(name, _)| !columns.contains(name));
        self
    }
}

/// Matches rows by the identifier columns that both tables have, else by row numbers, else by position.
#[derive(Clone, Debug)]
pub(crate) struct RowMatcher<'a> {
    /// The table whose rows are looked for.
    pub(crate) own: Side<'a>,
    /// The table in which they are looked for.
    pub(crate) other: Side<'a>,
    /// The columns that the user named as the key. Without any, it is all the shared ones.
    pub(crate) key: &'a [String],
    /// For each own row, the other table's by its number from 0, as a run's files have it.
    pub(crate) numbers: Option<Vec<usize>>,
    /// For each own row, its repeat. A row may come once in each.
    pub(crate) repeats: Option<Vec<usize>>,
    /// For each own row, the other table's if position is all that there is to go by.
    pub(crate) positions: Option<Vec<usize>>,
}

/// An identifier column that both tables have.
#[derive(Clone, Copy)]
struct Shared<'a> {
    name: &'a str,
    own: &'a Texts,
    other: &'a Texts,
    times: Times,
}

impl<'a> Shared<'a> {
    fn new(name: &'a str, own: &'a Texts, other: &'a Texts) -> Self {
        let times = if has_offsets(own) && has_offsets(other) { Times::Instants } else { Times::Local };
        Self { name, own, other, times }
    }

    fn is_same(&self, own_row: usize, other_row: usize) -> bool {
        canonical(&self.own[own_row], self.times) == canonical(&self.other[other_row], self.times)
    }
}

/// Rows by their cells in the key's columns.
type RowIndex<'a> = HashMap<Vec<Cow<'a, str>>, usize>;

/// Two rows with the same key.
struct Twins {
    first: usize,
    second: usize,
}

impl<'a> RowMatcher<'a> {
    /// Two tables that match by position only if they are equally long.
    pub(crate) fn new(own: Side<'a>, other: Side<'a>) -> Self {
        let positions = (own.rows == other.rows).then(|| (0..own.rows).collect());
        Self { own, other, key: &[], numbers: None, repeats: None, positions }
    }

    /// For each own row the other table's, or `None` if its identifier is not there, which the caller must tell of.
    pub(crate) fn rows(&self, context: &Context<'_>) -> Result<Vec<Option<usize>>, Error> {
        let (keys, mut indices) = (self.keys(), self.shared());
        indices.retain(|column| is_index(column.name));
        let is_same = |column: &Shared<'_>| {
            column.own.len() == column.other.len()
                && (0..column.own.len()).all(|row| column.is_same(row, row))
        };
        if let Some(key) = keys.iter().find(|key| has_offsets(key.own) != has_offsets(key.other)) {
            let message = format!(
                "only one of the tables gives a time zone in {}, so its times are matched as the clock shows them",
                quote(key.name)
            );
            context.warn(WarningKind::Matching, message);
        }
        let rows = if keys.is_empty() {
            match (&self.numbers, indices.iter().find(|index| !is_same(index))) {
                (Some(numbers), _) => self.by_numbers(numbers, &[])?,
                (None, Some(index)) => return Err(self.indices_differ(index)),
                (None, None) if indices.iter().any(|index| !counts_rows(index.own)) => {
                    (0..self.own.rows).collect()
                }
                (None, None) => self.by_position(context)?,
            }
        } else {
            match (index_rows(&keys, |key| key.other), &self.numbers) {
                (Ok(index), _) => return self.by_keys(&keys, &index),
                (Err(_), Some(numbers)) => self.by_numbers(numbers, &keys)?,
                (Err(_), None) if self.positions.is_some() && keys.iter().chain(&indices).all(is_same) => {
                    let message = format!(
                        "rows are matched by position, since {} does not tell them apart",
                        names(&keys)
                    );
                    context.warn(WarningKind::Matching, message);
                    (0..self.own.rows).collect()
                }
                (Err(twins), None) => {
                    let id = describe(&keys, |key| &key.other[twins.first]);
                    return Err(twice(self.other.path, &twins, &id));
                }
            }
        };
        Ok(rows.into_iter().map(Some).collect())
    }

    /// An own row's key in words, such as `"id" = "t2"`.
    pub(crate) fn describe(&self, row: usize) -> String {
        describe(&self.keys(), |key| &key.own[row])
    }

    /// Whether the tables share identifiers to match by.
    pub(crate) fn has_key(&self) -> bool {
        !self.keys().is_empty()
    }

    /// A saved index may be a row's identity or a mere count, so it reorders rows unasked only if it is surely
    /// the first.
    fn keys(&self) -> Vec<Shared<'a>> {
        let mut keys = self.shared();
        keys.retain(|column| !self.key.is_empty() || !is_index(column.name));
        if keys.is_empty() && self.key.is_empty() {
            keys.extend(self.reordered_index());
        }
        keys
    }

    /// The two tables' saved indices, if they have the same values in different orders and neither counts its rows.
    /// Each format has its own name for an index.
    fn reordered_index(&self) -> Option<Shared<'a>> {
        let index = |side: &Side<'a>| {
            side.ids.iter().copied().find(|(name, cells)| is_index(name) && !counts_rows(cells))
        };
        let ((name, own), (_, other)) = (index(&self.own)?, index(&self.other)?);
        is_reordering(own, other).then_some(Shared::new(name, own, other))
    }

    fn shared(&self) -> Vec<Shared<'a>> {
        let mut shared = Vec::new();
        for &(name, own) in &self.own.ids {
            let is_alike = |other: &str| simplified(other) == simplified(name);
            // The folds of a run need not be those that the data came with.
            let is_wanted =
                if self.key.is_empty() { name != "fold" } else { self.key.iter().any(|id| is_alike(id)) };
            let exact = self.other.ids.iter().find(|(other, _)| *other == name);
            let found = exact.or_else(|| self.other.ids.iter().find(|(other, _)| is_alike(other)));
            if is_wanted && let Some(&(_, other)) = found {
                shared.push(Shared::new(name, own, other));
            }
        }
        shared
    }

    fn by_keys(&self, keys: &[Shared<'a>], index: &RowIndex<'_>) -> Result<Vec<Option<usize>>, Error> {
        let mut rows = Vec::with_capacity(self.own.rows);
        let mut taken = HashMap::with_capacity(self.own.rows);
        for row in 0..self.own.rows {
            let cells: Vec<_> = keys.iter().map(|key| canonical(&key.own[row], key.times)).collect();
            let found = index.get(&cells).copied();
            let repeat = self.repeats.as_ref().map(|repeats| repeats[row]);
            if let Some(other) = found
                && let Some(first) = taken.insert((other, repeat), row)
            {
                return Err(twice(self.own.path, &Twins { first, second: row }, &self.describe(row)));
            }
            rows.push(found);
        }
        let unmatched: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].is_none()).collect();
        if let Some(&first) = unmatched.first() {
            let used: HashSet<usize> = rows.iter().flatten().copied().collect();
            let unused: Vec<usize> = (0..self.other.rows).filter(|row| !used.contains(row)).collect();
            self.refuse_near_misses(keys, &unmatched, &unused)?;
            if used.is_empty() {
                let advice = message![
                    "the two have no row in common; check the files, or the key with ",
                    Argument::Id
                ];
                return Err(self.not_found(first, advice));
            }
        }
        Ok(rows)
    }

    /// Rows that are left over on both sides may be the same rows, which must not be left out as different ones.
    fn refuse_near_misses(
        &self,
        keys: &[Shared<'a>],
        unmatched: &[usize],
        unused: &[usize],
    ) -> Result<(), Error> {
        let by_value: HashMap<Vec<String>, usize> = unused
            .iter()
            .map(|&row| (keys.iter().map(|key| id_value(&key.other[row])).collect(), row))
            .collect();
        for &row in unmatched {
            let values: Vec<String> = keys.iter().map(|key| id_value(&key.own[row])).collect();
            if let Some(&other) = by_value.get(&values) {
                let written = describe(keys, |key| &key.other[other]);
                let advice =
                    format!("row {} has {written}, so write the identifiers alike in both", other + 1);
                return Err(self.not_found(row, advice.into()));
            }
        }
        if !self.key.is_empty() {
            return Ok(());
        }
        // A shared column, such as a status or a text that was edited, need not be part of the key.
        for key in keys {
            let alone = std::slice::from_ref(key);
            let is_unique = self.repeats.is_some() || index_rows(alone, |key| key.own).is_ok();
            if !is_unique || index_rows(alone, |key| key.other).is_err() {
                continue;
            }
            let left_over: HashMap<&str, usize> = unused.iter().map(|&row| (&key.other[row], row)).collect();
            for &row in unmatched {
                let Some(&other) = left_over.get(&key.own[row]) else { continue };
                let differing: Vec<_> = keys.iter().copied().filter(|key| !key.is_same(row, other)).collect();
                let advice = message![
                    format!("row {} differs from it only in {}; give ", other + 1, names(&differing)),
                    Argument::Id.set(quote(key.name)),
                    " to match rows by that column alone"
                ];
                return Err(self.not_found(row, advice));
            }
        }
        Ok(())
    }

    /// `keys` do not tell the rows apart, but must agree with the numbers.
    fn by_numbers(&self, numbers: &[usize], keys: &[Shared<'a>]) -> Result<Vec<usize>, Error> {
        let (other, rows) = (self.other.path.display(), self.other.rows);
        let mut taken = HashMap::with_capacity(numbers.len());
        for (row, &number) in numbers.iter().enumerate() {
            let repeat = self.repeats.as_ref().map(|repeats| repeats[row]);
            let fault = if number >= rows {
                format!(
                    "the column \"row\" has {number}, but {other} has only {rows} rows, counted from 0; give the data \
                     that these rows came from"
                )
            } else if keys.iter().any(|key| !key.is_same(row, number)) {
                let theirs = describe(keys, |key| &key.other[number]);
                format!("it calls row {number} {}, which in {other} has {theirs}", self.describe(row))
            } else if let Some(first) = taken.insert((number, repeat), row) {
                format!("rows {} and {} both have \"row\" = {number}; keep one", first + 1, row + 1)
            } else {
                continue;
            };
            return Err(Error::file(self.own.path, fault));
        }
        Ok(numbers.to_vec())
    }

    fn by_position(&self, context: &Context<'_>) -> Result<Vec<usize>, Error> {
        let (own, other) = (self.own.path.display(), self.other.path.display());
        let Some(positions) = &self.positions else {
            let message = format!(
                "there are {} rows, against {} in {own}; give both the same rows in the same order, or a common \
                 identifier column",
                self.other.rows, self.own.rows
            );
            return Err(Error::file(self.other.path, message));
        };
        // An index that counts the rows says no more than their positions do.
        let telling = |side: &Side<'a>| {
            let mut ids = side.ids.clone();
            ids.retain(|(name, cells)| !(is_index(name) && counts_rows(cells)));
            ids.retain(|(name, _)| !["repeat", "fold"].contains(name));
            ids
        };
        let (own_ids, other_ids) = (telling(&self.own), telling(&self.other));
        for (name, cells) in &own_ids {
            let is_confirmed = other_ids.iter().any(|(_, others)| cells == others);
            let reordered = other_ids.iter().find(|(_, others)| is_reordering(cells, others));
            if !is_confirmed && let Some((other_name, _)) = reordered {
                let message = format!(
                    "its column {} has the values of {} in {own}, in another order; give the two one name to match \
                     rows by them",
                    quote(other_name),
                    quote(name)
                );
                return Err(Error::file(self.other.path, message));
            }
        }
        let mut reasons = Vec::new();
        for (lacking, ids) in [(&other, &own_ids), (&own, &other_ids)] {
            if ids.iter().all(|(name, _)| is_index(name)) && !ids.is_empty() {
                reasons.push(format!("there is no saved index in {lacking} to match the other's by"));
            } else if !ids.is_empty() {
                let names: Vec<&str> = ids.iter().map(|&(name, _)| name).collect();
                reasons.push(format!("there is no identifier {} in {lacking}", some_of(&names)));
            }
        }
        if !reasons.is_empty() {
            let message = format!("rows are matched by position, since {}", reasons.join(", and "));
            context.warn(WarningKind::Matching, message);
        }
        Ok(positions.clone())
    }

    fn not_found(&self, row: usize, advice: Message) -> Error {
        let fault = format!(
            "no row has {}, as row {} of {} does; ",
            self.describe(row),
            row + 1,
            self.own.path.display()
        );
        Error::file(self.other.path, message![fault, advice])
    }

    fn indices_differ(&self, index: &Shared<'_>) -> Error {
        let message = message![
            format!("its index column differs from that of {}; give ", self.own.path.display()),
            Argument::Id.set(quote(index.name)),
            " to match rows by it, or save the files without an index to match rows by position"
        ];
        Error::file(self.other.path, message)
    }
}

/// Each row of one side by its cells in these columns, of which there must be some.
fn index_rows<'a>(
    keys: &[Shared<'a>],
    side: impl Fn(&Shared<'a>) -> &'a Texts,
) -> Result<RowIndex<'a>, Twins> {
    let rows = side(&keys[0]).len();
    let mut index = HashMap::with_capacity(rows);
    for row in 0..rows {
        if let Some(first) =
            index.insert(keys.iter().map(|key| canonical(&side(key)[row], key.times)).collect(), row)
        {
            return Err(Twins { first, second: row });
        }
    }
    Ok(index)
}

fn twice(path: &Path, twins: &Twins, id: &str) -> Error {
    let fault = format!("rows {} and {} both have {id}", twins.first + 1, twins.second + 1);
    Error::file(
        path,
        message![fault, "; keep one, or give ", Argument::Id, " with columns that tell the rows apart"],
    )
}

fn describe<'a>(keys: &[Shared<'a>], cell: impl Fn(&Shared<'a>) -> &'a str) -> String {
    let parts: Vec<String> =
        keys.iter().map(|key| format!("{} = {}", quote(key.name), quote(cell(key)))).collect();
    parts.join(" and ")
}

fn names(keys: &[Shared<'_>]) -> String {
    some_of(&keys.iter().map(|key| key.name).collect::<Vec<_>>())
}

fn is_index(name: &str) -> bool {
    matches!(name, "" | "Unnamed: 0") || name.starts_with("__index_level_")
}

/// Whether these are the rows' own numbers, from 0 as in pandas or from 1 as in R.
fn counts_rows(cells: &Texts) -> bool {
    let counts_from = |first: usize| cells.iter().zip(first..).all(|(cell, row)| cell.parse() == Ok(row));
    counts_from(0) || counts_from(1)
}

/// Whether two columns have the same distinct values, in different orders.
fn is_reordering(cells: &Texts, others: &Texts) -> bool {
    if cells == others || cells.len() != others.len() {
        return false;
    }
    let mut values: HashSet<&str> = cells.iter().collect();
    others.iter().all(|cell| values.remove(cell))
}
