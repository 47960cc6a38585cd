//! A value for each row and label, where a row may list only a few of very many labels.

use std::borrow::Cow;
use std::ops::{Index, Range};

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use serde::{Serialize, Serializer};

use crate::label_row::LabelRow;

/// Rows × labels of probabilities, true values or answers.
///
/// A row of a sparse matrix lists some labels with their values, and has one value for all the others: the
/// probability 0, the answer no, or missing where the whole list is. A row of a dense matrix lists every label. Code
/// that goes through a [`LabelRow`] serves both, in a time that follows what is listed.
///
/// ```
/// use demur_core::LabelMatrix;
///
/// let mut scores = LabelMatrix::sparse(100_000);
/// scores.push_row([(7, 0.9), (31_000, 0.4)], 0.0);
/// assert_eq!((scores[[0, 7]], scores[[0, 8]]), (0.9, 0.0));
/// assert_eq!(scores.row(0).count(|p| p < 0.5), 99_999);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LabelMatrix<'a, T: Clone> {
    rows: usize,
    labels: usize,
    /// The listed values, row after row.
    values: Cow<'a, [T]>,
    /// `None` if every row lists every label.
    lists: Option<Lists<'a, T>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Lists<'a, T: Clone> {
    /// Where each row starts among the values, and where the last one ends.
    starts: Cow<'a, [usize]>,
    /// Each value's label. They increase within a row.
    labels: Cow<'a, [u32]>,
    /// Each row's value for the labels that it does not list.
    unlisted: Cow<'a, [T]>,
}

impl<T: Clone> LabelMatrix<'_, T> {
    /// A sparse matrix with no rows yet.
    pub fn sparse(labels: usize) -> Self {
        let lists = Lists { starts: vec![0].into(), labels: Vec::new().into(), unlisted: Vec::new().into() };
        Self { rows: 0, labels, values: Vec::new().into(), lists: Some(lists) }
    }

    /// A dense matrix with no rows yet.
    pub fn dense(labels: usize) -> Self {
        Self { rows: 0, labels, values: Vec::new().into(), lists: None }
    }

    /// A matrix of this many labels with no rows yet, which is sparse if this one is.
    pub fn empty_like<'b, U: Clone>(&self, labels: usize) -> LabelMatrix<'b, U> {
        if self.is_sparse() { LabelMatrix::sparse(labels) } else { LabelMatrix::dense(labels) }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.rows
    }

    /// The number of labels, K.
    pub fn ncols(&self) -> usize {
        self.labels
    }

    /// Whether rows may leave labels out.
    pub fn is_sparse(&self) -> bool {
        self.lists.is_some()
    }

    /// The listed values, row after row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The row and the label of one of the [`values`](Self::values).
    pub fn place_of(&self, position: usize) -> (usize, usize) {
        match &self.lists {
            Some(lists) => (
                lists.starts.partition_point(|&start| start <= position) - 1,
                lists.labels[position] as usize,
            ),
            None => (position / self.labels, position % self.labels),
        }
    }

    /// The listed values, to change in place.
    pub fn values_mut(&mut self) -> &mut [T] {
        self.values.to_mut()
    }

    /// Where a row's values are among the [`values`](Self::values).
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        match &self.lists {
            Some(lists) => lists.starts[row]..lists.starts[row + 1],
            None => row * self.labels..(row + 1) * self.labels,
        }
    }

    /// One row.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> LabelRow<'_, T> {
        let span = self.span(row);
        let list = self.lists.as_ref().map(|lists| (&lists.labels[span.clone()], &lists.unlisted[row]));
        LabelRow { labels: self.labels, values: &self.values[span], list }
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = LabelRow<'_, T>> + Clone {
        (0..self.rows).map(|row| self.row(row))
    }

    /// Adds a row from `(label, value)` pairs, and the value of all other labels.
    ///
    /// # Panics
    /// If the labels do not increase, or one is not below the number of labels.
    pub fn push_row(&mut self, listed: impl IntoIterator<Item = (usize, T)>, unlisted: T) {
        let values = self.values.to_mut();
        let (start, mut next) = (values.len(), 0);
        if self.lists.is_none() {
            values.resize(start + self.labels, unlisted.clone());
        }
        for (label, value) in listed {
            assert!((next..self.labels).contains(&label), "a row's labels must increase and be in range");
            next = label + 1;
            match &mut self.lists {
                Some(lists) => {
                    lists.labels.to_mut().push(label as u32);
                    values.push(value);
                }
                None => values[start + label] = value,
            }
        }
        if let Some(lists) = &mut self.lists {
            lists.starts.to_mut().push(values.len());
            lists.unlisted.to_mut().push(unlisted);
        }
        self.rows += 1;
    }

    /// Adds a copy of a row with as many labels.
    pub fn push(&mut self, row: LabelRow<'_, T>) {
        assert_eq!(row.labels, self.labels, "the row must have the matrix's labels");
        let listed = row.values.iter().enumerate().map(|(at, value)| (row.label(at), value.clone()));
        match (row.list, &self.lists) {
            (Some((_, unlisted)), _) => self.push_row(listed, unlisted.clone()),
            (None, Some(_)) => self.push_row(listed, row.values[0].clone()),
            (None, None) => {
                self.values.to_mut().extend_from_slice(row.values);
                self.rows += 1;
            }
        }
    }

    /// Adds the rows of a matrix with as many labels.
    pub fn append(&mut self, other: &LabelMatrix<'_, T>) {
        if self.is_sparse() || other.is_sparse() {
            return other.rows().for_each(|row| self.push(row));
        }
        assert_eq!(other.labels, self.labels, "the rows must have the matrix's labels");
        self.values.to_mut().extend_from_slice(&other.values);
        self.rows += other.rows;
    }

    /// Gives every label of a row, listed or not, the value that `change` makes of its own.
    pub fn change_row(&mut self, row: usize, change: impl Fn(T) -> T) {
        let span = self.span(row);
        let unlisted = self.lists.as_mut().map(|lists| &mut lists.unlisted.to_mut()[row]);
        for value in self.values.to_mut()[span].iter_mut().chain(unlisted) {
            *value = change(value.clone());
        }
    }

    /// A sparse matrix in which every row happens to list every label becomes a dense one.
    pub fn make_dense_if_full(&mut self) {
        if self.rows > 0 && self.values.len() == self.rows * self.labels {
            self.lists = None;
        }
    }

    /// A copy of these rows, in this order.
    pub fn select_rows<'b>(&self, rows: &[usize]) -> LabelMatrix<'b, T> {
        let mut selected = self.empty_like(self.labels);
        rows.iter().for_each(|&row| selected.push(self.row(row)));
        selected
    }

    /// A copy of these labels, in this order. None may come twice.
    pub fn select_labels<'b>(&self, labels: &[usize]) -> LabelMatrix<'b, T> {
        let mut selected = self.empty_like(labels.len());
        let Some(lists) = &self.lists else {
            let cells =
                self.rows().flat_map(|row| labels.iter().map(move |&label| row.values[label].clone()));
            return LabelMatrix { rows: self.rows, values: cells.collect(), ..selected };
        };
        let mut targets = vec![None; self.labels];
        labels.iter().enumerate().for_each(|(target, &label)| targets[label] = Some(target));
        let mut listed = Vec::new();
        for (row, unlisted) in self.rows().zip(lists.unlisted.iter()) {
            let values = row.values.iter().enumerate();
            listed.extend(values.filter_map(|(at, value)| Some((targets[row.label(at)]?, value.clone()))));
            listed.sort_unstable_by_key(|&(label, _)| label);
            selected.push_row(listed.drain(..), unlisted.clone());
        }
        selected
    }

    /// Just the first `count` labels.
    pub fn first_labels(&self, count: usize) -> LabelMatrix<'_, T> {
        if count == self.labels { self.view() } else { self.select_labels(&Vec::from_iter(0..count)) }
    }

    /// Adds labels at the end, which no row lists. A dense matrix gets `unlisted` for them.
    pub fn widen(&mut self, labels: usize, unlisted: T) {
        if self.is_sparse() || labels == self.labels {
            self.labels = labels;
            return;
        }
        let mut wide = Self::dense(labels);
        self.rows().for_each(|row| wide.push_row(row.values.iter().cloned().enumerate(), unlisted.clone()));
        *self = wide;
    }

    /// The same matrix with every value, listed or not, as `change` gives it.
    pub fn map<'b, U: Clone>(&self, change: impl Fn(T) -> U) -> LabelMatrix<'b, U> {
        let changed = |values: &[T]| values.iter().cloned().map(&change).collect();
        let lists = self.lists.as_ref().map(|lists| Lists {
            starts: lists.starts.to_vec().into(),
            labels: lists.labels.to_vec().into(),
            unlisted: changed(&lists.unlisted),
        });
        LabelMatrix { rows: self.rows, labels: self.labels, values: changed(&self.values), lists }
    }

    /// The same matrix, borrowed.
    pub fn view(&self) -> LabelMatrix<'_, T> {
        let lists = self.lists.as_ref().map(|lists| Lists {
            starts: Cow::Borrowed(&*lists.starts),
            labels: Cow::Borrowed(&*lists.labels),
            unlisted: Cow::Borrowed(&*lists.unlisted),
        });
        LabelMatrix { rows: self.rows, labels: self.labels, values: Cow::Borrowed(&*self.values), lists }
    }

    /// The same matrix, owning its values.
    pub fn into_owned<'b>(self) -> LabelMatrix<'b, T> {
        let lists = self.lists.map(|lists| Lists {
            starts: lists.starts.into_owned().into(),
            labels: lists.labels.into_owned().into(),
            unlisted: lists.unlisted.into_owned().into(),
        });
        LabelMatrix { rows: self.rows, labels: self.labels, values: self.values.into_owned().into(), lists }
    }

    /// Every value. This is a view of a dense matrix, and takes rows × labels of memory for a sparse one.
    pub fn to_dense(&self) -> CowArray<'_, T, Ix2> {
        if self.is_sparse() {
            return self.view().into_dense().into();
        }
        ArrayView2::from_shape((self.rows, self.labels), &self.values).expect(WHOLE_ROWS).into()
    }

    /// [`to_dense`](Self::to_dense), as an array of its own.
    pub fn into_dense(mut self) -> Array2<T> {
        if self.is_sparse() {
            let mut dense = Self::dense(self.labels);
            dense.append(&self);
            self = dense;
        }
        Array2::from_shape_vec((self.rows, self.labels), self.values.into_owned()).expect(WHOLE_ROWS)
    }
}

const WHOLE_ROWS: &str = "a dense matrix has a value for each row and label";

/// As ndarray writes the dense matrix.
impl<T: Clone + Serialize> Serialize for LabelMatrix<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_dense().serialize(serializer)
    }
}

impl<T: Clone> Index<[usize; 2]> for LabelMatrix<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, [row, label]: [usize; 2]) -> &T {
        self.row(row).at(label)
    }
}

impl<'a, T: Clone> From<ArrayView2<'a, T>> for LabelMatrix<'a, T> {
    fn from(array: ArrayView2<'a, T>) -> Self {
        let values = array.to_slice().map_or_else(|| array.iter().cloned().collect(), Cow::Borrowed);
        Self { rows: array.nrows(), labels: array.ncols(), values, lists: None }
    }
}

impl<'a, T: Clone> From<&'a Array2<T>> for LabelMatrix<'a, T> {
    fn from(array: &'a Array2<T>) -> Self {
        array.view().into()
    }
}

impl<T: Clone> From<Array2<T>> for LabelMatrix<'_, T> {
    fn from(array: Array2<T>) -> Self {
        let (rows, labels) = array.dim();
        let values = if array.is_standard_layout() {
            let (mut values, start) = array.into_raw_vec_and_offset();
            // An array that was sliced in place still has its other values.
            values.drain(..start.unwrap_or(0));
            values.truncate(rows * labels);
            values
        } else {
            array.iter().cloned().collect()
        };
        Self { rows, labels, values: values.into(), lists: None }
    }
}

impl<'a, T: Clone> From<&'a LabelMatrix<'_, T>> for LabelMatrix<'a, T> {
    fn from(matrix: &'a LabelMatrix<'_, T>) -> Self {
        matrix.view()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn example() -> (LabelMatrix<'static, i32>, Array2<i32>) {
        let mut sparse = LabelMatrix::sparse(4);
        sparse.push_row([(1, 5), (3, 6)], 0);
        sparse.push_row([], -1);
        sparse.push_row([(0, 7)], 0);
        (sparse, array![[0, 5, 0, 6], [-1, -1, -1, -1], [7, 0, 0, 0]])
    }

    #[test]
    fn a_sparse_matrix_behaves_as_its_dense_twin() {
        let (sparse, array) = example();
        for matrix in [sparse, LabelMatrix::from(&array)] {
            assert_eq!(matrix.to_dense(), array);
            assert_eq!(matrix.select_rows(&[2, 0]).into_dense(), array![[7, 0, 0, 0], [0, 5, 0, 6]]);
            assert_eq!(matrix.select_labels(&[3, 0]).into_dense(), array![[6, 0], [-1, -1], [0, 7]]);
            assert_eq!(matrix.map(|value| value + 1).into_dense(), &array + 1);
            assert_eq!(
                matrix.place_of(matrix.values().iter().position(|&value| value == 7).unwrap()),
                (2, 0)
            );
            assert_eq!(matrix.row(0).count(|value| value == 0), 2);
            assert_eq!(Vec::from_iter(matrix.row(0).find(|value| value < 6)), [0, 1, 2]);
            assert_eq!(Vec::from_iter(matrix.row(0).find(|value| value > 0)), [1, 3]);
        }
    }

    #[test]
    fn two_rows_side_by_side_cover_every_label_once() {
        let (sparse, array) = example();
        let dense = LabelMatrix::from(&array);
        for (first, second) in [(&sparse, &sparse), (&sparse, &dense), (&dense, &sparse), (&dense, &dense)] {
            let mut seen = Vec::new();
            let rest = first.row(0).zip(second.row(2), |label, a, b| seen.push((label, a, b)));
            if let Some((count, a, b)) = rest {
                assert_eq!(count, 1);
                seen.insert(2, (2, a, b));
            }
            assert_eq!(seen, [(0, 0, 7), (1, 5, 0), (2, 0, 0), (3, 6, 0)]);
        }
    }
}
