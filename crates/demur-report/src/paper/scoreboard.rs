//! The counts of all claims in one short table.

use crate::table::Table;
use crate::words::grouped;

/// Each case's claim, kind, and whether the claim holds for it.
#[derive(Default)]
pub(super) struct Scoreboard(Vec<(&'static str, String, bool)>);

impl Scoreboard {
    pub(super) fn add(&mut self, claim: &'static str, kind: impl Into<String>, holds: bool) {
        self.0.push((claim, kind.into(), holds));
    }

    pub(super) fn table(&self) -> Option<Table> {
        let note = "The tables below give each rule in full, and the cases that fail.";
        let mut table = Table::new("claim", "At a glance", note)
            .shown()
            .prose("Claim")
            .prose("Counted")
            .numbers("", &["Holds in"]);
        for (mut claim, cases) in grouped(&self.0, |case| case.0) {
            for (kind, cases) in grouped(cases, |case| &case.1) {
                let held = tally(cases.iter().filter(|case| case.2).count(), cases.len());
                table.push(&[&[std::mem::take(&mut claim).to_owned(), kind.clone(), held]]);
            }
        }
        (!table.rows.is_empty()).then_some(table)
    }
}

/// "7 of 8".
pub(super) fn tally(held: usize, cases: usize) -> String {
    if cases == 0 { String::new() } else { format!("{held} of {cases}") }
}

/// Every place where a claim fails.
pub(super) fn failures(places: Vec<String>) -> String {
    if places.is_empty() { "nowhere".to_owned() } else { places.join("; ") }
}
