//! Whether a fit has room.

use demur_core::Features;
use demur_learn::Size;

use crate::model::encoder::Layout;
use crate::model::options::Spec;
use crate::model::{Error, LearnerOptions, OptionError};

/// The bytes of memory that this process may still take: what the machine and its control group have free, or the
/// number of MiB in the environment variable `DEMUR_MEMORY_MIB`.
pub fn available_memory() -> Result<u64, Error> {
    demur_data::available_memory().map_err(|error| OptionError::new("DEMUR_MEMORY_MIB", error).into())
}

impl LearnerOptions {
    /// The estimated peak bytes of a fit on `rows` rows like these, a copy of those rows included.
    pub fn peak_bytes(&self, features: &Features, rows: usize, labels: usize) -> u64 {
        if !self.has_inner_stages() {
            return self.peak_bytes_of_one(features, rows, labels);
        }
        // The inner fits run one at a time, each on a second copy of most rows. Beside them are two candidates'
        // probabilities, or the calibrator's few matrices of that size.
        let candidates = self.candidates().unwrap_or_default();
        let fits =
            candidates.iter().map(|candidate| candidate.learner.peak_bytes_of_one(features, rows, labels));
        let copy = 12 * features.matrix().stored() as u64;
        fits.max().unwrap_or(0).saturating_add(copy + 6 * 8 * (rows * labels) as u64)
    }

    fn peak_bytes_of_one(&self, features: &Features, rows: usize, labels: usize) -> u64 {
        let matrix = features.matrix();
        let stored = (matrix.stored() as f64 * rows as f64 / matrix.rows().max(1) as f64) as usize;
        let copy = 12 * stored as u64;
        let layout = Layout::of(features);
        let size = if layout.sparse {
            Size::sparse(rows, layout.width, stored + rows * layout.one_hot, labels)
        } else {
            Size::dense(rows, layout.width, labels)
        };
        let (columns, labels) = (matrix.columns() as u64, labels as u64);
        let fit = match &self.spec {
            Spec::Classifier(classifier) => {
                classifier.learner().map_or(0, |learner| learner.peak_bytes(size))
            }
            Spec::Prior => 0,
            // Counts and log terms for each value and label, and for each pair of labels.
            Spec::Credal(credal) => {
                24 * labels * (layout.width as u64 + columns * credal.bins as u64 + labels)
            }
        };
        fit.saturating_add(2 * copy)
    }

    /// Refuses a fit whose [peak](Self::peak_bytes) is more than `available` bytes.
    pub fn check_memory(
        &self,
        features: &Features,
        rows: usize,
        labels: usize,
        available: u64,
    ) -> Result<u64, Error> {
        let needed = self.peak_bytes(features, rows, labels);
        if needed <= available {
            return Ok(needed);
        }
        let mend = match &self.spec {
            Spec::Classifier(classifier)
                if classifier.learner().is_ok_and(|learner| learner.is_quadratic()) =>
            {
                "use the linear kernel (kernel = \"linear\") with demur's own solver, whose memory is linear in the rows"
            }
            _ => "use fewer rows, features or chains, or a larger machine",
        };
        Err(Error::Memory { learner: self.name().to_owned(), rows, needed, available, mend })
    }
}
