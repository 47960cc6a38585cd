//! Which row of another table each row is.

use std::borrow::Cow;
use std::path::Path;

use demur_core::{Argument, Message, WarningKind, message, quote, some_of};
use demur_data::{Identifiers, Texts, simplified};
use foldhash::{HashMap, HashMapExt, HashSet};

use crate::Error;
use crate::context::Context;
use crate::matching::keys::{Times, canonical, has_offsets, id_value, is_canonical};
use crate::matching::provenance::is_provenance;
use crate::matching::row_index::{RowIndex, Twins};

/// One of the two tables.
pub(crate) struct Side<'a> {
    /// What messages call it.
    pub(crate) path: &'a Path,
    /// The number of its rows.
    pub(crate) rows: usize,
    /// The columns that may tell its rows apart, by name.
    pub(crate) ids: Vec<(&'a str, &'a Texts)>,
}

impl<'a> Side<'a> {
    /// A table with these identifiers, of which the `spare` ones are no part of any key.
    pub(crate) fn new(path: &'a Path, rows: usize, ids: &'a Identifiers, spare: &[String]) -> Self {
        let spare: HashSet<&str> = spare.iter().map(String::as_str).collect();
        let all = ids.names.iter().map(String::as_str).zip(&ids.columns);
        Self {
            path,
            rows,
            ids: all.filter(|(name, _)| !is_provenance(name) && !spare.contains(name)).collect(),
        }
    }
}

/// Matches rows by the identifier columns that both tables have, else by row numbers, else by position.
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
    /// Its cells in the [`OWN`] table and in the [`OTHER`].
    cells: [&'a Texts; 2],
    times: Times,
}

const OWN: usize = 0;
const OTHER: usize = 1;

impl<'a> Shared<'a> {
    fn new(name: &'a str, own: &'a Texts, other: &'a Texts) -> Self {
        let times = if has_offsets(own) && has_offsets(other) { Times::Instants } else { Times::Local };
        Self { name, cells: [own, other], times }
    }

    fn cell(&self, side: usize, row: usize) -> Cow<'a, str> {
        canonical(&self.cells[side][row], self.times)
    }

    fn is_same(&self, own_row: usize, other_row: usize) -> bool {
        self.cell(OWN, own_row) == self.cell(OTHER, other_row)
    }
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
        let rows = self.own.rows;
        let is_same = |it: &Shared<'_>| rows == self.other.rows && (0..rows).all(|row| it.is_same(row, row));
        let warn = |message| context.warn(WarningKind::Matching, message);
        if let Some(key) =
            keys.iter().find(|key| has_offsets(key.cells[OWN]) != has_offsets(key.cells[OTHER]))
        {
            let fact = format!("only one of the tables gives a time zone in {}", quote(key.name));
            warn(fact + ", so its times are matched as the clock shows them");
        }
        let found = match ((!keys.is_empty()).then(|| index_rows(&keys, OTHER)), &self.numbers) {
            (Some(Ok(_)), _) if keys.iter().all(|key| key.cells[OWN] == key.cells[OTHER]) => {
                (0..rows).collect()
            }
            (Some(Ok(index)), _) => return self.by_keys(&keys, &index),
            (_, Some(numbers)) => self.by_numbers(numbers, &keys)?,
            (Some(Err(_)), None) if self.positions.is_some() && keys.iter().chain(&indices).all(is_same) => {
                warn(format!(
                    "rows are matched by position, since {} does not tell them apart",
                    names(&keys)
                ));
                (0..rows).collect()
            }
            (Some(Err(twins)), None) => {
                return Err(twice(self.other.path, twins, &describe(&keys, OTHER, twins[0])));
            }
            (None, None) if let Some(index) = indices.iter().find(|index| !is_same(index)) => {
                let fault =
                    format!("its index column differs from that of {}; give ", self.own.path.display());
                let advice =
                    " to match rows by it, or save the files without an index to match rows by position";
                return Err(Error::file(
                    self.other.path,
                    message![fault, Argument::Id.set(quote(index.name)), advice],
                ));
            }
            (None, None) if indices.iter().any(|index| !counts_rows(index.cells[OWN])) => (0..rows).collect(),
            (None, None) => self.by_position(context)?,
        };
        Ok(found.into_iter().map(Some).collect())
    }

    /// An own row's key in words, such as `"id" = "t2"`.
    pub(crate) fn describe(&self, row: usize) -> String {
        describe(&self.keys(), OWN, row)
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

    /// Two own rows of one repeat that are the same row of the other table.
    fn find_twins(&self, found: impl Iterator<Item = Option<usize>> + Clone) -> Option<Twins> {
        let mut is_taken = vec![false; self.other.rows];
        if !found.clone().flatten().any(|other| std::mem::replace(&mut is_taken[other], true)) {
            return None;
        }
        let (mut taken, repeat) = (HashMap::new(), |row: usize| self.repeats.as_ref().map(|all| all[row]));
        found.zip(0..).find_map(|(other, row)| Some([taken.insert((other?, repeat(row)), row)?, row]))
    }

    fn by_keys(&self, keys: &[Shared<'a>], index: &RowIndex<'a>) -> Result<Vec<Option<usize>>, Error> {
        let rows = index.find(&keys_of(keys, OWN));
        if let Some(twins) = self.find_twins(rows.iter().copied()) {
            return Err(twice(self.own.path, twins, &self.describe(twins[1])));
        }
        let unmatched = Vec::from_iter((0..rows.len()).filter(|&row| rows[row].is_none()));
        if let Some(&first) = unmatched.first() {
            let used: HashSet<&usize> = rows.iter().flatten().collect();
            let unused = Vec::from_iter((0..self.other.rows).filter(|row| !used.contains(row)));
            self.refuse_near_misses(keys, &unmatched, &unused)?;
            if used.is_empty() {
                let advice = "the two have no row in common; check the files, or the key with ";
                return Err(self.not_found(first, message![advice, Argument::Id]));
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
        let find_alike = |text: &dyn Fn(usize, usize) -> Vec<String>| {
            let left_over: HashMap<_, usize> = unused.iter().map(|&row| (text(OTHER, row), row)).collect();
            unmatched.iter().find_map(|&row| Some((row, *left_over.get(&text(OWN, row))?)))
        };
        let values =
            |side: usize, row: usize| keys.iter().map(|key| id_value(&key.cells[side][row])).collect();
        if let Some((row, other)) = find_alike(&values) {
            let fact = format!("row {} has {}", other + 1, describe(keys, OTHER, other));
            return Err(self.not_found(row, message![fact, ", so write the identifiers alike in both"]));
        }
        // A shared column, such as a status or a text that was edited, need not be part of the key.
        for key in keys.iter().filter(|_| self.key.is_empty() && keys.len() > 1) {
            let is_unique = |side| index_rows(&[*key], side).is_ok();
            if (self.repeats.is_some() || is_unique(OWN))
                && is_unique(OTHER)
                && let Some((row, other)) = find_alike(&|side, row| vec![key.cells[side][row].to_owned()])
            {
                let differing = Vec::from_iter(keys.iter().copied().filter(|key| !key.is_same(row, other)));
                let fact = format!("row {} differs from it only in {}; give ", other + 1, names(&differing));
                let advice =
                    message![fact, Argument::Id.set(quote(key.name)), " to match rows by that column alone"];
                return Err(self.not_found(row, advice));
            }
        }
        Ok(())
    }

    /// `keys` do not tell the rows apart, but must agree with the numbers.
    fn by_numbers(&self, numbers: &[usize], keys: &[Shared<'a>]) -> Result<Vec<usize>, Error> {
        let (other, rows) = (self.other.path.display(), self.other.rows);
        let disagrees = |&row: &usize| keys.iter().any(|key| !key.is_same(row, numbers[row]));
        let fault = if let Some(number) = numbers.iter().find(|&&number| number >= rows) {
            format!(
                "the column \"row\" has {number}, but {other} has only {rows} rows, counted from 0; give the data \
                 that these rows came from"
            )
        } else if let Some(row) = (0..numbers.len()).find(disagrees) {
            let theirs = describe(keys, OTHER, numbers[row]);
            format!("it calls row {} {}, which in {other} has {theirs}", numbers[row], self.describe(row))
        } else if let Some([first, row]) = self.find_twins(numbers.iter().copied().map(Some)) {
            format!("rows {} and {} both have \"row\" = {}; keep one", first + 1, row + 1, numbers[row])
        } else {
            return Ok(numbers.to_vec());
        };
        Err(Error::file(self.own.path, fault))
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
            let says_nothing =
                |name, cells| is_index(name) && counts_rows(cells) || ["repeat", "fold"].contains(&name);
            Vec::from_iter(side.ids.iter().copied().filter(|&(name, cells)| !says_nothing(name, cells)))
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
        let (id, path) = (self.describe(row), self.own.path.display());
        let fault = format!("no row has {id}, as row {} of {path} does; ", row + 1);
        Error::file(self.other.path, message![fault, advice])
    }
}

/// Each row's cells in these columns, of which there must be some, as one text.
fn keys_of<'a>(keys: &[Shared<'a>], side: usize) -> Cow<'a, Texts> {
    let cells = keys[0].cells[side];
    if keys.len() == 1 && cells.iter().all(is_canonical) {
        return Cow::Borrowed(cells);
    }
    let join = |row| {
        let first = keys[0].cell(side, row);
        keys[1..].iter().fold(first, |all, key| format!("{all}\0{}", key.cell(side, row)).into())
    };
    Cow::Owned((0..cells.len()).map(join).collect())
}

fn index_rows<'a>(keys: &[Shared<'a>], side: usize) -> Result<RowIndex<'a>, Twins> {
    RowIndex::new(keys_of(keys, side))
}

fn twice(path: &Path, [first, second]: Twins, id: &str) -> Error {
    let fault = format!("rows {} and {} both have {id}; keep one, or give ", first + 1, second + 1);
    Error::file(path, message![fault, Argument::Id, " with columns that tell the rows apart"])
}

fn describe(keys: &[Shared<'_>], side: usize, row: usize) -> String {
    let part = |key: &Shared<'_>| format!("{} = {}", quote(key.name), quote(&key.cells[side][row]));
    Vec::from_iter(keys.iter().map(part)).join(" and ")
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
