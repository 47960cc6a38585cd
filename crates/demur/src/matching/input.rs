//! Where probabilities or predictions are: in a file, or in memory.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use demur_core::{Argument, Decision, LabelMatrix, quote, some_of};
use demur_data::{DataOptions, Identifiers, MemoryTable, NameIndex, TableSource, Texts};
use demur_decide::Answer;
use ndarray::{Array2, ArrayView2};

use crate::Error;
use crate::context::Context;
use crate::matching::labels::Pairing;
use crate::matching::names::{no_column, other_labels, suggestion};
use crate::matching::own_columns::{EXPECTED_LOSS, POLICY, REASON};
use crate::matching::provenance::{DECIDED_BY, REVIEWED_LABELS, REVIEWER, Reason, listed_as_reviewed};
use crate::matching::rows::Side;

/// A table with a column for each label.
///
/// A path, a string, and a matrix or a view of one all convert to it.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a, T: Clone> {
    /// A file of any format that demur reads, or standard input for `-`.
    File(&'a Path),
    /// Named columns in memory, such as a data frame's, which are read as a file's are.
    Memory(&'a MemoryTable),
    /// Values in memory.
    Array(Array<'a, T>),
}

/// Values in memory, rows × labels, with whatever names and identifiers they have.
///
/// Named columns are matched by name, as a file's are. Without names they are matched by position, and are
/// called `y1`, `y2` and so on unless a policy or the truth names them.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T: Clone> {
    values: Values<'a, T>,
    pub(crate) labels: Option<&'a [String]>,
    pub(crate) ids: Option<&'a Identifiers>,
}

#[derive(Clone, Copy, Debug)]
enum Values<'a, T: Clone> {
    Dense(ArrayView2<'a, T>),
    Matrix(&'a LabelMatrix<'a, T>),
}

/// An [`Input`] that has been read, with its columns in the order of `labels`.
pub(crate) struct Table<'a, T: Clone> {
    /// The file, or what messages call the array.
    pub(crate) path: PathBuf,
    pub(crate) labels: Vec<String>,
    pub(crate) naming: Naming,
    pub(crate) ids: Identifiers,
    /// The columns that the user or a policy left out. Those among `ids` are no part of a key.
    pub(crate) spare: Vec<String>,
    pub(crate) values: LabelMatrix<'a, T>,
    /// Whether it has only some labels of each row, as lists of scores and long tables do. It may then lack whole rows.
    pub(crate) is_listed: bool,
    /// Whether its answers came as `decide` lists them, or as a sparse [`Array`].
    pub(crate) has_answer_lists: bool,
    /// Whether it is an [`Array`], whose rows are matched by position unless it has identifiers.
    pub(crate) is_array: bool,
    /// How many of its labels, at the end, a policy does not know.
    pub(crate) unknown_labels: usize,
    /// How many of its labels, at the start, may be columns of 0 and 1 that only passed through `decide`.
    pub(crate) doubtful_labels: usize,
}

/// What a table has for each row and label.
pub(crate) trait Cell: Copy {
    /// What it has for a label that is not listed.
    const UNLISTED: Self;

    /// Whether this says that the label applies.
    fn is_likely(&self) -> bool;
}

impl Cell for f64 {
    const UNLISTED: Self = 0.0;

    fn is_likely(&self) -> bool {
        *self > 0.5
    }
}

impl Cell for Decision {
    const UNLISTED: Self = Self::Irrelevant;

    fn is_likely(&self) -> bool {
        *self == Self::Relevant
    }
}

impl Cell for Answer {
    const UNLISTED: Self = Self::Label(false);

    fn is_likely(&self) -> bool {
        matches!(self, Self::Label(true) | Self::Position(_))
    }
}

/// Where the names of a table's labels come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    /// They are made up.
    Unnamed,
    /// They are those of its columns.
    Columns,
    /// They are those that a policy or a model wanted, and must stay as they are.
    Pinned,
    /// Each row lists its labels, so one that is named nowhere applies to no row.
    Lists,
}

impl<'a, T: Clone> Table<'a, T> {
    pub(crate) fn new(
        path: PathBuf,
        labels: Vec<String>,
        ids: Identifiers,
        values: LabelMatrix<'a, T>,
    ) -> Self {
        Self {
            path,
            labels,
            naming: Naming::Columns,
            ids,
            spare: Vec::new(),
            values,
            is_listed: false,
            has_answer_lists: false,
            is_array: false,
            unknown_labels: 0,
            doubtful_labels: 0,
        }
    }

    /// The same table, with every value as `change` gives it.
    pub(crate) fn map<'b, U: Clone>(self, change: impl Fn(T) -> U) -> Table<'b, U> {
        Table {
            values: self.values.map(change),
            path: self.path,
            labels: self.labels,
            naming: self.naming,
            ids: self.ids,
            spare: self.spare,
            is_listed: self.is_listed,
            has_answer_lists: self.has_answer_lists,
            is_array: self.is_array,
            unknown_labels: self.unknown_labels,
            doubtful_labels: self.doubtful_labels,
        }
    }

    /// The table's rows, for matching.
    pub(crate) fn side(&self) -> Side<'_> {
        Side::new(&self.path, self.values.nrows(), &self.ids, &self.spare)
    }

    /// A copy of these rows.
    pub(crate) fn with_rows<'b>(&self, rows: &[usize]) -> Table<'b, T> {
        let select = |cells: &Texts| rows.iter().map(|&row| &cells[row]).collect();
        let ids = Identifiers {
            names: self.ids.names.clone(),
            columns: self.ids.columns.iter().map(select).collect(),
        };
        let values = self.values.select_rows(rows);
        Table { spare: self.spare.clone(), ..Table::new(self.path.clone(), self.labels.clone(), ids, values) }
    }

    /// Leaves only these rows.
    pub(crate) fn keep_rows(&mut self, rows: &[usize]) {
        Table { ids: self.ids, values: self.values, .. } = self.with_rows(rows);
    }

    /// How many of the doubtful labels are none, going by the `names` of the truth's columns.
    pub(crate) fn passed_through(&self, names: &[String]) -> usize {
        /// Each try pairs all the names anew.
        const MAX_TRIES: usize = 256;
        let has_the_rest = |&count: &usize| {
            Pairing::new(&self.labels[count..], names).matched() == self.labels.len() - count
        };
        (0..=self.doubtful_labels.min(MAX_TRIES))
            .find(|count| self.doubtful_labels == 0 || has_the_rest(count))
            .unwrap_or(0)
    }

    /// Whether this is what `merge` writes.
    pub(crate) fn is_merged(&self) -> bool {
        let says_who = |name: &String| {
            name.strip_suffix(DECIDED_BY).is_some_and(|label| self.labels.iter().any(|own| own == label))
        };
        self.ids.names.iter().any(|name| name == REVIEWED_LABELS || says_who(name))
    }

    /// Whether a reviewer decided each label of a merged table. One that it says nothing of gets `unstated`.
    pub(crate) fn reviewed(&self, unstated: bool) -> Option<LabelMatrix<'static, bool>> {
        if let Some(cells) = id_column(&self.ids, REVIEWED_LABELS) {
            return Some(listed_as_reviewed(cells, &self.labels));
        }
        let column = |label: &String| id_column(&self.ids, &format!("{label}{DECIDED_BY}"));
        let columns = self.is_merged().then(|| Vec::from_iter(self.labels.iter().map(column)))?;
        let is_reviewed = |(row, label): (usize, usize)| {
            columns[label].map_or(unstated, |cells| cells[row].eq_ignore_ascii_case(REVIEWER))
        };
        Some(Array2::from_shape_fn((self.values.nrows(), columns.len()), is_reviewed).into())
    }

    /// A merged table's rows that were on a sheet with an audit, each with the hash of its policy.
    pub(crate) fn policy_tags(&self) -> impl Iterator<Item = (usize, &str)> {
        let cells = id_column(&self.ids, POLICY).into_iter().flat_map(Texts::iter);
        cells.enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// Each row's expected loss, if these are decisions that still have them all.
    pub(crate) fn expected_losses(&self) -> Option<Vec<f64>> {
        let number = |cell: &str| cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok();
        let finite = |cell| number(cell).filter(|loss: &f64| loss.is_finite());
        id_column(&self.ids, EXPECTED_LOSS)?.iter().map(finite).collect()
    }

    /// Each row's reason. It is empty where the table does not say.
    pub(crate) fn reasons(&self) -> Vec<Reason> {
        match id_column(&self.ids, REASON) {
            Some(cells) => cells.iter().map(|cell| Reason::parse(cell).unwrap_or_default()).collect(),
            None => vec![Reason::default(); self.values.nrows()],
        }
    }
}

pub(crate) fn id_column<'a>(ids: &'a Identifiers, name: &str) -> Option<&'a Texts> {
    ids.names.iter().position(|id| id == name).map(|position| &ids.columns[position])
}

impl<'a, T: Clone> Array<'a, T> {
    /// Values without names or identifiers.
    pub fn new(values: ArrayView2<'a, T>) -> Self {
        Self { values: Values::Dense(values), labels: None, ids: None }
    }

    /// The same for a matrix that may be sparse.
    pub fn of_matrix(values: &'a LabelMatrix<'a, T>) -> Self {
        Self { values: Values::Matrix(values), labels: None, ids: None }
    }

    /// Names the columns.
    #[must_use]
    pub fn labels(self, names: &'a [String]) -> Self {
        Self { labels: Some(names), ..self }
    }

    /// Identifies the rows.
    #[must_use]
    pub fn ids(self, ids: &'a Identifiers) -> Self {
        Self { ids: Some(ids), ..self }
    }

    /// The same with a shorter lifetime, which ndarray's views do not take by themselves.
    pub(super) fn reborrow<'b>(self) -> Array<'b, T>
    where
        'a: 'b,
    {
        let values = match self.values {
            Values::Dense(view) => Values::Dense(view.reborrow()),
            Values::Matrix(matrix) => Values::Matrix(matrix),
        };
        Array { values, labels: self.labels, ids: self.ids }
    }

    /// The array as a table of the `wanted` labels, or else of its own. Messages call it `what`.
    pub(crate) fn table(
        self,
        what: &str,
        wanted: Option<&[String]>,
        context: &Context<'_>,
    ) -> Result<Table<'a, T>, Error> {
        let path = PathBuf::from(what);
        let mut values = match self.values {
            Values::Dense(array) => array.into(),
            Values::Matrix(matrix) => matrix.view(),
        };
        values.make_dense_if_full();
        let (rows, columns) = (values.nrows(), values.ncols());
        let ids = self.ids.cloned().unwrap_or_default();
        if let Some(fault) = ids.fault(rows) {
            return Err(Error::file(&path, fault));
        }
        let numbered = || (1..=columns).map(|number| format!("y{number}")).collect();
        let mut labels = self.labels.or(wanted).map_or_else(numbered, <[String]>::to_vec);
        if labels.len() != columns {
            let message =
                format!("there are {columns} columns for {} labels; give one for each", labels.len());
            return Err(Error::file(&path, message));
        }
        // Building labels without rows checks that no two names are the same.
        demur_core::Labels::new(labels.clone(), Array2::default((0, columns)))
            .map_err(|error| Error::file(&path, error))?;

        if let Some(wanted) = wanted.filter(|&wanted| wanted != labels) {
            values = values.select_labels(&positions(&path, &labels, wanted, context)?);
            labels = wanted.to_vec();
        }
        let naming = match (wanted, self.labels) {
            (Some(_), _) => Naming::Pinned,
            (None, Some(_)) => Naming::Columns,
            (None, None) => Naming::Unnamed,
        };
        let has_answer_lists = values.is_sparse();
        Ok(Table { naming, is_array: true, has_answer_lists, ..Table::new(path, labels, ids, values) })
    }

    /// The same for probabilities or predictions, whose identifiers `options` may name.
    pub(crate) fn subject(
        self,
        what: &str,
        wanted: Option<&[String]>,
        options: &DataOptions,
        context: &Context<'_>,
    ) -> Result<Table<'a, T>, Error> {
        let has_ids = self.ids.is_some();
        let mut table = self.table(what, wanted, context)?;
        let names = NameIndex::new(&table.ids.names);
        if let Some(name) = options.id.iter().find(|name| has_ids && names.find(name).is_none()) {
            return Err(no_column(&table.path, name, Argument::Id));
        }
        table.spare.extend(options.ignore.iter().filter(|name| names.find(name).is_some()).cloned());
        table.spare.push(EXPECTED_LOSS.into());
        Ok(table)
    }
}

/// Where each of the `wanted` labels is among `labels`, which must have no others.
fn positions(
    path: &Path,
    labels: &[String],
    wanted: &[String],
    context: &Context<'_>,
) -> Result<Vec<usize>, Error> {
    let pairing = Pairing::new(wanted, labels);
    context.warn_all(pairing.note(wanted, labels, path));
    let position = |(label, name): (usize, &String)| {
        let fault = || format!("there is no column {}; {}", quote(name), suggestion(name, "columns", labels));
        pairing.column(label).ok_or_else(|| Error::file(path, fault()))
    };
    let positions = wanted.iter().enumerate().map(position).collect::<Result<Vec<_>, _>>()?;
    if labels.len() > wanted.len() {
        let used: HashSet<&usize> = positions.iter().collect();
        let others = Vec::from_iter((0..labels.len()).filter(|at| !used.contains(at)).map(|at| &labels[at]));
        return Err(other_labels(&format!("it lacks {}", some_of(&others))));
    }
    Ok(positions)
}

impl<'a, T: Clone> Input<'a, T> {
    /// The file, if it is one.
    pub fn path(&self) -> Option<&'a Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// The table to open, or else the array.
    pub(crate) fn source(self) -> Result<TableSource, Array<'a, T>> {
        match self {
            Self::File(path) => Ok(path.into()),
            Self::Memory(table) => Ok(table.into()),
            Self::Array(array) => Err(array),
        }
    }
}

impl<'a, T: Clone> From<&'a TableSource> for Input<'a, T> {
    fn from(source: &'a TableSource) -> Self {
        match source {
            TableSource::File(path) => Self::File(path),
            TableSource::Memory(table) => Self::Memory(table),
        }
    }
}

impl<'a, T: Clone> From<&'a Path> for Input<'a, T> {
    fn from(path: &'a Path) -> Self {
        Self::File(path)
    }
}

impl<'a, T: Clone> From<&'a PathBuf> for Input<'a, T> {
    fn from(path: &'a PathBuf) -> Self {
        Self::File(path)
    }
}

impl<'a, T: Clone> From<&'a str> for Input<'a, T> {
    fn from(path: &'a str) -> Self {
        Self::File(Path::new(path))
    }
}

impl<'a, T: Clone> From<Array<'a, T>> for Input<'a, T> {
    fn from(array: Array<'a, T>) -> Self {
        Self::Array(array)
    }
}

impl<'a, T: Clone> From<ArrayView2<'a, T>> for Input<'a, T> {
    fn from(values: ArrayView2<'a, T>) -> Self {
        Self::Array(Array::new(values))
    }
}

impl<'a, T: Clone> From<&'a Array2<T>> for Input<'a, T> {
    fn from(values: &'a Array2<T>) -> Self {
        values.view().into()
    }
}

impl<'a, T: Clone> From<&'a LabelMatrix<'a, T>> for Input<'a, T> {
    fn from(values: &'a LabelMatrix<'a, T>) -> Self {
        Self::Array(Array::of_matrix(values))
    }
}

/// An identifier column, such as `row`, `repeat` or `fold`, as whole numbers; `None` if there is none.
pub(crate) fn whole_numbers(path: &Path, ids: &Identifiers, name: &str) -> Result<Option<Vec<usize>>, Error> {
    let parse = |(row, text): (usize, &str)| {
        text.strip_suffix(".0").unwrap_or(text).parse().map_err(|_| {
            let fault = format!("row {} has {} in the column {}", row + 1, quote(text), quote(name));
            Error::file(path, fault + ", which must hold whole numbers")
        })
    };
    id_column(ids, name).map(|cells| cells.iter().enumerate().map(parse).collect()).transpose()
}
