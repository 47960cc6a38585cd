//! Held-out probabilities beside their truth, to learn from.

use demur_core::{Observer, Warning, WarningKind};
use demur_data::DataOptions;
use ndarray::{Array2, Axis, CowArray, Ix2};

use crate::align::repeats;
use crate::outputs::{RESULT_COLUMNS, refuse_clash};
use crate::{Error, Input, Scale, TruthSource};

/// Both matrices are rows × labels, and each row stands in them once.
pub(crate) struct HeldOut<'a> {
    pub(crate) labels: Vec<String>,
    pub(crate) probabilities: CowArray<'a, f64, Ix2>,
    pub(crate) truth: Array2<Option<bool>>,
}

impl<'a> HeldOut<'a> {
    pub(crate) fn read(
        probabilities: Input<'a, f64>,
        wanted: Option<&[String]>,
        scale: Scale,
        truth: TruthSource<'_>,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let mut table = probabilities.read_beside_truth(wanted, options, scale, warnings, observer)?;
        // What is learnt for these labels could never be applied to them.
        refuse_clash("a label", &table.labels, &RESULT_COLUMNS)?;
        let mut truth = truth.align(&mut table, options, warnings, observer)?;
        observer.go_on()?;

        if let Some(repeats) = repeats(&table)? {
            let first: Vec<usize> = (0..repeats.len()).filter(|&row| repeats[row] == repeats[0]).collect();
            if first.len() < repeats.len() {
                let message =
                    "only the first repeat is used, since a row that is counted twice is no new evidence";
                warnings.push(Warning::new(WarningKind::Matching, message));
                table.keep_rows(&first);
                truth = truth.select(Axis(0), &first);
            }
        }
        Ok(Self { labels: table.labels, probabilities: table.values, truth })
    }
}
