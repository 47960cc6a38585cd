//! What pandas notes about a frame in a file's metadata.

use polars_parquet::read::FileMetadata;
use serde::Deserialize;
use serde_json::Value;

use crate::json;

/// An index that is not stored, since it counts in even steps.
#[derive(Clone)]
pub(super) struct RangeIndex {
    pub(super) name: Option<String>,
    pub(super) start: i64,
    pub(super) step: i64,
}

#[derive(Default)]
pub(super) struct Notes {
    /// The columns that are levels of the index.
    pub(super) index: Vec<String>,
    pub(super) range: Option<RangeIndex>,
    pub(super) categoricals: Vec<String>,
}

impl Notes {
    /// A file that another tool wrote has none.
    pub(super) fn of(metadata: &FileMetadata) -> Self {
        let text = metadata.key_value_metadata.iter().flatten().find(|pair| pair.key == "pandas");
        let notes: Value =
            text.and_then(|pair| serde_json::from_str(pair.value.as_ref()?).ok()).unwrap_or_default();
        let list = |key: &str| notes[key].as_array().into_iter().flatten();
        let categoricals = list("columns").filter(|column| column["pandas_type"] == "categorical");
        Self {
            index: list("index_columns").filter_map(Value::as_str).map(str::to_owned).collect(),
            range: list("index_columns").find_map(|level| range(level, metadata.num_rows)),
            categoricals: categoricals
                .filter_map(|column| column["field_name"].as_str())
                .map(str::to_owned)
                .collect(),
        }
    }
}

fn range(level: &Value, rows: usize) -> Option<RangeIndex> {
    let (start, stop, step) = (level["start"].as_i64()?, level["stop"].as_i64()?, level["step"].as_i64()?);
    // Tools that filter or split a table leave the old note on it. Then pyarrow passes it over, and so does demur.
    let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
    let length = (step != 0 && span > 0).then(|| span.unsigned_abs().div_ceil(step.unsigned_abs().into()))?;
    let name = json::Value::deserialize(&level["name"]).ok().as_ref().and_then(json::name).map(String::from);
    (length == rows as u128).then_some(RangeIndex { name, start, step })
}
