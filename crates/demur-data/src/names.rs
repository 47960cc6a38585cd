//! Names of labels and categories.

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

/// A name without what changes when people type it again: case, and blanks for underscores.
pub(crate) fn simplified(name: &str) -> String {
    name.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}
