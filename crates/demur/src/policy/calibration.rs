//! A calibrator with the names of its labels, and the file that keeps it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use demur_core::{LabelMatrix, Observer, Warning};
use demur_data::files::{FinishedFile, Seal};
use demur_decide::calibrate::{Calibrator, Method};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::fitted_rows;
use crate::Error;
use crate::context::Context;

use crate::matching::columns::Wanted;
use crate::matching::input::Naming;
use crate::matching::names::label_difference;
use crate::matching::{Input, Pairing, ReadOptions};

const SEAL: Seal = Seal { mark: *b"DEMURCAL", version: 1, kind: "calibration", workflow: "calibrate" };

/// What turns one model's probabilities into calibrated ones. Give it to a [`Policy`](crate::Policy).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    labels: Vec<String>,
    /// A record of the rows that it was fitted on, or nothing if they are not known.
    fitted_on: String,
    calibrator: Calibrator,
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Calibration {
    /// Names a calibrator's labels, in its order.
    pub fn new(labels: Vec<String>, calibrator: Calibrator) -> Result<Self, Error> {
        let calibration = Self { labels, fitted_on: String::new(), calibrator, file: None };
        calibration.check().map_err(|fault| Error::usage(format!("a calibration {fault}")))?;
        Ok(calibration)
    }

    pub(crate) fn fitted_on(self, probabilities: &LabelMatrix<'_, f64>) -> Self {
        Self { fitted_on: fitted_rows::record(probabilities), ..self }
    }

    pub(crate) fn is_fitted_on(&self, probabilities: &LabelMatrix<'_, f64>) -> bool {
        fitted_rows::overlaps(&self.fitted_on, probabilities)
    }

    /// Reads a calibration's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let calibration: Self = SEAL.read(path)?;
        calibration.check().map_err(|fault| SEAL.malformed(path, format!("it {fault}")))?;
        Ok(Self { file: Some(path.into()), ..calibration })
    }

    /// Writes the file, atomically. A warning says if the file that was there is kept under another name.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<Warning>, Error> {
        Ok(FinishedFile::with(path, SEAL.wrap(self)?)?.commit()?)
    }

    /// The labels' names.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The kind of calibrator.
    pub fn method(&self) -> Method {
        self.calibrator.method()
    }

    /// The file that it was read from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The calibrator for columns with these names, which must be its labels in some order. They are matched as they
    /// were with the truth, so `prob_billing` may stand for `billing`.
    pub fn calibrator(&self, labels: &[String]) -> Result<Calibrator, Error> {
        if labels == self.labels {
            return Ok(self.calibrator.clone());
        }
        let pairing = Pairing::new(labels, &self.labels);
        let order: Option<Vec<usize>> = (0..labels.len()).map(|label| pairing.column(label)).collect();
        let Some(order) = order.filter(|order| order.len() == self.labels.len()) else {
            let difference =
                label_difference(&self.labels, labels).unwrap_or("the input has one twice".into());
            let message =
                format!("it was made for other labels: {difference}; calibrate these labels' probabilities");
            return Err(Error::file(self.name(), message));
        };
        Ok(self.calibrator.reordered(&order)?)
    }

    /// Each label's calibrated probability, in the order of the given columns.
    pub fn transform<'a>(
        &self,
        probabilities: impl Into<Input<'a, f64>>,
        options: &ReadOptions,
        observer: &dyn Observer,
    ) -> Result<Array2<f64>, Error> {
        let wanted = Wanted { pinned: None, calibrated: Some(&self.labels) };
        let table = probabilities.into().read_to_decide(wanted, options, &Context::new(observer))?;
        let is_unnamed = table.naming == Naming::Unnamed && table.labels.len() == self.labels.len();
        let labels = if is_unnamed { &self.labels } else { &table.labels };
        Ok(self.calibrator(labels)?.marginals(demur_decide::Error::check_dense(&table.values)?.view())?)
    }

    /// The note that these labels are its own only without a prefix or a suffix.
    pub(crate) fn affix_note(&self, labels: &[String]) -> Option<Warning> {
        Pairing::new(labels, &self.labels).note(labels, &self.labels, self.name())
    }

    /// What messages call it.
    fn name(&self) -> &Path {
        self.file().unwrap_or(Path::new("the calibration"))
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let distinct: HashSet<_> = self.labels.iter().collect();
        let count = self.calibrator.labels();
        if distinct.len() != count || self.labels.len() != count {
            return Err(format!("needs {count} different names for its {count} labels"));
        }
        Ok(())
    }
}
