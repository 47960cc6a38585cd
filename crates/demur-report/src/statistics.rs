//! The tests that the report applies, and the small numerical tools behind its comparisons.

use statrs::distribution::{ChiSquared, Continuous, ContinuousCDF, Normal, StudentsT};

/// The level of every test, and one less the coverage of every interval.
pub(crate) const LEVEL: f64 = 0.05;
/// Losses closer than this are tied: they are the same number, summed in another order.
pub(crate) const TIE: f64 = 1e-9;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// A mean difference with its 95 % interval and two-sided p-value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) p: f64,
}

/// Nadeau and Bengio's corrected resampled t-test, on each fold's difference and its ratio of test to training
/// rows. Training sets overlap, so the variance of the mean is s²·(1/n + ratio), not s²/n.
pub(crate) fn corrected_t(folds: &[(f64, f64)]) -> Option<Estimate> {
    let n = folds.len() as f64;
    let student = StudentsT::new(0.0, 1.0, n - 1.0).ok()?;
    let (centre, ratio) = (mean(folds.iter().map(|fold| fold.0))?, mean(folds.iter().map(|fold| fold.1))?);
    let variance = folds.iter().map(|fold| (fold.0 - centre).powi(2)).sum::<f64>() / (n - 1.0);
    let error = Some((variance * (1.0 / n + ratio)).sqrt()).filter(|error| error.is_finite())?;
    let p = if centre.abs() <= TIE { 1.0 } else { 2.0 * student.sf(centre.abs() / error) };
    let margin = error * student.inverse_cdf(1.0 - LEVEL / 2.0);
    Some(Estimate { low: centre - margin, high: centre + margin, p })
}

/// Holm's adjustment of p-values for having made that many tests.
pub(crate) fn holm(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let (mut adjusted, mut highest) = (vec![0.0; p.len()], 0f64);
    for (position, index) in order.into_iter().enumerate() {
        highest = highest.max((p.len() - position) as f64 * p[index]).min(1.0);
        adjusted[index] = highest;
    }
    adjusted
}

/// Ranks from 1 for the least value. Tied values share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let rank = |value: f64| {
        let below = values.iter().filter(|&&other| other < value - TIE).count();
        let tied = values.iter().filter(|&&other| (other - value).abs() <= TIE).count();
        below as f64 + (tied as f64 + 1.0) / 2.0
    };
    values.iter().copied().map(rank).collect()
}

/// Friedman's test, corrected for ties, with Nemenyi's critical difference of mean ranks.
#[derive(Clone, Debug)]
pub(crate) struct Friedman {
    pub(crate) mean_ranks: Vec<f64>,
    pub(crate) statistic: f64,
    pub(crate) p: f64,
    pub(crate) critical_difference: f64,
}

/// `losses` has a row for each data set and a column for each learner, and needs two of each.
pub(crate) fn friedman(losses: &[Vec<f64>]) -> Option<Friedman> {
    let learners = losses.first().filter(|_| losses.len() >= 2)?.len();
    let (n, k) = (losses.len() as f64, learners as f64);
    let chi_squared = ChiSquared::new(k - 1.0).ok()?;
    let ranked: Vec<_> = losses.iter().map(|row| ranks(row)).collect();
    let mean_ranks: Vec<f64> =
        (0..learners).map(|at| ranked.iter().map(|row| row[at]).sum::<f64>() / n).collect();
    let spread = |rank: &f64| (rank - (k + 1.0) / 2.0).powi(2);
    let (between, total) =
        (mean_ranks.iter().map(spread).sum::<f64>(), ranked.iter().flatten().map(spread).sum::<f64>());
    let statistic = if total > 0.0 { (k - 1.0) * n * n * between / total } else { 0.0 };
    let critical_difference = studentised_range(learners) * (k * (k + 1.0) / (12.0 * n)).sqrt();
    Some(Friedman { mean_ranks, statistic, p: chi_squared.sf(statistic), critical_difference })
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

/// The means of x and y, and the sums of squares and products about them: xx, xy, yy.
fn moments(points: &[(f64, f64)]) -> Option<((f64, f64), [f64; 3])> {
    let (x, y) = (mean(points.iter().map(|at| at.0))?, mean(points.iter().map(|at| at.1))?);
    let add = |[xx, xy, yy]: [f64; 3], at: &(f64, f64)| {
        let (dx, dy) = (at.0 - x, at.1 - y);
        [xx + dx * dx, xy + dx * dy, yy + dy * dy]
    };
    Some(((x, y), points.iter().fold([0.0; 3], add)))
}

/// The least-squares line through at least three points, at their least and greatest x.
pub(crate) fn trend(points: &[(f64, f64)]) -> Option<[(f64, f64); 2]> {
    let ((x, y), [xx, xy, _]) = moments(points).filter(|(_, sums)| points.len() >= 3 && sums[0] > 0.0)?;
    let ends = [f64::min, f64::max].map(|pick| points.iter().map(|at| at.0).fold(x, pick));
    Some(ends.map(|end| (end, y + xy / xx * (end - x))))
}

/// Spearman's rank correlation of at least three points.
pub(crate) fn spearman(points: &[(f64, f64)]) -> Option<f64> {
    let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    let (_, [xx, xy, yy]) = moments(&ranks(&xs).into_iter().zip(ranks(&ys)).collect::<Vec<_>>())?;
    (points.len() >= 3 && xx * yy > 0.0).then(|| xy / (xx * yy).sqrt())
}

/// Fritsch and Butland's cubic through points with rising x (PCHIP), which never overshoots them. It is level
/// beyond the ends.
pub(crate) fn interpolate(points: &[(f64, f64)], x: f64) -> Option<f64> {
    let next = points.partition_point(|at| at.0 <= x);
    if next == 0 || next == points.len() {
        return points.get(next.saturating_sub(1)).map(|at| at.1);
    }
    let chord = |from: usize| {
        let width = points[from + 1].0 - points[from].0;
        (width, (points[from + 1].1 - points[from].1) / width)
    };
    let at_end = |(h0, m0): (f64, f64), (h1, m1): (f64, f64)| {
        let slope = ((2.0 * h0 + h1) * m0 - h0 * m1) / (h0 + h1);
        slope.clamp(3.0 * m0.min(0.0), 3.0 * m0.max(0.0))
    };
    let slope = |at: usize| match at {
        _ if points.len() == 2 => chord(0).1,
        0 => at_end(chord(0), chord(1)),
        _ if at == points.len() - 1 => at_end(chord(at - 1), chord(at - 2)),
        _ => {
            let ((h0, m0), (h1, m1)) = (chord(at - 1), chord(at));
            let (w0, w1) = (2.0 * h1 + h0, h1 + 2.0 * h0);
            if m0 * m1 > 0.0 { (w0 + w1) / (w0 / m0 + w1 / m1) } else { 0.0 }
        }
    };
    let ((x0, y0), (width, rise)) = (points[next - 1], chord(next - 1));
    let t = (x - x0) / width;
    let bend = (1.0 - t) * ((1.0 - t) * (slope(next - 1) - rise) - t * (slope(next) - rise));
    Some(y0 + width * t * (rise + bend))
}

/// The expected values are SciPy's, but for Holm's, which are worked out in place.
#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N], tolerance: f64) {
        let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
        assert!(near, "{found:?} is not {expected:?}");
    }

    fn t_test(differences: &[f64], ratio: f64) -> Option<[f64; 3]> {
        let folds: Vec<_> = differences.iter().map(|&difference| (difference, ratio)).collect();
        corrected_t(&folds).map(|it| [it.low, it.high, it.p])
    }

    #[test]
    fn the_corrected_t_test_widens_students() {
        let differences = [0.012, -0.004, 0.021, 0.008, 0.015, 0.003, -0.001, 0.017, 0.009, 0.011];
        let plain = [0.003442596643987197, 0.014757403356012805, 0.0054117698353377125];
        assert_near(t_test(&differences, 0.0).unwrap(), plain, 1e-9);
        let corrected = [0.0008799834960974435, 0.01732001650390256, 0.0336221289229926];
        assert_near(t_test(&differences, 1.0 / 9.0).unwrap(), corrected, 1e-9);
    }

    #[test]
    fn the_t_test_needs_two_folds_but_no_spread() {
        assert_eq!([t_test(&[], 0.5), t_test(&[0.3], 0.5)], [None, None]);
        assert_eq!(t_test(&[0.0, 0.0], 0.5), Some([0.0, 0.0, 1.0]));
        assert_eq!(t_test(&[0.25, 0.25], 0.5), Some([0.25, 0.25, 0.0]));
    }

    #[test]
    fn holm_keeps_the_order_of_the_p_values() {
        // Sorted, they are multiplied by 5, 4, 3, 2 and 1; 2 × 0.6 is capped, and 3 × 0.012 raised to 4 × 0.01.
        let adjusted = holm(&[0.01, 0.6, 0.012, 0.001, 0.7]).try_into().unwrap();
        assert_near(adjusted, [0.04, 1.0, 0.04, 0.005, 1.0], 1e-12);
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
        assert_near(test.mean_ranks.try_into().unwrap(), [3.0, 2.75, 19.0 / 6.0, 13.0 / 12.0], 1e-12);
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

    #[test]
    fn interpolation_is_pchip() {
        let points = [(0.0, 1.2), (0.1, 0.8), (0.35, 0.5), (0.4, 0.55), (0.8, 0.1), (1.0, 0.0)];
        let found = [-1.0, 0.05, 0.2, 0.37, 0.6, 0.93, 2.0].map(|x| interpolate(&points, x).unwrap());
        assert_near(
            found,
            [1.2, 0.965, 0.6224, 0.5176, 0.3581967213114755, 0.026227885928961744, 0.0],
            1e-12,
        );
    }
}
