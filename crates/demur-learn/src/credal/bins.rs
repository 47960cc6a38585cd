//! Turns features into attributes with a few values each.

use demur_core::{ColumnKind, Features, Matrix};
use serde::{Deserialize, Serialize};

/// How one feature's numbers map to an attribute's values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Attribute {
    /// Equal-frequency bins. A number equal to a cut falls in the lower bin. Repeated cuts leave empty bins.
    Binned { cuts: Vec<f64> },
    /// The categories as they are.
    Nominal { categories: u32 },
}

impl Attribute {
    /// V, the number of values.
    pub(crate) fn values(&self) -> usize {
        match self {
            Self::Binned { cuts } => cuts.len() + 1,
            Self::Nominal { categories } => *categories as usize,
        }
    }

    /// The value of a number; V stands for a missing one.
    #[inline]
    pub(crate) fn value(&self, number: f64) -> usize {
        match self {
            _ if number.is_nan() => self.values(),
            Self::Binned { cuts } => cuts.iter().filter(|&&cut| cut < number).count(),
            Self::Nominal { .. } => (number as usize).min(self.values()),
        }
    }
}

/// One attribute for each feature, with cuts from these training rows.
pub(crate) fn fit(features: &Features, bins: usize) -> Vec<Attribute> {
    let columns = features.columns().iter().zip(stored_by_column(features.matrix()));
    columns
        .map(|(column, mut numbers)| match &column.kind {
            ColumnKind::Nominal(categories) => Attribute::Nominal { categories: categories.len() as u32 },
            ColumnKind::Numeric | ColumnKind::Text => {
                let zeros = features.rows() - numbers.len();
                numbers.retain(|number| !number.is_nan());
                Attribute::Binned { cuts: cuts(&mut numbers, zeros, bins) }
            }
        })
        .collect()
}

fn stored_by_column(matrix: &Matrix) -> Vec<Vec<f64>> {
    let typical = matrix.stored() / matrix.columns().max(1);
    let mut columns: Vec<_> = (0..matrix.columns()).map(|_| Vec::with_capacity(typical)).collect();
    for row in 0..matrix.rows() {
        matrix.for_each_stored(row, |column, number| columns[column].push(number));
    }
    columns
}

/// Cut i is the ⌊i·n/bins⌋-th smallest of `numbers` and `zeros` further zeros, counting from 1.
/// Selection, unlike a sort, keeps the time linear in the rows.
fn cuts(numbers: &mut [f64], zeros: usize, bins: usize) -> Vec<f64> {
    let total = numbers.len() + zeros;
    let negatives = numbers.iter().filter(|&&number| number < 0.0).count();
    let mut settled = 0;
    let cut = |i: usize| {
        let rank = (i * total / bins).saturating_sub(1);
        if total == 0 || (negatives..negatives + zeros).contains(&rank) {
            return 0.0;
        }
        let position = if rank < negatives { rank } else { rank - zeros };
        let (_, &mut cut, _) = numbers[settled..].select_nth_unstable_by(position - settled, f64::total_cmp);
        settled = position;
        cut
    };
    (1..bins).map(cut).collect()
}

/// Numbers the (attribute, value) pairs, each attribute's missing value included, as cells of one table.
#[derive(Clone, Debug)]
pub(crate) struct Cells<'a> {
    attributes: &'a [Attribute],
    starts: Vec<usize>,
}

impl<'a> Cells<'a> {
    pub(crate) fn new(attributes: &'a [Attribute]) -> Self {
        let mut starts = vec![0];
        for attribute in attributes {
            starts.push(starts[starts.len() - 1] + attribute.values() + 1);
        }
        Self { attributes, starts }
    }

    pub(crate) fn count(&self) -> usize {
        self.starts[self.attributes.len()]
    }

    /// For each attribute, the cells of its values (the missing one comes after them), and the cell of the
    /// number 0, which a sparse matrix leaves out.
    pub(crate) fn spans(&self) -> impl Iterator<Item = (std::ops::Range<usize>, usize)> {
        let attributes = self.attributes.iter().zip(&self.starts);
        attributes
            .map(|(attribute, &start)| (start..start + attribute.values(), start + attribute.value(0.0)))
    }

    /// Calls `visit` on the cell of each stored number of a row.
    #[inline]
    pub(crate) fn for_each(&self, matrix: &Matrix, row: usize, mut visit: impl FnMut(usize)) {
        matrix.for_each_stored(row, |column, number| {
            visit(self.starts[column] + self.attributes[column].value(number));
        });
    }
}
