//! Which columns a table has, and where each of its parts keeps them.

use std::path::PathBuf;
use std::sync::Arc;

use parquet::schema::types::TypePtr;

use super::fields::{self, Field, Shape};
use super::notes::{self, Frame, RangeIndex};
use super::part::Part;
use super::values::Kind;
use crate::error::some_of;
use crate::names::{NameIndex, Nested, shortest};
use crate::table::Format;
use crate::table::schema::{Content, Group, Schema};
use crate::{Error, Place};

/// Where the cells of a column come from.
#[derive(Clone)]
pub(super) enum Origin {
    Field(Field),
    Range(RangeIndex),
    /// The name of a folder above the file, as in `year=2024`, by its position among those.
    Partition(usize),
}

/// The columns of one part.
pub(super) struct Layout {
    pub(super) names: Vec<String>,
    pub(super) origins: Arc<[Origin]>,
    path: PathBuf,
    stored: TypePtr,
    kinds: Vec<Kind>,
    partitions: Vec<String>,
}

impl Layout {
    pub(super) fn of(part: &Part) -> Result<(Schema, Self), Error> {
        let metadata = part.metadata.file_metadata();
        let (frame, stored) = (Frame::of(metadata), metadata.schema_descr().root_schema_ptr());
        let (mut flat, kinds) = (Flattened::default(), notes::kinds(metadata));
        for field in fields::read(stored.get_fields(), 0, &kinds, &mut 0) {
            flat.add(Nested { full: field.name.clone(), short: None }, field);
        }
        let Flattened { names, fields, mut groups } = flat;
        let names = shortest(names);
        let (mut columns, mut origins, mut index) = (Vec::new(), Vec::new(), Vec::new());

        if let Some(range) = frame.range {
            // Without a name, counting from 0 says nothing, and each part counts for itself.
            let says_more = (range.start, range.step) != (0, 1) && part.partitions.is_none();
            let name = range.name.clone().or_else(|| says_more.then(|| "__index_level_0__".into()));
            if let Some(name) = name.filter(|name| !names.contains(name)) {
                index.push(0);
                columns.push((name, Content::Numbers { only_labels: false }));
                origins.push(Origin::Range(range));
                for group in &mut groups {
                    group.columns = group.columns.start + 1..group.columns.end + 1;
                }
            }
        }
        for (name, field) in names.into_iter().zip(fields) {
            if frame.index.contains(&name) {
                index.push(columns.len());
            }
            let is_coded = field.is_number() && frame.categoricals.contains(&name);
            columns.push((name, if is_coded { Content::Codes } else { field.content() }));
            origins.push(Origin::Field(field));
        }
        let partitions: Vec<_> = partition_names(part).cloned().collect();
        for (position, name) in partitions.iter().enumerate() {
            if columns.iter().all(|(other, _)| other != name) {
                columns.push((name.clone(), Content::Partition));
                origins.push(Origin::Partition(position));
            }
        }
        let mut schema = Schema::new(Place::file(&part.path), Format::Parquet, columns)?;
        schema.rows = Some(part.rows());
        schema.index = index;
        schema.groups = groups;
        let (names, path) = (schema.names.clone(), part.path.clone());
        Ok((schema, Self { names, origins: origins.into(), path, stored, kinds, partitions }))
    }

    /// Where another part has each of these columns.
    pub(super) fn origins_in(&self, part: &Part) -> Result<Arc<[Origin]>, Error> {
        // Reading pandas' note on a wide part takes longer than reading its rows, and only a range differs in it.
        if part.metadata.file_metadata().schema() == &*self.stored
            && partition_names(part).eq(&self.partitions)
            && !matches!(self.origins[0], Origin::Range(_))
            && notes::kinds(part.metadata.file_metadata()) == self.kinds
        {
            return Ok(Arc::clone(&self.origins));
        }
        let ((schema, other), own) = (Self::of(part)?, NameIndex::new(&self.names));
        let lacking = self.names.iter().filter(|name| schema.position(name).is_none());
        let differing =
            Vec::from_iter(lacking.chain(other.names.iter().filter(|name| own.find(name).is_none())));
        if !differing.is_empty() {
            return Err(schema.error(format_args!(
                "its columns differ from those of {} in {}, so they are no parts of one table; name one file",
                self.path.display(),
                some_of(&differing)
            )));
        }
        Ok(self.names.iter().filter_map(|name| Some(other.origins[schema.position(name)?].clone())).collect())
    }
}

fn partition_names(part: &Part) -> impl Iterator<Item = &String> {
    part.partitions.iter().flatten().map(|(name, _)| name)
}

/// The fields with each record replaced by its own fields.
#[derive(Default)]
struct Flattened {
    names: Vec<Nested>,
    fields: Vec<Field>,
    groups: Vec<Group>,
}

impl Flattened {
    fn add(&mut self, name: Nested, field: Field) {
        let is_vector = field.is_spark_vector();
        match field.shape {
            Shape::Record(fields) if !is_vector => {
                let (first, only_numbers) = (self.fields.len(), fields.iter().all(Field::is_number));
                for field in fields {
                    let full = format!("{}.{}", name.full, field.name);
                    self.add(Nested { full, short: only_numbers.then(|| field.name.clone()) }, field);
                }
                self.groups.push(Group { name: name.full, columns: first..self.fields.len() });
            }
            _ => {
                self.names.push(name);
                self.fields.push(field);
            }
        }
    }
}
