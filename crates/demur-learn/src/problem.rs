//! One call to train, as every solver sees it.

use std::borrow::Cow;

use demur_core::{Cancelled, Labels, Matrix, Observer};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::plan::{Link, Plan};
use crate::progress::Progress;
use crate::values::check_values;
use crate::{Chains, Error, columns};

pub(crate) struct Problem<'a> {
    pub(crate) features: Cow<'a, Matrix>,
    /// Which of the plan's features those are, if the empty ones were left out.
    pub(crate) columns: Option<Vec<u32>>,
    sparse: bool,
    pub(crate) plan: Plan,
    pub(crate) seed: u64,
    /// For each label and row: 1, −1, or 0 if missing.
    pub(crate) signs: Vec<Vec<i8>>,
    /// For each label, the share of positives among the rows where it is known.
    pub(crate) frequencies: Vec<f64>,
    /// What the solvers subtract from each feature. The intercept is unpenalised, so this changes no model,
    /// but it keeps the digits of a feature such as a timestamp.
    pub(crate) centres: Vec<f64>,
    /// The columns whose centre is not 0.
    pub(crate) moved: Vec<usize>,
    pub(crate) progress: Progress<'a>,
}

impl<'a> Problem<'a> {
    /// With `narrow`, the solvers see only the columns that occur. That suits linear models alone.
    pub(crate) fn new(
        features: &'a Matrix,
        labels: &Labels,
        chains: Option<Chains>,
        seed: u64,
        narrow: bool,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        Error::check_training_rows(features.rows(), labels)?;
        check_values(features)?;

        let values = labels.values();
        let sign = |value: &Option<bool>| value.map_or(0, |relevant| 2 * i8::from(relevant) - 1);
        let signs: Vec<Vec<i8>> = (0..labels.count())
            .into_par_iter()
            .map(|label| values.column(label).iter().map(sign).collect())
            .collect();
        let (mut frequencies, mut constants) = (Vec::new(), Vec::new());
        for signs in &signs {
            let (positives, negatives) = class_sizes(signs);
            let known = positives + negatives;
            let has_one_class = positives == 0.0 || negatives == 0.0;
            frequencies.push(positives / known.max(1.0));
            constants.push(has_one_class.then(|| (positives + 1.0) / (known + 2.0)));
        }
        let plan = Plan::new(features.columns(), constants, chains, seed);

        let sparse =
            stays_sparse(features.rows() as f64, features.columns() as f64, features.stored() as f64);
        let narrowed = match features {
            Matrix::Sparse(features) if sparse && narrow => columns::narrow(features),
            _ => None,
        };
        let (columns, features) = match narrowed {
            Some((columns, narrowed)) => (Some(columns), Cow::Owned(narrowed)),
            None => (None, Cow::Borrowed(features)),
        };
        let centres = centres(&features);
        let moved = (0..centres.len()).filter(|&column| centres[column] != 0.0).collect();
        let progress = Progress::new(observer, plan.links.len());
        Ok(Self { features, columns, sparse, plan, seed, signs, frequencies, centres, moved, progress })
    }

    pub(crate) fn rows(&self) -> usize {
        self.features.rows()
    }

    /// The features that the solvers see.
    pub(crate) fn width(&self) -> usize {
        self.features.columns()
    }

    /// Fits the links one by one, on all threads.
    pub(crate) fn each_link<T: Send>(
        &self,
        fit: impl Fn(&Link) -> Result<T, Cancelled> + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        self.plan.links.par_iter().with_max_len(1).map(&fit).collect()
    }

    /// A label's value as an input to a later link.
    pub(crate) fn input(&self, label: usize, row: usize) -> f64 {
        match self.signs[label][row] {
            0 => self.frequencies[label],
            sign => f64::from(sign > 0),
        }
    }

    /// Whether the solvers keep the features sparse. A fuller matrix is smaller and faster dense.
    pub(crate) fn is_sparse(&self) -> bool {
        self.sparse
    }

    /// Calls `visit(column, centred value)` on a row's features, from left to right. It may skip zeros.
    #[inline]
    pub(crate) fn for_each_centred(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        if !self.features.is_sparse() {
            return self.features.for_each_stored(row, |column, x| visit(column, x - self.centres[column]));
        }
        if self.moved.is_empty() {
            return self.features.for_each_stored(row, visit);
        }
        let mut moved = self.moved.iter().copied().peekable();
        self.features.for_each_stored(row, |column, x| {
            while let Some(empty) = moved.next_if(|&moved| moved < column) {
                visit(empty, -self.centres[empty]);
            }
            moved.next_if_eq(&column);
            visit(column, x - self.centres[column]);
        });
        moved.for_each(|empty| visit(empty, -self.centres[empty]));
    }

    /// A link's inputs as they were given, and its targets, in the rows whose sign is not 0.
    pub(crate) fn dense_dataset(&self, link: &Link, signs: &[i8]) -> (Array2<f64>, Array1<bool>) {
        let rows: Vec<usize> = known_rows(signs).collect();
        let mut inputs = Array2::zeros((rows.len(), self.width() + link.earlier.len()));
        for (mut values, &row) in inputs.rows_mut().into_iter().zip(&rows) {
            self.features.for_each_stored(row, |column, x| values[column] = x);
            for (at, label) in link.earlier().enumerate() {
                values[self.width() + at] = self.input(label, row);
            }
        }
        (inputs, rows.iter().map(|&row| signs[row] > 0).collect())
    }

    /// As [`dense_dataset`](Self::dense_dataset), with the features centred.
    pub(crate) fn centred_dataset(&self, link: &Link, signs: &[i8]) -> (Array2<f64>, Array1<bool>) {
        let (mut inputs, targets) = self.dense_dataset(link, signs);
        for mut row in inputs.rows_mut() {
            row.iter_mut().zip(&self.centres).for_each(|(x, centre)| *x -= centre);
        }
        (inputs, targets)
    }
}

pub(crate) fn stays_sparse(rows: f64, features: f64, stored: f64) -> bool {
    stored < rows * features / 3.0
}

pub(crate) fn known_rows(signs: &[i8]) -> impl Iterator<Item = usize> {
    (0..signs.len()).filter(|&row| signs[row] != 0)
}

/// The numbers of positives and of negatives.
pub(crate) fn class_sizes(signs: &[i8]) -> (f64, f64) {
    let count = |class| signs.iter().filter(|&&sign| sign == class).count() as f64;
    (count(1), count(-1))
}

/// The median of a sample of each column, which an outlier cannot move as it would the mean. A column that is
/// mostly 0 gets 0, and stays sparse.
fn centres(features: &Matrix) -> Vec<f64> {
    let mut non_zeros = vec![0; features.columns()];
    for row in 0..features.rows() {
        features.for_each_stored(row, |column, x| non_zeros[column] += usize::from(x != 0.0));
    }
    let filled: Vec<usize> =
        (0..features.columns()).filter(|&column| 2 * non_zeros[column] > features.rows()).collect();
    let mut samples = vec![Vec::new(); filled.len()];
    for row in (0..features.rows()).step_by(features.rows().div_ceil(32)) {
        let mut at = 0;
        features.for_each_stored(row, |column, x| {
            while at < filled.len() && filled[at] < column {
                at += 1;
            }
            if x != 0.0 && filled.get(at) == Some(&column) {
                samples[at].push(x);
            }
        });
    }
    let mut centres = vec![0.0; features.columns()];
    for (column, mut sample) in filled.into_iter().zip(samples) {
        sample.sort_unstable_by(f64::total_cmp);
        centres[column] = sample.get(sample.len() / 2).copied().unwrap_or(0.0);
    }
    centres
}
