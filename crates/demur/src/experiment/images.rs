//! The image ensemble as a learner: its frozen part runs once, and is kept in the store.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use demur_core::{Fold, Labels, Observer};
use demur_vision::{Inputs, Member, Options, Prepared};
use serde_bytes::ByteBuf;
use serde_json::{Value, json};

use crate::Error;
use crate::experiment::outcome::{Outcome, Output};
use crate::experiment::store::{Key, Store};

/// One data set's images, checked for one encoder.
#[derive(Debug)]
pub(crate) struct Images {
    inputs: Inputs,
    prepared: Mutex<Option<Arc<Prepared>>>,
}

impl Images {
    pub(crate) fn check(
        options: &Options,
        paths: &[PathBuf],
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        Ok(Self { inputs: demur_vision::check(options, paths, observer)?, prepared: Mutex::default() })
    }

    /// What determines a member's result: the content of the files rather than their names, and not the size of
    /// the ensemble, which can therefore grow, or the device.
    pub(crate) fn key_inputs(&self, options: &Options) -> Value {
        let mut settings = options.settings();
        settings.retain(|(key, _)| !["weights", "members", "device"].contains(key));
        json!([self.inputs.images_checksum, self.inputs.weights_checksum(), settings])
    }

    /// Trains one network on a fold, whose training rows have these labels.
    pub(crate) fn train(
        &self,
        options: &Options,
        fold: &Fold,
        labels: &Labels,
        seed: u64,
        store: &Store,
        observer: &dyn Observer,
    ) -> Result<Outcome, Error> {
        // The frozen part serves every member, so its time is no one job's.
        let prepared = self.prepared(store, observer)?;
        let started = Instant::now();
        let mut member = Member::new(options, &prepared, labels.count(), seed)?;
        member.train(&fold.training(prepared.rows()), labels, observer)?;
        Ok(Outcome::new(started, Vec::new(), Output::probabilities(&member.predict(&fold.test)?)))
    }

    /// The frozen part's output. The first caller makes or loads it, and the others wait.
    fn prepared(&self, store: &Store, observer: &dyn Observer) -> Result<Arc<Prepared>, Error> {
        let mut slot = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prepared) = &*slot {
            return Ok(Arc::clone(prepared));
        }
        let key = Key::of(&json!(["prepared", self.inputs.key()]));
        let prepared = if let Ok(Some(bytes)) = store.get::<ByteBuf>(&key) {
            self.inputs.restore(&bytes)?
        } else {
            let prepared = self.inputs.prepare(observer)?;
            store.put(&key, &ByteBuf::from(prepared.to_bytes()?))?;
            prepared
        };
        Ok(Arc::clone(slot.insert(Arc::new(prepared))))
    }
}
