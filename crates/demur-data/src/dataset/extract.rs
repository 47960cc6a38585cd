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
    /// The matrix has 0 in a text's place.
    Text(u32),
    Label(u32),
}

/// A [`Layout`] bound to the columns of one file.
pub(super) struct Extractor {
    targets: Vec<Target>,
    /// The column of each feature and of each label that the file has.
    feature_columns: Vec<usize>,
    label_columns: Vec<usize>,
    /// By column of ARFF or LIBSVM, whether what a row stores is the feature's value or code, or the label's 0 or 1.
    is_direct: Vec<bool>,
    /// Columns that are looked up in every row, since leaving them out of a sparse row does not mean 0.
    looked_up: Vec<usize>,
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
        let list = layout.list.as_ref().map(|(name, syntax)| find(name).map(|column| (column, syntax)));
        let mut extractor = Self {
            targets: vec![Target::Other; schema.names.len()],
            feature_columns: Vec::new(),
            label_columns: Vec::new(),
            is_direct: Vec::new(),
            looked_up: Vec::new(),
            categories: categories.collect(),
            labels: layout.labels.len(),
            label_values: layout.label_values.clone(),
            list: list.transpose()?.map(|(column, syntax)| (column, syntax.clone())),
            open_list: layout.open_list.as_ref().map(find).transpose()?,
            ids: layout.ids.iter().map(find).collect::<Result<_, _>>()?,
            texts: texts.map(|feature| find(&feature.name)).collect::<Result<_, _>>()?,
            fold: layout.fold.as_ref().map(find).transpose()?,
            sparse,
            format: schema.format,
        };
        let features = layout.features.iter().zip(0..).map(|(feature, at)| match feature.kind {
            ColumnKind::Numeric => (&feature.name, Target::Number(at)),
            ColumnKind::Nominal(_) => (&feature.name, Target::Category(at)),
            ColumnKind::Text => (&feature.name, Target::Text(at)),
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
            let is_label = matches!(target, Target::Label(_));
            if is_label { &mut extractor.label_columns } else { &mut extractor.feature_columns }.push(column);
        }
        if matches!(schema.format, Format::Arff | Format::Libsvm) && !schema.long {
            for (column, (content, &target)) in schema.contents.iter().zip(&extractor.targets).enumerate() {
                let omits_zeros = extractor.is_zero(target, omitted(content));
                extractor.looked_up.extend((!omits_zeros).then_some(column));
                extractor.is_direct.push(omits_zeros && extractor.is_direct(target, content));
            }
        }
        Ok(extractor)
    }

    /// The columns that it looks at.
    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        let single = self.list.iter().map(|&(column, _)| column).chain(self.open_list).chain(self.fold);
        self.feature_columns.iter().chain(&self.label_columns).chain(&self.ids).copied().chain(single)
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

    fn is_direct(&self, target: Target, content: &Content) -> bool {
        match (target, content) {
            (Target::Number(_), Content::Numbers { .. }) => true,
            (Target::Category(feature), Content::Categories(names)) => {
                self.categories[feature as usize].names() == names
            }
            (Target::Label(_), Content::Numbers { .. }) => self.label_values.is_empty(),
            (Target::Label(_), Content::Categories(names)) => names
                .iter()
                .take(2)
                .map(|name| self.label(Cell::Text(name)))
                .eq([Some(Some(false)), Some(Some(true))]),
            _ => false,
        }
    }

    fn is_zero(&self, target: Target, cell: Cell<'_>) -> bool {
        match target {
            Target::Other | Target::Text(_) => true,
            Target::Number(_) => cell.number() == Ok(0.0),
            Target::Category(feature) => self.categories[feature as usize].position(&cell.text()) == Some(0),
            Target::Label(_) => self.label(cell) == Some(Some(false)),
        }
    }

    pub(super) fn extract(&self, batch: &Batch) -> Result<Piece, Error> {
        let (rows, width) = (batch.rows(), self.categories.len());
        batch.schema.check_room::<Option<bool>>(rows, self.labels, "labels")?;
        batch.schema.check_room::<f64>(rows, if self.sparse { 0 } else { width }, "features")?;
        let entries = if let Cells::Entries(entries) = &*batch.cells { Some(entries) } else { None };
        // The columns that are still to be read cell by cell.
        let mut left = Vec::new();
        let has_all = (self.feature_columns.len(), self.label_columns.len()) == (width, self.labels);
        let is_plain = entries.is_none() && !self.sparse && has_all;
        let (features, labels) = if is_plain {
            (self.plain_features(batch, &mut left), self.plain_labels(batch, &mut left))
        } else {
            let all = self.feature_columns.iter().chain(&self.label_columns);
            left = if entries.is_some() { self.looked_up.clone() } else { all.copied().collect() };
            (Block::zeros(rows, width, self.sparse), vec![Some(false); rows * self.labels])
        };
        // The first fault in a row is the one to report.
        left.sort_unstable();
        let text_column = |&column: &usize| (0..rows).map(|row| batch.text(row, column).into()).collect();
        let mut piece = Piece {
            features,
            unseen: BTreeMap::new(),
            labels,
            lists: ListPiece::default(),
            ids: self.ids.iter().map(|&column| batch.texts(column)).collect(),
            texts: self.texts.iter().map(text_column).collect(),
            folds: Vec::new(),
            weighted: entries.is_some_and(|entries| entries.weighted),
        };
        for row in 0..rows {
            if let Some(entries) = entries {
                self.place_stored(&mut piece, batch, entries, row)?;
            }
            for &column in &left {
                let target = self.targets[column];
                if !matches!(target, Target::Number(at) if is_plain && piece.features.has_number(row, at)) {
                    self.place(&mut piece, row, target, batch.cell(row, column))
                        .ok_or_else(|| refusal(batch, row, column, target))?;
                }
            }
            piece.features.end_row();
            if let Some((column, syntax)) = &self.list {
                let refused = |column| move |message| batch.error(row, column, message);
                piece.lists.push(batch.cell(row, *column), syntax).map_err(refused(*column))?;
                if let Some(column) = self.open_list {
                    piece.lists.add_missing(batch.cell(row, column), syntax).map_err(refused(column))?;
                }
            }
            if let Some(column) = self.fold {
                piece.folds.push(fold_number(batch, row, column)?);
            }
        }
        Ok(piece)
    }

    /// The features that can be read at once. It adds the columns that have other cells to `left`.
    fn plain_features(&self, batch: &Batch, left: &mut Vec<usize>) -> Block {
        let (columns, numbers) = (&self.feature_columns, batch.plain_numbers(&self.feature_columns));
        let is_number = |column: usize| matches!(self.targets[column], Target::Number(_));
        let has_gaps = numbers.iter().fold(false, |any, number| any | !number.is_finite());
        left.extend(columns.iter().filter(|&&column| has_gaps || !is_number(column)));
        Block::dense(batch.rows(), columns.len(), numbers)
    }

    /// The same for the labels.
    fn plain_labels(&self, batch: &Batch, left: &mut Vec<usize>) -> Vec<Option<bool>> {
        if self.label_values.is_empty() {
            let labels = batch.plain_labels(&self.label_columns);
            if labels.iter().fold(true, |all, label| all & label.is_some()) {
                return labels.into_iter().map(Option::flatten).collect();
            }
        }
        left.extend(&self.label_columns);
        vec![Some(false); batch.rows() * self.labels]
    }

    /// Places a row's cells, without those that a sparse row leaves out.
    fn place_stored(
        &self,
        piece: &mut Piece,
        batch: &Batch,
        entries: &Entries,
        row: usize,
    ) -> Result<(), Error> {
        for (column, value) in entries.stored(row) {
            match (self.targets[column], self.is_direct[column]) {
                (Target::Number(feature) | Target::Category(feature), true) => {
                    piece.features.set(row, feature, value)
                }
                (Target::Label(label), true) if value == 0.0 || value == 1.0 => {
                    piece.labels[row * self.labels + label as usize] = Some(value == 1.0);
                }
                _ if self.looked_up.binary_search(&column).is_ok() => {}
                (target, _) => {
                    let cell = entries.cell(&batch.schema.contents[column], value);
                    self.place(piece, row, target, cell)
                        .ok_or_else(|| refusal(batch, row, column, target))?;
                }
            }
        }
        Ok(())
    }

    /// Gives `None` if the cell does not suit its target.
    #[inline(always)]
    fn place(&self, piece: &mut Piece, row: usize, target: Target, cell: Cell<'_>) -> Option<()> {
        match target {
            Target::Text(feature) if !self.sparse => piece.features.set(row, feature, 0.0),
            Target::Other | Target::Text(_) => {}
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
