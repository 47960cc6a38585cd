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
        *(if within(middle) < 1.0 - LEVEL { &mut low } else { &mut high }) = middle;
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
