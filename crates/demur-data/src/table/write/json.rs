//! JSON Lines, with an object for each row.

use serde_json::Value;

use super::rows::{ColumnType, Stored};

pub(super) fn encode(names: &[String], types: &[ColumnType], columns: &[Stored]) -> Vec<u8> {
    let keys: Vec<_> = names.iter().map(|name| Value::from(name.as_str()).to_string()).collect();
    let mut text = String::new();
    for row in 0..columns[0].valid.len() {
        for (position, column) in columns.iter().enumerate() {
            let value: Value = match types[position] {
                _ if !column.valid[row] => Value::Null,
                ColumnType::Text => column.texts[row].into(),
                ColumnType::Integer => column.integers[row].into(),
                // JSON has no such number, and a null would be a missing one.
                ColumnType::Float if column.floats[row].is_infinite() => {
                    column.floats[row].to_string().into()
                }
                ColumnType::Float => column.floats[row].into(),
            };
            text.extend([if position == 0 { "{" } else { "," }, &keys[position], ":", &value.to_string()]);
        }
        text.push_str("}\n");
    }
    text.into_bytes()
}
