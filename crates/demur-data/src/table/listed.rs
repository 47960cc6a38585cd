//! The labels of rows that each list some of them, in any order.

use std::path::Path;

use demur_core::Warning;

use crate::Place;
use crate::categories::Categories;

#[derive(Clone, Default)]
pub(crate) struct ListedLabels {
    pub(crate) names: Categories,
    lists: usize,
    items: usize,
}

impl ListedLabels {
    /// Counts one row's list.
    pub(crate) fn add(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.lists += 1;
        for name in names {
            self.names.insert(name.as_ref());
            self.items += 1;
        }
    }

    /// The warning that some lists leave labels out, whose score is then `unlisted_score`.
    pub(crate) fn warning(&self, path: &Path, unlisted_score: f64) -> Option<Warning> {
        let unlisted = (self.lists * self.names.names().len()).saturating_sub(self.items);
        (unlisted > 0).then(|| {
            Place::file(path).warning(format_args!(
                "not every row has a score for every label; those that are left out ({unlisted} in all) count as \
                 {unlisted_score}"
            ))
        })
    }
}
