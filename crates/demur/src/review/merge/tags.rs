//! The labels that a reviewer typed into one cell, such as `sea, sunset, not tree` or `none`.

use demur_core::quote;
use demur_data::NameIndex;

use super::answers::Given;
use crate::matching::names::suggestion;

const SEPARATORS: [char; 4] = [',', ';', '|', '\n'];

/// What a cell says.
#[derive(Default)]
pub(super) struct Tags {
    pub(super) given: Vec<Given>,
    /// Whether it lists the labels that apply. One that is empty, or only says which do not, leaves the rest open.
    pub(super) is_list: bool,
}

/// Finds labels by their names. Its errors are the faults, in words.
pub(super) struct TagReader<'a> {
    pub(super) names: &'a [String],
    index: NameIndex,
    /// The most separators in any label's own name.
    max_separators: usize,
}

impl<'a> TagReader<'a> {
    pub(super) fn new(names: &'a [String]) -> Self {
        let max_separators = names.iter().map(|name| name.matches(SEPARATORS).count()).max().unwrap_or(0);
        Self { names, index: NameIndex::new(names), max_separators }
    }

    pub(super) fn find(&self, name: &str) -> Result<usize, String> {
        let unknown = || format!("{} is no label; {}", quote(name), suggestion(name, "labels", self.names));
        self.index.find(name).ok_or_else(unknown)
    }

    pub(super) fn read(&self, cell: &str) -> Result<Tags, String> {
        let (mut tags, mut says_none, mut rest) = (Tags::default(), false, cell);
        while !rest.is_empty() {
            // The longest reading that names a label, since a name may have commas in it.
            let ends = rest.match_indices(SEPARATORS).map(|(end, _)| end).chain([rest.len()]);
            let ends: Vec<usize> = ends.take(self.max_separators + 1).collect();
            let end = *ends.iter().rfind(|&&end| self.answer(&rest[..end]).is_ok()).unwrap_or(&ends[0]);
            let entry = rest[..end].trim();
            match self.answer(entry) {
                Ok(given) => tags.given.push(given),
                Err(_) if entry.eq_ignore_ascii_case("none") || entry == "[]" => says_none = true,
                Err(_) if entry.is_empty() || cell.trim() == "?" => {}
                Err(fault) => return Err(fault),
            }
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        let says_yes = tags.given.iter().any(|given| given.value);
        if says_none && says_yes {
            return Err(format!("{} names a label and says none; keep one of them", quote(cell)));
        }
        Ok(Tags { is_list: says_none || says_yes, ..tags })
    }

    /// A label's own name comes first, even if it is "not spam".
    fn answer(&self, entry: &str) -> Result<Given, String> {
        let entry = entry.trim();
        match (self.index.find(entry), entry.split_once(' ')) {
            (None, Some((word, name))) if word.eq_ignore_ascii_case("not") => {
                Ok(Given { label: self.find(name.trim())?, value: false })
            }
            _ => Ok(Given { label: self.find(entry)?, value: true }),
        }
    }
}
