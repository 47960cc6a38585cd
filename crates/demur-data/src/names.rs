//! Names of columns, labels and categories.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use compact_str::CompactString;
use unicode_normalization::UnicodeNormalization;

/// Names in order, whole numbers first and by their value.
pub(crate) struct Sorted {
    pub(crate) names: Vec<String>,
    /// For each name as it was given, its position among `names`.
    pub(crate) ranks: Vec<usize>,
}

/// The positions of these names in the order that labels from lists have: whole numbers first, and by their value.
pub fn sorted_names(names: &[String]) -> Vec<usize> {
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_cached_key(|&at| (names[at].parse().unwrap_or(i64::MAX), &names[at]));
    order
}

pub(crate) fn sorted(names: &[String]) -> Sorted {
    let order = sorted_names(names);
    let mut ranks = vec![0; names.len()];
    for (rank, &at) in order.iter().enumerate() {
        ranks[at] = rank;
    }
    Sorted { names: order.into_iter().map(|at| names[at].clone()).collect(), ranks }
}

/// Whether no two of the items have the same name.
pub(crate) fn are_distinct<T>(items: &[T], name: impl Fn(&T) -> &str) -> bool {
    /// Up to this many are compared faster than they are hashed.
    const FEW: usize = 16;
    if items.len() > FEW {
        return items.iter().map(name).collect::<HashSet<_>>().len() == items.len();
    }
    items.iter().enumerate().all(|(at, item)| items[..at].iter().all(|other| name(other) != name(item)))
}

/// The text with each accented letter as one character. macOS writes two, in file names above all.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// A name without what changes when people type it again: case, blanks for underscores, how accents are stored, and
/// the apostrophe that keeps a spreadsheet from running it.
pub fn simplified(name: &str) -> String {
    let bare = name.trim_start_matches('\'');
    let name = if bare.starts_with(['=', '+', '-', '@']) { bare } else { name };
    composed(name).to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Finds a name among some, by the one rule for columns and labels.
#[derive(Default)]
pub struct NameIndex {
    exact: HashMap<CompactString, usize>,
    /// By simplified name; `None` where several are alike. Most tables never need it.
    loose: OnceLock<HashMap<String, Option<usize>>>,
}

impl NameIndex {
    /// Of a name that comes twice, the last position counts.
    pub fn new(names: &[String]) -> Self {
        Self { exact: names.iter().map(CompactString::from).zip(0..).collect(), loose: OnceLock::new() }
    }

    /// The position of this very name.
    pub(crate) fn exact(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    /// The position of this very name, or else of the only one that is the same once [`simplified`].
    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact(name).or_else(|| *self.loose().get(&simplified(name))?)
    }

    fn loose(&self) -> &HashMap<String, Option<usize>> {
        self.loose.get_or_init(|| {
            let mut loose = HashMap::new();
            for (name, &position) in &self.exact {
                loose.entry(simplified(name)).and_modify(|found| *found = None).or_insert(Some(position));
            }
            loose
        })
    }
}

/// A name inside a record, such as `sea` in `scores.sea`.
pub(crate) struct Nested {
    pub(crate) full: String,
    /// What it is called where no other column is: the name alone, for a field among nothing but numbers.
    pub(crate) short: Option<String>,
}

/// The name that each column gets.
pub(crate) fn shortest(columns: Vec<Nested>) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    if columns.iter().any(|column| column.short.is_some()) {
        for column in &columns {
            for name in column.short.iter().chain([&column.full]) {
                *uses.entry(name).or_default() += 1;
            }
        }
    }
    let is_free = Vec::from_iter(
        columns.iter().map(|column| column.short.as_deref().is_some_and(|short| uses[short] == 1)),
    );
    let choose = |(column, is_free): (Nested, bool)| column.short.filter(|_| is_free).unwrap_or(column.full);
    columns.into_iter().zip(is_free).map(choose).collect()
}
