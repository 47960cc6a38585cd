//! What tells a batch of decisions from others, however it was sorted or saved. Histories keep these hashes.
//!
//! Identifiers alone do not, since they may start again each day. Nor do the answers, if there are few labels.

use std::collections::BTreeMap;

use demur_core::Decision;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::matching::id_value;
use crate::matching::input::Table;
use crate::review::sheet::RowChecks;

/// Expected losses are kept in steps of this size.
const LOSS_STEP: f64 = 1e-3;
/// A spreadsheet may save two decimals, which moves a loss by up to this many steps.
const ROUNDING_STEPS: u64 = 5;
/// This many checked rows are remembered.
const REMEMBERED_ROWS: usize = 256;
/// Rows with the same identifiers are the same rows if their decisions would agree with a lower chance than this.
const MAX_COINCIDENCE: f64 = 1e-6;
/// The share of the same rows that may differ all the same, as when a few were edited.
const CHANGED_SHARE: f64 = 0.03;

#[derive(Clone, Copy)]
pub(super) struct DecidedRow {
    /// The hash of its first telling identifier, or else of its position.
    id: u64,
    answers: Fingerprint,
    /// In steps, or 0 if the table has none.
    loss: u64,
}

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
    /// The same rows, while this is the new batch.
    #[serde(skip)]
    checked_rows: Vec<DecidedRow>,
}

fn sum(hashes: impl Iterator<Item = Fingerprint>) -> u64 {
    hashes.map(|hash| hash.0).fold(0, u64::wrapping_add)
}

impl Identity {
    pub(super) fn of(table: &Table<'_, Decision>) -> (Self, Vec<DecidedRow>) {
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
        let loss = |row: usize| losses.as_ref().map_or(0, |all| (all[row] / LOSS_STEP).round() as u64);
        let id = |row: usize| ids.first().map_or(Fingerprint::default().with(row as u64).0, |ids| ids[row]);
        let rows =
            (0..answers.len()).map(|row| DecidedRow { id: id(row), answers: answers[row], loss: loss(row) });
        let with_ids = |ids: &Vec<u64>| sum(answers.iter().zip(ids).map(|(row, &id)| row.with(id)));
        let identity = Self {
            rows: answers.len(),
            answers: sum(answers.iter().copied()),
            ids: ids.iter().map(with_ids).collect(),
            expected_loss: losses.as_ref().map(|losses| losses.iter().sum()),
            ..Self::default()
        };
        (identity, rows.collect())
    }

    /// Notes which rows were checked.
    pub(super) fn remember(&mut self, rows: &[DecidedRow], checked: impl Iterator<Item = usize>) {
        self.checked_rows = checked.filter_map(|row| rows.get(row).copied()).collect();
        self.checked_rows.sort_unstable_by_key(|row| row.id);
        self.checked_rows.truncate(REMEMBERED_ROWS);
        self.checked = self.checked_rows.iter().map(|row| (row.id, row.answers.with(row.loss).0)).collect();
    }

    /// What only one of them has is no difference, since a copy may have lost its identifiers or its losses.
    pub(super) fn is_same(&self, new: &Self) -> bool {
        let ids_agree =
            self.ids.is_empty() || new.ids.is_empty() || self.ids.iter().any(|id| new.ids.contains(id));
        let losses = self.expected_loss.zip(new.expected_loss);
        let losses_agree = losses.is_none_or(|(a, b)| (a - b).abs() <= LOSS_STEP * (self.rows as f64).sqrt());
        self.answers == new.answers && ids_agree && (losses_agree || self.overlaps(new))
    }

    /// Whether they share checked rows: nearly all with the same identifier have the same decisions, beyond chance.
    pub(super) fn overlaps(&self, new: &Self) -> bool {
        let have_losses = self.expected_loss.and(new.expected_loss).is_some();
        // Equal losses tell more than near ones. Other answers give a word that is far above any loss.
        let tolerances: &[u64] = if have_losses { &[0, ROUNDING_STEPS] } else { &[u32::MAX as u64] };
        tolerances.iter().any(|&steps| self.log_coincidence(&new.checked_rows, steps) < MAX_COINCIDENCE.ln())
    }

    /// The log of how much likelier the agreement is if `rows` are other rows than if they are these.
    fn log_coincidence(&self, rows: &[DecidedRow], tolerance: u64) -> f64 {
        let of_row = |row: &DecidedRow| {
            let earlier = Fingerprint(*self.checked.get(&row.id)?);
            let agrees = |row: &&DecidedRow| row.answers.word_to(earlier).abs_diff(row.loss) <= tolerance;
            let chance = rows.iter().filter(agrees).count() as f64 / rows.len() as f64;
            Some(if agrees(&row) { chance / (1.0 - CHANGED_SHARE) } else { (1.0 - chance) / CHANGED_SHARE })
        };
        rows.iter().filter_map(of_row).map(f64::ln).sum()
    }
}
