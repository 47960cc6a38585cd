//! Declares a table's columns once, for its writer and its reader.

use std::path::Path;

use demur_data::{Frame, Values};

use crate::tables::Error;
use crate::tables::sheet::{Row, Sheet};

/// Columns that a table has only if a row uses them, so that a run without these options keeps its layout.
const ONLY_IF_USED: [&str; 2] = ["train_share", "open_cost"];

/// The type of a result table's rows.
pub trait Table: Group {
    /// The table's name in a run's folder.
    const FILE: &'static str;

    /// Reads a row, and checks that it has the cells that its use needs.
    #[doc(hidden)]
    fn parse(row: &Row<'_>) -> Result<Self, Error> {
        Self::read(row)
    }
}

/// Reads a result table. Columns are found by name, and a fault names the file, the row and the column.
pub fn read<T: Table>(path: impl AsRef<Path>) -> Result<Vec<T>, Error> {
    Sheet::read(path)?.rows().map(|row| T::parse(&row)).collect()
}

/// The rows as a table. Without rows, it has no columns either.
pub fn to_frame<T: Table>(rows: &[T]) -> Result<Frame, demur_data::Error> {
    let mut writer = Writer::default();
    for row in rows {
        writer.next = 0;
        row.write("", &mut writer);
    }
    writer.columns.retain(|(name, values)| match values {
        Values::Float(cells) if ONLY_IF_USED.contains(name) => cells.iter().any(Option::is_some),
        _ => true,
    });
    if writer.columns.is_empty() { Ok(Frame::default()) } else { Frame::new(writer.columns) }
}

// Public, as `Table` needs them to be, but out of other crates' reach.
pub(crate) use self::sealed::{Cells, Group, Writer};

mod sealed {
    use super::{Error, Row, Values};

    /// One cell, or a group of them.
    pub trait Cells {
        /// Adds the value to the current row. A group's cells have names of their own.
        fn write(&self, name: &'static str, writer: &mut Writer);
    }

    /// A struct of columns.
    pub trait Group: Cells + Sized {
        /// Reads each of its columns from the row.
        fn read(row: &Row<'_>) -> Result<Self, Error>;
    }

    /// Columns that grow by rows. Every row is of one type, so it has the same cells in the same order.
    #[derive(Default)]
    pub struct Writer {
        pub(super) columns: Vec<(&'static str, Values)>,
        pub(super) next: usize,
    }
}

impl Writer {
    fn column(&mut self, name: &'static str, empty: Values) -> &mut Values {
        if self.next == self.columns.len() {
            self.columns.push((name, empty));
        }
        self.next += 1;
        &mut self.columns[self.next - 1].1
    }

    pub(crate) fn text(&mut self, name: &'static str, text: String) {
        if let Values::Text(cells) = self.column(name, Values::Text(Vec::new())) {
            cells.push(Some(text));
        }
    }
}

impl Cells for String {
    fn write(&self, name: &'static str, writer: &mut Writer) {
        writer.text(name, self.clone());
    }
}

impl Cells for Option<f64> {
    fn write(&self, name: &'static str, writer: &mut Writer) {
        if let Values::Float(cells) = writer.column(name, Values::Float(Vec::new())) {
            cells.push(*self);
        }
    }
}

impl Cells for f64 {
    fn write(&self, name: &'static str, writer: &mut Writer) {
        Some(*self).write(name, writer);
    }
}

impl Cells for Option<usize> {
    fn write(&self, name: &'static str, writer: &mut Writer) {
        if let Values::Integer(cells) = writer.column(name, Values::Integer(Vec::new())) {
            cells.push(self.map(|count| count as i64));
        }
    }
}

impl Cells for usize {
    fn write(&self, name: &'static str, writer: &mut Writer) {
        Some(*self).write(name, writer);
    }
}

/// The reader of a field that is a group of columns.
pub(crate) fn group<T: Group>(row: &Row<'_>, _field: &str) -> Result<T, Error> {
    T::read(row)
}

/// Defines a struct whose fields are columns, each as `name: Type = the function that reads it`.
macro_rules! columns {
    ($(#[$about:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty = $read:expr,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$attribute])* pub $field: $type,)*
        }

        impl $crate::tables::columns::Cells for $name {
            fn write(&self, _: &'static str, writer: &mut $crate::tables::columns::Writer) {
                $($crate::tables::columns::Cells::write(&self.$field, stringify!($field), writer);)*
            }
        }

        impl $crate::tables::columns::Group for $name {
            fn read(row: &$crate::tables::sheet::Row<'_>) -> Result<Self, $crate::tables::Error> {
                Ok(Self { $($field: $read(row, stringify!($field))?,)* })
            }
        }
    };
}
pub(crate) use columns;
