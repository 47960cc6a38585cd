//! A sparse matrix in single precision, and the products of its lines with many vectors at once.
//!
//! The vectors are interleaved, one in each lane, so that a stored value costs one vector operation. Lanes never mix:
//! a vector's product has the same bits whatever others come with it.

use std::array::from_fn;

use crate::simd::prefetch;

/// A place in a line, and its value.
pub(crate) type Entry = (u32, f32);

/// A sparse matrix, line by line.
pub(crate) struct Lines {
    starts: Vec<usize>,
    entries: Vec<Entry>,
    /// The cache lines of a usual line, 16 at most.
    reach: usize,
}

impl Lines {
    /// `fill(line, lines)` is to [`push`](Self::push) that line's values, from left to right.
    pub(crate) fn new(count: usize, capacity: usize, mut fill: impl FnMut(usize, &mut Self)) -> Self {
        let mut lines = Self { starts: vec![0; count + 1], entries: Vec::with_capacity(capacity), reach: 0 };
        for line in 0..count {
            fill(line, &mut lines);
            lines.starts[line + 1] = lines.entries.len();
        }
        Self { reach: (lines.stored() / count.max(1) / 8 + 2).min(16), ..lines }
    }

    #[inline]
    pub(crate) fn push(&mut self, place: usize, value: f64) {
        if value != 0.0 {
            self.push_even_zero(place, value);
        }
    }

    #[inline]
    pub(crate) fn push_even_zero(&mut self, place: usize, value: f64) {
        self.entries.push((place as u32, value as f32));
    }

    pub(crate) fn stored(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(crate) fn line(&self, line: usize) -> &[Entry] {
        &self.entries[self.starts[line]..self.starts[line + 1]]
    }

    pub(crate) fn squared_norms(&self) -> Vec<f32> {
        (0..self.starts.len() - 1).map(|line| self.line(line).iter().map(|(_, x)| x * x).sum()).collect()
    }

    /// Asks for the start of a line. The processor follows on from there.
    #[inline(always)]
    pub(crate) fn prefetch(&self, line: usize) {
        // Always as many cache lines, since a loop that ended with the line would be mispredicted.
        let first = self.entries.as_ptr().wrapping_add(self.starts[line]);
        (0..self.reach).for_each(|part| prefetch(first.wrapping_add(8 * part)));
    }

    /// The transpose of a matrix whose lines have `length` places, with the values of only these lines.
    pub(crate) fn transposed(&self, lines: std::ops::Range<usize>, length: usize) -> Self {
        // Each line's start is kept one slot late, where filling the line turns it into the next line's start.
        let mut starts = vec![0; length + 2];
        for &(place, _) in &self.entries[self.starts[lines.start]..self.starts[lines.end]] {
            starts[place as usize + 2] += 1;
        }
        for at in 2..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut entries = vec![(0, 0.0); starts[length + 1]];
        for line in lines {
            for &(place, value) in self.line(line) {
                let next = &mut starts[place as usize + 1];
                entries[*next] = (line as u32, value);
                *next += 1;
            }
        }
        starts.pop();
        Self { starts, entries, reach: 0 }
    }
}

/// Σ value(entry) · vectors[place], in each lane.
#[inline(always)]
pub(crate) fn dot_lanes<const N: usize>(
    entries: &[Entry],
    vectors: &[[f32; N]],
    value: impl Fn(f32) -> f32,
) -> [f32; N] {
    let term = |(place, z): Entry| -> [f32; N] {
        let (z, factors) = (value(z), &vectors[place as usize]);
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
    // Hidden from the optimiser, which would otherwise break the vectors above up to suit the caller.
    std::hint::black_box(sums)
}

/// vectors += scales · line, in each lane.
#[inline(always)]
pub(crate) fn add_lanes<const N: usize>(entries: &[Entry], vectors: &mut [[f32; N]], scales: [f32; N]) {
    for &(place, x) in entries {
        let targets = &mut vectors[place as usize];
        *targets = from_fn(|lane| targets[lane] + x * scales[lane]);
    }
}
