//! Joins the pieces of one or two files into a data set.

use std::mem::take;

use demur_core::ndarray::Array2;
use demur_core::{ColumnKind, Features, Message, TextColumn, Warning};

use super::block::{Block, Recoding};
use super::extract::{Extractor, Piece};
use super::layout::Layout;
use super::lists::Lists;
use super::set::{Origin, SYNTHETIC_MARK, Truth, TruthMatrix};
use super::warnings::only_ones_and_blanks;
use super::{Dataset, Identifiers};
use crate::categories::Categories;
use crate::names::sorted;
use crate::table::schema::Schema;
use crate::{Error, Place, TableReader, Texts, memory};

pub(super) struct Collector {
    layout: Layout,
    sparse: bool,
    features: Block,
    /// For each feature, the declared categories and then those that were met.
    categories: Vec<Categories>,
    labels: Vec<Option<bool>>,
    lists: Lists,
    origin: Origin,
    ids: Vec<Texts>,
    texts: Vec<TextColumn>,
    /// Of the identifiers and the texts.
    text_bytes: memory::Growth,
    folds: Vec<usize>,
    warnings: Vec<Warning>,
}

impl Collector {
    pub(super) fn new(layout: Layout, sparse: bool) -> Self {
        Self {
            sparse,
            features: Block::zeros(0, layout.features.len(), sparse),
            categories: Vec::new(),
            labels: Vec::new(),
            lists: Lists::default(),
            origin: Origin::default(),
            ids: vec![Texts::default(); layout.ids.len()],
            texts: Vec::new(),
            text_bytes: memory::Growth::default(),
            folds: Vec::new(),
            warnings: Vec::new(),
            layout,
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.features.rows
    }

    /// Adds all rows of a file.
    pub(super) fn read(&mut self, reader: &mut TableReader, wanted_by: &Message) -> Result<(), Error> {
        let schema = reader.schema.clone();
        let dense_width = if self.sparse { 0 } else { self.layout.features.len() };
        let rows = schema.rows.unwrap_or(0);
        schema.check_size(self.rows().saturating_add(rows), self.layout.labels.len().max(dense_width))?;
        schema.check_room::<Option<bool>>(rows, self.layout.labels.len(), "labels")?;
        schema.check_room::<f64>(rows, dense_width, "features")?;
        let extractor = Extractor::new(&schema, &self.layout, self.sparse, wanted_by)?;
        reader.keep_only(extractor.columns());
        reader.expect_row_cells(extractor.row_cells());
        self.origin.files.extend_from_slice(&schema.files);
        self.origin.dialect = self.origin.dialect.or(schema.dialect);
        if self.categories.is_empty() {
            self.categories.clone_from(&extractor.categories);
        }
        let (before, mut weighted) = (self.rows(), false);
        reader.map_batches(
            |batch| extractor.extract(&batch),
            |piece| {
                weighted |= piece.weighted;
                self.add(piece, &extractor.categories, &schema)
            },
        )?;
        if self.rows() == before {
            return Err(schema.error("there are no rows below the header"));
        }
        self.warnings.extend_from_slice(&schema.warnings);
        if weighted {
            self.warnings.push(
                Place::file(&schema.path).warning("its row weights are not used; every row counts once"),
            );
        }
        Ok(())
    }

    fn add(&mut self, mut piece: Piece, declared: &[Categories], schema: &Schema) -> Result<(), Error> {
        schema.check_size(self.rows() + piece.features.rows, self.layout.labels.len())?;
        schema.check_size(1, self.features.stored() + piece.features.stored())?;
        // Each piece numbers its new categories on its own.
        let mut changes = Vec::new();
        for (&feature, unseen) in &piece.unseen {
            let all = &mut self.categories[feature];
            let code = |name: &String| all.position(name).unwrap_or_else(|| all.insert(name)) as f64;
            let codes = unseen.names().iter().map(code).collect();
            changes.push(Recoding { feature, first: declared[feature].names().len(), codes });
        }
        piece.features.recode(&changes);
        let lacking =
            |what, lack| schema.error(format_args!("its further {what} {lack}; take fewer rows or {what}"));
        self.features.append(piece.features).map_err(|lack| lacking("features", lack))?;
        memory::reserve(&mut self.labels, piece.labels.len()).map_err(|lack| lacking("labels", lack))?;
        self.labels.extend(piece.labels);
        self.lists.add(piece.lists);
        let text_bytes = piece.texts.iter().flatten().map(|text| text.len() as u64);
        let bytes = text_bytes.chain(piece.ids.iter().map(Texts::bytes)).sum();
        self.text_bytes
            .add(bytes)
            .map_err(|lack| lacking(if piece.texts.is_empty() { "identifiers" } else { "texts" }, lack))?;
        self.texts.resize(piece.texts.len(), Vec::new());
        for (all, more) in self.texts.iter_mut().zip(piece.texts) {
            all.extend(more);
        }
        for (all, more) in self.ids.iter_mut().zip(&piece.ids) {
            all.append(more);
        }
        self.folds.extend(piece.folds);
        Ok(())
    }

    /// The identifiers and the labels, which stay sparse if they were listed.
    pub(super) fn take_truth(&mut self, schema: &Schema) -> Result<TruthMatrix, Error> {
        let (names, values) = if let Some((column, syntax)) = &self.layout.list {
            take(&mut self.lists).finish(column, syntax, schema, &mut self.warnings)?
        } else {
            let names = take(&mut self.layout.labels);
            let values = Array2::from_shape_vec((self.rows(), names.len()), take(&mut self.labels));
            let values = values.expect("every row has every label");
            if self.layout.label_values.blank().is_none() {
                let message = only_ones_and_blanks(&names, &values);
                self.warnings.extend(message.map(|message| Place::file(&schema.path).warning(message)));
            }
            (names, values.into())
        };
        let ids = Identifiers { names: take(&mut self.layout.ids), columns: take(&mut self.ids) };
        Ok(TruthMatrix { ids, names, values, warnings: take(&mut self.warnings) })
    }

    /// The data set, which has no name yet.
    pub(super) fn finish(mut self, schema: &Schema) -> Result<Dataset, Error> {
        let Truth { ids, labels, warnings } = self.take_truth(schema)?.into_dense(schema)?;
        self.origin.files.extend(self.layout.label_file.take());
        // Categories that no header declares are sorted, so that the order of the rows does not matter.
        let mut changes = Vec::new();
        for (position, (feature, all)) in self.layout.features.iter_mut().zip(&self.categories).enumerate() {
            if let ColumnKind::Nominal(names) = &mut feature.kind
                && names.len() < all.names().len()
            {
                let first = names.len();
                let met = sorted(&all.names()[first..]);
                let codes = met.ranks.iter().map(|rank| (first + rank) as f64).collect();
                changes.push(Recoding { feature: position, first, codes });
                names.extend(met.names);
            }
        }
        self.features.recode(&changes);
        let features = Features::with_texts(self.layout.features, self.features.into_matrix(), self.texts);
        Ok(Dataset {
            origin: self.origin,
            ids,
            folds: self.layout.fold.map(|_| self.folds),
            warnings,
            synthetic: schema.relation.contains(SYNTHETIC_MARK),
            ..Dataset::new("", features.map_err(|error| schema.error(error))?, labels)?
        })
    }
}
