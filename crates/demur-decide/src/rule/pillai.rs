//! Two thresholds for each label, which maximise the micro F1 of the decided labels within a budget of labels.
//!
//! With F the best F1 and λ the price of the budget, the thresholds maximise 2·tp − F·(2·tp + fp + fn) − λ·left, which
//! is a sum over the labels. So they lie between the blocks of a label's isotonic regression, and a block in which
//! the share q is relevant gains (2 − F)·q − F a row as 1, −F·q as 0, and −λ if it is left. Hence the blocks that are
//! left are a run of all labels' blocks in the order of q, with 0 below it and 1 above. Every such run is tried.

use std::cmp::Ordering;
use std::ops::Range;

use demur_core::Decision;
use rayon::prelude::*;

use super::{LevelList, Levels, Rule, TestFold, level_shares};
use crate::Error;

/// The rule of Pillai, Fumera and Roli (2013), for micro F1 and a cost that counts the labels left.
///
/// Its budgets run from none to the least at which the held-out F1 is at its best.
#[derive(Clone, Copy, Debug)]
pub struct Pillai;

/// Held-out rows that are neighbours by one label's probability.
#[derive(Clone, Copy)]
struct Block {
    label: usize,
    rows: u64,
    positives: u64,
    /// Halfway to the label's next row above, and infinite for its last block.
    upper_end: f64,
}

impl Block {
    fn by_relevant_share(&self, other: &Self) -> Ordering {
        (self.positives * other.rows).cmp(&(other.positives * self.rows))
    }
}

/// One label's blocks, whose relevant shares rise strictly: adjacent violators are pooled.
fn blocks(label: usize, [negatives, positives]: &[Vec<f64>; 2]) -> Vec<Block> {
    let (mut negatives, mut positives) = (&negatives[..], &positives[..]);
    let least = |a: &[f64], b: &[f64]| a.first().into_iter().chain(b.first()).copied().reduce(f64::min);
    let mut blocks: Vec<Block> = Vec::new();
    while let Some(p) = least(negatives, positives) {
        let equal = |class: &[f64]| class.iter().take_while(|&&other| other == p).count();
        let (irrelevant, relevant) = (equal(negatives), equal(positives));
        (negatives, positives) = (&negatives[irrelevant..], &positives[relevant..]);
        let upper_end = least(negatives, positives).map_or(f64::INFINITY, |next| p.midpoint(next));
        let mut block =
            Block { label, rows: (irrelevant + relevant) as u64, positives: relevant as u64, upper_end };
        while let Some(below) = blocks.pop_if(|below| below.by_relevant_share(&block).is_ge()) {
            block.rows += below.rows;
            block.positives += below.positives;
        }
        blocks.push(block);
    }
    blocks
}

/// All labels' blocks by rising relevant share, with the sums over those before each.
struct Pool {
    blocks: Vec<Block>,
    rows: Vec<u64>,
    positives: Vec<u64>,
}

impl Pool {
    fn new(mut blocks: Vec<Block>) -> Self {
        blocks.sort_by(Block::by_relevant_share);
        let (mut rows, mut positives) = (vec![0], vec![0]);
        for (at, block) in blocks.iter().enumerate() {
            rows.push(rows[at] + block.rows);
            positives.push(positives[at] + block.positives);
        }
        Self { blocks, rows, positives }
    }

    fn left(&self, run: &Range<usize>) -> u64 {
        self.rows[run.end] - self.rows[run.start]
    }

    /// tp/(tp + fp + fn) of the decided labels, which rises with their F1. It is 0 for 0/0.
    fn jaccard(&self, run: &Range<usize>) -> f64 {
        let last = self.blocks.len();
        let (applied, missed) = (self.rows[last] - self.rows[run.end], self.positives[run.start]);
        (self.positives[last] - self.positives[run.end]) as f64 / (applied + missed).max(1) as f64
    }

    /// The best run within a budget, and of equal ones the smallest.
    fn best(&self, budget: u64) -> Range<usize> {
        let (mut best, mut best_jaccard, mut end) = (0..0, self.jaccard(&(0..0)), 0);
        for start in 0..self.blocks.len() {
            // Leaving a block instead of applying it helps while its share is below the Jaccard index. A later start
            // has a lower index, so the end may have to come down too.
            let is_worth_leaving = |at: usize| {
                let share = self.blocks[at].positives as f64 / self.blocks[at].rows as f64;
                self.left(&(start..at + 1)) <= budget && share < self.jaccard(&(start..at))
            };
            end = end.max(start);
            while end > start && !is_worth_leaving(end - 1) {
                end -= 1;
            }
            while end < self.blocks.len() && is_worth_leaving(end) {
                end += 1;
            }
            let jaccard = self.jaccard(&(start..end));
            if jaccard > best_jaccard
                || jaccard == best_jaccard && self.left(&(start..end)) < self.left(&best)
            {
                (best, best_jaccard) = (start..end, jaccard);
            }
        }
        best
    }

    /// For each label, the probability up to which its blocks lie before this place. One whose truth was never known
    /// has no blocks, and gets one half.
    fn thresholds(&self, place: usize, labels: usize) -> Vec<f64> {
        let mut thresholds = vec![0.5; labels];
        self.blocks[place..].iter().for_each(|block| thresholds[block.label] = f64::NEG_INFINITY);
        self.blocks[..place].iter().for_each(|block| thresholds[block.label] = block.upper_end);
        thresholds
    }
}

impl Rule for Pillai {
    fn learns(&self) -> bool {
        true
    }

    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        let (held_out, labels) = (fold.checked_held_out()?, fold.probabilities.ncols());
        let by_label =
            (0..labels).into_par_iter().flat_map_iter(|label| blocks(label, &held_out.by_class(label)));
        let pool = Pool::new(by_label.collect());
        let largest_budget = pool.left(&pool.best(u64::MAX)) as f64;

        let mut levels = LevelList::new(fold.probabilities.dim());
        for share in level_shares() {
            let run = pool.best((share * largest_budget) as u64);
            let (lower, upper) = (pool.thresholds(run.start, labels), pool.thresholds(run.end, labels));
            levels.push_with(fold.probabilities, |label, p| {
                let (is_above_lower, is_above_upper) = (p > lower[label], p > upper[label]);
                if is_above_lower == is_above_upper { is_above_upper.into() } else { Decision::Abstain }
            });
        }
        Ok(levels.into())
    }
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    /// The labels left and tp/(tp + fp + fn), under every pair of thresholds for each label.
    fn every_outcome(labels: &[[Vec<f64>; 2]]) -> Vec<(u64, f64)> {
        let mut outcomes = vec![[0; 3]];
        for [negatives, positives] in labels {
            let count = |class: &[f64], range: Range<u32>| {
                class.iter().filter(|&&p| range.contains(&((p * 8.0) as u32))).count() as u64
            };
            let pairs = (0..=6).flat_map(|lower| (lower..=6).map(move |upper| (lower, upper)));
            let own = pairs.map(|(lower, upper)| {
                let left = count(negatives, lower..upper) + count(positives, lower..upper);
                [left, count(positives, upper..6), count(negatives, upper..6) + count(positives, 0..lower)]
            });
            let add = |own: [u64; 3]| outcomes.iter().map(move |sum| [0, 1, 2].map(|at| sum[at] + own[at]));
            outcomes = own.flat_map(add).collect();
        }
        outcomes.into_iter().map(|[left, tp, wrong]| (left, tp as f64 / (tp + wrong).max(1) as f64)).collect()
    }

    #[test]
    fn the_thresholds_come_as_close_to_brute_force_as_whole_blocks_allow() {
        let (mut random, mut gaps) = (Random::new(0, &["pillai"]), Vec::new());
        for _ in 0..40 {
            let mut labels = vec![[Vec::new(), Vec::new()]; 3];
            for (classes, eighths) in (0..3).flat_map(|label| (0..6).map(move |eighths| (label, eighths))) {
                for _ in 0..8 {
                    let relevant = random.chance(0.03 + f64::from(eighths) / 5.5);
                    labels[classes][usize::from(relevant)].push(f64::from(eighths) / 8.0);
                }
            }
            let pool = Pool::new((0..3).flat_map(|label| blocks(label, &labels[label])).collect());
            let outcomes = every_outcome(&labels);
            let optimum =
                |budget| outcomes.iter().filter(|it| it.0 <= budget).map(|it| it.1).fold(0.0, f64::max);
            for budget in [0, 144] {
                assert_eq!(pool.jaccard(&pool.best(budget)), optimum(budget));
            }
            for budget in (8..120).step_by(8) {
                let (best, places) = (pool.best(budget), 0..=pool.blocks.len());
                let runs = places.clone().flat_map(|end| (0..=end).map(move |start| start..end));
                let within = runs.filter(|run| pool.left(run) <= budget).map(|run| pool.jaccard(&run));
                assert!(pool.left(&best) <= budget && pool.jaccard(&best) == within.fold(0.0, f64::max));
                gaps.push(optimum(pool.left(&best)) - pool.jaccard(&best));
            }
        }
        let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
        assert!(gaps.iter().all(|&gap| gap >= 0.0) && mean < 0.005, "{mean}");
    }
}
