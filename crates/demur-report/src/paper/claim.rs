//! A claim as a table of the cases in which it holds.

use crate::table::Table;
use crate::words::{capital, distinct, grouped, list};

pub(super) struct Case {
    /// The row that counts it.
    pub(super) kind: String,
    /// What names it if it fails.
    pub(super) place: String,
    pub(super) holds: bool,
}

pub(super) fn claim(title: &str, rule: &str, cases: Vec<Case>) -> Table {
    let kinds = grouped(&cases, |case| &case.kind);
    let held = |cases: &[&Case]| cases.iter().filter(|case| case.holds).count();
    let failing = kinds.iter().filter(|(_, cases)| 2 * held(cases) <= cases.len());
    let verdict = match failing.map(|(kind, _)| kind.as_str()).collect::<Vec<_>>().join("; ") {
        _ if cases.iter().all(|case| case.holds) => "It holds in every case.".to_owned(),
        failing if failing.is_empty() => "It holds in most cases, but not in all.".to_owned(),
        failing => format!("It fails in half the cases or more for: {failing}."),
    };
    let mut table = Table::new("", title, format!("{verdict} {rule}"))
        .keys(&["Cases"])
        .numbers("", &["Holds in"])
        .prose("Fails on");
    for (kind, cases) in &kinds {
        let places = distinct(cases.iter().filter(|case| !case.holds).map(|case| &case.place));
        table.push(&[&[capital(kind), format!("{} of {}", held(cases), cases.len()), list(places)]]);
    }
    table
}
