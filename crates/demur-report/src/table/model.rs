//! A table's columns and cells.

use serde::Serialize;

use crate::words::printable;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// A name that says what the row is about.
    Key,
    Number,
    /// Running text, which may wrap.
    Prose,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Column {
    /// A heading shared with the neighbours that have the same one. It may be empty.
    pub(super) group: String,
    pub(super) title: String,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Cell {
    pub(super) text: String,
    pub(crate) bold: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Table {
    /// The name of its files, or empty if it has none of its own.
    pub(crate) name: String,
    pub(super) title: String,
    pub(super) note: String,
    pub(super) columns: Vec<Column>,
    #[serde(skip)]
    pub(super) rows: Vec<Vec<Cell>>,
    /// Whether a finding rests on it, so that the page shows it unasked.
    pub(crate) shown: bool,
}

impl Table {
    pub(crate) fn new(name: impl Into<String>, title: impl AsRef<str>, note: impl AsRef<str>) -> Self {
        let (title, note) = (printable(title.as_ref()), printable(note.as_ref().trim()));
        Self { name: name.into(), title, note, columns: vec![], rows: vec![], shown: false }
    }

    pub(crate) fn shown(self) -> Self {
        Self { shown: true, ..self }
    }

    pub(crate) fn keys(self, titles: &[impl AsRef<str>]) -> Self {
        self.with("", titles, Kind::Key)
    }

    pub(crate) fn numbers(self, group: &str, titles: &[impl AsRef<str>]) -> Self {
        self.with(group, titles, Kind::Number)
    }

    /// The same columns under each of these headings.
    pub(crate) fn numbers_by(
        self,
        groups: impl IntoIterator<Item: AsRef<str>>,
        titles: &[impl AsRef<str>],
    ) -> Self {
        groups.into_iter().fold(self, |table, group| table.numbers(group.as_ref(), titles))
    }

    pub(crate) fn prose(self, title: &str) -> Self {
        self.with("", &[title], Kind::Prose)
    }

    fn with(mut self, group: &str, titles: &[impl AsRef<str>], kind: Kind) -> Self {
        let column = |title: &str| Column { group: printable(group), title: printable(title), kind };
        self.columns.extend(titles.iter().map(|title| column(title.as_ref())));
        self
    }

    /// Adds a row, given as runs of cells.
    pub(crate) fn push(&mut self, runs: &[&[String]]) -> &mut Vec<Cell> {
        let cells = runs.iter().copied().flatten().map(|text| Cell { text: printable(text), bold: false });
        let row = self.rows.push_mut(cells.collect());
        debug_assert_eq!(row.len(), self.columns.len(), "{}", self.name);
        row
    }

    /// The table without the columns that are empty all the way down, such as PAR's in a run without it. There is
    /// none if no number is left.
    pub(crate) fn pruned(mut self) -> Option<Self> {
        for at in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[at].text.is_empty()) {
                self.columns.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.remove(at)));
            }
        }
        (self.leading_keys() < self.columns.len()).then_some(self)
    }

    /// The shared headings with the number of columns under each, or nothing if there are none.
    pub(crate) fn groups(&self) -> Vec<(&str, usize)> {
        let any = self.columns.iter().any(|column| !column.group.is_empty());
        let runs = self.columns.chunk_by(|a, b| a.group == b.group).filter(|_| any);
        runs.map(|run| (run[0].group.as_str(), run.len())).collect()
    }

    pub(super) fn leading_keys(&self) -> usize {
        self.columns.iter().take_while(|column| column.kind == Kind::Key).count()
    }

    /// The rows as they are printed: a leading key that repeats the one above is left blank.
    pub(crate) fn printed_rows(&self) -> Vec<Vec<Cell>> {
        let mut printed = self.rows.clone();
        for (row, above) in printed.iter_mut().skip(1).zip(&self.rows) {
            let same = (0..self.leading_keys()).take_while(|&at| row[at] == above[at]).count();
            row[..same].fill(Cell::default());
        }
        printed
    }
}
