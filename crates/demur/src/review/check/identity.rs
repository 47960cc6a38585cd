//! What tells a batch of decisions from others, however it was sorted or saved. Histories keep these hashes.
//!
//! Identifiers alone do not, since they may start again each day. Nor do the answers, if there are few labels.

use std::collections::BTreeMap;

use demur_core::Decision;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::matching::id_value;
use crate::matching::input::Table;
use crate::review::sheet::RowChecks;

/// A spreadsheet may save an expected loss as it shows it, to about this.
const LOSS_TOLERANCE: f64 = 1e-3;
/// This many checked rows are remembered.
const REMEMBERED_ROWS: usize = 256;
/// Rows with the same identifiers are the same rows if their decisions would agree with a lower chance than this.
const MAX_COINCIDENCE: f64 = 1e-6;

/// The sums are over all rows, so their order plays no part.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Identity {
    rows: usize,
    answers: u64,
    /// For each column that tells the rows apart, the sum of its cells hashed with their rows' answers.
    ids: Vec<u64>,
    expected_loss: Option<f64>,
    /// The checked rows with the lowest hashes of their identifiers, each with a hash of its decisions.
    checked: BTreeMap<u64, u64>,
}

fn sum(hashes: impl Iterator<Item = Fingerprint>) -> u64 {
    hashes.map(|hash| hash.0).fold(0, u64::wrapping_add)
}

impl Identity {
    /// Also gives, for each row, the hashes of its first telling identifier, or else its position, and of its decisions.
    pub(super) fn of(table: &Table<'_, Decision>) -> (Self, Vec<(u64, u64)>) {
        let checks = RowChecks::new(&table.labels, None);
        let answers: Vec<Fingerprint> = table.values.rows().map(|row| checks.hash(row)).collect();
        let losses = table.expected_losses();
        let mut ids: Vec<Vec<u64>> = Vec::new();
        for (_, cells) in table.side().ids {
            let hashes =
                Vec::from_iter(cells.iter().map(|cell| Fingerprint::default().with_text(&id_value(cell)).0));
            if hashes.iter().collect::<HashSet<_>>().len() == hashes.len() {
                ids.push(hashes);
            }
        }
        let loss = |row: usize| losses.as_ref().map_or(0, |all| (all[row] / LOSS_TOLERANCE).round() as u64);
        let id = |row: usize| ids.first().map_or(Fingerprint::default().with(row as u64).0, |ids| ids[row]);
        let rows = (0..answers.len()).map(|row| (id(row), answers[row].with(loss(row)).0));
        let with_ids = |ids: &Vec<u64>| sum(answers.iter().zip(ids).map(|(row, &id)| row.with(id)));
        let identity = Self {
            rows: answers.len(),
            answers: sum(answers.iter().copied()),
            ids: ids.iter().map(with_ids).collect(),
            expected_loss: losses.as_ref().map(|losses| losses.iter().sum()),
            checked: BTreeMap::new(),
        };
        (identity, rows.collect())
    }

    /// Notes which rows were checked.
    pub(super) fn remember(&mut self, hashes: &[(u64, u64)], checked: impl Iterator<Item = usize>) {
        self.checked = checked.filter_map(|row| hashes.get(row).copied()).collect();
        if let Some(&first_dropped) = self.checked.keys().nth(REMEMBERED_ROWS) {
            self.checked.split_off(&first_dropped);
        }
    }

    /// What only one of them has is no difference, since a copy may have lost its identifiers or its losses.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let ids_agree =
            self.ids.is_empty() || other.ids.is_empty() || self.ids.iter().any(|id| other.ids.contains(id));
        let losses = self.expected_loss.zip(other.expected_loss);
        let losses_agree =
            losses.is_none_or(|(a, b)| (a - b).abs() <= LOSS_TOLERANCE * (self.rows as f64).sqrt());
        self.answers == other.answers && ids_agree && losses_agree
    }

    /// Whether they share checked rows: those with the same identifier all have the same decisions, beyond chance.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let mut times = HashMap::default();
        for decisions in self.checked.values() {
            *times.entry(decisions).or_insert(0.0) += 1.0;
        }
        let mut coincidence = 1.0;
        for (id, decisions) in &self.checked {
            match other.checked.get(id) {
                Some(others) if others != decisions => return false,
                Some(_) => coincidence *= times[decisions] / self.checked.len() as f64,
                None => {}
            }
        }
        coincidence < MAX_COINCIDENCE
    }
}
