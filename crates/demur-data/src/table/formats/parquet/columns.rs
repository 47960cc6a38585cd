//! From Arrow arrays of any type to the few kinds of column that demur tells apart.

use polars_arrow::array::{
    Array, BinaryViewArray, BooleanArray, FixedSizeListArray, ListArray, PrimitiveArray, Utf8ViewArray,
    get_value_display,
};
use polars_arrow::datatypes::{ArrowDataType as Type, Field};
use polars_arrow::types::NativeType;

use crate::Texts;
use crate::table::cells::{Column, Values};
use crate::table::schema::Content;

pub(super) fn content(kind: &Type) -> Content {
    use Type::*;
    match kind {
        Null | Boolean | Float16 | Float32 | Float64 | Decimal(..) | Int8 | Int16 | Int32 | Int64 | UInt8
        | UInt16 | UInt32 | UInt64 => Content::Numbers { only_labels: false },
        Utf8View | BinaryView => Content::Words { only_labels: false },
        LargeList(_) | FixedSizeList(..) => Content::Lists,
        _ => Content::Identifiers,
    }
}

/// The field with dictionaries, which is how pandas saves categories, replaced by their values.
pub(super) fn plain(field: &Field) -> Field {
    let dtype = match field.dtype.to_storage() {
        Type::Dictionary(_, values, _) => (**values).clone(),
        Type::LargeList(item) => Type::LargeList(Box::new(plain(item))),
        other => other.clone(),
    };
    Field::new(field.name.clone(), dtype, field.is_nullable)
}

pub(super) fn column(array: &dyn Array) -> Column {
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
        Type::Decimal(_, scale) if *scale > 0 => {
            let unit = 10_f64.powi(*scale as i32);
            Values::Floats(numbers::<i128>(array)?.iter().map(|&value| value as f64 / unit).collect())
        }
        Type::Decimal(..) => integers::<i128>(array)?,
        Type::Int8 => integers::<i8>(array)?,
        Type::Int16 => integers::<i16>(array)?,
        Type::Int32 => integers::<i32>(array)?,
        Type::Int64 => integers::<i64>(array)?,
        Type::UInt8 => integers::<u8>(array)?,
        Type::UInt16 => integers::<u16>(array)?,
        Type::UInt32 => integers::<u32>(array)?,
        Type::UInt64 => integers::<u64>(array)?,
        Type::Float16 => {
            let halves = numbers::<polars::prelude::pf16>(array)?;
            Values::Floats(halves.iter().map(|&value| f32::from(value).into()).collect())
        }
        Type::Boolean => {
            Values::Integers(any.downcast_ref::<BooleanArray>()?.values_iter().map(i64::from).collect())
        }
        Type::Utf8View => Values::Texts(any.downcast_ref::<Utf8ViewArray>()?.values_iter().collect()),
        Type::BinaryView => {
            let bytes = any.downcast_ref::<BinaryViewArray>()?.values_iter();
            Values::Texts(bytes.map(String::from_utf8_lossy).collect())
        }
        Type::LargeList(_) => {
            let lists = any.downcast_ref::<ListArray<i64>>()?;
            let offsets = lists.offsets().iter().map(|&offset| offset as usize).collect();
            Values::Lists(items(lists.values().as_ref()), offsets)
        }
        Type::FixedSizeList(_, size) => {
            let offsets = (0..=array.len()).map(|row| row * size).collect();
            Values::Lists(items(any.downcast_ref::<FixedSizeListArray>()?.values().as_ref()), offsets)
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

fn items(array: &dyn Array) -> Texts {
    let column = column(array);
    (0..array.len()).map(|row| column.get(row).text()).collect()
}

/// Dates, times and whatever else there is, as Arrow shows them.
fn displayed(array: &dyn Array) -> Texts {
    let display = get_value_display(array, "");
    let text = |row| {
        let mut text = String::new();
        // Writing to a String cannot fail.
        _ = array.is_valid(row).then(|| display(&mut text, row));
        text
    };
    (0..array.len()).map(text).collect()
}
