//! Cross-validation folds, as row indices.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::{Labels, Random, derive_seed};

/// How rows are dealt into folds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// At random.
    #[default]
    Shuffled,
    /// So that each label's positives are spread evenly.
    Stratified,
    /// Row i is in fold i mod the number of folds.
    Interleaved,
    /// At random, but rows with the same number here stay together.
    Grouped(Vec<usize>),
    /// Forward in time, with each row's place in it. A fold tests one period, and trains on all before it. Rows with
    /// the same place stay together.
    Time(Vec<usize>),
}

/// A test part and its training part.
#[derive(Clone, Debug, PartialEq)]
pub struct Fold {
    /// Which repeat of the cross-validation it belongs to, from 0.
    pub repeat: usize,
    /// Its number within that repeat.
    pub number: usize,
    /// The test rows, in increasing order.
    pub test: Vec<usize>,
    /// The training rows, in increasing order, where they are not simply all the others.
    pub train: Option<Vec<usize>>,
}

impl Fold {
    /// The fold that tests on these rows, which must be in increasing order, and trains on the others.
    pub fn new(repeat: usize, number: usize, test: Vec<usize>) -> Self {
        Self { repeat, number, test, train: None }
    }

    /// The folds in which row i is in fold `numbers[i]`.
    pub fn from_numbers(repeat: usize, numbers: &[usize]) -> Vec<Self> {
        let mut tests = BTreeMap::<usize, Vec<usize>>::new();
        for (row, &number) in numbers.iter().enumerate() {
            tests.entry(number).or_default().push(row);
        }
        tests.into_iter().map(|(number, test)| Self::new(repeat, number, test)).collect()
    }

    /// The training rows, of a data set with this many.
    pub fn training(&self, rows: usize) -> Vec<usize> {
        if let Some(train) = &self.train {
            return train.clone();
        }
        let mut test = self.test.iter().peekable();
        (0..rows).filter(|row| test.next_if_eq(&row).is_none()).collect()
    }

    /// How many rows [`training`](Self::training) gives.
    pub fn training_count(&self, rows: usize) -> usize {
        self.train.as_ref().map_or(rows.saturating_sub(self.test.len()), Vec::len)
    }

    /// The fold's own seed for one purpose. It is the same for every learner, so that comparisons are paired.
    pub fn seed(&self, seed: u64, purpose: &str) -> u64 {
        derive_seed(seed, &[purpose, &self.repeat.to_string(), &self.number.to_string()])
    }
}

impl Split {
    /// One repeat's folds: `count` of them, or the [most](Self::max_folds) that there can be.
    ///
    /// Their sizes differ by at most one row, or as little as whole groups and periods allow.
    ///
    /// # Panics
    /// If groups or places in time are given for fewer rows than `labels` has.
    pub fn folds(&self, labels: &Labels, count: usize, seed: u64, repeat: usize) -> Vec<Fold> {
        let rows = labels.rows();
        let count = count.min(self.max_folds(rows)).max(1);
        let mut random = Random::new(seed, &["folds", &repeat.to_string()]);
        let mut numbers: Vec<usize> = (0..rows).map(|row| row % count).collect();
        match self {
            Self::Interleaved => {}
            Self::Shuffled => random.shuffle(&mut numbers),
            Self::Stratified => numbers = stratified(labels, count, &mut random),
            Self::Grouped(groups) => numbers = grouped(&groups[..rows], count, &mut random),
            Self::Time(places) => return forward(&places[..rows], count, repeat),
        }
        Fold::from_numbers(repeat, &numbers)
    }

    /// The most folds that this many rows can be dealt into.
    pub fn max_folds(&self, rows: usize) -> usize {
        match self {
            Self::Grouped(groups) => rows_by_key(groups).len(),
            // The first period is only trained on.
            Self::Time(places) => rows_by_key(places).len().saturating_sub(1),
            _ => rows,
        }
    }

    /// The same kind of split for these rows alone.
    ///
    /// # Panics
    /// If one of the rows has no group, or no place in time.
    pub fn select(&self, rows: &[usize]) -> Self {
        let of_rows = |values: &[usize]| rows.iter().map(|&row| values[row]).collect();
        match self {
            Self::Grouped(groups) => Self::Grouped(of_rows(groups)),
            Self::Time(places) => Self::Time(of_rows(places)),
            other => other.clone(),
        }
    }

    /// At least this share of `rows`, in increasing order: the latest ones, whole groups, or else any at random.
    /// With the same seed, a smaller share's rows are among a larger one's.
    ///
    /// # Panics
    /// As [`select`](Self::select).
    pub fn sample(&self, rows: &[usize], share: f64, seed: u64) -> Vec<usize> {
        let split = self.select(rows);
        let mut units = match &split {
            Self::Grouped(keys) | Self::Time(keys) => rows_by_key(keys),
            _ => (0..rows.len()).map(|position| vec![position]).collect(),
        };
        if matches!(split, Self::Time(_)) {
            units.reverse();
        } else {
            Random::new(seed, &["sample"]).shuffle(&mut units);
        }
        let wanted = (share * rows.len() as f64).round().max(1.0) as usize;
        let mut sample = Vec::new();
        for unit in units {
            if sample.len() < wanted {
                sample.extend(unit.into_iter().map(|position| rows[position]));
            }
        }
        sample.sort_unstable();
        sample
    }
}

/// The rows that share each key, by increasing key.
fn rows_by_key(keys: &[usize]) -> Vec<Vec<usize>> {
    let mut rows = BTreeMap::<usize, Vec<usize>>::new();
    for (row, &key) in keys.iter().enumerate() {
        rows.entry(key).or_default().push(row);
    }
    rows.into_values().collect()
}

/// Each group, in a random order, joins the fold with the fewest rows. Taking the largest first would even the sizes
/// out further, but would give every repeat nearly the same folds.
fn grouped(groups: &[usize], count: usize, random: &mut Random) -> Vec<usize> {
    let mut members = rows_by_key(groups);
    random.shuffle(&mut members);
    let mut emptiest: BinaryHeap<_> = (0..count).map(|fold| Reverse((0, fold))).collect();
    let mut numbers = vec![0; groups.len()];
    for rows in members {
        let Some(Reverse((size, fold))) = emptiest.pop() else { break };
        emptiest.push(Reverse((size + rows.len(), fold)));
        for row in rows {
            numbers[row] = fold;
        }
    }
    numbers
}

/// Cuts time into `count` + 1 periods of about equal size, and tests on each but the first.
fn forward(places: &[usize], count: usize, repeat: usize) -> Vec<Fold> {
    let moments = rows_by_key(places);
    let mut folds = Vec::new();
    let mut earlier: Vec<usize> = Vec::new();
    let mut next = 0;
    for period in 0..=count {
        let later_periods = count - period;
        let size = (places.len() - earlier.len()).div_ceil(later_periods + 1);
        let mut rows = Vec::new();
        // Each later period needs a moment of its own.
        while rows.len() < size && next + later_periods < moments.len() {
            rows.extend(&moments[next]);
            next += 1;
        }
        rows.sort_unstable();
        if period > 0 {
            folds.push(Fold { train: Some(earlier.clone()), ..Fold::new(repeat, period - 1, rows.clone()) });
        }
        earlier.extend(rows);
        earlier.sort_unstable();
    }
    folds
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
                (rarest.map(|label| held[label][fold]), others, Reverse(room[fold]))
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

    /// Keys with very uneven counts.
    fn keys(rows: usize, seed: u64) -> Vec<usize> {
        let mut random = Random::new(seed, &["keys"]);
        (0..rows).map(|_| random.below(12) * random.below(3)).collect()
    }

    #[test]
    fn no_group_is_on_both_sides_and_no_fold_is_empty() {
        for seed in 0..50 {
            let groups = keys(60, seed);
            let split = Split::Grouped(groups.clone());
            for count in [2, 5, split.max_folds(60)] {
                let folds = split.folds(&labels(60, seed), count, seed, 0);
                assert_eq!(folds.len(), count);
                assert_eq!(folds.iter().map(|fold| fold.test.len()).sum::<usize>(), 60);
                for fold in folds {
                    let is_tested = |group| fold.test.iter().any(|&row| groups[row] == group);
                    assert!(!fold.training(60).iter().any(|&row| is_tested(groups[row])));
                }
            }
        }
    }

    #[test]
    fn a_forward_fold_trains_on_exactly_what_came_before() {
        for seed in 0..50 {
            let places = keys(60, seed);
            let split = Split::Time(places.clone());
            for count in [1, 4, split.max_folds(60)] {
                let folds = split.folds(&labels(60, seed), count, seed, 0);
                assert_eq!(folds.len(), count);
                for fold in &folds {
                    let start = fold.test.iter().map(|&row| places[row]).min().unwrap();
                    let before: Vec<_> = (0..60).filter(|&row| places[row] < start).collect();
                    assert!(!before.is_empty());
                    assert_eq!(fold.training(60), before);
                }
                let tested: usize = folds.iter().map(|fold| fold.test.len()).sum();
                assert_eq!(folds[0].training_count(60) + tested, 60);
            }
        }
        let even = Split::Time((0..9).rev().collect()).folds(&labels(9, 0), 2, 0, 0);
        assert_eq!([&even[0].test, &even[1].test], [&[3, 4, 5], &[0, 1, 2]]);
    }

    #[test]
    fn samples_are_nested_and_keep_groups_whole() {
        let rows: Vec<usize> = (10..60).collect();
        let groups = keys(60, 1);
        for split in [Split::Shuffled, Split::Grouped(groups.clone())] {
            let (small, large) = (split.sample(&rows, 0.2, 7), split.sample(&rows, 0.6, 7));
            assert!(small.len() >= 10 && large.len() >= 30 && small.iter().all(|row| large.contains(row)));
            assert_eq!(split.sample(&rows, 1.0, 7), rows);
        }
        let sample = Split::Grouped(groups.clone()).sample(&rows, 0.3, 7);
        let is_sampled = |group| sample.iter().any(|&row| groups[row] == group);
        assert!(rows.iter().all(|row| sample.contains(row) == is_sampled(groups[*row])));
        assert_eq!(Split::Time((0..60).collect()).sample(&rows, 0.04, 7), [58, 59]);
    }
}
