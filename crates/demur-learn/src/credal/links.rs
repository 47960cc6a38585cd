//! The counts of each pair of labels, which are most of a chain with many labels.

use foldhash::HashMap;
use serde::{Deserialize, Serialize, Serializer};

/// Rows with the label irrelevant, and with it relevant.
pub(crate) type ByClass = [u32; 2];

/// n(v, y) for a link and one label before it, with v that earlier label's value.
pub(crate) type PairCounts = [ByClass; 2];

/// The counts for each link and each label before it, link by link.
///
/// Rare labels have the same few counts again and again, so each distinct set is held once, and its logarithms are
/// taken once. Files hold the plain list.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Vec<PairCounts>")]
pub(crate) struct Links {
    pub(crate) distinct: Vec<PairCounts>,
    /// For each pair, its place in `distinct`.
    pub(crate) pairs: Vec<u32>,
}

impl From<Vec<PairCounts>> for Links {
    fn from(pairs: Vec<PairCounts>) -> Self {
        pairs.into_iter().collect()
    }
}

impl FromIterator<PairCounts> for Links {
    fn from_iter<I: IntoIterator<Item = PairCounts>>(pairs: I) -> Self {
        let (mut distinct, mut places) = (Vec::new(), HashMap::default());
        let place = |counts| {
            *places.entry(counts).or_insert_with(|| {
                distinct.push(counts);
                distinct.len() as u32 - 1
            })
        };
        Self { pairs: pairs.into_iter().map(place).collect(), distinct }
    }
}

impl Serialize for Links {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.pairs.iter().map(|&place| self.distinct[place as usize]))
    }
}
