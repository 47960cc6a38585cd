//! The model file. docs/models.md describes its format.

use std::path::Path;

use demur_core::Column;
use demur_files::{Seal, SealError};
use serde::{Deserialize, Serialize};

use crate::model::Fitted;
use crate::{Error, LearnerOptions, Model};

const SEAL: Seal = Seal::new(*b"DEMURMOD", 1);

/// Format 1. The options are kept as text, so that a new option needs no new format.
#[derive(Serialize, Deserialize)]
struct Payload<F> {
    written_by: String,
    settings: Vec<(String, String)>,
    columns: Vec<Column>,
    labels: Vec<String>,
    identifiers: Vec<String>,
    fitted: F,
}

impl Model {
    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let settings = self.options.settings().into_iter().map(|(key, value)| (key.to_owned(), value));
        Ok(SEAL.wrap(&Payload {
            written_by: env!("CARGO_PKG_VERSION").to_owned(),
            settings: settings.collect(),
            columns: self.columns.clone(),
            labels: self.labels.clone(),
            identifiers: self.identifiers.clone(),
            fitted: &self.fitted,
        })?)
    }

    /// The model in these bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(SEAL.unwrap(bytes).and_then(Self::from_payload)?)
    }

    /// Writes the model's file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(demur_data::write_atomic(path.as_ref(), &self.to_bytes()?)?)
    }

    /// Reads a model's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        match SEAL.read(path).and_then(Self::from_payload) {
            Ok(model) => Ok(Self { file: Some(path.into()), ..model }),
            Err(reason) => Err(Error::Open { path: path.into(), reason }),
        }
    }

    fn from_payload(payload: Payload<Fitted>) -> Result<Self, SealError> {
        let Payload { settings, columns, labels, identifiers, fitted, .. } = payload;
        let options =
            LearnerOptions::default().with(settings).map_err(|e| SealError::Malformed(e.message))?;
        let whole = match &fitted {
            Fitted::Probabilistic { encoder, classifier } => {
                !options.is_credal()
                    && encoder.suits(&columns)
                    && classifier.features() == encoder.width()
                    && classifier.labels() == labels.len()
            }
            Fitted::Credal(chain) => {
                options.is_credal()
                    && chain.features() == columns.len()
                    && chain.order().len() == labels.len()
            }
        };
        if !whole {
            return Err(SealError::Malformed("its parts do not fit together".into()));
        }
        Ok(Self { options, columns, labels, identifiers, fitted, file: None })
    }
}
