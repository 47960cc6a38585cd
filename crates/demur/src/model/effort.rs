//! How long a fit takes, roughly.

use demur_learn::Solver;

use crate::model::LearnerOptions;
use crate::model::options::{BaseSpec, Spec};

impl LearnerOptions {
    /// A rough guess at the nanoseconds of a fit, by which to weigh jobs in a progress bar.
    #[doc(hidden)]
    pub fn effort(&self, rows: usize, stored_per_row: usize, labels: usize) -> f64 {
        // An inner fit has three quarters of the rows.
        let inner_fits = (self.fits() - 1) as f64;
        self.effort_of_one(rows, stored_per_row, labels)
            + inner_fits * self.effort_of_one(rows * 3 / 4, stored_per_row, labels)
    }

    fn effort_of_one(&self, rows: usize, stored_per_row: usize, labels: usize) -> f64 {
        let (rows, labels) = (rows as f64, labels as f64);
        let mut width = stored_per_row as f64;
        let Spec::Classifier(classifier) = &self.spec else { return 50.0 * rows * width };
        let mut fits = labels;
        if let Some(chains) = &classifier.chains {
            // Links with the same label and the same labels before it are one model.
            fits *= (chains.count as f64).min((labels - 1.0).exp2());
            width += labels;
        }
        match (&classifier.base, classifier.solver) {
            (BaseSpec::Logistic, Solver::Linfa) => 3000.0 * fits * rows * width,
            (_, Solver::Linfa) => 3.0 * fits * rows * rows * width,
            (BaseSpec::Logistic, _) => 1.5 * fits * rows * width,
            // A label's first link starts cold, and the others from its solution.
            (BaseSpec::RbfSvm { .. }, _) => (fits + 4.0 * labels) * rows * rows,
            (BaseSpec::LinearSvm { .. }, _) => 100.0 * fits * rows * width,
        }
    }
}
