//! Result tables, held in memory.

use std::path::{Path, PathBuf};

use polars::prelude::{Column, DataFrame, DataType, IdxCa, PolarsError};

use crate::error::{quote, some_of};
use crate::table::cell::Cell;
use crate::table::spelling::{self, Mark};
use crate::table::write::output::Output;
use crate::table::write::writer::Encoder;
use crate::{ColumnType, Dialect, Error, Format, Place, TableOptions, TableReader};

/// The cells of one column of a [`Frame`]. `None` is null. A `Vec` of strings, `i64` or `f64`, or of
/// options of them, converts into it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// Text.
    Text(Vec<Option<String>>),
    /// Whole numbers.
    Integer(Vec<Option<i64>>),
    /// Floating-point numbers. NaN counts as null.
    Float(Vec<Option<f64>>),
}

macro_rules! values_from {
    ($($variant:ident: $cell:ty),*) => {$(
        impl From<Vec<Option<$cell>>> for Values {
            fn from(cells: Vec<Option<$cell>>) -> Self {
                Self::$variant(cells.into_iter().map(|cell| cell.map(Into::into)).collect())
            }
        }

        impl From<Vec<$cell>> for Values {
            fn from(cells: Vec<$cell>) -> Self {
                Self::$variant(cells.into_iter().map(|cell| Some(cell.into())).collect())
            }
        }
    )*};
}
values_from!(Text: String, Text: &str, Integer: i64, Float: f64);

impl Values {
    fn of(column: &Column) -> Self {
        match (column.f64(), column.i64()) {
            (Ok(floats), _) => Self::Float(floats.to_vec()),
            (_, Ok(integers)) => Self::Integer(integers.to_vec()),
            _ => column.str().into_iter().flat_map(|texts| texts.iter()).collect::<Vec<_>>().into(),
        }
    }

    fn into_column(self, name: &str) -> Column {
        match self {
            Self::Text(cells) => Column::new(name.into(), cells),
            Self::Integer(cells) => Column::new(name.into(), cells),
            Self::Float(mut cells) => {
                for cell in &mut cells {
                    if cell.is_some_and(f64::is_nan) {
                        *cell = None;
                    }
                }
                Column::new(name.into(), cells)
            }
        }
    }

    /// The narrowest type that holds all of `cells`.
    fn from_cells(cells: &[Cell<'_>]) -> Self {
        let integer = |cell: &Cell<'_>| match cell {
            Cell::Integer(number) => Some(Some(*number)),
            _ => matches!(cell, Cell::Missing).then_some(None),
        };
        let float = |cell: &Cell<'_>| match cell {
            Cell::Missing | Cell::Integer(_) | Cell::Number(_) => cell.number().ok(),
            _ => None,
        };
        let text = |cell: &Cell<'_>| match *cell {
            // `NA` may be a name, but an empty cell without quotes is how a null is written.
            Cell::Missing | Cell::Written { text: "", quoted: false, .. } => None,
            cell => Some(cell.text().into_owned()),
        };
        let integers = cells.iter().map(integer).collect::<Option<Vec<_>>>().map(Self::from);
        let numbers =
            integers.or_else(|| cells.iter().map(float).collect::<Option<Vec<_>>>().map(Self::from));
        numbers.unwrap_or_else(|| Self::Text(cells.iter().map(text).collect()))
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        let cell = match self {
            Self::Text(cells) => cells[row].as_deref().map(Cell::Text),
            Self::Integer(cells) => cells[row].map(Cell::Integer),
            Self::Float(cells) => cells[row].map(Cell::Number),
        };
        cell.unwrap_or(Cell::Missing)
    }
}

/// What [`Frame::group_by`] makes of a column within each group. Nulls are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statistic {
    /// The mean, or null if there are no values. The mean of equal values is exactly that value.
    Mean,
    /// The sample standard deviation, with n − 1, or null if there are fewer than two values.
    Sd,
    /// The number of values.
    Count,
}

impl Statistic {
    fn of(self, values: &[f64]) -> f64 {
        let (count, first) = (values.len() as f64, values.first().copied().unwrap_or(f64::NAN));
        let mean = if values.iter().all(|&value| value == first) {
            first
        } else {
            values.iter().sum::<f64>() / count
        };
        match self {
            Self::Mean => mean,
            Self::Sd if values.len() < 2 => f64::NAN,
            Self::Sd => {
                (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
            }
            Self::Count => count,
        }
    }
}

/// A table of results with named, typed columns. For one that may not fit in memory, use
/// [`TableWriter`](crate::TableWriter).
///
/// ```
/// use demur_data::{Frame, Statistic};
///
/// let folds = Frame::new([("learner", vec!["a", "b", "a"].into()), ("loss", vec![1.0, 5.0, 2.0].into())])?;
/// let summary = folds.group_by(&["learner"], &[("loss", Statistic::Mean, "loss")])?;
/// assert_eq!(summary.to_csv()?, b"learner,loss\na,1.5\nb,5\n");
/// # Ok::<(), demur_data::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Frame {
    table: DataFrame,
    /// The file that it was read from, for messages.
    origin: Option<PathBuf>,
}

impl Frame {
    /// A table of these columns, which need distinct names and equal lengths.
    pub fn new<S: AsRef<str>>(columns: impl IntoIterator<Item = (S, Values)>) -> Result<Self, Error> {
        Self::of(columns.into_iter().map(|(name, values)| values.into_column(name.as_ref())).collect())
    }

    fn of(columns: Vec<Column>) -> Result<Self, Error> {
        Ok(Self { table: DataFrame::new_infer_height(columns).map_err(invalid)?, origin: None })
    }

    /// Reads a table of any format. The columns of a CSV file are kept as text, so that a name such as `007`
    /// survives; [`numbers`](Self::numbers) parses them.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut reader = TableReader::open(path, &TableOptions::default())?;
        let batches: Vec<_> =
            std::iter::from_fn(|| reader.next_batch().transpose()).collect::<Result<_, _>>()?;
        let columns = reader.names().iter().enumerate().map(|(column, name)| {
            let cells =
                batches.iter().flat_map(|batch| (0..batch.rows()).map(move |row| batch.cell(row, column)));
            (name, Values::from_cells(&cells.collect::<Vec<_>>()))
        });
        Ok(Self { origin: Some(reader.path().to_owned()), ..Self::new(columns)? })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.table.height()
    }

    /// The columns' names, in order.
    pub fn names(&self) -> Vec<&str> {
        self.table.columns().iter().map(|column| column.name().as_str()).collect()
    }

    /// Whether there is a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.names().contains(&name)
    }

    /// A copy of a column, in its own type.
    pub fn values(&self, name: &str) -> Result<Values, Error> {
        self.column(name).map(Values::of)
    }

    /// A column as text. A null is empty.
    pub fn texts(&self, name: &str) -> Result<Vec<String>, Error> {
        let values = self.values(name)?;
        Ok((0..self.rows()).map(|row| values.cell(row).text().into_owned()).collect())
    }

    /// A column as numbers. A null is NaN, and text must spell a number.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, Error> {
        let values = self.values(name)?;
        let cells = || (0..self.rows()).map(|row| values.cell(row));
        // A spreadsheet may have saved the file again, with decimal commas.
        let shown = cells()
            .find_map(|cell| if let Cell::Text(text) = cell { spelling::evident_mark(text) } else { None });
        let mark = shown.map_or(Mark::LikelyPoint, Mark::Known);
        let number = |(cell, row): (Cell<'_>, u64)| {
            let number =
                if let Cell::Text(text) = cell { spelling::number(text, mark) } else { cell.number() };
            number.map_err(|_| {
                let message = format!("{} is not a number; correct it", quote(&cell.text()));
                Place { row: Some(row), ..self.place() }.column(name).error(message)
            })
        };
        cells().zip(1..).map(number).collect()
    }

    /// One row for each distinct combination of `keys`, in the order in which they first appear. It has
    /// the keys, and then a column for each `(column, statistic, new name)`.
    pub fn group_by(&self, keys: &[&str], statistics: &[(&str, Statistic, &str)]) -> Result<Self, Error> {
        let keys: Vec<_> = keys.iter().map(|key| self.column(key).cloned()).collect::<Result<_, _>>()?;
        let grouped = self.table.group_by_with_series(keys.clone(), false, true).map_err(invalid)?;
        let groups = grouped.get_groups().as_ref().clone().into_idx();
        let firsts = IdxCa::from_vec("".into(), groups.first().to_vec());
        let mut columns: Vec<_> =
            keys.iter().map(|key| key.take(&firsts)).collect::<Result<_, _>>().map_err(invalid)?;
        for &(column, statistic, name) in statistics {
            // Summed here, in the order of the rows, since polars does not promise an order.
            let numbers = self.numbers(column)?;
            let results = groups.all().iter().map(|rows| {
                let values = rows.iter().map(|&row| numbers[row as usize]).filter(|value| !value.is_nan());
                statistic.of(&values.collect::<Vec<_>>())
            });
            let values = match statistic {
                Statistic::Count => Values::from(results.map(|count| count as i64).collect::<Vec<_>>()),
                _ => Values::from(results.collect::<Vec<_>>()),
            };
            columns.push(values.into_column(name));
        }
        Self::of(columns)
    }

    /// The table as a CSV file's bytes.
    pub fn to_csv(&self) -> Result<Vec<u8>, Error> {
        self.encode(Format::Csv)
    }

    /// Writes the table atomically, in the format that a [`TableWriter`](crate::TableWriter) would choose.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let bytes = self.encode(Format::to_write(&path).unwrap_or(Format::Csv))?;
        let mut output = Output::create(path.as_ref())?;
        output.write(&bytes)?;
        output.commit()
    }

    fn encode(&self, format: Format) -> Result<Vec<u8>, Error> {
        let columns = self.table.columns();
        let types = columns.iter().map(|column| match column.dtype() {
            DataType::Float64 => ColumnType::Float,
            DataType::Int64 => ColumnType::Integer,
            _ => ColumnType::Text,
        });
        let mut encoder = Encoder::new(format, self.names().into_iter().zip(types), Dialect::default())?;
        let (columns, mut rows) = (columns.iter().map(Values::of).collect::<Vec<_>>(), encoder.rows());
        for cell in (0..self.rows()).flat_map(|row| columns.iter().map(move |column| column.cell(row))) {
            match cell {
                Cell::Text(text) => rows.text(text),
                Cell::Integer(number) => rows.integer(number),
                Cell::Number(number) => rows.float(number),
                _ => rows.null(),
            }
        }
        Ok([encoder.encode(rows)?, encoder.finish()?].concat())
    }

    fn column(&self, name: &str) -> Result<&Column, Error> {
        self.table.column(name).map_err(|_| {
            let names = some_of(&self.names());
            self.place().error(format_args!("there is no column {}; its columns are {names}", quote(name)))
        })
    }

    fn place(&self) -> Place {
        Place::file(self.origin.as_deref().unwrap_or(Path::new("the table")))
    }
}

fn invalid(error: PolarsError) -> Error {
    Error::Invalid(format!("these columns make no table: {error}"))
}
