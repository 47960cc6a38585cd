//! The counts of each pair of labels, which are most of a chain with many labels.

use std::collections::HashMap;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Rows with the label irrelevant, and with it relevant.
pub(crate) type ByClass = [u32; 2];

/// n(v, y) for a link and one label before it, with v that earlier label's value.
pub(crate) type PairCounts = [ByClass; 2];

/// The counts for each link and each label before it, link by link.
///
/// Rare labels have the same few counts again and again, so each distinct set is held once, and its logarithms are
/// taken once. Files hold the plain list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Links {
    pub(crate) distinct: Vec<PairCounts>,
    /// For each pair, its place in `distinct`.
    pub(crate) pairs: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct LinksBuilder {
    links: Links,
    places: HashMap<u128, u32>,
}

impl LinksBuilder {
    pub(crate) fn push(&mut self, counts: PairCounts) {
        let key = counts.as_flattened().iter().fold(0, |key, &count| key << 32 | u128::from(count));
        let place = *self.places.entry(key).or_insert_with(|| {
            self.links.distinct.push(counts);
            (self.links.distinct.len() - 1) as u32
        });
        self.links.pairs.push(place);
    }

    pub(crate) fn finish(self) -> Links {
        self.links
    }
}

impl Serialize for Links {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.pairs.iter().map(|&place| self.distinct[place as usize]))
    }
}

impl<'de> Deserialize<'de> for Links {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(LinksBuilder::default())
    }
}

impl<'de> Visitor<'de> for LinksBuilder {
    type Value = Links;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("the counts of each pair of labels")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut pairs: A) -> Result<Links, A::Error> {
        while let Some(counts) = pairs.next_element()? {
            self.push(counts);
        }
        Ok(self.finish())
    }
}
