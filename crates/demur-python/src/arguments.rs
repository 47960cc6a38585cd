//! Keyword arguments, each read into its type, with errors that name it.

use std::fmt::Display;
use std::str::FromStr;

use demur::{Outputs, ReadOptions, ReviewSheet, Scale};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;

use crate::errors::wrong_argument;

/// A dict in which `None` stands for the default.
#[derive(FromPyObject)]
pub(crate) struct Arguments<'py>(Bound<'py, PyDict>);

impl Arguments<'_> {
    pub(crate) fn get<T: DeserializeOwned>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else { return Ok(None) };
        let wrong = |error| wrong_argument(format!("`{name}` cannot be {value:?}: {error}"));
        pythonize::depythonize(&value).map(Some).map_err(wrong)
    }

    /// An argument that is given as text, as on the command line.
    pub(crate) fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> PyResult<Option<T>> {
        let parse = |text: String| text.parse().map_err(|error| wrong_argument(format!("`{name}`: {error}")));
        self.get(name)?.map(parse).transpose()
    }

    pub(crate) fn read_options(&self) -> PyResult<ReadOptions> {
        let mut options = ReadOptions::default();
        let data = &mut options.data;
        data.labels = self.get("labels")?;
        data.id = self.get("id")?.unwrap_or_default();
        data.ignore = self.get("ignore")?.unwrap_or_default();
        data.nominal = self.get("nominal")?.unwrap_or_default();
        data.label_values = self.get("label_values")?;
        data.list_separator = self.get("list_separator")?;
        data.delimiter = self.get("delimiter")?;
        data.decimal = self.get("decimal")?;
        data.header_line = self.get("header_line")?;
        data.encoding = self.get("encoding")?;
        data.sheet = self.get("sheet")?;
        data.long = self.get("long")?;
        options.data_dir = self.get("data_dir")?;
        if self.get("logits")? == Some(true) {
            options.scale = Scale::Logits;
        }
        if let Some(mark) = self.get("abstain_as")? {
            options.abstain_as = mark;
        }
        Ok(options)
    }

    pub(crate) fn outputs(&self) -> PyResult<Outputs> {
        let mut outputs = Outputs::default();
        outputs.decisions = self.get("output")?.unwrap_or_default();
        outputs.review_queue = self.get("review_queue")?;
        if let Some(mark) = self.get("abstain_as")? {
            outputs.abstain_as = mark;
        }
        if let Some(path) = self.get::<String>("review_sheet")? {
            let mut sheet = ReviewSheet::new(path);
            sheet.audit = self.get("audit")?.unwrap_or_default();
            sheet.seed = self.get("seed")?.unwrap_or_default();
            sheet.show = self.get("show")?.unwrap_or_default();
            sheet.show_from = self.get("show_from")?;
            outputs.review_sheet = Some(sheet);
        }
        Ok(outputs)
    }
}
