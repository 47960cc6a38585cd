//! The columns `row`, `repeat` and `fold`.

/// The names of the columns that a run's out-of-fold file, or an outside learner's, has beside the labels.
pub(crate) struct Bookkeeping {
    pub(crate) row: String,
    pub(crate) repeat: String,
    fold: String,
}

impl Bookkeeping {
    /// The three, if all are there. Where the data has such a name itself, the run's has underscores in front.
    pub(crate) fn among(names: &[String]) -> Option<Self> {
        let find = |wanted: &str| {
            let alike = names.iter().filter(|name| name.trim_start_matches('_').eq_ignore_ascii_case(wanted));
            alike.max_by_key(|name| name.len()).cloned()
        };
        Some(Self { row: find("row")?, repeat: find("repeat")?, fold: find("fold")? })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        [&self.row, &self.repeat, &self.fold].iter().any(|own| *own == name)
    }
}
