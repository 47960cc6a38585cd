use std::collections::HashSet;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::Error;
use crate::matrix::select_rows;

/// The true labels of a data set: one row per instance, one named column per label. `None` is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    names: Arc<[String]>,
    values: Array2<Option<bool>>,
}

impl Labels {
    /// Joins names and values. Each column needs a name of its own.
    pub fn new(names: Vec<String>, values: Array2<Option<bool>>) -> Result<Self, Error> {
        Error::check_names(names.len(), values.ncols())?;
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return Err(Error(format!("two labels are named {name:?}; rename one of them")));
        }
        Ok(Self { names: names.into(), values })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// The number of labels, K.
    pub fn count(&self) -> usize {
        self.values.ncols()
    }

    /// The labels' names, in column order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The values, rows × labels.
    pub fn values(&self) -> ArrayView2<'_, Option<bool>> {
        self.values.view()
    }

    /// The values, to change in place.
    pub fn values_mut(&mut self) -> ArrayViewMut2<'_, Option<bool>> {
        self.values.view_mut()
    }

    /// In how many rows this label is relevant.
    ///
    /// # Panics
    /// If there is no such label.
    pub fn positives(&self, label: usize) -> usize {
        self.values.column(label).iter().filter(|&&value| value == Some(true)).count()
    }

    /// In how many rows this label is missing.
    ///
    /// # Panics
    /// If there is no such label.
    pub fn missing(&self, label: usize) -> usize {
        self.values.column(label).iter().filter(|value| value.is_none()).count()
    }

    /// A copy of these rows, in this order.
    ///
    /// # Panics
    /// If one of the rows does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { names: Arc::clone(&self.names), values: select_rows(&self.values, rows) }
    }
}

/// Labels named `y1`, `y2` and so on.
impl From<Array2<Option<bool>>> for Labels {
    fn from(values: Array2<Option<bool>>) -> Self {
        Self { names: (1..=values.ncols()).map(|number| format!("y{number}")).collect(), values }
    }
}

/// Labels named `y1`, `y2` and so on, none of them missing.
impl From<Array2<bool>> for Labels {
    fn from(values: Array2<bool>) -> Self {
        values.mapv(Some).into()
    }
}
