//! What follows from the size of the matrix alone: the preconditioner, the batches, and the memory that they take.

use crate::simd::LANES;

/// Rows whose products are summed in single precision. A block of a dense matrix also stays in cache.
pub(super) const BLOCK: usize = 512;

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

    /// How many steps L-BFGS remembers. Each takes four passes over the columns, which in very wide data cost more
    /// than the products do.
    pub(super) fn history(self) -> usize {
        match self.stored {
            Some(stored) if !self.can_factor(self.head) => (stored / self.head / 4).clamp(2, MAX_HISTORY),
            _ => MAX_HISTORY,
        }
    }

    /// Splits `models` evenly into a multiple of `multiple` batches.
    pub(crate) fn batch_size(self, width: usize, models: usize, multiple: usize) -> usize {
        let batches = models.div_ceil(self.max_batch_size(width)).next_multiple_of(multiple);
        models.div_ceil(batches.max(1)).max(1)
    }

    /// The multiple of batches that keeps the threads busy. They have no say for a dense matrix, since the rounding of
    /// its products may depend on their shape. A sparse product treats each model by itself.
    pub(crate) fn parallel_batches(self) -> usize {
        if self.is_sparse() { rayon::current_num_threads() } else { 2 }
    }

    pub(crate) fn max_batch_size(self, width: usize) -> usize {
        const BUDGET: f64 = (64 << 20) as f64;
        let most = match self.stored {
            // With hardly more values than columns, the products are cheap and the models' vectors fill the cache.
            Some(stored) if stored / 4 < width => LANES / 4,
            Some(_) => LANES,
            None => 64,
        };
        // Tall data may exceed the budget, since reading its matrix for only a few models would be slow.
        let least = if self.rows > width.saturating_mul(8) { 16 } else { 1 };
        ((BUDGET / self.model_bytes(width)) as usize).clamp(least, most)
    }

    /// The memory of one model while it is fitted.
    fn model_bytes(self, width: usize) -> f64 {
        let columns = width as f64;
        let factor = if self.can_factor(width) { 2.0 * columns * (columns + 32.0) } else { 0.0 };
        8.0 * self.rows as f64 + 8.0 * (2 * self.history() + 10) as f64 * columns + factor
    }

    /// The memory that all threads share, and that each thread takes to fit up to `models` at once.
    pub(crate) fn working_bytes(self, models: usize) -> (f64, f64) {
        let (rows, columns) = (self.rows as f64, self.columns() as f64);
        let hessian = if self.can_factor(self.columns()) { 8.0 * columns * columns } else { 0.0 };
        let design = match self.stored {
            Some(stored) => 16.0 * stored as f64 + 8.0 * rows + 56.0 * columns,
            // Up to a quarter of the label values are held sparsely too.
            None => 4.0 * rows * columns + 8.0 * rows + 2.0 * rows * self.labels as f64,
        };
        let batch = models.min(self.max_batch_size(self.columns())) as f64 * self.model_bytes(self.columns());
        // A block of rows is copied, weighted for the Hessian or squared for its diagonal.
        let block =
            if self.is_sparse() && hessian == 0.0 { 0.0 } else { 4.0 * rows.min(BLOCK as f64) * columns };
        let lanes = if self.is_sparse() {
            4.0 * models.next_power_of_two().clamp(4, LANES) as f64 * rows.max(columns)
        } else {
            0.0
        };
        (design + hessian, batch + block + lanes + 4.0 * hessian + 8.0 * rows + 192.0 * columns)
    }
}
