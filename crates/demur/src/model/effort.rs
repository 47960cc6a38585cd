//! How long a fit takes, roughly.

use demur_learn::{Kernel, Solver};

use crate::model::LearnerOptions;
use crate::model::options::{Base, Method};

impl LearnerOptions {
    /// A rough guess at the nanoseconds of a fit, by which to weigh jobs in a progress bar.
    pub(crate) fn effort(&self, rows: usize, stored_per_row: usize, labels: usize) -> f64 {
        // An inner fit has three quarters of the rows.
        let inner_fits = (self.fits() - 1) as f64;
        self.effort_of_one(rows, stored_per_row, labels)
            + inner_fits * self.effort_of_one(rows * 3 / 4, stored_per_row, labels)
    }

    fn effort_of_one(&self, rows: usize, stored_per_row: usize, labels: usize) -> f64 {
        let (rows, labels) = (rows as f64, labels as f64);
        let mut width = stored_per_row as f64;
        let mut fits = labels;
        match self.method {
            Method::Credal | Method::Prior => return 50.0 * rows * width,
            Method::BinaryRelevance => {}
            Method::ProbabilisticChain => width += labels,
            Method::Chains => {
                // Links with the same label and the same labels before it are one model.
                fits *= (self.chains as f64).min((labels - 1.0).exp2());
                width += labels;
            }
        }
        match (self.base, self.solver, self.kernel) {
            (Base::Logistic, Solver::Linfa, _) => 3000.0 * fits * rows * width,
            (Base::Svm, Solver::Linfa, _) => 3.0 * fits * rows * rows * width,
            (Base::Logistic, Solver::Demur, _) => 1.5 * fits * rows * width,
            // A label's first link starts cold, and the others from its solution.
            (Base::Svm, Solver::Demur, Kernel::Rbf) => (fits + 4.0 * labels) * rows * rows,
            (Base::Svm, Solver::Demur, Kernel::Linear) => 100.0 * fits * rows * width,
        }
    }
}
