//! Declares a table's columns once, for reading, writing, averaging and JSON.

use super::row::{Cell, Cells, Row};
use crate::Error;

/// One column, or a group of them. Every value of a type has the same cells in the same order.
pub trait Columns {
    /// Adds the value's cells. Those of a group have names of their own.
    fn add_cells<'a>(&'a self, name: &'static str, cells: &mut Cells<'a>);

    /// The cells of a group.
    fn cells(&self) -> Cells<'_> {
        let mut cells = Vec::new();
        self.add_cells("", &mut cells);
        cells
    }
}

/// The type of a result table's rows.
pub trait Table: Columns + Sized {
    /// The table's name in a run's folder.
    const FILE: &'static str;

    /// Reads a row, and checks that it has the cells that its use needs.
    fn parse(row: &Row<'_>) -> Result<Self, Error>;
}

/// Makes each type a single column.
macro_rules! single_column {
    ($($type:ty: |$value:ident| $cell:expr;)*) => {$(
        impl Columns for $type {
            fn add_cells<'a>(&'a self, name: &'static str, cells: &mut Cells<'a>) {
                let $value = self;
                cells.push((name, $cell));
            }
        }
    )*};
}
pub(crate) use single_column;

single_column! {
    String: |text| Cell::Text(text.into());
    usize: |count| Cell::Count(Some(*count));
    Option<usize>: |count| Cell::Count(*count);
    f64: |number| Cell::Number(Some(*number));
    Option<f64>: |number| Cell::Number(*number);
}

/// Defines a struct whose fields are columns, each as `name: Type = the function that reads it`. With `in "FILE"`
/// it is a table's row, and `checked by` names a function that looks at a row as a whole.
macro_rules! columns {
    (
        $(#[$about:meta])* $name:ident $(in $file:literal $(, checked by $check:path)?)? {
            $($(#[$attribute:meta])* $field:ident: $type:ty = $read:expr,)*
        }
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$attribute])* pub $field: $type,)*
        }

        const _: () = {
            use $crate::tables::columns::Columns;
            use $crate::tables::row::{Cells, Row};

            impl $name {
                pub(crate) fn read(row: &Row<'_>, _field: &str) -> Result<Self, $crate::Error> {
                    Ok(Self { $($field: $read(row, stringify!($field))?,)* })
                }
            }

            impl Columns for $name {
                fn add_cells<'a>(&'a self, _: &'static str, cells: &mut Cells<'a>) {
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

                fn parse(row: &Row<'_>) -> Result<Self, $crate::Error> {
                    let parsed = Self::read(row, "")?;
                    $($check(&parsed, row)?;)?
                    Ok(parsed)
                }
            })?
        };
    };
}
pub(crate) use columns;
