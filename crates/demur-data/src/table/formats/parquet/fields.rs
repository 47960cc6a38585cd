//! A file's schema as a tree of records, lists and stored columns.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::{Type, TypePtr};

use super::values::Kind;
use crate::table::schema::Content;

#[derive(Clone)]
pub(super) struct Field {
    pub(super) name: String,
    /// The definition level from which it is not null. A list has items from the next one.
    pub(super) level: i16,
    /// The stored columns below it, of which there is at least one.
    pub(super) leaves: Range<usize>,
    pub(super) shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    Leaf(Kind),
    Record(Vec<Field>),
    List(Box<Field>),
}

/// The fields of a group that is defined at `level`. `kinds` has an item for each stored column, and `next` is the
/// first of them that has no field yet.
pub(super) fn read(nodes: &[TypePtr], level: i16, kinds: &[Kind], next: &mut usize) -> Vec<Field> {
    nodes.iter().filter_map(|node| field(node, level, kinds, next)).collect()
}

fn field(node: &Type, outer_level: i16, kinds: &[Kind], next: &mut usize) -> Option<Field> {
    match node.get_basic_info().repetition() {
        Repetition::REQUIRED => single(node, outer_level, kinds, next),
        Repetition::OPTIONAL => single(node, outer_level + 1, kinds, next),
        Repetition::REPEATED => Some(list(node, outer_level, single(node, outer_level + 1, kinds, next)?)),
    }
}

/// One occurrence of a node, or `None` for a group without columns.
fn single(node: &Type, level: i16, kinds: &[Kind], next: &mut usize) -> Option<Field> {
    use ConvertedType::{LIST, MAP, MAP_KEY_VALUE};
    let (first, annotation) = (*next, node.get_basic_info().converted_type());
    let shape = match node {
        Type::PrimitiveType { .. } => {
            *next += 1;
            Shape::Leaf(kinds[first])
        }
        Type::GroupType { fields, .. } => match &fields[..] {
            [repeated]
                if matches!(annotation, LIST | MAP | MAP_KEY_VALUE)
                    && repeated.get_basic_info().repetition() == Repetition::REPEATED =>
            {
                // As a rule the repeated group only wraps the item. In maps and in old files it is the item.
                let is_old =
                    repeated.name() == "array" || repeated.name() == format!("{}_tuple", node.name());
                let item = if annotation == LIST
                    && !is_old
                    && repeated.is_group()
                    && repeated.get_fields().len() == 1
                {
                    field(&repeated.get_fields()[0], level + 1, kinds, next)
                } else {
                    single(repeated, level + 1, kinds, next)
                };
                return Some(list(node, level, item?));
            }
            _ => Shape::Record(read(fields, level, kinds, next)),
        },
    };
    (*next > first).then(|| Field { name: node.name().to_owned(), level, leaves: first..*next, shape })
}

fn list(node: &Type, level: i16, item: Field) -> Field {
    Field {
        name: node.name().to_owned(),
        level,
        leaves: item.leaves.clone(),
        shape: Shape::List(item.into()),
    }
}

impl Field {
    pub(super) fn content(&self) -> Content {
        match &self.shape {
            Shape::Leaf(kind) if kind.is_number() => Content::Numbers { only_labels: false },
            Shape::Leaf(Kind::Text | Kind::Binary) => Content::Words { only_labels: false },
            Shape::Leaf(_) => Content::Identifiers,
            Shape::List(item) if item.is_number() && !matches!(item.shape, Shape::Leaf(Kind::Null)) => {
                Content::Vectors
            }
            _ if self.is_spark_vector() => Content::Vectors,
            _ => Content::Lists,
        }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.shape, Shape::Leaf(kind) if kind.is_number())
    }

    /// Spark's `features` and `probability`, each row of which is dense or sparse.
    pub(super) fn is_spark_vector(&self) -> bool {
        let Shape::Record(fields) = &self.shape else { return false };
        fields.iter().map(|field| &field.name).eq(["type", "size", "indices", "values"])
    }

    /// The kind of the stored column at this position in the file.
    pub(super) fn kind(&self, leaf: usize) -> Kind {
        match &self.shape {
            Shape::Leaf(kind) => *kind,
            Shape::List(item) => item.kind(leaf),
            Shape::Record(fields) => {
                fields[fields.partition_point(|field| field.leaves.end <= leaf)].kind(leaf)
            }
        }
    }
}
