//! Isotonic regression: for each label, the rising step function nearest to the truth, by pooling adjacent violators.
//! The middles of its steps are then joined by straight lines in the log-odds.

use demur_core::sigmoid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::calibrate::clip::Clip;
use crate::calibrate::sample::{ByTruth, Sample};
use crate::calibrate::stored::{check_parameters, require};

/// The weight of a pseudo-positive at the bottom and a pseudo-negative at the top, which keep a curve off 0 and 1.
const PSEUDO_COUNT: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Isotonic {
    clip: Clip,
    pub(super) curves: Vec<Curve>,
}

/// The corners of one label's curve. It has none if the label's truth was never known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Curve {
    log_odds: Vec<f64>,
    probabilities: Vec<f64>,
}

impl Isotonic {
    pub(crate) fn fit(sample: &Sample) -> Self {
        Self { clip: sample.clip, curves: sample.columns.par_iter().map(Curve::fit).collect() }
    }

    pub(crate) fn apply(&self, label: usize, p: f64) -> f64 {
        self.curves[label].at(self.clip.log_odds(p))
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.clip.check()?;
        for Curve { log_odds, probabilities } in &self.curves {
            check_parameters(&[log_odds, probabilities])?;
            require(probabilities.iter().all(|p| (0.0..=1.0).contains(p)), "a probability is out of range")?;
            require(log_odds.is_sorted() && probabilities.is_sorted(), "one of its curves does not rise")?;
        }
        Ok(())
    }
}

/// Neighbouring rows that share one value.
#[derive(Clone, Copy)]
struct Block {
    rows: f64,
    positives: f64,
    /// The mean over its rows.
    log_odds: f64,
}

impl Block {
    fn probability(self) -> f64 {
        self.positives / self.rows
    }

    /// This block and the next higher one as one.
    fn pooled(self, above: Self) -> Self {
        let rows = self.rows + above.rows;
        let log_odds = self.log_odds + (above.log_odds - self.log_odds) * (above.rows / rows);
        Self { rows, positives: self.positives + above.positives, log_odds: log_odds.min(above.log_odds) }
    }
}

impl Curve {
    fn fit(column: &ByTruth) -> Self {
        let class =
            |relevant| column[usize::from(relevant)].iter().map(move |&log_odds| (log_odds, relevant));
        let mut cases: Vec<_> = class(true).chain(class(false)).collect();
        cases.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let mut blocks: Vec<Block> = Vec::new();
        let mut seen = 0;
        for equal in cases.chunk_by(|a, b| a.0 == b.0) {
            let positives = equal.iter().filter(|(_, relevant)| *relevant).count() as f64;
            let mut block = Block { rows: equal.len() as f64, positives, log_odds: equal[0].0 };
            if seen == 0 {
                block.rows += PSEUDO_COUNT;
                block.positives += PSEUDO_COUNT;
            }
            seen += equal.len();
            if seen == cases.len() {
                block.rows += PSEUDO_COUNT;
            }
            while let Some(below) = blocks.pop_if(|below| below.probability() >= block.probability()) {
                block = below.pooled(block);
            }
            blocks.push(block);
        }
        Self {
            log_odds: blocks.iter().map(|block| block.log_odds).collect(),
            probabilities: blocks.iter().map(|block| block.probability()).collect(),
        }
    }

    fn at(&self, log_odds: f64) -> f64 {
        let above = self.log_odds.partition_point(|&corner| corner <= log_odds);
        if self.log_odds.is_empty() {
            sigmoid(log_odds)
        } else if above == 0 {
            self.probabilities[0]
        } else if above == self.log_odds.len() {
            self.probabilities[above - 1]
        } else {
            let (low, high) = (self.probabilities[above - 1], self.probabilities[above]);
            let way =
                (log_odds - self.log_odds[above - 1]) / (self.log_odds[above] - self.log_odds[above - 1]);
            (low + way * (high - low)).min(high)
        }
    }
}
