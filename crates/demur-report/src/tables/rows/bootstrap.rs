//! The spread of the results on a fixed split, which has no folds to show it.

use std::ops::Deref;
use std::sync::LazyLock;

use demur_decide::Bootstrap;

use super::keys::{PointKey, SettingKey};
use crate::Error;
use crate::tables::columns::{Columns, columns};
use crate::tables::names::Statistic;
use crate::tables::row::{Cells, Row, number, optional_number, text};

static SAMPLE_COLUMNS: LazyLock<Vec<String>> =
    LazyLock::new(|| (1..=Bootstrap::SAMPLES).map(|sample| format!("sample_{sample}")).collect());

columns! {
    /// One result, on the test rows and on each resample of them. A data set's rows all share their resamples.
    BootstrapRow in "bootstrap.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// The kind of result.
        statistic: Statistic = Statistic::read,
        /// The rule, with its cost if the result is a generalised loss.
        point: PointKey = PointKey::read,
        /// The effort of opening a row, for [`Statistic::Effort`].
        row_effort: Option<f64> = optional_number,
        /// The result on the test rows.
        estimate: f64 = number,
        /// The result on each resample.
        samples: Samples = Samples::read,
    }
}

/// [`Bootstrap::SAMPLES`] values. In a table, these are the columns `sample_1` onwards.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    fn read(row: &Row<'_>, _field: &str) -> Result<Self, Error> {
        SAMPLE_COLUMNS.iter().map(|name| number(row, name)).collect::<Result<_, _>>().map(Self)
    }
}

impl Deref for Samples {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl Columns for Samples {
    fn add_cells<'a>(&'a self, _: &'static str, cells: &mut Cells<'a>) {
        for (sample, name) in self.iter().zip(SAMPLE_COLUMNS.iter()) {
            sample.add_cells(name, cells);
        }
    }
}
