//! What follows from the size of the matrix alone: the preconditioner, the batches, and the memory that they take.

use super::products::BLOCK;
use crate::simd::{LANES, lanes_for};

/// The most steps that L-BFGS remembers.
pub(super) const MAX_HISTORY: usize = 8;

/// The size of a matrix [1 | X | Y].
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) rows: usize,
    /// The columns that every link uses: the intercept and the features.
    pub(crate) head: usize,
    /// The columns that follow those.
    pub(crate) labels: usize,
    pub(crate) links_per_label: usize,
    /// The number of values, if the matrix stays sparse.
    pub(crate) stored: Option<usize>,
}

impl Shape {
    pub(crate) fn columns(self) -> usize {
        self.head.saturating_add(self.labels)
    }

    pub(crate) fn is_sparse(self) -> bool {
        self.stored.is_some()
    }

    /// Whether a Cholesky factor of the Hessian of the first `width` columns can be worth its time and memory.
    pub(super) fn can_factor(self, width: usize) -> bool {
        width <= if self.is_sparse() { 256 } else { 2048 }
    }

    /// Whether the links start with that factor. Each label needs its own, in time cubic in the labels. With very
    /// many labels, that pays only if many rows and links share it.
    pub(crate) fn starts_factored(self, width: usize) -> bool {
        let too_many_labels = width > self.head + 256 && width > self.rows.min(64 * self.links_per_label);
        self.can_factor(width) && !too_many_labels
    }

    /// One block of rows in this many is enough for a rough sum over them.
    pub(super) fn blocks_per_sample(self) -> usize {
        if self.is_sparse() { 1 } else { (self.rows / BLOCK / 16).clamp(1, 16) }
    }

    /// How many steps L-BFGS remembers. Each takes four passes over the columns, which in very wide data cost more
    /// than the products do.
    pub(super) fn history(self) -> usize {
        match self.stored {
            Some(stored) if !self.can_factor(self.head) => (stored / self.head / 4).clamp(2, MAX_HISTORY),
            _ => MAX_HISTORY,
        }
    }

    /// The size of the batches into which `models` are split, for this many threads.
    pub(super) fn batch_size(self, models: usize, threads: usize) -> usize {
        let even = models.div_ceil(models.div_ceil(self.max_batch_size()).next_multiple_of(threads).max(1));
        if even > LANES { even.next_multiple_of(LANES) } else { lanes_for(even) }
    }

    /// How many labels' links are fitted together, so that they fill their lanes. Each label may bring a Hessian.
    pub(crate) fn labels_together(self) -> usize {
        let wanted = (4 * self.max_batch_size()).div_ceil(self.links_per_label.max(1)).min(LANES);
        let room = if self.starts_factored(self.columns()) { self.rows / self.columns() / 4 } else { LANES };
        wanted.min(room).min(self.labels.div_ceil(rayon::current_num_threads())).max(1)
    }

    fn max_batch_size(self) -> usize {
        let width = self.columns();
        let most = match self.stored {
            // With hardly more values than columns, the products are cheap and the models' vectors fill the cache.
            Some(stored) if stored / 4 < width => LANES / 4,
            Some(_) => LANES,
            None => 4 * LANES,
        };
        // Tall data gets more memory, since reading its matrix for only a few models would be slow.
        let (mebibytes, least) =
            if self.rows > width.saturating_mul(8) { (384, LANES) } else { (64, LANES / 4) };
        1 << ((f64::from(mebibytes << 20) / self.model_bytes()) as usize).max(least).min(most).ilog2()
    }

    /// The memory of one model while it is fitted.
    fn model_bytes(self) -> f64 {
        let columns = self.columns() as f64;
        let factor = if self.can_factor(self.columns()) { 2.0 * columns * (columns + 32.0) } else { 0.0 };
        21.0 * self.rows as f64 + 8.0 * (2 * self.history() + 10) as f64 * columns + factor
    }

    /// The memory that all threads share, and that each thread takes to fit up to `models` at once.
    pub(crate) fn working_bytes(self, models: usize) -> (f64, f64) {
        let (rows, columns) = (self.rows as f64, self.columns() as f64);
        let hessian = if self.can_factor(self.columns()) { 8.0 * columns * columns } else { 0.0 };
        let design = match self.stored {
            Some(stored) => 16.0 * stored as f64 + 8.0 * rows + 56.0 * columns,
            // Up to half of the label values are taken to be other than 0.
            None => 4.0 * rows * self.head as f64 + 8.0 * rows * (1.0 + self.labels as f64),
        };
        let lanes = models.next_power_of_two().clamp(4, self.max_batch_size());
        // A block of dense rows is copied, weighted for the Hessian or squared for its diagonal.
        let block = if self.is_sparse() { 0.0 } else { 8.0 * rows.min(512.0) * columns };
        let batch = lanes as f64 * self.model_bytes();
        let starts = self.labels_together() as f64 * (hessian + 4.0 * rows + 32.0 * columns);
        (design + hessian, starts + batch + block + 4.0 * hessian + 24.0 * rows + 192.0 * columns)
    }
}
