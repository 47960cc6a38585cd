//! JSON Lines, with an object for each row.

use serde::Serialize;

use super::rows::{ColumnType, Stored, json_list};

pub(super) fn encode(names: &[String], types: &[ColumnType], columns: &[Stored]) -> Vec<u8> {
    let key = |name: &String| serde_json::Value::from(name.as_str()).to_string() + ":";
    let keys: Vec<String> = names.iter().map(key).collect();
    let mut bytes = Vec::new();
    for row in 0..columns[0].valid.len() {
        for (position, column) in columns.iter().enumerate() {
            bytes.push(if position == 0 { b'{' } else { b',' });
            bytes.extend_from_slice(keys[position].as_bytes());
            match types[position] {
                _ if !column.valid[row] => write(&mut bytes, ()),
                ColumnType::Text => write(&mut bytes, &column.texts[row]),
                ColumnType::Integer => write(&mut bytes, column.integers[row]),
                // JSON has no such number, and a null would be a missing one.
                ColumnType::Float if column.floats[row].is_infinite() => {
                    write(&mut bytes, column.floats[row].to_string())
                }
                ColumnType::Float => write(&mut bytes, column.floats[row]),
                ColumnType::Names => bytes.extend_from_slice(json_list(column.names(row)).as_bytes()),
            }
        }
        bytes.extend_from_slice(b"}\n");
    }
    bytes
}

fn write(bytes: &mut Vec<u8>, value: impl Serialize) {
    serde_json::to_writer(bytes, &value).expect("texts and numbers can always be written to memory");
}
