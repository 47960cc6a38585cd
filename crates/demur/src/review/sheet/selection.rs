//! Which rows get a line: the audit first, and then the most pressing, in memory that is bounded by the sheet's length.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use demur_core::Random;

use super::audit::{Draw, Lot};
use super::line::Line;
use super::options::ReviewSheet;

/// The lines with the lowest keys in a stream. It holds at most twice its capacity.
struct Lowest<K> {
    capacity: usize,
    lines: Vec<(K, Line)>,
    /// The lowest key that was dropped.
    cutoff: Option<K>,
}

impl<K: Ord + Copy> Lowest<K> {
    fn new(capacity: usize) -> Self {
        Self { capacity, lines: Vec::new(), cutoff: None }
    }

    fn offer(&mut self, key: K, line: impl Fn() -> Line) {
        if self.cutoff.is_some_and(|cutoff| key >= cutoff) {
            return;
        }
        self.lines.push((key, line()));
        if self.lines.len() > self.capacity.saturating_mul(2) {
            self.cutoff = Some(self.lines.select_nth_unstable_by_key(self.capacity, |&(key, _)| key).1.0);
            self.lines.truncate(self.capacity);
        }
    }

    fn into_sorted(mut self) -> Vec<(K, Line)> {
        self.lines.sort_by_cached_key(|&(key, _)| key);
        self.lines.truncate(self.capacity);
        self.lines
    }
}

/// A row's place among those to review: by falling priority, and then as in the input.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rank {
    pub(super) priority: f64,
    pub(super) row: usize,
}

impl Ord for Rank {
    fn cmp(&self, other: &Self) -> Ordering {
        other.priority.total_cmp(&self.priority).then(self.row.cmp(&other.row))
    }
}

impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Rank {}

/// The rows that may yet get a line.
pub(super) struct Selection {
    max_rows: usize,
    applied_rows: usize,
    max_group_rows: usize,
    audited: Lowest<Lot>,
    /// By their lot among the rows with an applied label, and then by their lot in the audit.
    applied: Lowest<(Lot, Lot)>,
    unsure: Lowest<Rank>,
}

impl Selection {
    /// Without groups, `max_group_rows` is 1.
    pub(super) fn new(options: &ReviewSheet, max_group_rows: usize) -> Self {
        let max_rows = options.max_rows.unwrap_or(usize::MAX);
        let applied_rows = options.audit_applied.min(max_rows);
        Self {
            max_rows,
            applied_rows,
            max_group_rows,
            // One more than fits shows that the sheet is full, and where.
            audited: Lowest::new(max_rows.saturating_add(1)),
            unsure: Lowest::new(max_rows.saturating_add(1)),
            applied: Lowest::new(applied_rows.saturating_add(max_group_rows)),
        }
    }

    /// Takes in a row, which has a rank if it has labels to review. Its line is made only if it may be needed.
    pub(super) fn offer(&mut self, rank: Option<Rank>, draw: Option<Draw>, line: impl Fn() -> Line) {
        if let Some(rank) = rank {
            self.unsure.offer(rank, &line);
        }
        let Some(Draw { is_audit, lot, applied_lot }) = draw else { return };
        if is_audit {
            self.audited.offer(lot, &line);
        }
        if let Some(applied_lot) = applied_lot {
            self.applied.offer((applied_lot, lot), &line);
        }
    }

    /// The sheet has at least this many lines.
    pub(super) fn fewest_lines(&self) -> usize {
        self.audited.lines.len().max(self.unsure.lines.len()).min(self.max_rows)
    }

    /// The lines by falling priority, but with the audit among them in a random order, so that any first part of the
    /// sheet holds a random part of it.
    pub(super) fn into_lines(self, mut random: Random) -> Vec<Line> {
        let audit = both_audits(self.audited, self.applied, self.applied_rows);
        let mut audit = cut(audit, self.max_rows, self.max_group_rows);
        audit.sort_by_key(|line| line.row);

        let mut others = self.unsure.into_sorted();
        others.retain(|(rank, _)| audit.binary_search_by_key(&rank.row, |line| line.row).is_err());
        let room = self.max_rows - audit.len();
        if let Some(&(first_waiting, _)) = others.get(room) {
            // These would wait too, but for the audit. So they show the check what the waiting rows hold.
            for line in &mut audit {
                line.reason.is_unsure &= Rank { priority: line.priority, row: line.row } < first_waiting;
            }
            others.truncate(room);
        }

        let mut is_audit = [vec![true; audit.len()], vec![false; others.len()]].concat();
        random.shuffle(&mut audit);
        random.shuffle(&mut is_audit);
        let (mut audit, mut others) = (audit.into_iter(), others.into_iter().map(|(_, line)| line));
        is_audit
            .into_iter()
            .filter_map(|is_audit| if is_audit { audit.next() } else { others.next() })
            .collect()
    }
}

/// The rows of either audit, by their lots. That of the applied labels takes whole groups until it has its rows.
fn both_audits(audited: Lowest<Lot>, applied: Lowest<(Lot, Lot)>, applied_rows: usize) -> Vec<(Lot, Line)> {
    let mut audit = BTreeMap::new();
    let mut last_group = None;
    for ((_, lot), mut line) in applied.into_sorted() {
        if audit.len() >= applied_rows && last_group != Some(lot.group) {
            break;
        }
        last_group = Some(lot.group);
        line.reason.is_applied = true;
        audit.insert(lot, line);
    }
    for (lot, mut line) in audited.into_sorted() {
        line.reason.is_audit = true;
        audit.insert(lot, line);
    }
    audit.into_iter().collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_keys_are_kept_in_bounded_memory() {
        let line = || Line {
            row: 0,
            ids: Default::default(),
            reason: Default::default(),
            priority: 0.0,
            check: String::new(),
            applied: Vec::new(),
            suggestions: Vec::new(),
        };
        for capacity in [0, 1, 7, 2000] {
            let mut lowest = Lowest::new(capacity);
            for key in Random::new(0, &["keys"]).permutation(1000) {
                lowest.offer(key, line);
                assert!(lowest.lines.len() <= 2 * capacity);
            }
            let keys: Vec<usize> = lowest.into_sorted().into_iter().map(|(key, _)| key).collect();
            assert_eq!(keys, Vec::from_iter(0..capacity.min(1000)));
        }
    }
}
