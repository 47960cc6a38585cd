//! The labels that a reviewer typed into one cell, such as `sea, sunset, not tree` or `none`.

use std::collections::HashMap;

use demur_core::quote;
use demur_data::{NameIndex, simplified};

use crate::matching::names::suggestion;

const SEPARATORS: [char; 4] = [',', ';', '|', '\n'];

/// Finds labels by their names. Its errors are the faults, in words.
pub(super) struct TagReader<'a> {
    names: &'a [String],
    /// Where those are only the labels that the decisions happen to list, the others that have been named since.
    pub(super) further: Option<Vec<String>>,
    /// Their positions, by their simplified names.
    further_index: HashMap<String, usize>,
    index: NameIndex,
    /// The most separators in any label's own name.
    max_separators: usize,
}

impl<'a> TagReader<'a> {
    pub(super) fn new(names: &'a [String], takes_further: bool) -> Self {
        let max_separators = names.iter().map(|name| name.matches(SEPARATORS).count()).max().unwrap_or(0);
        let (further, index) = (takes_further.then(Vec::new), NameIndex::new(names));
        Self { names, further, further_index: HashMap::new(), index, max_separators }
    }

    pub(super) fn find(&mut self, name: &str) -> Result<usize, String> {
        if let (None, Some(further)) = (self.index.find(name), &mut self.further) {
            let position = *self.further_index.entry(simplified(name)).or_insert_with(|| {
                further.push(name.to_owned());
                further.len() - 1
            });
            return Ok(self.names.len() + position);
        }
        let unknown = || format!("{} is no label; {}", quote(name), suggestion(name, "labels", self.names));
        self.index.find(name).ok_or_else(unknown)
    }

    /// The labels in a cell, each with its answer, and whether it lists all that apply. One that is empty, or only says
    /// which do not, leaves the rest open.
    pub(super) fn read(&mut self, cell: &str) -> Result<(Vec<(usize, bool)>, bool), String> {
        let (mut given, mut says_none, mut rest) = (Vec::new(), false, cell);
        while !rest.is_empty() {
            // The longest reading that names a label, since a name may have commas in it.
            let ends = rest.match_indices(SEPARATORS).map(|(end, _)| end).chain([rest.len()]);
            let ends: Vec<usize> = ends.take(self.max_separators + 1).collect();
            let end = *ends.iter().rfind(|&&end| self.is_known(&rest[..end])).unwrap_or(&ends[0]);
            let entry = rest[..end].trim();
            let is_known = self.is_known(entry);
            if !is_known && (entry.eq_ignore_ascii_case("none") || entry == "[]") {
                says_none = true;
            } else if is_known || !(entry.is_empty() || cell.trim() == "?") {
                let (name, value) = self.meaning(entry);
                given.push((self.find(name)?, value));
            }
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        let says_yes = given.iter().any(|&(_, value)| value);
        if says_none && says_yes {
            return Err(format!("{} names a label and says none; keep one of them", quote(cell)));
        }
        Ok((given, says_none || says_yes))
    }

    fn is_known(&self, entry: &str) -> bool {
        self.index.find(self.meaning(entry).0).is_some()
    }

    /// The name in an entry, and whether it applies. A label's own name comes first, even if it is "not spam".
    fn meaning<'e>(&self, entry: &'e str) -> (&'e str, bool) {
        let entry = entry.trim();
        match (self.index.find(entry), entry.split_once(' ')) {
            (None, Some((word, name))) if word.eq_ignore_ascii_case("not") => (name.trim(), false),
            _ => (entry, true),
        }
    }
}
