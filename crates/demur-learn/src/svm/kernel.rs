//! Rows of each link's RBF kernel matrix, from distances that all links share.

use std::sync::Mutex;

use demur_core::Cancelled;
use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::algebra::multiply;
use crate::fitted::to_finite_f32;
use crate::plan::Link;
use crate::problem::Problem;
use crate::progress::lock;
use crate::row::Row;
use crate::simd::{Aligned, LANES, exp, vectorised};

/// The most that one link keeps of its kernel rows. The others are computed each time they are needed.
const CACHE_BYTES: usize = 256 << 20;

/// Rows of distances from one matrix product.
const BLOCK: usize = 128;

/// The squared distances between the rows' features, and the labels that links add to them.
pub(super) struct Distances {
    rows: usize,
    /// A row's length, in whole vectors.
    stride: usize,
    /// The table holds distances times this γ, which brings them within the range of single precision.
    unit: f64,
    table: Aligned,
    /// Each label as an input, one after another.
    labels: Aligned,
    /// Caches that finished links have left, which saves the page faults of new ones.
    spare: Mutex<Vec<Aligned>>,
}

/// The memory that all threads share, and that each thread takes.
pub(crate) fn working_bytes(rows: f64, dense_features: f64, label_inputs: f64) -> (f64, f64) {
    let table = 4.0 * rows * (rows + LANES as f64);
    let shared = table + 4.0 * rows * label_inputs + 8.0 * rows * dense_features;
    (shared, table.min(CACHE_BYTES as f64) + (8 * BLOCK + 128) as f64 * rows)
}

impl Distances {
    pub(super) fn new(problem: &Problem<'_>, rows: &[Row], unit: f64) -> Result<Self, Cancelled> {
        let (count, features) = (rows.len(), problem.width());
        let stride = count.next_multiple_of(LANES);
        let mut table = Aligned::zeros(count * stride);

        let norms: Vec<f64> = rows.iter().map(Row::squared_norm).collect();
        let dense = (!problem.is_sparse()).then(|| {
            let mut values = vec![0.0; count * features];
            rows.iter().enumerate().for_each(|(at, row)| row.add_to(&mut values[at * features..], 1.0));
            values
        });
        table.par_chunks_mut(BLOCK * stride).enumerate().try_for_each(|(block, table)| {
            problem.progress.check_cancelled()?;
            let (first, size) = (block * BLOCK, table.len() / stride);
            let mut products = Mat::zeros(count, size);
            if let Some(values) = &dense {
                let all = MatRef::from_row_major_slice(values, count, features);
                multiply(products.as_mut(), all, all.subrows(first, size).transpose());
            } else {
                let mut spread = vec![0.0; features];
                for (at, own) in rows[first..][..size].iter().enumerate() {
                    own.add_to(&mut spread, 1.0);
                    products
                        .col_as_slice_mut(at)
                        .iter_mut()
                        .zip(rows)
                        .for_each(|(product, row)| *product = row.dot(&spread));
                    own.add_to(&mut spread, -1.0);
                }
            }
            for (at, distances) in table.chunks_mut(stride).enumerate() {
                for ((distance, product), norm) in
                    distances.iter_mut().zip(products.col_as_slice(at)).zip(&norms)
                {
                    *distance = to_finite_f32(unit * (norm + norms[first + at] - 2.0 * product).max(0.0));
                }
                distances[first + at] = 0.0;
            }
            Ok(())
        })?;

        let mut labels = Aligned::zeros(problem.plan.label_inputs() * stride);
        for (label, inputs) in labels.chunks_mut(stride).enumerate() {
            (0..count).for_each(|row| inputs[row] = problem.input(label, row) as f32);
        }
        Ok(Self { rows: count, stride, unit, table, labels, spare: Mutex::default() })
    }

    pub(super) fn kernel(&self, link: &Link, gamma: f64) -> KernelRows<'_> {
        self.kernel_keeping(link, gamma, self.rows.min(CACHE_BYTES / (4 * self.stride)))
    }

    fn kernel_keeping(&self, link: &Link, gamma: f64, rows: usize) -> KernelRows<'_> {
        let earlier: Vec<&[f32]> =
            link.earlier().map(|label| &self.labels[label * self.stride..][..self.stride]).collect();
        let mut squares = Aligned::zeros(self.stride);
        for inputs in &earlier {
            squares.iter_mut().zip(*inputs).for_each(|(sum, input)| *sum += input * input);
        }
        let slots = SCRATCH + rows;
        let cache = lock(&self.spare).pop().unwrap_or_else(|| Aligned::zeros(slots * self.stride));
        KernelRows {
            distances: self,
            rates: [to_finite_f32(gamma / self.unit), to_finite_f32(gamma)],
            terms: vec![(0.0, &[]); earlier.len()],
            earlier,
            squares,
            cache,
            slots: vec![None; self.rows],
            next_slot: SCRATCH,
        }
    }
}

/// The first slots of a cache, which take the rows that it has no room to keep.
const SCRATCH: usize = 2;

/// One link's kernel matrix. Only the rows that the solver asks for are ever computed.
pub(super) struct KernelRows<'a> {
    distances: &'a Distances,
    /// γ for the table of distances, and for the labels.
    rates: [f32; 2],
    earlier: Vec<&'a [f32]>,
    /// Each row's sum of squares over the earlier labels.
    squares: Aligned,
    cache: Aligned,
    slots: Vec<Option<u32>>,
    next_slot: usize,
    terms: Vec<(f32, &'a [f32])>,
}

/// Where a kernel row lies in the cache.
#[derive(Clone, Copy)]
pub(super) struct Slot(usize);

impl KernelRows<'_> {
    pub(super) fn stride(&self) -> usize {
        self.distances.stride
    }

    pub(super) fn get(&self, slot: Slot) -> &[f32] {
        &self.cache[slot.0 * self.stride()..][..self.stride()]
    }

    /// Makes a row ready. It stays so at least until the next call with the same `hand`, which is 0 or 1.
    #[inline]
    pub(super) fn load(&mut self, row: usize, hand: usize) -> Slot {
        Slot(self.slots[row].map_or_else(|| self.compute(row, hand), |slot| slot as usize))
    }

    fn compute(&mut self, row: usize, mut slot: usize) -> usize {
        let stride = self.stride();
        if self.next_slot * stride < self.cache.len() {
            slot = self.next_slot;
            self.slots[row] = Some(slot as u32);
            self.next_slot += 1;
        }
        // ‖a − b‖² = ‖a‖² + ‖b‖² − 2 a·b, and only this row's few positive labels count in the product.
        // They are picked without a branch, which would be mispredicted.
        let mut count = 0;
        for &inputs in &self.earlier {
            self.terms[count] = (-2.0 * inputs[row], inputs);
            count += usize::from(inputs[row] != 0.0);
        }
        let distances = &self.distances.table[row * stride..][..stride];
        let target = &mut self.cache[slot * stride..][..stride];
        kernel_row(target, self.rates, distances, &self.squares, self.squares[row], &self.terms[..count]);
        target[row] = 1.0;
        slot
    }
}

impl Drop for KernelRows<'_> {
    fn drop(&mut self) {
        lock(&self.distances.spare).push(std::mem::take(&mut self.cache));
    }
}

vectorised! {
    fn kernel_row(target: &mut [f32], rates: [f32; 2], distances: &[f32], squares: &[f32], own: f32, terms: &[(f32, &[f32])]) {
        target.iter_mut().zip(squares).for_each(|(sum, square)| *sum = square + own);
        let (fours, rest) = terms.as_chunks::<4>();
        for [a, b, c, d] in fours {
            for ((((sum, w), x), y), z) in target.iter_mut().zip(a.1).zip(b.1).zip(c.1).zip(d.1) {
                *sum += (a.0 * w + b.0 * x) + (c.0 * y + d.0 * z);
            }
        }
        for (factor, inputs) in rest {
            target.iter_mut().zip(*inputs).for_each(|(sum, input)| *sum += factor * input);
        }
        for (entry, distance) in target.iter_mut().zip(distances) {
            *entry = exp(-(rates[0] * distance + rates[1] * entry.abs()));
        }
    }
}

#[cfg(test)]
mod tests {
    use demur_core::{Random, Silent};
    use ndarray::Array2;

    use super::*;
    use crate::svm::smo::Smo;
    use crate::svm::solver::DualSolver;

    #[test]
    fn a_cache_too_small_for_the_rows_changes_nothing() {
        let mut random = Random::new(0, &["cache"]);
        let features = Array2::from_shape_simple_fn((80, 3), || random.normal()).into();
        let labels = Array2::from_shape_simple_fn((80, 1), || random.chance(0.4)).into();
        let problem = Problem::new(&features, &labels, None, 0, false, &Silent).unwrap();
        let [small, whole] = [5, 80].map(|kept| {
            let distances = Distances::new(&problem, &Row::all(&problem), 0.5).unwrap();
            let kernel = distances.kernel_keeping(&problem.plan.links[0], 0.5, kept);
            Smo::new(kernel, 1.0, &problem.progress).solve(&problem.signs[0]).unwrap().betas
        });
        assert_eq!(small, whole);
        assert!(whole.iter().filter(|&&beta| beta != 0.0).count() > 40);
    }
}
