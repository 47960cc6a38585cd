//! How much memory training takes, known before it starts.

use demur_core::Matrix;

use crate::problem::stays_sparse;
use crate::{Base, Kernel, Learner, Logistic, Solver, Svm, logistic, svm};

/// The size of a training set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    rows: usize,
    features: usize,
    stored: usize,
    labels: usize,
}

impl Size {
    /// Dense features.
    pub fn dense(rows: usize, features: usize, labels: usize) -> Self {
        Self::sparse(rows, features, rows.saturating_mul(features), labels)
    }

    /// Sparse features, with `stored` values in all.
    pub fn sparse(rows: usize, features: usize, stored: usize, labels: usize) -> Self {
        Self { rows, features, stored, labels }
    }

    /// The size of these features, with this many labels.
    pub fn of(features: &Matrix, labels: usize) -> Self {
        Self::sparse(features.rows(), features.columns(), features.stored(), labels)
    }
}

/// The share of label values that is taken to be non-zero where label inputs are stored sparsely.
const LABEL_DENSITY: f64 = 0.1;

impl Learner {
    /// Whether training takes memory that grows with the square of the rows. That is so for the RBF kernel, and
    /// for linfa's SVM with any kernel.
    pub fn is_quadratic(&self) -> bool {
        matches!(self.base, Base::Svm(Svm { kernel: Kernel::Rbf, .. } | Svm { solver: Solver::Linfa, .. }))
    }

    /// An estimate, on the high side, of the most memory that training holds at once on the current rayon pool.
    /// It includes the fitted classifier, but not the features and labels that are passed in, nor what the
    /// allocator and the matrix library keep for each thread, which is some 15 MiB.
    pub fn peak_bytes(&self, size: Size) -> u64 {
        let [rows, features, stored, labels] =
            [size.rows, size.features, size.stored, size.labels].map(|n| n as f64);
        let sparse = stays_sparse(rows, features, stored);
        // A label has at most one link for each set of other labels.
        let per_label = self.chains.map_or(1.0, |chains| (chains.count as f64).min((labels - 1.0).exp2()));
        let links = labels * per_label;
        let label_inputs = if self.chains.is_some() { labels } else { 0.0 };
        let (inputs, label_values) = (features + label_inputs, LABEL_DENSITY * rows * label_inputs);

        let plan = rows * labels + 48.0 * features + links * (256.0 + 2.0 * label_inputs);
        // Weights are held twice while they are rearranged for prediction.
        let linear_models = 16.0 * links * (features + label_inputs / 2.0);
        let svm_rows = 48.0 * rows + if sparse { 16.0 * stored } else { 8.0 * rows * features };
        let dense_copy = 8.0 * rows * inputs;

        let (shared, per_thread) = match self.base {
            Base::Logistic(Logistic { solver, .. }) => {
                let stored = sparse.then_some(stored + rows + label_values);
                let batched = per_label.max((labels / 2.0).ceil());
                let (shared, per_thread) = logistic::working_bytes(rows, inputs + 1.0, stored, batched);
                let copy =
                    if solver == Solver::Linfa { dense_copy + 64.0 * rows + 256.0 * inputs } else { 0.0 };
                (shared + linear_models, per_thread.max(copy))
            }
            Base::Svm(Svm { kernel, solver, .. }) => {
                let models = match kernel {
                    Kernel::Linear => linear_models,
                    Kernel::Rbf => 4.0 * rows * (links + label_inputs) + 24.0 * labels * label_inputs,
                };
                let (shared, per_thread) = match (solver, kernel) {
                    (Solver::Linfa, _) => (0.0, 8.0 * rows * rows + 3.0 * dense_copy + 256.0 * rows),
                    (Solver::Demur, Kernel::Linear) => (0.0, svm::linear_bytes(rows, inputs, label_values)),
                    (Solver::Demur, Kernel::Rbf) => {
                        svm::kernel_bytes(rows, if sparse { 0.0 } else { features }, label_inputs)
                    }
                };
                (svm_rows + models + shared, per_thread)
            }
        };
        (plan + shared + per_thread * links.min(rayon::current_num_threads() as f64)) as u64
    }
}
