//! From Arrow arrays of any type to the few kinds of column that demur tells apart.

use polars_arrow::array::{
    Array, BinaryViewArray, BooleanArray, FixedSizeBinaryArray, FixedSizeListArray, ListArray,
    PrimitiveArray, StructArray, Utf8ViewArray, get_value_display,
};
use polars_arrow::datatypes::ArrowDataType as Type;
use polars_arrow::temporal_conversions::{parse_offset_tz, timestamp_to_datetime};
use polars_arrow::types::{NativeType, i256};
use serde_json::Value;

use super::fields::{is_number, is_spark_vector};
use crate::table::cell::Cell;
use crate::table::cells::{Column, Values};
use crate::{Texts, memory};

/// The column that `steps` lead to within structs. A null struct has nulls in all of its fields.
pub(super) fn leaf(array: &dyn Array, steps: &[usize]) -> Result<Column, String> {
    let Some(fields) = array.as_any().downcast_ref::<StructArray>() else { return Ok(column(array)) };
    let mut column = match steps.split_first() {
        Some((&field, rest)) => leaf(fields.values()[field].as_ref(), rest)?,
        None if is_spark_vector(fields.fields()) => {
            Column { values: spark_vectors(fields)?, valid: Vec::new() }
        }
        None => column(array),
    };
    if array.null_count() > 0 {
        column.valid = (0..array.len())
            .map(|row| array.is_valid(row) && column.valid.get(row) != Some(&false))
            .collect();
    }
    Ok(column)
}

fn spark_vectors(array: &StructArray) -> Result<Values, String> {
    let [sizes, indices, values] = [1, 2, 3].map(|field| column(array.values()[field].as_ref()));
    let (mut all, mut offsets) = (Vec::new(), vec![0]);
    for row in 0..array.len() {
        match (sizes.get(row), indices.get(row), values.get(row)) {
            (Cell::Integer(size), Cell::Vector(indices), Cell::Vector(values)) => {
                let (start, size) = (all.len(), size as usize);
                memory::reserve(&mut all, size).map_err(|lack| format!("its sparse vectors {lack}"))?;
                all.resize(start + size, 0.0);
                for (&index, &value) in indices.iter().zip(values) {
                    *all[start..].get_mut(index as usize).ok_or("a vector has an index beyond its size")? =
                        value;
                }
            }
            (_, _, Cell::Vector(values)) => all.extend_from_slice(values),
            _ => {}
        }
        offsets.push(all.len());
    }
    Ok(Values::Vectors(all, offsets))
}

fn column(array: &dyn Array) -> Column {
    let valid = match array.validity() {
        _ if array.null_count() == 0 => Vec::new(),
        Some(bits) => bits.iter().collect(),
        None => vec![false; array.len()],
    };
    Column { values: values(array).unwrap_or_else(|| Values::Texts(displayed(array))), valid }
}

fn values(array: &dyn Array) -> Option<Values> {
    let any = array.as_any();
    Some(match array.dtype() {
        Type::Null => Values::Floats(vec![f64::NAN; array.len()]),
        Type::Float64 => Values::Floats(numbers::<f64>(array)?.to_vec()),
        Type::Float32 => Values::Floats(numbers::<f32>(array)?.iter().map(|&value| value.into()).collect()),
        Type::Decimal(_, 0) => integers::<i128>(array)?,
        Type::Decimal(_, scale) => decimals(numbers::<i128>(array)?, *scale),
        Type::Decimal256(_, scale) => {
            Values::Texts(numbers::<i256>(array)?.iter().map(|value| decimal(value.0, *scale)).collect())
        }
        // With its offset, where Arrow would show a zone's ambiguous abbreviation.
        Type::Timestamp(unit, Some(zone)) if let Ok(zone) = parse_offset_tz(zone) => {
            let time = |&time: &i64| timestamp_to_datetime(time, *unit, &zone).fixed_offset().to_string();
            Values::Texts(numbers::<i64>(array)?.iter().map(time).collect())
        }
        Type::Time32(_) => Values::Texts(numbers::<i32>(array)?.iter().map(|&time| clock(time)).collect()),
        Type::Int8 => integers::<i8>(array)?,
        Type::Int16 => integers::<i16>(array)?,
        Type::Int32 => integers::<i32>(array)?,
        Type::Int64 => integers::<i64>(array)?,
        Type::UInt8 => integers::<u8>(array)?,
        Type::UInt16 => integers::<u16>(array)?,
        Type::UInt32 => integers::<u32>(array)?,
        Type::UInt64 => integers::<u64>(array)?,
        Type::Float16 => {
            let halves = numbers::<polars_utils::float16::pf16>(array)?;
            Values::Floats(halves.iter().map(|&value| f32::from(value).into()).collect())
        }
        Type::Boolean => {
            Values::Integers(any.downcast_ref::<BooleanArray>()?.values_iter().map(i64::from).collect())
        }
        Type::Utf8View => Values::Texts(any.downcast_ref::<Utf8ViewArray>()?.values_iter().collect()),
        Type::BinaryView => {
            let bytes = any.downcast_ref::<BinaryViewArray>()?.values_iter();
            Values::Texts(
                bytes.map(|bytes| str::from_utf8(bytes).map_or_else(|_| hex(bytes), str::to_owned)).collect(),
            )
        }
        Type::FixedSizeBinary(size) => {
            let bytes = any.downcast_ref::<FixedSizeBinaryArray>()?.values_iter();
            Values::Texts(bytes.map(if *size == 16 { uuid } else { hex }).collect())
        }
        Type::Struct(_) => Values::Texts(json(array).iter().map(Value::to_string).collect()),
        Type::LargeList(_) | Type::FixedSizeList(..) => {
            let (items, offsets) = list_items(array)?;
            if matches!(items.dtype(), Type::Struct(_) | Type::LargeList(_) | Type::FixedSizeList(..)) {
                Values::Texts(json(array).iter().map(Value::to_string).collect())
            } else {
                lists(items, offsets)
            }
        }
        _ => return None,
    })
}

fn numbers<T: NativeType>(array: &dyn Array) -> Option<&[T]> {
    Some(array.as_any().downcast_ref::<PrimitiveArray<T>>()?.values())
}

/// `None` if one does not fit, so that a 64-bit hash used as an identifier becomes text and keeps its digits.
fn integers<T: NativeType + TryInto<i64>>(array: &dyn Array) -> Option<Values> {
    numbers::<T>(array)?
        .iter()
        .map(|&value| value.try_into().ok())
        .collect::<Option<_>>()
        .map(Values::Integers)
}

/// A float keeps 15 digits. Longer decimals stay text, since they may be identifiers.
fn decimals(values: &[i128], scale: usize) -> Values {
    if scale <= 15 && values.iter().all(|value| value.unsigned_abs() < 10_u128.pow(15)) {
        let unit = 10_f64.powi(scale as i32);
        return Values::Floats(values.iter().map(|&value| value as f64 / unit).collect());
    }
    Values::Texts(values.iter().map(|value| decimal(value, scale)).collect())
}

/// The digits of `value` × 10^−`scale`, without zeros at the end of a fraction.
fn decimal(value: impl ToString, scale: usize) -> String {
    let text = value.to_string();
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{sign}{whole}.{}", fraction.trim_end_matches('0')).trim_end_matches('.').to_owned()
}

/// The items of all lists, and where each row's start and the last one's end.
fn list_items(array: &dyn Array) -> Option<(&dyn Array, Vec<usize>)> {
    if let Some(lists) = array.as_any().downcast_ref::<FixedSizeListArray>() {
        return Some((lists.values().as_ref(), (0..=array.len()).map(|row| row * lists.size()).collect()));
    }
    let lists = array.as_any().downcast_ref::<ListArray<i64>>()?;
    Some((lists.values().as_ref(), lists.offsets().iter().map(|&offset| offset as usize).collect()))
}

fn lists(array: &dyn Array, offsets: Vec<usize>) -> Values {
    let items = column(array);
    let cells = || (0..array.len()).map(|item| items.get(item));
    // A huge whole number names a label, and would lose its last digits as a float.
    let number = |cell: Cell<'_>| match cell {
        Cell::Integer(whole) if whole.unsigned_abs() >= 10_u64.pow(15) => None,
        Cell::Text(digits) if digits.len() > 15 && !digits.contains('.') => None,
        _ => cell.number().ok(),
    };
    if is_number(array.dtype())
        && let Some(numbers) = cells().map(number).collect()
    {
        return Values::Vectors(numbers, offsets);
    }
    Values::Lists(cells().map(Cell::text).collect(), offsets)
}

/// Each row of lists of records, of maps and the like, which make no columns.
fn json(array: &dyn Array) -> Vec<Value> {
    let rows = 0..array.len();
    let mut values: Vec<Value> = if let Some((items, offsets)) = list_items(array) {
        let items = json(items);
        rows.map(|row| items[offsets[row]..offsets[row + 1]].into()).collect()
    } else if let Some(records) = array.as_any().downcast_ref::<StructArray>() {
        let mut objects = vec![serde_json::Map::new(); array.len()];
        for (field, values) in records.fields().iter().zip(records.values()) {
            for (object, value) in objects.iter_mut().zip(json(values.as_ref())) {
                object.insert(field.name.to_string(), value);
            }
        }
        objects.into_iter().map(Value::Object).collect()
    } else {
        let cells = column(array);
        let value = |row| match cells.get(row) {
            Cell::Number(number) => number.into(),
            Cell::Integer(number) => number.into(),
            cell => cell.text().into(),
        };
        rows.map(value).collect()
    };
    for (row, value) in values.iter_mut().enumerate() {
        if array.is_null(row) {
            *value = Value::Null;
        }
    }
    values
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn uuid(bytes: &[u8]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&bytes[group])).join("-")
}

/// A time of day, from milliseconds.
fn clock(time: i32) -> String {
    let seconds = time / 1000;
    let whole = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if time % 1000 == 0 { whole } else { format!("{whole}.{:03}", time % 1000) }
}

/// Dates, times and whatever else there is, as Arrow shows them.
fn displayed(array: &dyn Array) -> Texts {
    let display = get_value_display(array, "");
    let text = |row| {
        let mut text = String::new();
        if array.is_valid(row) {
            // Writing to a String cannot fail.
            _ = display(&mut text, row);
        }
        text
    };
    (0..array.len()).map(text).collect()
}
