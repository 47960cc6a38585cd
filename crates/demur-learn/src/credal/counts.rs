//! Everything that a chain keeps of its training rows.

use demur_core::{Labels, Matrix};

use crate::credal::bins::Cells;
use crate::credal::links::{ByClass, Links, LinksBuilder};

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
    let mut counts = LinksBuilder::default();
    for (position, classes) in sets.iter().enumerate() {
        for earlier in &sets[..position] {
            counts.push(earlier.each_ref().map(|value| classes.each_ref().map(|class| both(value, class))));
        }
    }
    counts.finish()
}
