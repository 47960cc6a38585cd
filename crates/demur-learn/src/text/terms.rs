//! The terms of one kind that a vocabulary keeps, with their weights.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tokens::{Kind, Tokens};

/// The fewest texts that are worth a thread.
pub(super) const MIN_TEXTS_PER_TASK: usize = 64;

/// A term of fewer texts tells nothing about another text, and may be someone's name or number.
const MIN_TEXTS: u32 = 2;
/// Every token is in two pairs, which are rarer than it is. At their full weight they would drown the tokens.
const PAIR_WEIGHT: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub(super) struct Terms {
    kind: Kind,
    /// The most frequent come first, so that the weights that are read most often lie together.
    positions: HashMap<Box<str>, u32>,
    /// 1 + ln((1 + texts) / (1 + texts with the term)), and less for a pair.
    idf: Vec<f64>,
}

/// A term of the training texts, while they are counted.
struct Counted<'a> {
    term: &'a str,
    texts: u32,
    last_text: usize,
}

impl Terms {
    /// The terms, and what [`find`](Self::find) would give for each of the texts.
    pub(super) fn fit(kind: Kind, texts: &[Tokens], limit: usize) -> (Self, Vec<Vec<u32>>) {
        let (mut numbers, mut counts) = (HashMap::default(), Vec::new());
        let mut found = vec![Vec::new(); texts.len()];
        for (at, (text, found)) in texts.iter().zip(&mut found).enumerate() {
            text.for_each_term(kind, |term| {
                let number = *numbers.entry(term).or_insert_with(|| {
                    counts.push(Counted { term, texts: 1, last_text: at });
                    counts.len() as u32 - 1
                });
                let count = &mut counts[number as usize];
                count.texts += u32::from(std::mem::replace(&mut count.last_text, at) != at);
                found.push(number);
            });
        }
        drop(numbers);

        let mut kept = Vec::from_iter((0..counts.len()).filter(|&number| counts[number].texts >= MIN_TEXTS));
        // Ties go by spelling, so that the order of the texts does not matter.
        kept.sort_unstable_by_key(|&number| (Reverse(counts[number].texts), counts[number].term));
        kept.truncate(limit);
        let mut positions = vec![None; counts.len()];
        for (&number, position) in kept.iter().zip(0..) {
            positions[number] = Some(position);
        }
        found.par_iter_mut().with_min_len(MIN_TEXTS_PER_TASK).for_each(|found| {
            *found = found.iter().filter_map(|&number| positions[number as usize]).collect();
            found.sort_unstable();
        });

        let idf = |count: &Counted<'_>| {
            let idf = 1.0 + ((1.0 + texts.len() as f64) / f64::from(1 + count.texts)).ln();
            if kind != Kind::Characters && count.term.contains(' ') { PAIR_WEIGHT * idf } else { idf }
        };
        let terms = Self {
            kind,
            positions: kept.iter().map(|&number| counts[number].term.into()).zip(0..).collect(),
            idf: kept.iter().map(|&number| idf(&counts[number])).collect(),
        };
        (terms, found)
    }

    pub(super) fn len(&self) -> usize {
        self.idf.len()
    }

    /// The position of each occurrence of a known term, in rising order.
    pub(super) fn find(&self, text: &Tokens) -> Vec<u32> {
        let mut found = Vec::with_capacity(2 * text.len());
        text.for_each_term(self.kind, |term| found.extend(self.positions.get(term)));
        found.sort_unstable();
        found
    }

    /// Appends the weight of each term that was `found`, with its position after `offset`. Together they have length 1.
    pub(super) fn weigh(&self, found: &[u32], offset: usize, entries: &mut Vec<(usize, f64)>) {
        let start = entries.len();
        for same in found.chunk_by(|a, b| a == b) {
            let frequency = if same.len() == 1 { 1.0 } else { 1.0 + (same.len() as f64).ln() };
            entries.push((offset + same[0] as usize, frequency * self.idf[same[0] as usize]));
        }
        let length = entries[start..].iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        entries[start..].iter_mut().for_each(|(_, weight)| *weight /= length);
    }
}

/// The form in a model file: each term with its idf, in order.
#[derive(Serialize, Deserialize)]
struct Stored(Kind, Vec<(Box<str>, f64)>);

impl From<Terms> for Stored {
    fn from(Terms { kind, positions, idf }: Terms) -> Self {
        let mut terms = Vec::from_iter(positions);
        terms.sort_unstable_by_key(|&(_, position)| position);
        Self(kind, terms.into_iter().map(|(term, _)| term).zip(idf).collect())
    }
}

impl TryFrom<Stored> for Terms {
    type Error = &'static str;

    fn try_from(Stored(kind, terms): Stored) -> Result<Self, Self::Error> {
        let idf = Vec::from_iter(terms.iter().map(|&(_, idf)| idf));
        let positions = HashMap::from_iter(terms.into_iter().map(|(term, _)| term).zip(0..));
        if positions.len() != idf.len() || !idf.iter().all(|idf| (0.01..100.0).contains(idf)) {
            return Err("the vocabulary is damaged");
        }
        Ok(Self { kind, positions, idf })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_keeps_the_terms_of_the_most_texts() {
        let texts = ["d d d d", "c a b", "b c", "a b", "c"].map(Tokens::of);
        let kept = |limit| {
            let Stored(_, terms) = Terms::fit(Kind::Words, &texts, limit).0.into();
            Vec::from_iter(terms.into_iter().map(|(term, _)| String::from(term)))
        };
        assert_eq!(kept(100), ["b", "c", "a", "a b"]);
        assert_eq!(kept(2), ["b", "c"]);
    }
}
