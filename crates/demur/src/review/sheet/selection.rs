//! Which rows get a line: the audit first, and then the most pressing, in memory that is bounded by the sheet's length.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use demur_core::Random;

use super::audit::{Draw, Lot};
use super::line::Line;
use super::options::ReviewSheet;

/// Adds a line to those with the lowest keys in a stream. It is made only if it is among them.
fn keep_lowest<K: Ord>(lines: &mut BTreeMap<K, Line>, capacity: usize, key: K, line: impl Fn() -> Line) {
    if lines.len() < capacity || lines.last_key_value().is_some_and(|(last, _)| key < *last) {
        lines.insert(key, line());
    }
    if lines.len() > capacity {
        lines.pop_last();
    }
}

/// A row's place among those to review: by falling priority, and then as in the input.
type Rank = (Reverse<i64>, usize);

pub(super) fn rank(priority: f64, row: usize) -> Rank {
    // Numbers are in the order of their bits, if the negative ones are turned round.
    let bits = priority.abs().to_bits().cast_signed();
    (Reverse(if priority < 0.0 { -bits } else { bits }), row)
}

/// The rows that may yet get a line.
#[derive(Default)]
pub(super) struct Selection {
    max_rows: usize,
    applied_rows: usize,
    max_group_rows: usize,
    audited: BTreeMap<Lot, Line>,
    /// By their lot among the rows with an applied label, and then by their lot in the audit.
    applied: BTreeMap<(Lot, Lot), Line>,
    unsure: BTreeMap<Rank, Line>,
}

impl Selection {
    /// Without groups, `max_group_rows` is 1.
    pub(super) fn new(options: &ReviewSheet, max_group_rows: usize) -> Self {
        let max_rows = options.max_rows.unwrap_or(usize::MAX);
        let applied_rows = options.audit_applied.min(max_rows);
        Self { max_rows, applied_rows, max_group_rows, ..Self::default() }
    }

    /// Takes in a row, which has a rank if it has labels to review.
    pub(super) fn offer(&mut self, rank: Option<Rank>, draw: Option<Draw>, line: impl Fn() -> Line) {
        // One more than fits shows that the sheet is full, and where.
        let capacity = self.max_rows.saturating_add(1);
        if let Some(rank) = rank {
            keep_lowest(&mut self.unsure, capacity, rank, &line);
        }
        let Some(Draw { is_audit, lot, applied_lot }) = draw else { return };
        if is_audit {
            keep_lowest(&mut self.audited, capacity, lot, &line);
        }
        if let Some(applied_lot) = applied_lot {
            let capacity = self.applied_rows.saturating_add(self.max_group_rows);
            keep_lowest(&mut self.applied, capacity, (applied_lot, lot), &line);
        }
    }

    /// The sheet has at least this many lines.
    pub(super) fn fewest_lines(&self) -> usize {
        self.audited.len().max(self.unsure.len()).min(self.max_rows)
    }

    /// The lines by falling priority, but with the audit among them in a random order, so that any first part of the
    /// sheet holds a random part of it.
    pub(super) fn into_lines(self, mut random: Random) -> Vec<Line> {
        let (mut audit, mut last_group) = (BTreeMap::new(), None);
        // The audit of the applied labels takes whole groups until it has its rows.
        for ((_, lot), mut line) in self.applied {
            if last_group.replace(lot.group) != Some(lot.group) && audit.len() >= self.applied_rows {
                break;
            }
            line.reason.is_applied = true;
            audit.insert(lot, line);
        }
        for (lot, mut line) in self.audited {
            line.reason.is_audit = true;
            audit.insert(lot, line);
        }
        let mut audit = cut(audit.into_iter().collect(), self.max_rows, self.max_group_rows);
        audit.sort_by_key(|line| line.row);

        let mut others = Vec::from_iter(self.unsure);
        others.retain(|((_, row), _)| audit.binary_search_by_key(row, |line| line.row).is_err());
        let room = self.max_rows - audit.len();
        if let Some(&(first_waiting, _)) = others.get(room) {
            // These would wait too, but for the audit. So they show the check what the waiting rows hold.
            for line in &mut audit {
                line.reason.is_unsure &= rank(line.priority, line.row) < first_waiting;
            }
            others.truncate(room);
        }

        let mut is_audit = [vec![true; audit.len()], vec![false; others.len()]].concat();
        random.shuffle(&mut audit);
        random.shuffle(&mut is_audit);
        let (mut audit, mut others) = (audit.into_iter(), others.into_iter().map(|(_, line)| line));
        let next = |is_audit| if is_audit { audit.next() } else { others.next() };
        is_audit.into_iter().filter_map(next).collect()
    }
}

/// A random part of an audit that is larger than the sheet.
///
/// A further group is taken only while the largest possible one would fit. Otherwise small groups would have the
/// better chance.
fn cut(mut audit: Vec<(Lot, Line)>, max_rows: usize, max_group_rows: usize) -> Vec<Line> {
    if audit.len() > max_rows {
        let mut rows = 0;
        for group in audit.chunk_by(|(a, _), (b, _)| a.group == b.group) {
            rows += group.len();
            if rows.saturating_add(max_group_rows) > max_rows {
                break;
            }
        }
        audit.truncate(rows.min(max_rows));
    }
    audit.into_iter().map(|(_, line)| line).collect()
}
