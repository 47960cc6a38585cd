//! What pandas and Arrow note in a file's metadata, beyond what Parquet's own types can say.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde::Deserialize;
use serde_json::Value;

use super::values::{Kind, Zone};
use crate::json;

/// An index that is not stored, since it counts in even steps.
#[derive(Clone)]
pub(super) struct RangeIndex {
    pub(super) name: Option<String>,
    pub(super) start: i64,
    pub(super) step: i64,
}

/// What pandas notes. A file that another tool wrote has none of it.
pub(super) struct Frame {
    /// The columns that are levels of the index.
    pub(super) index: Vec<String>,
    pub(super) range: Option<RangeIndex>,
    pub(super) categoricals: Vec<String>,
}

fn note<'a>(metadata: &'a FileMetaData, key: &str) -> Option<&'a str> {
    metadata.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
}

impl Frame {
    pub(super) fn of(metadata: &FileMetaData) -> Self {
        let notes: Value =
            note(metadata, "pandas").and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let list = |key: &str| notes[key].as_array().into_iter().flatten();
        let categoricals = list("columns").filter(|column| column["pandas_type"] == "categorical");
        Self {
            index: list("index_columns").filter_map(Value::as_str).map(str::to_owned).collect(),
            range: list("index_columns").find_map(|level| range(level, metadata.num_rows())),
            categoricals: categoricals
                .filter_map(|column| column["field_name"].as_str())
                .map(str::to_owned)
                .collect(),
        }
    }
}

fn range(level: &Value, rows: i64) -> Option<RangeIndex> {
    let (start, stop, step) = (level["start"].as_i64()?, level["stop"].as_i64()?, level["step"].as_i64()?);
    // Tools that filter or split a table leave the old note on it. Then pyarrow passes it over, and so does demur.
    let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
    let length = (step != 0 && span > 0).then(|| span.unsigned_abs().div_ceil(step.unsigned_abs().into()))?;
    let name = json::Value::deserialize(&level["name"]).ok().as_ref().and_then(json::name).map(String::from);
    (length == rows as u128).then_some(RangeIndex { name, start, step })
}

/// The kind of each stored column, with the time zones and the durations that only Arrow's note has.
pub(super) fn kinds(metadata: &FileMetaData) -> Vec<Kind> {
    let mut kinds: Vec<_> = metadata.schema_descr().columns().iter().map(|column| Kind::of(column)).collect();
    let bytes = note(metadata, "ARROW:schema").and_then(|text| BASE64_STANDARD.decode(text).ok());
    let noted = bytes.as_deref().and_then(arrow_leaves).filter(|noted| noted.len() == kinds.len());
    for (kind, noted) in kinds.iter_mut().zip(noted.into_iter().flatten()) {
        match (&mut *kind, noted) {
            (Kind::Timestamp { zone, .. }, TypeRef::Timestamp(noted)) => {
                *zone = noted.timezone().ok().flatten().and_then(Zone::parse).or(*zone);
            }
            (Kind::Number, TypeRef::Duration(noted)) if let Ok(unit) = noted.unit() => {
                *kind = Kind::Duration(match unit {
                    TimeUnit::Second => "s",
                    TimeUnit::Millisecond => "ms",
                    TimeUnit::Microsecond => "us",
                    TimeUnit::Nanosecond => "ns",
                });
            }
            (Kind::FixedBinary, TypeRef::Int(noted)) if let Ok(signed) = noted.is_signed() => {
                *kind = Kind::Wide { signed };
            }
            _ => {}
        }
    }
    kinds
}

/// The types of the fields without children in an Arrow schema, in the order in which Parquet stores them.
fn arrow_leaves(bytes: &[u8]) -> Option<Vec<TypeRef<'_>>> {
    let message = if bytes.starts_with(&[0xff; 4]) { bytes.get(8..)? } else { bytes };
    let MessageHeaderRef::Schema(schema) = MessageRef::read_as_root(message).ok()?.header().ok()?? else {
        return None;
    };
    let (mut open, mut leaves) = (vec![schema.fields().ok()??.iter()], Vec::new());
    // Fields of a damaged note may share their children, which would take for ever.
    for _ in 0..bytes.len() {
        let Some(siblings) = open.last_mut() else { return Some(leaves) };
        match siblings.next().transpose().ok()? {
            None => drop(open.pop()),
            Some(field) => match field.children().ok()?.filter(|children| !children.is_empty()) {
                Some(children) => open.push(children.iter()),
                None => leaves.push(field.type_().ok()??),
            },
        }
    }
    None
}
