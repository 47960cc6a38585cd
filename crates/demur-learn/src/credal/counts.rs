//! Everything that a chain keeps of its training rows.

use demur_core::{Labels, Matrix};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::credal::bins::{Attribute, Cells};
use crate::credal::links::{ByClass, Links};

/// Model files hold these fields in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) epsilon: f64,
    pub(crate) order: Vec<usize>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) classes: Vec<ByClass>,
    pub(crate) features: Vec<ByClass>,
    pub(crate) links: Links,
}

impl Stored {
    /// Whether parts that were read from a file fit together.
    pub(crate) fn is_valid(&self) -> bool {
        let labels = self.classes.len();
        let mut sorted = self.order.clone();
        sorted.sort_unstable();
        check_epsilon(self.epsilon).is_ok()
            && sorted.into_iter().eq(0..labels)
            && Cells::new(&self.attributes).count().checked_mul(labels) == Some(self.features.len())
            && self.links.pairs.len() == labels * labels.saturating_sub(1) / 2
    }
}

pub(crate) fn check_epsilon(epsilon: f64) -> Result<(), Error> {
    // The floor keeps ε/V, and so every logarithm, finite.
    if (1e-100..=1.0).contains(&epsilon) {
        Ok(())
    } else {
        Err(Error::parameter("epsilon", "above 0 and at most 1", epsilon))
    }
}

/// Each label's known rows.
pub(crate) fn classes(labels: &Labels) -> Vec<ByClass> {
    let count = |label| {
        let positives = labels.positives(label);
        [(labels.rows() - labels.missing(label) - positives) as u32, positives as u32]
    };
    (0..labels.count()).map(count).collect()
}

/// n(v, y) for each cell and label, cell by cell.
pub(crate) fn features(cells: &Cells, matrix: &Matrix, labels: &Labels, classes: &[ByClass]) -> Vec<ByClass> {
    let width = labels.count();
    let mut counts = vec![[0; 2]; cells.count() * width];
    let mut indicator = vec![[0; 2]; width];
    for (row, values) in labels.values().rows().into_iter().enumerate() {
        for (slot, &value) in indicator.iter_mut().zip(values) {
            *slot = [u32::from(value == Some(false)), u32::from(value == Some(true))];
        }
        cells.for_each(matrix, row, |cell| {
            let counts = counts[cell * width..][..width].as_flattened_mut();
            counts.iter_mut().zip(indicator.as_flattened()).for_each(|(count, one)| *count += one);
        });
    }
    // Rows that no stored number accounts for hold the zeros that a sparse matrix leaves out.
    for (values, zero) in cells.spans() {
        for (label, class) in (0..width).flat_map(|label| [(label, 0), (label, 1)]) {
            let seen: u32 = (values.start..=values.end).map(|cell| counts[cell * width + label][class]).sum();
            counts[zero * width + label][class] += classes[label][class] - seen;
        }
    }
    counts
}

/// n(v, y) for each link and each label before it, link by link, with v that earlier label's value.
pub(crate) fn links(labels: &Labels, order: &[usize]) -> Links {
    let rows_where = |label: usize, value: bool| {
        let mut bits = vec![0u64; labels.rows().div_ceil(64)];
        for (row, &actual) in labels.values().column(label).iter().enumerate() {
            bits[row / 64] |= u64::from(actual == Some(value)) << (row % 64);
        }
        bits
    };
    let sets: Vec<_> =
        order.iter().map(|&label| [false, true].map(|value| rows_where(label, value))).collect();
    let both = |a: &[u64], b: &[u64]| a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum();
    let pairs = (0..sets.len()).flat_map(|link| (0..link).map(move |earlier| (link, earlier)));
    pairs
        .map(|(link, earlier)| {
            sets[earlier].each_ref().map(|value| sets[link].each_ref().map(|class| both(value, class)))
        })
        .collect()
}
