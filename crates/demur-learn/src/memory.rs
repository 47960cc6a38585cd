//! How much memory training takes, known before it starts.

use demur_core::Matrix;

use crate::fitted::MAX_PADDING;
use crate::lbfgs::Shape;
use crate::problem::stays_sparse;
use crate::{Base, Kernel, Learner, Logistic, Solver, Svm, svm};

/// The size of a training set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    rows: usize,
    features: usize,
    stored: usize,
    labels: usize,
}

impl Size {
    /// Features with `stored` values in all. Dense ones have rows × features.
    pub fn new(rows: usize, features: usize, stored: usize, labels: usize) -> Self {
        Self { rows, features, stored, labels }
    }

    /// The size of these features, with this many labels.
    pub fn of(features: &Matrix, labels: usize) -> Self {
        Self::new(features.rows(), features.columns(), features.stored(), labels)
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
        let [rows, declared, stored, labels] =
            [size.rows, size.features, size.stored, size.labels].map(|n| n as f64);
        let sparse = stays_sparse(rows, declared, stored);
        // A label has at most one link for each set of other labels.
        let per_label = self.chains.map_or(1.0, |chains| (chains.count as f64).min((labels - 1.0).exp2()));
        let links = labels * per_label;
        // The linear models work on a copy without the empty columns. Its vectors grow by doubling.
        let narrows = sparse && self.base.is_linear();
        let features = if narrows { declared.min(stored / 0.9) } else { declared };
        let narrowed =
            if narrows { declared / 5.0 + 12.0 * features + 36.0 * stored + 24.0 * rows } else { 0.0 };
        let label_inputs = if self.chains.is_some() { labels } else { 0.0 };
        let (inputs, label_values) = (features + label_inputs, LABEL_DENSITY * rows * label_inputs);
        let shape = Shape {
            rows: size.rows,
            head: (features as usize).saturating_add(1),
            labels: label_inputs as usize,
            links_per_label: per_label as usize,
            stored: sparse.then_some((stored + rows + label_values) as usize),
        };

        let plan = rows * labels + 48.0 * features + links * (256.0 + 2.0 * label_inputs) + narrowed;
        // Weights are held twice while they are rearranged for prediction, with some zeros for the empty columns.
        let padding = (links * (declared - features)).min((links * features).max(MAX_PADDING as f64));
        let linear_models = 16.0 * links * (features + label_inputs / 2.0) + 8.0 * padding;
        let svm_rows = 48.0 * rows + if sparse { 16.0 * stored } else { 8.0 * rows * features };
        let dense_copy = 8.0 * rows * inputs;

        let (shared, per_thread) = match self.base {
            Base::Logistic(Logistic { solver, .. }) => {
                let (shared, per_thread) = shape.working_bytes(links as usize);
                let copy =
                    if solver == Solver::Linfa { dense_copy + 64.0 * rows + 256.0 * inputs } else { 0.0 };
                (shared + linear_models, per_thread.max(copy))
            }
            Base::Svm(Svm { kernel, loss, solver, .. }) => {
                let models = match kernel {
                    Kernel::Linear => linear_models,
                    Kernel::Rbf => 4.0 * rows * (links + label_inputs) + 24.0 * labels * label_inputs,
                };
                let (shared, per_thread) = match (solver, kernel) {
                    (Solver::Linfa, _) => (0.0, 8.0 * rows * rows + 3.0 * dense_copy + 256.0 * rows),
                    (Solver::Demur, Kernel::Linear) => svm::linear_bytes(shape, loss, label_values),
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
