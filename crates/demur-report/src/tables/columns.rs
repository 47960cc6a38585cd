//! Declares a table's columns once, for reading, writing, averaging and JSON.

use super::row::{Cell, Cells, Row};
use crate::Error;

/// One column, or a group of them. Every value of a type has the same cells in the same order.
pub trait Columns: Sized {
    /// Reads the column of this name. Those of a group have names of their own.
    fn read(row: &Row<'_>, name: &str) -> Result<Self, Error>;

    fn add_cells<'a>(&'a self, name: &'static str, cells: &mut Cells<'a>);

    /// The cells of a group.
    fn cells(&self) -> Cells<'_> {
        let mut cells = Vec::new();
        self.add_cells("", &mut cells);
        cells
    }
}

/// The type of a result table's rows.
pub trait Table: Columns {
    /// The table's name in a run's folder.
    const FILE: &'static str;

    /// Reads a row, and checks that it has the cells that its use needs.
    fn parse(row: &Row<'_>) -> Result<Self, Error>;
}

/// Makes each type a single column, with the function that reads it and its cell.
macro_rules! single_column {
    ($($type:ty: $read:expr, |$value:ident| $cell:expr;)*) => {$(
        impl Columns for $type {
            fn read(row: &Row<'_>, name: &str) -> Result<Self, Error> {
                $read(row, name)
            }

            fn add_cells<'a>(&'a self, name: &'static str, cells: &mut Cells<'a>) {
                let $value = self;
                cells.push((name, $cell));
            }
        }
    )*};
}
pub(crate) use single_column;

single_column! {
    String: |row: &Row<'_>, name| row.need(name, row.text(name)), |text| Cell::Text(text.into());
    usize: |row: &Row<'_>, name| row.need(name, row.count(name)?), |count| Cell::Count(Some(*count));
    Option<usize>: Row::count, |count| Cell::Count(*count);
    f64: |row: &Row<'_>, name| row.need(name, row.number(name)?), |number| Cell::Number(Some(*number));
    Option<f64>: Row::number, |number| Cell::Number(*number);
}

/// Defines a struct whose fields are columns. Each is read as its type is, or by the function after `=`. With
/// `in "FILE"` it is a table's row, and `checked by` names a function that looks at a row as a whole.
macro_rules! columns {
    ($(
        $(#[$about:meta])* $name:ident $(in $file:literal $(, checked by $check:path)?)? {
            $($(#[$attribute:meta])* $field:ident: $type:ty $(= $read:expr)?,)*
        }
    )*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$attribute])* pub $field: $type,)*
        }

        impl Columns for $name {
            fn read(row: &Row<'_>, _: &str) -> Result<Self, Error> {
                Ok(Self { $($field: columns!(@reader $($read)?)(row, stringify!($field))?,)* })
            }

            fn add_cells<'a>(&'a self, _: &'static str, cells: &mut $crate::tables::row::Cells<'a>) {
                $(self.$field.add_cells(stringify!($field), cells);)*
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.cells())
            }
        }

        $(impl $crate::tables::columns::Table for $name {
            const FILE: &'static str = $file;

            fn parse(row: &Row<'_>) -> Result<Self, Error> {
                let parsed = Self::read(row, "")?;
                $($check(&parsed, row)?;)?
                Ok(parsed)
            }
        })?
    )*};
    (@reader) => { Columns::read };
    (@reader $read:expr) => { $read };
}
pub(crate) use columns;
