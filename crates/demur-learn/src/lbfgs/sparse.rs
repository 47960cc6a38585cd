//! Products of a sparse matrix with many vectors at once.
//!
//! The vectors are interleaved, one in each lane, so that a stored value costs one vector operation. Lanes never mix:
//! a vector's product has the same bits whatever others come with it.

use std::array::from_fn;

use super::lanes::{load, store};
use crate::simd::{Aligned, LANES, vectorised};

/// Entries whose products are summed in single precision.
const RUN: usize = 256;

/// A sparse matrix, line by line.
pub(crate) struct Lines {
    starts: Vec<usize>,
    /// Pairs of a place in the line and a value.
    entries: Vec<(u32, f32)>,
}

impl Lines {
    pub(crate) fn with_capacity(lines: usize, entries: usize) -> Self {
        let mut starts = Vec::with_capacity(lines + 1);
        starts.push(0);
        Self { starts, entries: Vec::with_capacity(entries) }
    }

    pub(crate) fn push(&mut self, place: usize, value: f32) {
        if value != 0.0 {
            self.entries.push((place as u32, value));
        }
    }

    pub(crate) fn end_line(&mut self) {
        self.starts.push(self.entries.len());
    }

    pub(super) fn stored(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(crate) fn line(&self, line: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[line]..self.starts[line + 1]]
    }

    /// The transpose of a matrix whose lines have `length` places.
    pub(super) fn transposed(&self, length: usize) -> Self {
        // Each line's start is kept one slot late, where filling the line turns it into the next line's start.
        let mut starts = vec![0; length + 2];
        for &(place, _) in &self.entries {
            starts[place as usize + 2] += 1;
        }
        for at in 2..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut entries = vec![(0, 0.0); self.entries.len()];
        for line in 0..self.starts.len() - 1 {
            for &(place, value) in self.line(line) {
                let next = &mut starts[place as usize + 1];
                entries[*next] = (line as u32, value);
                *next += 1;
            }
        }
        starts.pop();
        Self { starts, entries }
    }
}

/// A product's shape. Vectors and results lie one after another in their slices.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub(super) matrix: &'a Lines,
    /// The length of a line. A shorter vector counts as 0 in the rest.
    pub(super) places: usize,
    /// How many of the first lines to take, which is the length of each result.
    pub(super) lines: usize,
    /// Whether to square the matrix's entries.
    pub(super) squared: bool,
}

/// Room for the interleaved vectors, which is kept from one product to the next.
pub(crate) struct Lanes(Aligned);

impl Default for Lanes {
    fn default() -> Self {
        Self(Aligned::zeros(0))
    }
}

vectorised! {
    pub(super) fn multiply_to_single(product: Product<'_>, vectors: &[f32], results: &mut [f32], lanes: &mut Lanes) {
        multiply(product, vectors, results, lanes);
    }

    pub(super) fn multiply_to_double(product: Product<'_>, vectors: &[f32], results: &mut [f64], lanes: &mut Lanes) {
        multiply(product, vectors, results, lanes);
    }
}

#[inline(always)]
fn multiply<T: Copy + From<f32>>(
    product: Product<'_>,
    vectors: &[f32],
    results: &mut [T],
    lanes: &mut Lanes,
) {
    let length = vectors.len() / (results.len() / product.lines);
    for (vectors, results) in vectors.chunks(LANES * length).zip(results.chunks_mut(LANES * product.lines)) {
        // Fewer lanes take less of the cache.
        match vectors.len() / length {
            ..=4 => multiply_in_lanes::<4, T>(product, vectors, length, results, lanes),
            5..=8 => multiply_in_lanes::<8, T>(product, vectors, length, results, lanes),
            _ => multiply_in_lanes::<LANES, T>(product, vectors, length, results, lanes),
        }
    }
}

#[inline(always)]
fn multiply_in_lanes<const N: usize, T: Copy + From<f32>>(
    product: Product<'_>,
    vectors: &[f32],
    length: usize,
    results: &mut [T],
    Lanes(room): &mut Lanes,
) {
    if room.len() < N * product.places {
        *room = Aligned::zeros(0);
        *room = Aligned::zeros(N * product.places);
    }
    let lanes = &mut room.as_chunks_mut::<N>().0[..product.places];
    lanes[length..].fill([0.0; N]);
    for (block, targets) in lanes[..length].chunks_mut(LANES).enumerate() {
        for (target, loaded) in targets.iter_mut().zip(&load(vectors, length, block * LANES)) {
            target.copy_from_slice(&loaded[..N]);
        }
    }

    let mut square = [[0.0; LANES]; LANES];
    for first in (0..product.lines).step_by(LANES) {
        for (line, target) in (first..product.lines).zip(&mut square) {
            let entries = product.matrix.line(line);
            let sums = if product.squared {
                sum_line(entries, lanes, |z| z * z)
            } else {
                sum_line(entries, lanes, |z| z)
            };
            target[..N].copy_from_slice(&sums);
        }
        store(&square, results, product.lines, first);
    }
}

#[inline(always)]
fn sum_line<const N: usize>(
    entries: &[(u32, f32)],
    lanes: &[[f32; N]],
    value: impl Fn(f32) -> f32 + Copy,
) -> [f32; N] {
    if entries.len() <= RUN {
        return sum_run(entries, lanes, value);
    }
    let mut total = [0.0; N];
    for run in entries.chunks(RUN) {
        let sums = std::hint::black_box(sum_run(run, lanes, value));
        total = from_fn(|lane| total[lane] + f64::from(sums[lane]));
    }
    from_fn(|lane| total[lane] as f32)
}

#[inline(always)]
pub(crate) fn sum_run<const N: usize>(
    entries: &[(u32, f32)],
    lanes: &[[f32; N]],
    value: impl Fn(f32) -> f32,
) -> [f32; N] {
    let term = |(place, z): (u32, f32)| -> [f32; N] {
        let (z, factors) = (value(z), &lanes[place as usize]);
        from_fn(|lane| z * factors[lane])
    };
    let mut sums = [0.0; N];
    // Four terms at a time, so that the sum waits for one addition where it would for four.
    let (fours, rest) = entries.as_chunks::<4>();
    for four in fours {
        let [a, b, c, d] = [term(four[0]), term(four[1]), term(four[2]), term(four[3])];
        sums = from_fn(|lane| sums[lane] + ((a[lane] + b[lane]) + (c[lane] + d[lane])));
    }
    for &entry in rest {
        let a = term(entry);
        sums = from_fn(|lane| sums[lane] + a[lane]);
    }
    sums
}
