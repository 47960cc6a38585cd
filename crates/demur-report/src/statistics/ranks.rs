//! Ranks, Friedman's test and trends.

use statrs::distribution::{ChiSquared, Continuous, ContinuousCDF, Normal};
use statrs::statistics::Statistics;

use super::estimate::{LEVEL, TIE, mean};

/// Ranks from 1 for the least value. Tied values share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let rank = |value: f64| {
        let below = values.iter().filter(|&&other| other < value - TIE).count();
        let tied = values.iter().filter(|&&other| (other - value).abs() <= TIE).count();
        below as f64 + (tied as f64 + 1.0) / 2.0
    };
    values.iter().copied().map(rank).collect()
}

/// `losses` has a row for each data set and a column for each method.
pub(crate) fn mean_ranks(losses: &[Vec<f64>]) -> Vec<f64> {
    let ranked: Vec<_> = losses.iter().map(|row| ranks(row)).collect();
    (0..losses.first().map_or(0, Vec::len)).filter_map(|at| mean(ranked.iter().map(|row| row[at]))).collect()
}

/// Friedman's test, corrected for ties, with Nemenyi's critical difference of mean ranks.
pub(crate) struct Friedman {
    pub(crate) statistic: f64,
    pub(crate) p: f64,
    pub(crate) critical_difference: f64,
}

/// `losses` has a row for each data set and a column for each learner, and needs two of each.
pub(crate) fn friedman(losses: &[Vec<f64>]) -> Option<Friedman> {
    let learners = losses.first().filter(|_| losses.len() >= 2)?.len();
    let (n, k) = (losses.len() as f64, learners as f64);
    let chi_squared = ChiSquared::new(k - 1.0).ok()?;
    let spread = |rank: f64| (rank - (k + 1.0) / 2.0).powi(2);
    let between: f64 = mean_ranks(losses).into_iter().map(spread).sum();
    let total: f64 = losses.iter().flat_map(|row| ranks(row)).map(spread).sum();
    let statistic = if total > 0.0 { (k - 1.0) * n * n * between / total } else { 0.0 };
    let critical_difference = studentised_range(learners) * (k * (k + 1.0) / (12.0 * n)).sqrt();
    Some(Friedman { statistic, p: chi_squared.sf(statistic), critical_difference })
}

/// The range that k standard normal values exceed with probability [`LEVEL`], by bisection on
/// P(range ≤ q) = k ∫ φ(z)·[Φ(z) − Φ(z − q)]^(k−1) dz.
fn studentised_range(k: usize) -> f64 {
    const STEP: f64 = 0.1;
    let normal = Normal::standard();
    let within = |q: f64| {
        let density = |z: f64| normal.pdf(z) * (normal.cdf(z) - normal.cdf(z - q)).powi(k as i32 - 1);
        k as f64 * STEP * (-90..=90).map(|step| density(f64::from(step) * STEP)).sum::<f64>()
    };
    let (mut low, mut high) = (0.0, 16.0);
    while high - low > 1e-9 {
        let middle = (low + high) / 2.0;
        if within(middle) < 1.0 - LEVEL {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

/// The least-squares line through at least three points, at their least and greatest x.
pub(crate) fn trend(points: &[(f64, f64)]) -> Option<[(f64, f64); 2]> {
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let slope = (&xs).covariance(&ys) / (&xs).variance();
    let at = |x: f64| (x, (&ys).mean() + slope * (x - (&xs).mean()));
    (points.len() >= 3 && slope.is_finite()).then(|| [Statistics::min(&xs), Statistics::max(&xs)].map(at))
}

/// Spearman's rank correlation of at least three points.
pub(crate) fn spearman(points: &[(f64, f64)]) -> Option<f64> {
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let (xs, ys) = (&ranks(&xs), &ranks(&ys));
    Some(xs.covariance(ys) / (xs.std_dev() * ys.std_dev())).filter(|it| points.len() >= 3 && it.is_finite())
}

/// The expected values are SciPy's.
#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N], tolerance: f64) {
        let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
        assert!(near, "{found:?} is not {expected:?}");
    }

    #[test]
    fn friedman_corrects_for_ties() {
        let losses = [
            [0.21, 0.19, 0.25, 0.19],
            [0.10, 0.09, 0.08, 0.07],
            [0.20, 0.21, 0.19, 0.18],
            [0.14, 0.14, 0.14, 0.13],
            [0.31, 0.28, 0.33, 0.27],
            [0.05, 0.06, 0.07, 0.04],
        ];
        let test = friedman(&losses.map(Vec::from)).unwrap();
        assert_near([test.statistic, test.p], [10.854545454545459, 0.01253897475284419], 1e-9);
        let ranks = mean_ranks(&losses.map(Vec::from));
        assert_near(ranks.try_into().unwrap(), [3.0, 2.75, 19.0 / 6.0, 13.0 / 12.0], 1e-12);
        let nemenyi = 3.6331595749026278 / 2f64.sqrt() * (4.0f64 * 5.0 / (6.0 * 6.0)).sqrt();
        assert_near([test.critical_difference], [nemenyi], 1e-7);

        assert_eq!(friedman(&[vec![0.1, 0.1], vec![0.2, 0.2]]).unwrap().p, 1.0);
        assert!(friedman(&[vec![0.1, 0.2]]).is_none() && friedman(&[vec![0.1], vec![0.2]]).is_none());
    }

    #[test]
    fn the_studentised_range_is_right_for_few_learners_and_many() {
        let expected = [2.771807648699355, 3.314493155398122, 4.474124221725907, 5.646026026380527];
        assert_near([2, 3, 10, 50].map(studentised_range), expected, 1e-7);
    }

    #[test]
    fn correlation_and_trend() {
        let points = [(1.0, 3.0), (2.0, 1.0), (2.0, 4.0), (4.0, 4.0), (7.0, 9.0), (9.0, 5.0)];
        assert_near([spearman(&points).unwrap()], [0.8088235294117647], 1e-12);
        let [(x0, y0), (x1, y1)] = trend(&points).unwrap();
        assert_near([x0, y0, x1, y1], [1.0, 2.5475409836065586, 9.0, 7.059016393442624], 1e-12);
        assert!(spearman(&[(1.0, 1.0), (1.0, 2.0), (1.0, 3.0)]).is_none() && trend(&points[..2]).is_none());
    }
}
