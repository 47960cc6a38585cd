//! From a file's fields, which may be nested, to the columns of a table.

use polars_arrow::datatypes::{ArrowDataType as Type, Field};
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{FileMetadata, infer_schema};

use crate::names::Nested;
use crate::panics;
use crate::table::schema::{Content, Group};

/// The fields, with the types in which they are decoded.
pub(super) fn read(metadata: &FileMetadata) -> Vec<Field> {
    let stored = parquet_to_arrow_schema(metadata.schema().fields());
    // Arrow's note has more, such as time zones, but polars does not know all of its types.
    let noted = panics::catch(|| infer_schema(metadata).ok()).flatten().unwrap_or_default();
    let choose = |stored: &Field| match (&stored.dtype, noted.get(&stored.name)) {
        // Seconds are stored as milliseconds, whatever the note says.
        (Type::Time32(_), _) | (_, None) => plain(stored),
        (_, Some(noted)) => plain(noted),
    };
    stored.iter_values().map(choose).collect()
}

/// The field with dictionaries, which is how pandas saves categories, replaced by their values.
fn plain(field: &Field) -> Field {
    let dtype = match field.dtype.to_storage() {
        Type::Dictionary(_, values, _) => (**values).clone(),
        Type::LargeList(item) | Type::Map(item, _) => Type::LargeList(Box::new(plain(item))),
        Type::Struct(fields) => Type::Struct(fields.iter().map(plain).collect()),
        Type::Decimal(precision @ 39.., scale) => Type::Decimal256(*precision, *scale),
        other => other.clone(),
    };
    Field::new(field.name.clone(), dtype, field.is_nullable)
}

pub(super) fn content(kind: &Type) -> Content {
    use Type::*;
    match kind {
        Null | Boolean | Float16 | Float32 | Float64 | Decimal(..) | Decimal256(..) | Int8 | Int16
        | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => Content::Numbers { only_labels: false },
        Utf8View | BinaryView => Content::Words { only_labels: false },
        LargeList(item) | FixedSizeList(item, _) if item.dtype != Null && is_number(&item.dtype) => {
            Content::Vectors
        }
        Struct(fields) if is_spark_vector(fields) => Content::Vectors,
        LargeList(_) | FixedSizeList(..) | Struct(_) => Content::Lists,
        _ => Content::Identifiers,
    }
}

pub(super) fn is_number(kind: &Type) -> bool {
    matches!(content(kind), Content::Numbers { .. })
}

/// Spark's `features` and `probability`, each row of which is dense or sparse.
pub(super) fn is_spark_vector(fields: &[Field]) -> bool {
    fields.iter().map(|field| field.name.as_str()).eq(["type", "size", "indices", "values"])
}

/// A field that is no struct, at any depth.
pub(super) struct Leaf {
    pub(super) content: Content,
    /// The position of its top-level field, and then its position within each struct.
    pub(super) steps: Vec<usize>,
}

/// The fields with each struct replaced by its own fields.
#[derive(Default)]
pub(super) struct Flattened {
    pub(super) names: Vec<Nested>,
    pub(super) leaves: Vec<Leaf>,
    pub(super) groups: Vec<Group>,
}

impl Flattened {
    pub(super) fn new(fields: &[Field]) -> Self {
        let mut all = Self::default();
        for (position, field) in fields.iter().enumerate() {
            all.add(field, Nested { full: field.name.to_string(), short: None }, vec![position]);
        }
        all
    }

    fn add(&mut self, field: &Field, name: Nested, steps: Vec<usize>) {
        let fields = match &field.dtype {
            Type::Struct(fields) if !is_spark_vector(fields) => fields,
            other => {
                self.names.push(name);
                self.leaves.push(Leaf { content: content(other), steps });
                return;
            }
        };
        let (first, only_numbers) = (self.leaves.len(), fields.iter().all(|field| is_number(&field.dtype)));
        for (position, field) in fields.iter().enumerate() {
            let inner = Nested {
                full: format!("{}.{}", name.full, field.name),
                short: only_numbers.then(|| field.name.to_string()),
            };
            self.add(field, inner, [&steps[..], &[position]].concat());
        }
        self.groups.push(Group { name: name.full, columns: first..self.leaves.len() });
    }
}
