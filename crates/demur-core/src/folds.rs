//! Cross-validation folds, as row indices.

use crate::{Labels, Random, derive_seed};

/// How rows are dealt into folds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Split {
    /// At random.
    Shuffled,
    /// So that each label's positives are spread evenly.
    Stratified,
    /// Row i is in fold i mod the number of folds.
    Interleaved,
}

/// One test part. Its training part is every other row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fold {
    /// Which repeat of the cross-validation it belongs to, from 0.
    pub repeat: usize,
    /// Its number within that repeat.
    pub number: usize,
    /// The test rows, in increasing order.
    pub test: Vec<usize>,
}

impl Fold {
    /// The fold that tests on these rows, which must be in increasing order.
    pub fn new(repeat: usize, number: usize, test: Vec<usize>) -> Self {
        Self { repeat, number, test }
    }

    /// The folds in which row i is in fold `numbers[i]`.
    pub fn from_numbers(repeat: usize, numbers: &[usize]) -> Vec<Self> {
        let mut tests = std::collections::BTreeMap::<usize, Vec<usize>>::new();
        for (row, &number) in numbers.iter().enumerate() {
            tests.entry(number).or_default().push(row);
        }
        tests.into_iter().map(|(number, test)| Self { repeat, number, test }).collect()
    }

    /// The training rows, of a data set with this many.
    pub fn training(&self, rows: usize) -> Vec<usize> {
        let mut test = self.test.iter().peekable();
        (0..rows).filter(|row| test.next_if_eq(&row).is_none()).collect()
    }

    /// The fold's own seed for one purpose. It is the same for every learner, so that comparisons are paired.
    pub fn seed(&self, seed: u64, purpose: &str) -> u64 {
        derive_seed(seed, &[purpose, &self.repeat.to_string(), &self.number.to_string()])
    }
}

impl Split {
    /// One repeat's folds, whose sizes differ by at most one row. A `count` of 0 is taken as 1.
    pub fn folds(self, labels: &Labels, count: usize, seed: u64, repeat: usize) -> Vec<Fold> {
        let count = count.max(1);
        let mut random = Random::new(seed, &["folds", &repeat.to_string()]);
        let mut numbers: Vec<usize> = (0..labels.rows()).map(|row| row % count).collect();
        match self {
            Self::Interleaved => {}
            Self::Shuffled => random.shuffle(&mut numbers),
            Self::Stratified => numbers = stratified(labels, count, &mut random),
        }
        Fold::from_numbers(repeat, &numbers)
    }
}

/// Iterative stratification (Sechidis, Tsoumakas and Vlahavas, *On the stratification of multi-label data*, 2011).
///
/// The label with the fewest rows left goes first, and each of its rows joins the fold that has fewest of that label.
/// Unlike in the paper, a full fold takes no more rows, so none can end up empty.
fn stratified(labels: &Labels, count: usize, random: &mut Random) -> Vec<usize> {
    let values = labels.values();
    let relevant = |row: usize| (0..labels.count()).filter(move |&label| values[[row, label]] == Some(true));
    let order = random.permutation(labels.rows());
    let mut rows_of = vec![Vec::new(); labels.count()];
    order.iter().for_each(|&row| relevant(row).for_each(|label| rows_of[label].push(row)));

    let mut left: Vec<usize> = rows_of.iter().map(Vec::len).collect();
    let mut room: Vec<usize> = (0..count).map(|fold| (labels.rows() + count - 1 - fold) / count).collect();
    let mut held = vec![vec![0usize; count]; labels.count()];
    let mut numbers = vec![None; labels.rows()];
    loop {
        let rarest = (0..labels.count()).filter(|&label| left[label] > 0).min_by_key(|&label| left[label]);
        for &row in rarest.map_or(&order, |label| &rows_of[label]) {
            if numbers[row].is_some() {
                continue;
            }
            // Ties go to the fold that holds least of the row's other labels, then to the emptiest, then by lot.
            let crowding = |fold: usize| {
                let others: usize = relevant(row).map(|label| held[label][fold]).sum();
                (rarest.map(|label| held[label][fold]), others, std::cmp::Reverse(room[fold]))
            };
            let first = random.below(count);
            let open = (0..count).map(|step| (first + step) % count).filter(|&fold| room[fold] > 0);
            let fold = open.min_by_key(|&fold| crowding(fold)).unwrap_or(first);
            numbers[row] = Some(fold);
            room[fold] -= 1;
            for label in relevant(row) {
                held[label][fold] += 1;
                left[label] -= 1;
            }
        }
        if rarest.is_none() {
            return numbers.into_iter().flatten().collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    /// Labels that hold in 2 %, 10 % and 50 % of the rows, with some missing.
    fn labels(rows: usize, seed: u64) -> Labels {
        let mut random = Random::new(seed, &["labels"]);
        let draw = |(_, label): (usize, usize)| {
            Some(random.chance([0.02, 0.1, 0.5][label])).filter(|_| !random.chance(0.05))
        };
        Array2::from_shape_fn((rows, 3), draw).into()
    }

    #[test]
    fn every_split_is_an_even_partition() {
        for split in [Split::Shuffled, Split::Stratified, Split::Interleaved] {
            for (rows, count) in [(2, 2), (10, 10), (11, 10), (103, 7)] {
                let folds = split.folds(&labels(rows, 1), count, 3, 0);
                assert_eq!(folds.len(), count);
                assert!(
                    folds.iter().all(|fold| (rows / count..=rows.div_ceil(count)).contains(&fold.test.len()))
                );
                for parts in [
                    folds.iter().map(|f| f.test.clone()).collect(),
                    vec![folds[0].training(rows), folds[0].test.clone()],
                ] {
                    let mut all = parts.concat();
                    all.sort_unstable();
                    assert!(all.into_iter().eq(0..rows), "{split:?}");
                }
            }
        }
    }

    #[test]
    fn folds_depend_on_the_seed_and_the_repeat_alone() {
        let labels = labels(100, 1);
        for split in [Split::Shuffled, Split::Stratified] {
            let first = |seed, repeat| split.folds(&labels, 5, seed, repeat).remove(0).test;
            assert_eq!(first(1, 0), first(1, 0));
            assert!(first(1, 0) != first(2, 0) && first(1, 0) != first(1, 1));
        }
        assert_eq!(Split::Interleaved.folds(&labels, 40, 9, 0)[3].test, [3, 43, 83]);
    }

    #[test]
    fn stratifying_spreads_each_label_evenly() {
        for seed in 0..20 {
            let labels = labels(500, seed);
            let folds = Split::Stratified.folds(&labels, 10, seed, 0);
            for label in 0..3 {
                let counts: Vec<_> =
                    folds.iter().map(|fold| labels.select(&fold.test).positives(label)).collect();
                assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1, "{counts:?}");
            }
        }
    }
}
