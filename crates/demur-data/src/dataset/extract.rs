//! Takes features, labels and identifiers out of a batch. It is the one path from cells to a matrix.

use std::collections::BTreeMap;

use crate::categories::Categories;
use demur_core::{Argument, ColumnKind, Message, TextColumn, message};

use super::LabelValues;
use super::block::Block;
use super::layout::Layout;
use super::list_syntax::ListSyntax;
use super::lists::ListPiece;
use crate::error::quote;
use crate::table::cell::Cell;
use crate::table::cells::{Cells, Entries, omitted};
use crate::table::schema::{Content, Schema};
use crate::{Batch, Error, Format, Texts};

/// Where the cells of a column go: to the feature or the label at this position, or nowhere.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Other,
    Number(u32),
    Category(u32),
    Label(u32),
}

/// What may be done with a stored number of an ARFF or LIBSVM row, without making a cell of it.
#[derive(Clone, Copy)]
enum Shortcut {
    None,
    /// It is this feature's value, or its category's code.
    Feature(u32),
    /// If it is 0 or 1, it is this label's value.
    Label(u32),
}

/// Columns that are read all at once, and the feature or the label that each is.
#[derive(Default)]
struct Bulk {
    columns: Vec<usize>,
    positions: Vec<u32>,
}

impl Bulk {
    fn push(&mut self, column: usize, position: u32) {
        self.columns.push(column);
        self.positions.push(position);
    }

    fn pairs(&self) -> impl Iterator<Item = (&usize, &u32)> {
        self.columns.iter().zip(&self.positions)
    }

    fn row<'a, T>(&self, values: &'a [T], row: usize) -> &'a [T] {
        &values[row * self.columns.len()..][..self.columns.len()]
    }
}

/// A [`Layout`] bound to the columns of one file.
pub(super) struct Extractor {
    targets: Vec<Target>,
    shortcuts: Vec<Shortcut>,
    numbers: Bulk,
    plain_labels: Bulk,
    /// Those with a target that are read cell by cell.
    other_columns: Vec<usize>,
    /// Columns that are looked up in every row, since leaving them out of a sparse row does not mean 0.
    looked_up: Vec<(usize, Target)>,
    /// For each feature; empty for a numeric one.
    pub(super) categories: Vec<Categories>,
    labels: usize,
    label_values: LabelValues,
    list: Option<(usize, ListSyntax)>,
    open_list: Option<usize>,
    ids: Vec<usize>,
    texts: Vec<usize>,
    fold: Option<usize>,
    sparse: bool,
    format: Format,
}

/// What one batch holds.
pub(super) struct Piece {
    pub(super) features: Block,
    /// By feature, the categories that were not known. Their codes follow those of the known ones.
    pub(super) unseen: BTreeMap<usize, Categories>,
    pub(super) labels: Vec<Option<bool>>,
    pub(super) lists: ListPiece,
    pub(super) ids: Vec<Texts>,
    pub(super) texts: Vec<TextColumn>,
    pub(super) folds: Vec<usize>,
    pub(super) weighted: bool,
}

impl Extractor {
    /// `wanted_by` completes "there is no column x" in an error.
    pub(super) fn new(
        schema: &Schema,
        layout: &Layout,
        sparse: bool,
        wanted_by: &Message,
    ) -> Result<Self, Error> {
        let find = |name: &String| schema.find(name, wanted_by);
        let categories = layout.features.iter().map(|feature| match &feature.kind {
            ColumnKind::Nominal(names) => names.iter().collect(),
            ColumnKind::Numeric | ColumnKind::Text => Categories::default(),
        });
        let texts = layout.features.iter().filter(|feature| feature.kind == ColumnKind::Text);
        let mut extractor = Self {
            targets: vec![Target::Other; schema.names.len()],
            shortcuts: Vec::new(),
            numbers: Bulk::default(),
            plain_labels: Bulk::default(),
            other_columns: Vec::new(),
            looked_up: Vec::new(),
            categories: categories.collect(),
            labels: layout.labels.len(),
            label_values: layout.label_values.clone(),

            list: layout
                .list
                .as_ref()
                .map(|(name, syntax)| find(name).map(|at| (at, syntax.clone())))
                .transpose()?,
            open_list: layout.open_list.as_ref().map(find).transpose()?,
            ids: layout.ids.iter().map(find).collect::<Result<_, _>>()?,
            texts: texts.map(|feature| find(&feature.name)).collect::<Result<_, _>>()?,
            fold: layout.fold.as_ref().map(find).transpose()?,
            sparse,
            format: schema.format,
        };
        let features = layout.features.iter().zip(0..).filter_map(|(feature, at)| match feature.kind {
            ColumnKind::Numeric => Some((&feature.name, Target::Number(at))),
            ColumnKind::Nominal(_) => Some((&feature.name, Target::Category(at))),
            ColumnKind::Text => None,
        });
        let labels = layout.labels.iter().zip(0..).map(|(name, at)| (name, Target::Label(at)));
        for (name, target) in features.chain(labels) {
            // A LIBSVM file has every numbered column: one that it never mentions is all zeros.
            let numbered = name.strip_prefix(['x', 'y']).is_some_and(|number| number.parse::<u32>().is_ok());
            if schema.format == Format::Libsvm && numbered && schema.position(name).is_none() {
                continue;
            }
            let column = find(name)?;
            if std::mem::replace(&mut extractor.targets[column], target) != Target::Other {
                let message =
                    format!("one column would serve as {} and as another; add the other", quote(name));
                return Err(schema.error(message));
            }
        }
        if matches!(schema.format, Format::Arff | Format::Libsvm) && !schema.long {
            for (column, content) in schema.contents.iter().enumerate() {
                if !extractor.is_zero(extractor.targets[column], omitted(content)) {
                    extractor
                        .looked_up
                        .push((column, std::mem::replace(&mut extractor.targets[column], Target::Other)));
                }
                extractor.shortcuts.push(extractor.shortcut(extractor.targets[column], content));
            }
        }
        for (column, &target) in extractor.targets.iter().enumerate() {
            match target {
                Target::Other => {}
                Target::Number(feature) => extractor.numbers.push(column, feature),
                Target::Label(label) if layout.label_values.is_empty() => {
                    extractor.plain_labels.push(column, label)
                }
                _ => extractor.other_columns.push(column),
            }
        }
        Ok(extractor)
    }

    /// The columns that it looks at.
    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        let placed = (0..self.targets.len()).filter(|&column| self.targets[column] != Target::Other);
        let looked_up = self.looked_up.iter().map(|&(column, _)| column);
        let list = self.list.iter().map(|&(column, _)| column).chain(self.open_list);
        placed
            .chain(looked_up)
            .chain(list)
            .chain(self.ids.iter().chain(&self.texts).copied())
            .chain(self.fold)
    }

    /// How many cells it makes of a row that stores nothing.
    pub(super) fn row_cells(&self) -> usize {
        let features = if self.sparse { self.looked_up.len() } else { self.categories.len() };
        features + self.labels + self.ids.len() + self.texts.len()
    }

    #[inline]
    fn label(&self, cell: Cell<'_>) -> Option<Option<bool>> {
        self.label_values.read(cell, self.format)
    }

    fn shortcut(&self, target: Target, content: &Content) -> Shortcut {
        let values = |names: &[String]| {
            names.iter().take(2).map(|name| self.label(Cell::Text(name))).collect::<Vec<_>>()
        };
        match (target, content) {
            (Target::Number(feature), Content::Numbers { .. }) => Shortcut::Feature(feature),
            (Target::Category(feature), Content::Categories(names))
                if self.categories[feature as usize].names() == names =>
            {
                Shortcut::Feature(feature)
            }
            (Target::Label(label), Content::Numbers { .. }) if self.label_values.is_empty() => {
                Shortcut::Label(label)
            }
            (Target::Label(label), Content::Categories(names))
                if values(names) == [Some(Some(false)), Some(Some(true))] =>
            {
                Shortcut::Label(label)
            }
            _ => Shortcut::None,
        }
    }

    fn is_zero(&self, target: Target, cell: Cell<'_>) -> bool {
        match target {
            Target::Other => true,
            Target::Number(_) => cell.number() == Ok(0.0),
            Target::Category(feature) => self.categories[feature as usize].position(&cell.text()) == Some(0),
            Target::Label(_) => self.label(cell) == Some(Some(false)),
        }
    }

    pub(super) fn extract(&self, batch: &Batch) -> Result<Piece, Error> {
        let (rows, width) = (batch.rows(), self.categories.len());
        batch.schema.check_room::<Option<bool>>(rows, self.labels, "labels")?;
        batch.schema.check_room::<f64>(rows, if self.sparse { 0 } else { width }, "features")?;
        let mut piece = Piece {
            features: Block::zeros(rows, width, self.sparse),
            unseen: BTreeMap::new(),
            labels: vec![Some(false); rows * self.labels],
            lists: ListPiece::default(),

            ids: self.ids.iter().map(|&column| batch.texts(column)).collect(),
            texts: self
                .texts
                .iter()
                .map(|&column| (0..rows).map(|row| batch.text(row, column).into()).collect())
                .collect(),
            folds: Vec::new(),
            weighted: matches!(&*batch.cells, Cells::Entries(entries) if entries.weighted),
        };
        let entries = if let Cells::Entries(entries) = &*batch.cells { Some(entries) } else { None };
        let plain = |columns| if entries.is_some() { &[][..] } else { columns };
        let numbers = batch.plain_numbers(plain(&self.numbers.columns));
        let labels = batch.plain_labels(plain(&self.plain_labels.columns));
        for row in 0..rows {
            match entries {
                Some(entries) => self.place_stored(&mut piece, batch, entries, row)?,
                None => self.place_dense(&mut piece, batch, row, &numbers, &labels)?,
            }
            for &(column, target) in &self.looked_up {
                self.place(&mut piece, row, target, batch.cell(row, column))
                    .ok_or_else(|| refusal(batch, row, column, target))?;
            }
            piece.features.end_row();
            if let Some((column, syntax)) = &self.list {
                piece
                    .lists
                    .push(batch.cell(row, *column), syntax)
                    .map_err(|message| batch.error(row, *column, message))?;
                if let Some(column) = self.open_list {
                    piece
                        .lists
                        .add_missing(batch.cell(row, column), syntax)
                        .map_err(|message| batch.error(row, column, message))?;
                }
            }
            if let Some(column) = self.fold {
                piece.folds.push(fold_number(batch, row, column)?);
            }
        }
        Ok(piece)
    }

    /// Places a row's cells, given the batch's plain numbers and labels.
    fn place_dense(
        &self,
        piece: &mut Piece,
        batch: &Batch,
        row: usize,
        numbers: &[f64],
        labels: &[Option<Option<bool>>],
    ) -> Result<(), Error> {
        let (numbers, labels) = (self.numbers.row(numbers, row), self.plain_labels.row(labels, row));
        let mut left = self.other_columns.clone();
        for ((&column, &feature), &number) in self.numbers.pairs().zip(numbers) {
            if number.is_finite() { piece.features.set(row, feature, number) } else { left.push(column) }
        }
        let targets = &mut piece.labels[row * self.labels..];
        for ((&column, &label), value) in self.plain_labels.pairs().zip(labels) {
            if let Some(value) = *value { targets[label as usize] = value } else { left.push(column) }
        }
        // The first fault in the row is the one to report.
        left.sort_unstable();
        left.into_iter().try_for_each(|column| {
            let target = self.targets[column];
            self.place(piece, row, target, batch.cell(row, column))
                .ok_or_else(|| refusal(batch, row, column, target))
        })
    }

    /// Places a row's cells, without those that a sparse row leaves out.
    fn place_stored(
        &self,
        piece: &mut Piece,
        batch: &Batch,
        entries: &Entries,
        row: usize,
    ) -> Result<(), Error> {
        let refused = |column: usize| refusal(batch, row, column, self.targets[column]);
        for (column, value) in entries.stored(row) {
            match self.shortcuts[column] {
                Shortcut::Feature(feature) => piece.features.set(row, feature, value),
                Shortcut::Label(label) if value == 0.0 || value == 1.0 => {
                    piece.labels[row * self.labels + label as usize] = Some(value == 1.0);
                }
                _ => {
                    let cell = entries.cell(&batch.schema.contents[column], value);
                    self.place(piece, row, self.targets[column], cell).ok_or_else(|| refused(column))?;
                }
            }
        }
        Ok(())
    }

    /// Gives `None` if the cell does not suit its target.
    #[inline(always)]
    fn place(&self, piece: &mut Piece, row: usize, target: Target, cell: Cell<'_>) -> Option<()> {
        match target {
            Target::Other => {}
            Target::Number(feature) => {
                piece.features.set(row, feature, cell.number().ok().filter(|number| !number.is_infinite())?);
            }
            Target::Label(label) => piece.labels[row * self.labels + label as usize] = self.label(cell)?,
            Target::Category(feature) => {
                let code = self.code(piece, feature as usize, cell);
                piece.features.set(row, feature, code);
            }
        }
        Some(())
    }

    fn code(&self, piece: &mut Piece, feature: usize, cell: Cell<'_>) -> f64 {
        let (known, text) = (&self.categories[feature], cell.text());
        if cell.is_missing() {
            return f64::NAN;
        }
        let unseen = || known.names().len() + piece.unseen.entry(feature).or_default().insert(&text);
        known.position(&text).unwrap_or_else(unseen) as f64
    }
}

#[cold]
fn refusal(batch: &Batch, row: usize, column: usize, target: Target) -> Error {
    let fix = message![
        "correct it, or name the column with ",
        Argument::Nominal,
        ", ",
        Argument::Id,
        " or ",
        Argument::Ignore
    ];
    match (target, batch.cell(row, column).number()) {
        (Target::Label(_), _) => batch.not_a_label(row, column),
        (_, Err(fault)) => batch.not_a_number(row, column, &fault, fix),
        (_, Ok(_)) => batch.error(row, column, "the number is infinite; correct it, or leave the cell empty"),
    }
}

pub(super) fn fold_number(batch: &Batch, row: usize, column: usize) -> Result<usize, Error> {
    whole_number(batch.cell(row, column)).ok_or_else(|| {
        let text = quote(&batch.text(row, column));
        batch.error(row, column, format!("{text} is no fold number; give every row a whole number from 0"))
    })
}

pub(super) fn whole_number(cell: Cell<'_>) -> Option<usize> {
    cell.number().ok().filter(|&number| f64::from(number as u32) == number).map(|number| number as usize)
}
