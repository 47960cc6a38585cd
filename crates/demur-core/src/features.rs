use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Error, Matrix};

/// How to read the numbers of one feature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnKind {
    /// A quantity.
    Numeric,
    /// One of these categories. The matrix holds the category's position, from 0.
    Nominal(Vec<String>),
    /// Free text, which [`Features::texts`] has. The matrix holds 0.
    Text,
}

/// One feature's name and kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The name, by which a saved model finds the feature again.
    pub name: String,
    /// Numeric, nominal or text.
    pub kind: ColumnKind,
}

impl Column {
    /// A column of quantities.
    pub fn numeric(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: ColumnKind::Numeric }
    }

    /// A column of categories.
    pub fn nominal(name: impl Into<String>, categories: Vec<String>) -> Self {
        Self { name: name.into(), kind: ColumnKind::Nominal(categories) }
    }

    /// A column of free text.
    pub fn text(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: ColumnKind::Text }
    }

    /// What the column may hold, if `value` is not among that.
    fn refuses(&self, value: f64) -> Option<&'static str> {
        match &self.kind {
            _ if value.is_nan() => None,
            ColumnKind::Numeric => value.is_infinite().then_some("finite"),
            ColumnKind::Text => (value != 0.0).then_some("0, since the column holds text"),
            ColumnKind::Nominal(categories) => {
                let known =
                    value >= 0.0 && (value as usize) < categories.len() && value as usize as f64 == value;
                (!known).then_some("the position of one of its categories")
            }
        }
    }
}

/// The cells of a text column. A selection of rows shares them.
pub type TextColumn = Vec<Arc<str>>;

/// The inputs of a data set, before any encoding: a matrix, any texts, and what the columns mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    columns: Arc<[Column]>,
    matrix: Matrix,
    texts: Vec<TextColumn>,
}

impl Features {
    /// Joins columns and values, and checks that every value suits its column.
    pub fn new(columns: impl Into<Arc<[Column]>>, matrix: impl Into<Matrix>) -> Result<Self, Error> {
        Self::with_texts(columns, matrix, Vec::new())
    }

    /// [`new`](Self::new), with the cells of each text column, from left to right. A missing text is empty.
    pub fn with_texts(
        columns: impl Into<Arc<[Column]>>,
        matrix: impl Into<Matrix>,
        texts: Vec<TextColumn>,
    ) -> Result<Self, Error> {
        let features = Self { columns: columns.into(), matrix: matrix.into(), texts };
        Error::check_names(features.columns.len(), features.matrix.columns())?;
        let wanted = features.columns.iter().filter(|column| column.kind == ColumnKind::Text).count();
        if wanted != features.texts.len() || features.texts.iter().any(|texts| texts.len() != features.rows())
        {
            return Err(Error(format!("{wanted} of the features are texts; give those a text in each row")));
        }
        features.check()?;
        Ok(features)
    }

    fn check(&self) -> Result<(), Error> {
        // The usual case is vectorised, since it has no early exit and asks nothing of each column.
        if let Matrix::Dense(dense) = &self.matrix
            && let Some(values) = dense.as_slice_memory_order()
            && self.columns.iter().all(|column| column.kind == ColumnKind::Numeric)
            && values.iter().fold(true, |all, value| all & !value.is_infinite())
        {
            return Ok(());
        }
        for row in 0..self.rows() {
            let mut fault = None;
            self.matrix.for_each_stored(row, |column, value| {
                fault =
                    fault.or(self.columns[column].refuses(value).map(|expected| (column, value, expected)));
            });
            if let Some((column, value, expected)) = fault {
                let name = &self.columns[column].name;
                return Err(Error(format!(
                    "feature {name:?} has the value {value} in row {row}; it must be {expected}, or NaN if missing"
                )));
            }
        }
        Ok(())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.matrix.rows()
    }

    /// Each feature's name and kind.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The values.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// Each text column with its cells.
    pub fn texts(&self) -> impl Iterator<Item = (&Column, &[Arc<str>])> {
        let columns = self.columns.iter().filter(|column| column.kind == ColumnKind::Text);
        // The texts come first, so that features without any do not search their columns.
        self.texts.iter().zip(columns).map(|(texts, column)| (column, &texts[..]))
    }

    /// The values, without a copy.
    pub fn into_matrix(self) -> Matrix {
        self.matrix
    }

    /// A copy of these rows, in this order.
    ///
    /// # Panics
    /// If one of the rows does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |texts: &TextColumn| rows.iter().map(|&row| Arc::clone(&texts[row])).collect();
        let texts = self.texts.iter().map(select).collect();
        Self { columns: Arc::clone(&self.columns), matrix: self.matrix.select(rows), texts }
    }
}

/// Numeric features named `x1`, `x2` and so on. The values are not checked: learners refuse infinite ones.
impl From<Matrix> for Features {
    fn from(matrix: Matrix) -> Self {
        let columns = (1..=matrix.columns()).map(|number| Column::numeric(format!("x{number}"))).collect();
        Self { columns, matrix, texts: Vec::new() }
    }
}

impl From<Array2<f64>> for Features {
    fn from(dense: Array2<f64>) -> Self {
        Matrix::Dense(dense).into()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn values_must_suit_their_column() {
        let columns =
            vec![Column::numeric("size"), Column::nominal("colour", vec!["red".into(), "blue".into()])];
        assert!(Features::new(columns.clone(), array![[f64::NAN, 1.0], [2.0, f64::NAN]]).is_ok());
        for bad in [[f64::INFINITY, 0.0], [0.0, 2.0], [0.0, 0.5], [0.0, -1.0]] {
            let result = Features::new(columns.clone(), array![[0.0, 0.0], bad]);
            assert!(result.unwrap_err().to_string().contains("in row 1;"), "{bad:?}");
        }
        assert!(Features::new(columns, array![[0.0]]).unwrap_err().to_string().starts_with("2 names"));
    }
}
