//! The model file. docs/models.md describes its format.

use std::path::Path;

use demur_core::Column;
use demur_data::files::Seal;
use demur_decide::calibrate::Calibrator;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::fingerprint::RowSample;
use crate::model::predictor::Predictor;
use crate::model::{LearnerOptions, Model, Setting};

const SEAL: Seal = Seal { mark: *b"DEMURMOD", version: 3, kind: "model", workflow: "fit" };

/// The payload of format 1. The options are kept as text, so that a new option needs no new layout.
#[derive(Serialize, Deserialize)]
struct Learned<P> {
    written_by: String,
    settings: Vec<(String, String)>,
    columns: Vec<Column>,
    labels: Vec<String>,
    identifiers: Vec<String>,
    predictor: P,
}

/// What format 2 has after that.
#[derive(Default, Serialize, Deserialize)]
struct Stages {
    selected: Vec<(String, String)>,
    calibrator: Option<Calibrator>,
}

impl Model {
    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let settings =
            self.options.settings().into_iter().map(|(key, value)| (key.to_owned(), value.to_string()));
        let learned = Learned {
            written_by: env!("CARGO_PKG_VERSION").to_owned(),
            settings: settings.collect(),
            columns: self.columns.clone(),
            labels: self.labels.clone(),
            identifiers: self.identifiers.clone(),
            predictor: &self.predictor,
        };
        let selected =
            self.selected.iter().map(|setting| (setting.key().to_owned(), setting.value().to_string()));
        let stages = Stages { selected: selected.collect(), calibrator: self.calibrator.clone() };
        Ok(SEAL.wrap(&(learned, stages, &self.training_rows))?)
    }

    /// The model in these bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::unwrap(bytes, Path::new("the bytes"))
    }

    /// Writes the model's file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<demur_core::Warning>, Error> {
        Ok(demur_data::files::FinishedFile::with(path, self.to_bytes()?)?.commit()?)
    }

    /// Reads a model's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self { file: Some(path.into()), ..Self::unwrap(&SEAL.read_bytes(path)?, path)? })
    }

    fn unwrap(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let older = |version| Seal { version, ..SEAL };
        let ((learned, stages), training_rows): ((Learned<Predictor>, Stages), _) =
            match Seal::version_of(bytes) {
                Some(1) => ((older(1).unwrap(bytes, path)?, Stages::default()), RowSample::default()),
                Some(2) => (older(2).unwrap(bytes, path)?, RowSample::default()),
                _ => SEAL.unwrap(bytes, path)?,
            };
        let Learned { settings, columns, labels, identifiers, predictor, .. } = learned;
        let malformed = |error: Error| SEAL.malformed(path, error.to_string());
        let options = LearnerOptions::default().with(settings).map_err(malformed)?;
        let mut selected = Vec::new();
        for (key, value) in &stages.selected {
            selected.push(Setting::parse(key, &value.as_str().into()).map_err(malformed)?);
        }
        let calibrator = stages.calibrator;
        if !predictor.is_valid_for(&options, &columns, labels.len())
            || calibrator.as_ref().is_some_and(|calibrator| calibrator.labels() != labels.len())
        {
            return Err(SEAL.malformed(path, "its parts do not fit together").into());
        }
        Ok(Self {
            options,
            columns,
            labels,
            identifiers,
            predictor,
            selected,
            calibrator,
            training_rows,
            file: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use demur_core::{Features, Labels};
    use ndarray::array;

    use super::*;

    #[test]
    fn a_prior_whose_frequencies_are_no_probabilities_is_refused() {
        let (features, labels) =
            (Features::from(array![[1.0], [2.0]]), Labels::from(array![[false], [true]]));
        let mut model = crate::fit(
            (&features, &labels),
            &LearnerOptions::named("prior").unwrap(),
            &Default::default(),
            &demur_core::Silent,
        )
        .unwrap()
        .model;
        for (share, opens) in [(0.5, true), (7.0, false), (-0.5, false), (f64::NAN, false)] {
            model.predictor = Predictor::Prior(vec![share]);
            assert_eq!(Model::from_bytes(&model.to_bytes().unwrap()).is_ok(), opens, "{share}");
        }
    }
}
