//! From a field's stored columns to its cells.
//!
//! A stored column has an entry for each value, null and empty list. Its definition level tells how many of the
//! optional fields and lists around the value are there, and its repetition level which list the entry continues.

use std::mem::take;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use serde_json::Value;

use super::Fault;
use super::fields::{Field, Shape};
use super::values::{Kind, read_int96};
use crate::limits::MAX_COLUMNS;
use crate::table::cell::Cell;
use crate::table::cells::{Column, Values};
use crate::{Texts, memory};

/// Some rows of a stored column.
#[derive(Default)]
struct Leaf {
    definitions: Vec<i16>,
    /// Empty outside of lists.
    repetitions: Vec<i16>,
    /// Without the nulls.
    values: Values,
    has_nulls: bool,
}

/// Which entries start a cell: those of an item of a list that is `depth` lists deep and has items from `level`.
/// The default is the rows.
#[derive(Clone, Copy, Default)]
struct Within {
    depth: i16,
    level: i16,
}

impl Within {
    fn items_of(self, list: &Field) -> Self {
        Self { depth: self.depth + 1, level: list.level + 1 }
    }

    fn starts(self, (definition, repetition): (i16, i16)) -> bool {
        definition >= self.level && repetition <= self.depth
    }
}

/// The next rows of a field, from a reader for each of its stored columns. If they are the last, none may follow.
pub(super) fn read(
    field: &Field,
    readers: &mut [ColumnReader],
    rows: usize,
    are_last: bool,
) -> Result<Column, Fault> {
    let mut leaves = Vec::with_capacity(readers.len());
    for (reader, position) in readers.iter_mut().zip(field.leaves.clone()) {
        let mut leaf = Leaf::default();
        leaf.decode(reader, field.kind(position), rows + usize::from(are_last))?;
        let starts = match &leaf.repetitions[..] {
            [] => leaf.definitions.len(),
            levels => levels.iter().filter(|&&level| level == 0).count(),
        };
        if starts != rows {
            return Err("it differs in length from the others".into());
        }
        leaves.push(leaf);
    }
    column(field, &mut leaves, Within::default())
}

impl Leaf {
    fn decode(&mut self, reader: &mut ColumnReader, kind: Kind, rows: usize) -> Result<(), Fault> {
        use ColumnReader::*;
        self.values = match reader {
            BoolColumnReader(reader) => {
                Values::Integers(self.stored(reader, rows)?.into_iter().map(i64::from).collect())
            }
            Int32ColumnReader(reader) => kind.read_i32(self.stored(reader, rows)?),
            Int64ColumnReader(reader) => kind.read_i64(self.stored(reader, rows)?),
            Int96ColumnReader(reader) => read_int96(self.stored(reader, rows)?, kind),
            FloatColumnReader(reader) => {
                Values::Floats(self.stored(reader, rows)?.into_iter().map(f64::from).collect())
            }
            DoubleColumnReader(reader) => Values::Floats(self.stored(reader, rows)?),
            ByteArrayColumnReader(reader) => {
                kind.read_bytes(self.stored(reader, rows)?.iter().map(|value| value.data()))?
            }
            FixedLenByteArrayColumnReader(reader) => {
                kind.read_bytes(self.stored(reader, rows)?.iter().map(|value| value.data()))?
            }
        };
        Ok(())
    }

    /// Reads the levels of at most this many rows, and gives their values.
    fn stored<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
    ) -> Result<Vec<T::T>, Fault> {
        let mut values = Vec::with_capacity(rows);
        self.definitions.reserve(rows);
        let (_, _, entries) = reader.read_records(
            rows,
            Some(&mut self.definitions),
            Some(&mut self.repetitions),
            &mut values,
        )?;
        // A column that cannot be null stores no levels.
        self.definitions.resize(entries, 0);
        self.has_nulls = values.len() < entries;
        Ok(values)
    }

    /// Each entry's definition and repetition level.
    fn entries(&self) -> impl Iterator<Item = (i16, i16)> {
        let repetition = |entry| self.repetitions.get(entry).copied().unwrap_or(0);
        self.definitions.iter().enumerate().map(move |(entry, &level)| (level, repetition(entry)))
    }

    /// For each cell of a field above this column, whether it is not null.
    fn validity(&self, field: &Field, within: Within) -> Vec<bool> {
        if self.repetitions.is_empty() {
            return self.definitions.iter().map(|&level| level >= field.level).collect();
        }
        self.entries().filter(|&entry| within.starts(entry)).map(|(level, _)| level >= field.level).collect()
    }

    /// For a list above this column, where the items of each cell start and those of the last one end.
    fn offsets(&self, list: &Field, within: Within) -> Vec<usize> {
        let (mut offsets, mut items) = (Vec::new(), 0);
        for entry in self.entries() {
            if within.starts(entry) {
                offsets.push(items);
            }
            items += usize::from(within.items_of(list).starts(entry));
        }
        offsets.push(items);
        offsets
    }
}

/// The cells of a field, of which `leaves` are the stored columns.
fn column(field: &Field, leaves: &mut [Leaf], within: Within) -> Result<Column, Fault> {
    let mut valid = if leaves[0].has_nulls { leaves[0].validity(field, within) } else { Vec::new() };
    if !valid.contains(&false) {
        valid.clear();
    }
    let values = match &field.shape {
        Shape::Leaf(_) => with_nulls(take(&mut leaves[0].values), &valid),
        Shape::List(item) if matches!(item.shape, Shape::Leaf(_)) => {
            let offsets = leaves[0].offsets(field, within);
            lists(column(item, leaves, within.items_of(field))?, item.is_number(), offsets)
        }
        Shape::Record(fields) if field.is_spark_vector() => {
            let rows = leaves[0].validity(field, within).len();
            let mut part = |at: usize| column(&fields[at], below(field, &fields[at], leaves), within);
            spark_vectors([part(1)?, part(2)?, part(3)?], rows)?
        }
        _ => Values::Texts(json(field, leaves, within)?),
    };
    Ok(Column { values, valid })
}

/// Of a record's stored columns, those of one field.
fn below<'a>(record: &Field, field: &Field, leaves: &'a mut [Leaf]) -> &'a mut [Leaf] {
    &mut leaves[field.leaves.start - record.leaves.start..][..field.leaves.len()]
}

/// The values with a placeholder for each null.
fn with_nulls(values: Values, valid: &[bool]) -> Values {
    /// A null takes the next value without using it up, since a branch on it could not be predicted.
    fn spread<T: Copy + Default>(values: &[T], valid: &[bool]) -> Vec<T> {
        let mut next = 0;
        let value = |&valid: &bool| {
            let value = values.get(next).copied().unwrap_or_default();
            next += usize::from(valid);
            value
        };
        valid.iter().map(value).collect()
    }
    match values {
        _ if valid.is_empty() => values,
        Values::Floats(values) => Values::Floats(spread(&values, valid)),
        Values::Integers(values) => Values::Integers(spread(&values, valid)),
        Values::Texts(texts) => {
            let mut texts = texts.iter();
            Values::Texts(
                valid.iter().map(|&valid| if valid { texts.next() } else { None }.unwrap_or("")).collect(),
            )
        }
        other => other,
    }
}

fn lists(items: Column, are_numbers: bool, offsets: Vec<usize>) -> Values {
    let items = match items {
        Column { values: Values::Floats(numbers), valid } if valid.is_empty() => {
            return Values::Vectors(numbers, offsets);
        }
        Column { values: Values::Texts(texts), valid } if valid.is_empty() && !are_numbers => {
            return Values::Lists(texts, offsets);
        }
        other => other,
    };
    let cells = || (0..offsets[offsets.len() - 1]).map(|item| items.get(item));
    // A huge whole number names a label, and would lose its last digits as a float.
    let number = |cell: Cell<'_>| match cell {
        Cell::Integer(whole) if whole.unsigned_abs() >= 10_u64.pow(15) => None,
        Cell::Text(digits) if digits.len() > 15 && !digits.contains('.') => None,
        _ => cell.number().ok(),
    };
    if are_numbers && let Some(numbers) = cells().map(number).collect() {
        return Values::Vectors(numbers, offsets);
    }
    Values::Lists(cells().map(Cell::text).collect(), offsets)
}

fn spark_vectors([sizes, indices, values]: [Column; 3], rows: usize) -> Result<Values, Fault> {
    let (mut all, mut offsets) = (Vec::new(), vec![0]);
    for row in 0..rows {
        match (sizes.get(row), indices.get(row), values.get(row)) {
            (Cell::Integer(size), Cell::Vector(indices), Cell::Vector(values)) => {
                let too_long =
                    || format!("a vector has the size {size}, and the limit is {MAX_COLUMNS} columns");
                let size =
                    usize::try_from(size).ok().filter(|&size| size <= MAX_COLUMNS).ok_or_else(too_long)?;
                let start = all.len();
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

/// Each cell as JSON, for lists of records, maps and the like, which make no columns.
fn json(field: &Field, leaves: &mut [Leaf], within: Within) -> Result<Texts, Fault> {
    let valid = leaves[0].validity(field, within);
    let cells = |text: &dyn Fn(usize) -> String| {
        Ok(valid
            .iter()
            .enumerate()
            .map(|(at, &valid)| if valid { text(at) } else { "null".into() })
            .collect())
    };
    match &field.shape {
        Shape::Leaf(_) => {
            let values = column(field, leaves, within)?;
            cells(&|at| match values.get(at) {
                Cell::Number(number) => Value::from(number).to_string(),
                Cell::Integer(number) => number.to_string(),
                cell => Value::from(cell.text()).to_string(),
            })
        }
        Shape::List(item) => {
            let offsets = leaves[0].offsets(field, within);
            let items = json(item, leaves, within.items_of(field))?;
            let own = |at: usize| (offsets[at]..offsets[at + 1]).map(|item| &items[item]);
            cells(&|at| ["[", &Vec::from_iter(own(at)).join(","), "]"].concat())
        }
        Shape::Record(fields) => {
            let mut parts = Vec::new();
            for inner in fields {
                let key = Value::from(inner.name.as_str()).to_string();
                parts.push((key, json(inner, below(field, inner, leaves), within)?));
            }
            let own = |at: usize| parts.iter().map(move |(key, values)| [key, &values[at]].join(":"));
            cells(&|at| ["{", &Vec::from_iter(own(at)).join(","), "}"].concat())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_vector_longer_than_any_table_is_refused_before_it_is_filled() {
        let read = |size| {
            let [indices, values] = [1.0, 0.5].map(|item| Values::Vectors(vec![item], vec![0, 1]));
            let columns = [Values::Integers(vec![size]), indices, values];
            spark_vectors(columns.map(|values| Column { values, valid: Vec::new() }), 1)
        };
        assert!(matches!(read(3), Ok(Values::Vectors(all, _)) if all == [0.0, 0.5, 0.0]));
        for size in [-1, MAX_COLUMNS as i64 + 1] {
            assert!(read(size).is_err_and(|fault| fault.to_string().contains("the limit is")));
        }
    }
}
