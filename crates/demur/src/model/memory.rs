//! Whether a fit has room.

use demur_core::Features;
use demur_learn::Size;

use crate::Error;
use crate::model::LearnerOptions;
use crate::model::encoder::Layout;
use crate::model::options::Method;

impl LearnerOptions {
    /// The estimated peak bytes of a fit on `rows` rows like these, a copy of those rows included.
    pub(crate) fn peak_bytes(&self, features: &Features, rows: usize, labels: usize) -> u64 {
        if !self.has_inner_stages() {
            return self.peak_bytes_of_one(features, rows, labels);
        }
        // The inner fits run one at a time, each on a second copy of most rows. Beside them are two candidates'
        // probabilities, or the calibrator's few matrices of that size.
        let candidates = if self.has_path() {
            vec![self.path_candidate(1.0, true)]
        } else {
            self.candidates().unwrap_or_default()
        };
        let fits =
            candidates.iter().map(|candidate| candidate.learner.peak_bytes_of_one(features, rows, labels));
        let copy = 12 * features.matrix().stored() as u64;
        fits.max().unwrap_or(0).saturating_add(copy + 6 * 8 * (rows * labels) as u64)
    }

    fn peak_bytes_of_one(&self, features: &Features, rows: usize, labels: usize) -> u64 {
        let matrix = features.matrix();
        let layout = Layout::of(features);
        let stored = (layout.stored as f64 * rows as f64 / matrix.rows().max(1) as f64) as usize;
        let copy = 12 * stored as u64;
        let values =
            if layout.sparse { stored + rows * layout.one_hot } else { rows.saturating_mul(layout.width) };
        let size = Size::new(rows, layout.width, values, labels);
        let (columns, labels) = (matrix.columns() as u64, labels as u64);
        let fit = match self.method {
            Method::BinaryRelevance | Method::Chains | Method::ProbabilisticChain => {
                self.learner().map_or(0, |learner| learner.peak_bytes(size))
            }
            Method::Prior => 0,
            // Counts and log terms for each value and label, and for each pair of labels.
            Method::Credal => {
                24 * labels * (layout.width as u64 + columns * self.credal.bins as u64 + labels)
            }
        };
        fit.saturating_add(2 * copy)
    }

    /// Refuses a fit whose [peak](Self::peak_bytes) is more than `available` bytes.
    pub(crate) fn check_memory(
        &self,
        features: &Features,
        rows: usize,
        labels: usize,
        available: u64,
    ) -> Result<(), Error> {
        let needed = self.peak_bytes(features, rows, labels);
        if needed <= available {
            return Ok(());
        }
        let hint = if self.learner().is_ok_and(|learner| learner.is_quadratic()) {
            "use the linear kernel (kernel = \"linear\") with demur's own solver, whose memory is linear in the rows"
        } else {
            "use fewer rows, features or chains, or a larger machine"
        };
        let (name, needed, available) = (self.name(), format_bytes(needed), format_bytes(available));
        Err(Error::invalid(format!(
            "{name} on {rows} rows would need about {needed} of memory, and {available} is available; {hint}"
        )))
    }
}

fn format_bytes(bytes: u64) -> String {
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    if mebibytes < 1024.0 { format!("{mebibytes:.1} MiB") } else { format!("{:.1} GiB", mebibytes / 1024.0) }
}
