//! Names of columns, labels and categories.

use std::collections::HashMap;

/// Names in order, whole numbers first and by their value.
pub(crate) struct Sorted {
    pub(crate) names: Vec<String>,
    /// For each name as it was given, its position among `names`.
    pub(crate) ranks: Vec<usize>,
}

pub(crate) fn sorted(names: &[String]) -> Sorted {
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_cached_key(|&at| (names[at].parse().unwrap_or(i64::MAX), &names[at]));
    let mut ranks = vec![0; names.len()];
    for (rank, &at) in order.iter().enumerate() {
        ranks[at] = rank;
    }
    Sorted { names: order.into_iter().map(|at| names[at].clone()).collect(), ranks }
}

/// A name without what changes when people type it again: case, blanks for underscores, and the
/// apostrophe that keeps a spreadsheet from running it.
pub(crate) fn simplified(name: &str) -> String {
    let bare = name.trim_start_matches('\'');
    let name = if bare.starts_with(['=', '+', '-', '@']) { bare } else { name };
    name.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name inside a record, such as `sea` in `scores.sea`.
pub(crate) struct Nested {
    pub(crate) full: String,
    /// What it is called where no other column is: the name alone, for a field among nothing but numbers.
    pub(crate) short: Option<String>,
}

/// The name that each column gets.
pub(crate) fn shortest(columns: Vec<Nested>) -> Vec<String> {
    let mut uses = HashMap::<String, usize>::new();
    if columns.iter().any(|column| column.short.is_some()) {
        for column in &columns {
            for name in column.short.iter().chain([&column.full]) {
                *uses.entry(name.clone()).or_default() += 1;
            }
        }
    }
    let choose = |column: Nested| column.short.filter(|short| uses[short] == 1).unwrap_or(column.full);
    columns.into_iter().map(choose).collect()
}
