//! One link's rows, as the linear SVM's solvers read them.

use std::array::from_fn;
use std::borrow::Cow;

use crate::fitted::Hyperplane;
use crate::lines::{Entry, Lines, add_lanes, dot_lanes};
use crate::plan::Link;
use crate::problem::{Problem, class_sizes};
use crate::simd::vectorised;

/// Inputs up to this size can be squared and summed in single precision. A lower bound would leave less of its range for
/// the small features beside a huge one.
const MAX_INPUT: f64 = 1e12;

/// The centred features, which all links share.
pub(super) struct Features {
    pub(super) lines: Lines,
    squared_norms: Vec<f32>,
    /// All inputs are multiplied by this, to stay within [`MAX_INPUT`]. With C / scale², the problem stays the same.
    pub(super) scale: f64,
    /// Whether that leaves some input of an ordinary size too small for single precision. No solution is then the optimum.
    pub(super) underflows: bool,
    pub(super) is_sparse: bool,
}

impl Features {
    pub(super) fn new(problem: &Problem<'_>) -> Self {
        let mut largest = MAX_INPUT;
        for row in 0..problem.rows() {
            problem.for_each_centred(row, |_, x| largest = largest.max(x.abs()));
        }
        let scale = MAX_INPUT / largest;
        let lost = 1e-6..f64::from(f32::MIN_POSITIVE) / scale;
        let mut underflows = problem.plan.label_inputs() > 0 && lost.contains(&1.0);
        let lines = Lines::new(problem.rows(), problem.features.stored(), |row, lines| {
            problem.for_each_centred(row, |column, x| {
                underflows |= lost.contains(&x.abs());
                lines.push_even_zero(column, scale * x);
            });
        });
        Self {
            squared_norms: lines.squared_norms(),
            lines,
            scale,
            underflows,
            is_sparse: problem.is_sparse(),
        }
    }
}

/// A link's inputs: the features, then its earlier labels.
pub(super) struct Inputs<'a> {
    pub(super) features: &'a Features,
    labels: Option<Lines>,
    pub(super) width: usize,
    pub(super) squared_norms: Cow<'a, [f32]>,
    /// The C for the scaled inputs.
    pub(super) c: f64,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(problem: &Problem<'_>, features: &'a Features, link: &Link, c: f64) -> Self {
        let labels = (!link.earlier.is_empty()).then(|| {
            Lines::new(problem.rows(), 0, |row, lines| {
                for (column, label) in (problem.width()..).zip(link.earlier()) {
                    lines.push(column, features.scale * problem.input(label, row));
                }
            })
        });
        let squared_norms = match &labels {
            Some(labels) => {
                labels.squared_norms().iter().zip(&features.squared_norms).map(|(a, b)| a + b).collect()
            }
            None => Cow::from(&features.squared_norms),
        };
        let (width, c) = (problem.width() + link.earlier.len(), c / features.scale.powi(2));
        Self { features, labels, width, squared_norms, c }
    }

    /// A row's entries: those of the features, and those of the labels.
    #[inline(always)]
    pub(super) fn parts(&self, row: usize) -> [&[Entry]; 2] {
        [self.features.lines.line(row), self.labels.as_ref().map_or(&[], |labels| labels.line(row))]
    }

    pub(super) fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        dot(self.parts(row), weights)
    }

    pub(super) fn score(&self, row: usize, hyperplane: &Hyperplane) -> f64 {
        self.dot(row, &hyperplane.weights) + hyperplane.intercept
    }

    /// target += scale · row
    pub(super) fn add_to(&self, row: usize, target: &mut [f64], scale: f64) {
        add(self.parts(row), target, scale);
    }

    /// A row's products with `N` interleaved vectors.
    #[inline(always)]
    pub(super) fn dot_lanes<const N: usize>(&self, row: usize, weights: &[[f32; N]]) -> [f32; N] {
        let entries = self.features.lines.line(row);
        let sums = if has_no_gaps(entries) {
            let (fours, rest) = entries.as_chunks::<4>();
            let mut sums = dot_lanes(rest, weights, |x| x);
            for (x, w) in fours.iter().zip(weights.as_chunks::<4>().0) {
                sums = from_fn(|lane| {
                    sums[lane]
                        + ((x[0].1 * w[0][lane] + x[1].1 * w[1][lane])
                            + (x[2].1 * w[2][lane] + x[3].1 * w[3][lane]))
                });
            }
            std::hint::black_box(sums)
        } else {
            dot_lanes(entries, weights, |x| x)
        };
        let Some(labels) = &self.labels else { return sums };
        let more = dot_lanes(labels.line(row), weights, |x| x);
        from_fn(|lane| sums[lane] + more[lane])
    }

    /// Adds a multiple of a row to each of `N` interleaved vectors.
    #[inline(always)]
    pub(super) fn add_lanes<const N: usize>(&self, row: usize, weights: &mut [[f32; N]], scales: [f32; N]) {
        add_lanes(self.features.lines.line(row), weights, scales);
        if let Some(labels) = &self.labels {
            add_lanes(labels.line(row), weights, scales);
        }
    }

    /// How many passes of coordinate descent take as long as one run of the interior-point method does.
    pub(super) fn break_even(&self, signs: &[i8]) -> f64 {
        let (rows, width) = (signs.len() as f64, self.width as f64);
        let stored =
            (self.features.lines.stored() + self.labels.as_ref().map_or(0, Lines::stored)) as f64 / rows;
        // Rough nanoseconds for one row: its product with a vector, and its share of the system's matrix.
        let (product, square) = if self.features.is_sparse {
            (stored, stored * stored / 2.0)
        } else {
            (stored / 5.0, width * width / 50.0)
        };
        let (positives, negatives) = class_sizes(signs);
        let working_share = ((3.0 * positives.min(negatives) + 4.0 * width) / rows).min(1.0);
        let iteration = working_share * (40.0 + 5.0 * product + square) + width.powi(3) / 90.0 / rows;
        15.0 * iteration / (15.0 + stored) + 3.0
    }
}

/// Whether these are the first columns, with none left out. Vectors then serve.
#[inline(always)]
fn has_no_gaps(entries: &[Entry]) -> bool {
    entries.last().is_some_and(|&(column, _)| column as usize + 1 == entries.len())
}

/// The first entries in blocks, if they [have no gaps](has_no_gaps), and the other entries.
#[inline(always)]
fn split([features, labels]: [&[Entry]; 2]) -> (&[[Entry; 8]], impl Iterator<Item = &Entry>) {
    let (blocks, rest) = if has_no_gaps(features) { features.as_chunks() } else { (&[][..], features) };
    (blocks, rest.iter().chain(labels))
}

vectorised! {
    fn dot(parts: [&[Entry]; 2], weights: &[f64]) -> f64 {
        let ((blocks, rest), mut sums) = (split(parts), [0.0; 8]);
        for (entries, weights) in blocks.iter().zip(weights.as_chunks::<8>().0) {
            sums = from_fn(|lane| sums[lane] + f64::from(entries[lane].1) * weights[lane]);
        }
        let sum: f64 = std::hint::black_box(sums).chunks(2).map(|two| two[0] + two[1]).sum();
        rest.fold(sum, |sum, &(column, x)| sum + f64::from(x) * weights[column as usize])
    }

    fn add(parts: [&[Entry]; 2], target: &mut [f64], scale: f64) {
        let (blocks, rest) = split(parts);
        for (entries, target) in blocks.iter().zip(target.as_chunks_mut::<8>().0) {
            *std::hint::black_box(target) = from_fn(|lane| target[lane] + scale * f64::from(entries[lane].1));
        }
        rest.for_each(|&(column, x)| target[column as usize] += scale * f64::from(x));
    }
}
