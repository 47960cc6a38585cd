//! A quantity on one data set, with the folds or the bootstrap samples that say how sure it is.

use std::collections::BTreeMap;

use statrs::statistics::Statistics;

use super::estimate::{Estimate, mean};
use crate::tables::FoldKey;

#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    /// The mean as a table gives it. It is that of the folds otherwise.
    given_mean: Option<f64>,
    /// By repeat and fold: the value, and the ratio of test to training rows.
    folds: BTreeMap<(usize, usize), (f64, f64)>,
    /// The values on resampled test rows, where there is only one fold.
    pub(crate) bootstrap: Vec<f64>,
}

impl Sample {
    pub(crate) fn with_mean(mean: f64) -> Self {
        Self { given_mean: Some(mean), ..Self::default() }
    }

    /// Says whether the fold is new.
    pub(crate) fn add_fold(&mut self, fold: FoldKey, value: f64) -> bool {
        // Without training rows, nothing overlaps.
        let ratio = if fold.train_rows > 0 { fold.test_rows as f64 / fold.train_rows as f64 } else { 0.0 };
        self.folds.insert((fold.repeat, fold.fold), (value, ratio)).is_none()
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.folds.values().map(|fold| fold.0)
    }

    pub(crate) fn mean(&self) -> f64 {
        self.given_mean.or_else(|| mean(self.values())).unwrap_or(f64::NAN)
    }

    /// The standard deviation over the folds.
    pub(crate) fn sd(&self) -> Option<f64> {
        (self.folds.len() >= 2).then(|| self.values().std_dev())
    }

    /// A linear function of two quantities, on the folds and the bootstrap samples that both have.
    pub(crate) fn pair(&self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let paired = |(id, &(value, ratio)): (&(usize, usize), &(f64, f64))| {
            Some((*id, (function(value, other.folds.get(id)?.0), ratio)))
        };
        let folds: BTreeMap<_, _> = self.folds.iter().filter_map(paired).collect();
        let bootstrap = self.bootstrap.iter().zip(&other.bootstrap).map(|(&a, &b)| function(a, b)).collect();
        Self { given_mean: folds.is_empty().then(|| function(self.mean(), other.mean())), folds, bootstrap }
    }

    pub(crate) fn average(samples: impl IntoIterator<Item = Self>) -> Option<Self> {
        let add = |(mean, count): (Self, f64), next: Self| {
            (mean.pair(&next, |mean, next| mean + (next - mean) / (count + 1.0)), count + 1.0)
        };
        let mut samples = samples.into_iter();
        let first = samples.next()?;
        Some(samples.fold((first, 1.0), add).0)
    }

    /// The mean with the interval of Nadeau and Bengio's corrected resampled t-test, or else of the bootstrap.
    /// The folds' training sets overlap, so the variance of their mean is s²·(1/n + ratio), not s²/n.
    pub(crate) fn estimate(&self) -> Estimate {
        let count = self.folds.len() as f64;
        let (standard_error, samples) = match self.sd().zip(mean(self.folds.values().map(|fold| fold.1))) {
            Some((sd, ratio)) => (sd * (1.0 / count + ratio).sqrt(), count),
            None => (self.bootstrap.iter().std_dev(), self.bootstrap.len() as f64),
        };
        Estimate::student(self.mean(), standard_error, samples - 1.0)
            .unwrap_or(Estimate::untested(self.mean()))
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn folds(values: &[f64], train_rows: usize) -> Sample {
        let mut sample = Sample::default();
        for (fold, &value) in values.iter().enumerate() {
            sample.add_fold(FoldKey { repeat: 0, fold, train_rows, test_rows: 1 }, value);
        }
        sample
    }

    #[test]
    fn the_corrected_t_test_agrees_with_scipy() {
        let differences = [0.012, -0.004, 0.021, 0.008, 0.015, 0.003, -0.001, 0.017, 0.009, 0.011];
        let plain = [0.003442596643987197, 0.014757403356012805, 0.0054117698353377125];
        let corrected = [0.0008799834960974435, 0.01732001650390256, 0.0336221289229926];
        for (train_rows, expected) in [(0, plain), (9, corrected)] {
            let Estimate { interval, p, .. } = folds(&differences, train_rows).estimate();
            let found = [interval.unwrap().0, interval.unwrap().1, p.unwrap()];
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?}");
        }
        assert_eq!(folds(&[0.3], 2).estimate(), Estimate::untested(0.3));
        assert_eq!(folds(&[0.25, 0.25], 2).estimate().interval, Some((0.25, 0.25)));
    }

    /// How many of 1,000 corrected intervals cover, and how many plain ones. Two nearest-centroid classifiers each
    /// see one of two equally good features, whose classes lie `gap` apart, so neither is better.
    fn cross_validate(gap: f64) -> [usize; 2] {
        let (mut random, mut covered) = (ChaCha8Rng::seed_from_u64(0), [0, 0]);
        for _ in 0..1000 {
            let mut row = |at: usize| [(); 2].map(|()| random.r#gen::<f64>() + gap * (at % 2) as f64);
            let rows: Vec<[f64; 2]> = (0..200).map(&mut row).collect();
            let error = |fold: usize, feature: usize| {
                let training = |class: usize| (class..200).step_by(2).filter(move |at| at / 20 != fold);
                let centres = [0, 1].map(|class| mean(training(class).map(|at| rows[at][feature])).unwrap());
                let distance = |at: usize, class: usize| (rows[at][feature] - centres[class % 2]).abs();
                mean((20 * fold..20 * fold + 20).map(|at| f64::from(distance(at, at) > distance(at, at + 1))))
            };
            let differences: Vec<_> =
                (0..10).map(|fold| error(fold, 0).unwrap() - error(fold, 1).unwrap()).collect();
            for (count, train_rows) in covered.iter_mut().zip([9, 0]) {
                let (low, high) = folds(&differences, train_rows).estimate().interval.unwrap();
                *count += usize::from((low..=high).contains(&0.0));
            }
        }
        covered
    }

    #[test]
    fn the_interval_covers_in_a_cross_validation() {
        let covered = [0.15, 0.3, 0.6].map(|gap| cross_validate(gap)[0]);
        assert!(covered.iter().all(|&count| count >= 950), "{covered:?}");
    }

    /// With nearly useless features, the rows that all folds train on decide which way each classifier faces. That
    /// makes the folds more dependent than the correction assumes.
    #[test]
    fn the_correction_makes_up_most_of_the_coverage_that_unstable_learners_lose() {
        let [corrected, plain] = cross_validate(0.04);
        assert!(corrected >= 920 && plain < 850, "{corrected} {plain}");
    }
}
