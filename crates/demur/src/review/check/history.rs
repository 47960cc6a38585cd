//! The file that keeps the evidence of a policy's batches.

use std::path::Path;

use demur_core::{Argument, message};
use demur_data::files::{Seal, write_atomic};
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Tally};
use super::identity::Identity;
use crate::Error;
use crate::policy::Certificate;

const SEAL: Seal = Seal { mark: *b"DEMURHIS", version: 1, kind: "history", workflow: "evaluate" };

#[derive(Serialize, Deserialize)]
pub(super) struct History {
    /// The hash of the policy's rule and certificate.
    policy: String,
    pub(super) batches: Vec<Batch>,
}

/// The check of one table of decisions.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) identity: Identity,
    pub(super) rows: usize,
    pub(super) rows_without_labels: usize,
    /// One for each target, in the order of the certificate.
    pub(super) tallies: Vec<Tally>,
}

impl History {
    /// The history in this file, or an empty one if there is no such file yet.
    pub(super) fn open(
        path: Option<&Path>,
        certificate: &Certificate,
        targets: usize,
    ) -> Result<Self, Error> {
        let new = Self { policy: certificate.hash.sha256.clone(), batches: Vec::new() };
        let Some(path) = path.filter(|path| path.try_exists().unwrap_or(true)) else { return Ok(new) };
        let history: Self = SEAL.read(path).map_err(|error| {
            let advice = ". To make it anew, check each batch again, in order, with a new file for ";
            Error::invalid(message![Error::from(error).message(), advice, Argument::History])
        })?;
        if history.policy != new.policy {
            let fault = "this is the history of another policy, whose evidence says nothing of this one; give that \
                         policy, or a new file to ";
            return Err(Error::file(path, message![fault, Argument::History]));
        }
        if history.batches.iter().any(|batch| batch.tallies.len() != targets) {
            return Err(SEAL.malformed(path, "its targets are not the policy's").into());
        }
        Ok(history)
    }

    /// The evidence on the target at this position.
    pub(super) fn evidence(&self, target: usize, is_ongoing: bool) -> Evidence<'_> {
        Evidence { tallies: self.batches.iter().map(|batch| &batch.tallies[target]).collect(), is_ongoing }
    }

    /// Adds a batch, or puts it in the place of its earlier check. Gives its position.
    pub(super) fn add(&mut self, batch: Batch) -> Result<usize, String> {
        let find = |is_alike: fn(&Identity, &Identity) -> bool| {
            self.batches.iter().position(|earlier| is_alike(&earlier.identity, &batch.identity))
        };
        if let Some(position) = find(Identity::is_same) {
            self.batches[position] = batch;
            return Ok(position);
        } else if let Some(position) = find(Identity::overlaps) {
            let fault = format!(
                "its batch {} has some of these checked rows already, and they must not count twice; check either \
                 just the decisions of that batch, or only new rows. If these are new, give them identifiers that \
                 no earlier batch has",
                position + 1
            );
            return Err(fault);
        }
        self.batches.push(batch);
        Ok(self.batches.len() - 1)
    }

    /// Whatever is at `path` has just been read as this history, so nothing else can be lost.
    pub(super) fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(write_atomic(path, SEAL.wrap(self)?)?)
    }
}
