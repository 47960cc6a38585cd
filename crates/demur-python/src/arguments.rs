//! Keyword arguments, each read into its type, with errors that name it.

use std::cell::RefCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use demur::{Outputs, ReadOptions, ReviewSheet, Scale, demur_core};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;

use crate::errors::wrong_argument;
use crate::tables::Given;

/// A dict in which `None` stands for the default.
pub(crate) struct Arguments<'py> {
    given: Bound<'py, PyDict>,
    /// The names that were asked for. Any other is a slip.
    known: RefCell<Vec<&'static str>>,
}

impl<'py> FromPyObject<'_, 'py> for Arguments<'py> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self { given: given.cast::<PyDict>()?.to_owned(), known: RefCell::default() })
    }
}

impl<'py> Arguments<'py> {
    pub(crate) fn py(&self) -> Python<'py> {
        self.given.py()
    }

    fn object(&self, name: &'static str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.known.borrow_mut().push(name);
        Ok(self.given.get_item(name)?.filter(|value| !value.is_none()))
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, name: &'static str) -> PyResult<Option<T>> {
        let Some(value) = self.object(name)? else { return Ok(None) };
        let wrong = |error| wrong_argument(format!("`{name}` cannot be {value:?}: {error}"));
        pythonize::depythonize(&value).map(Some).map_err(wrong)
    }

    /// An argument that is given as text, as on the command line.
    pub(crate) fn parse<T: FromStr<Err: Display>>(&self, name: &'static str) -> PyResult<Option<T>> {
        let parse = |text: String| text.parse().map_err(|error| wrong_argument(format!("`{name}`: {error}")));
        self.get(name)?.map(parse).transpose()
    }

    /// The keywords for reading, which must be all that have not been asked for yet.
    pub(crate) fn read_options(&self) -> PyResult<ReadOptions> {
        let mut options = ReadOptions::default();
        let data = &mut options.data;
        data.labels = self.get("labels")?;
        data.id = self.get("id")?.unwrap_or_default();
        data.ignore = self.get("ignore")?.unwrap_or_default();
        data.nominal = self.get("nominal")?.unwrap_or_default();
        data.text = self.get("text")?.unwrap_or_default();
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
        options.abstain_as = self.get("abstain_as")?.unwrap_or(options.abstain_as);
        options.rows_without_truth = self.parse("rows_without_truth")?;
        options.rows_without_scores = self.parse("rows_without_scores")?;
        self.refuse_others().map(|()| options)
    }

    /// Refuses any keyword that has not been asked for.
    pub(crate) fn refuse_others(&self) -> PyResult<()> {
        let known = self.known.borrow();
        let names: Vec<String> = self.given.keys().extract()?;
        let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let close = demur_core::closest(name, known.iter().copied());
        let advice = close.map(|close| format!("; did you mean `{close}`?")).unwrap_or_default();
        Err(wrong_argument(format!("there is no argument `{name}`{advice}")))
    }

    /// How deciding is to give its result, and any files that it is to write too.
    pub(crate) fn outputs(&self) -> PyResult<Outputs> {
        let mut outputs = Outputs::default();
        outputs.keep_decisions = true;
        outputs.decisions = self.file("output")?.unwrap_or_default();
        outputs.review_queue = self.file("review_queue")?;
        outputs.lists = self.get("lists")?.unwrap_or_default();
        outputs.abstain_as = self.get("abstain_as")?.unwrap_or(outputs.abstain_as);
        let path = self.file("review_sheet")?;
        for name in ["audit", "audit_applied", "max_rows", "seed", "show", "show_from"] {
            if self.object(name)?.is_some() && path.is_none() {
                return Err(wrong_argument(format!(
                    "`{name}` is about the sheet, so it needs `review_sheet=`"
                )));
            }
        }
        let Some(path) = path else { return Ok(outputs) };
        outputs.review_sheet = Some(ReviewSheet {
            path,
            audit: self.get("audit")?.unwrap_or_default(),
            audit_applied: self.get("audit_applied")?.unwrap_or_default(),
            max_rows: self.get("max_rows")?,
            seed: self.get("seed")?.unwrap_or_default(),
            show: self.get("show")?.unwrap_or_default(),
            show_from: self
                .object("show_from")?
                .map(|table| table.extract::<Given<'_>>()?.table())
                .transpose()?,
        });
        Ok(outputs)
    }

    pub(crate) fn file(&self, name: &'static str) -> PyResult<Option<PathBuf>> {
        match self.get::<PathBuf>(name)? {
            Some(path) if path == Path::new("-") => {
                Err(wrong_argument(format!("`{name}` needs a file's name, and not \"-\"")))
            }
            path => Ok(path),
        }
    }
}

pub(crate) fn has_files(outputs: &Outputs) -> bool {
    outputs.decisions != Path::new("") || outputs.review_queue.is_some() || outputs.review_sheet.is_some()
}
