//! The rows of the result tables, and their means over the folds.

use demur_data::{Frame, Statistic, Values};
use demur_files::Publication;

use crate::Error;

/// The files that every run may write at the top of its folder.
pub(crate) const FILES: [&str; 8] = [
    "summary.csv",
    "folds.csv",
    "abstention-sizes.csv",
    "calibration.csv",
    "credal.csv",
    "credal-folds.csv",
    "run.json",
    "report.html",
];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell<'a> {
    Text(&'a str),
    Count(Option<usize>),
    Number(Option<f64>),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl From<usize> for Cell<'_> {
    fn from(count: usize) -> Self {
        Self::Count(Some(count))
    }
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Some(number).into()
    }
}

/// A mean over no rows is NaN, and an empty cell.
impl From<Option<f64>> for Cell<'_> {
    fn from(number: Option<f64>) -> Self {
        Self::Number(number.filter(|number| !number.is_nan()))
    }
}

/// Some of a row's cells, with their columns' names.
pub(crate) type Cells<'a> = [(&'static str, Cell<'a>)];

/// A table that grows by rows, all of which have the first row's columns.
#[derive(Default)]
pub(crate) struct Table {
    columns: Vec<(&'static str, Values)>,
}

impl Table {
    pub(crate) fn push(&mut self, parts: &[&Cells]) {
        for (at, &(name, cell)) in parts.iter().copied().flatten().enumerate() {
            if at == self.columns.len() {
                let empty = match cell {
                    Cell::Text(_) => Values::Text(Vec::new()),
                    Cell::Count(_) => Values::Integer(Vec::new()),
                    Cell::Number(_) => Values::Float(Vec::new()),
                };
                self.columns.push((name, empty));
            }
            // A cell of another type would leave its column short, which `Frame::new` refuses.
            match (&mut self.columns[at].1, cell) {
                (Values::Text(column), Cell::Text(text)) => column.push(Some(text.to_owned())),
                (Values::Integer(column), Cell::Count(count)) => column.push(count.map(|count| count as i64)),
                (Values::Float(column), Cell::Number(number)) => column.push(number),
                _ => {}
            }
        }
    }

    /// Publishes the table, unless it has no rows.
    pub(crate) fn publish(self, name: &str, publication: &mut Publication) -> Result<Frame, Error> {
        if self.columns.is_empty() {
            return Ok(Frame::default());
        }
        let frame = Frame::new(self.columns)?;
        publication.add(name, &frame.to_csv()?)?;
        Ok(frame)
    }

    /// Publishes a table with a row for each fold, and the table of its means, which it returns. The columns
    /// before `repeat` name a setting, and those after `test_rows` are averaged.
    pub(crate) fn publish_with_means(
        self,
        [folds, means]: [&str; 2],
        publication: &mut Publication,
    ) -> Result<Frame, Error> {
        let names: Vec<&str> = self.columns.iter().map(|&(name, _)| name).collect();
        let frame = self.publish(folds, publication)?;
        if names.is_empty() {
            return Ok(frame);
        }
        let keys: Vec<_> = names.iter().copied().take_while(|&name| name != "repeat").collect();
        let mut statistics = Vec::new();
        for &name in names.iter().skip_while(|&&name| name != "test_rows").skip(1) {
            statistics.push((name, Statistic::Mean, name));
            if name == "generalised_loss" {
                statistics.push((name, Statistic::Sd, "sd"));
            }
        }
        let summary = frame.group_by(&keys, &statistics)?;
        publication.add(means, &summary.to_csv()?)?;
        Ok(summary)
    }
}
