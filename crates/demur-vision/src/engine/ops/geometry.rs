//! A convolution and its two gradients as matrix products, on slices.
//!
//! A map is a matrix with one row for each position, and a kernel is one inputs × outputs matrix for each
//! of its taps. The convolution is the sum, over the taps, of the rows that a tap meets times its matrix.
//! Rows of padding are left out, which on a 4 × 4 map saves 31% of the work.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

/// Rows in one product: enough to pay for packing the kernel, few enough to stay in the cache.
const ROWS: usize = 512;

/// With fewer input channels, a product for each tap is too thin, and whole patches are faster.
const WIDE: usize = 128;

#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub(super) images: usize,
    /// The height and width of the input.
    pub(super) side: usize,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    /// The height and width of the kernel, which are odd.
    pub(super) size: usize,
    pub(super) stride: usize,
}

impl Geometry {
    pub(super) fn output_side(&self) -> usize {
        self.side.div_ceil(self.stride)
    }

    pub(super) fn forward(&self, maps: &[f32], kernel: &[f32]) -> Vec<f32> {
        let (input, output) = self.lengths();
        self.in_groups(maps, input, output, |maps, result| {
            if self.inputs < WIDE {
                return self.by_patches(maps, kernel, result);
            }
            let mut scratch = Default::default();
            for (tap, matrix) in self.taps(kernel).enumerate() {
                let (from, to) = self.rows_met(tap, maps.len() / input);
                add_product(maps, &from, matrix, result, &to, &mut scratch);
            }
        })
    }

    pub(super) fn maps_gradient(&self, gradient: &[f32], kernel: &[f32]) -> Vec<f32> {
        let (input, output) = self.lengths();
        self.in_groups(gradient, output, input, |gradient, result| {
            let mut scratch = Default::default();
            for (tap, matrix) in self.taps(kernel).enumerate() {
                let (to, from) = self.rows_met(tap, gradient.len() / output);
                add_product(gradient, &from, matrix.transpose(), result, &to, &mut scratch);
            }
        })
    }

    pub(super) fn kernel_gradient(&self, gradient: &[f32], maps: &[f32]) -> Vec<f32> {
        let mut result = vec![0.0; self.size.pow(2) * self.inputs * self.outputs];
        let taps = result.par_chunks_mut(self.inputs * self.outputs).enumerate();
        taps.for_each_init(<[Vec<f32>; 2]>::default, |[left, right], (tap, result)| {
            let (input_rows, output_rows) = self.rows_met(tap, self.images);
            for (input_rows, output_rows) in input_rows.chunks(ROWS).zip(output_rows.chunks(ROWS)) {
                let left = gather(maps, self.inputs, input_rows, left);
                let right = gather(gradient, self.outputs, output_rows, right);
                multiply(result, Accum::Add, left.transpose(), right);
            }
        });
        result
    }

    /// For each output position and tap, the input position under it, or one past the last for padding.
    pub(super) fn patch_positions(&self) -> Vec<u32> {
        let taps = self.size.pow(2);
        let mut positions = vec![self.side.pow(2) as u32; self.output_side().pow(2) * taps];
        for tap in 0..taps {
            let (inputs, outputs) = self.rows_met(tap, 1);
            for (input, output) in inputs.into_iter().zip(outputs) {
                positions[output * taps + tap] = input as u32;
            }
        }
        positions
    }

    /// How many values one image has before the convolution, and after it.
    fn lengths(&self) -> (usize, usize) {
        (self.side.pow(2) * self.inputs, self.output_side().pow(2) * self.outputs)
    }

    /// Shares the images out among threads, in groups whose size depends on the shapes alone.
    fn in_groups(
        &self,
        source: &[f32],
        source_length: usize,
        result_length: usize,
        work: impl Fn(&[f32], &mut [f32]) + Sync,
    ) -> Vec<f32> {
        let group = ROWS.div_ceil(self.output_side().pow(2));
        let mut result = vec![0.0; self.images * result_length];
        let groups =
            source.par_chunks(group * source_length).zip(result.par_chunks_mut(group * result_length));
        groups.for_each(|(source, result)| work(source, result));
        result
    }

    fn taps<'a>(&self, kernel: &'a [f32]) -> impl Iterator<Item = MatRef<'a, f32>> {
        kernel.chunks(self.inputs * self.outputs).map(|tap| matrix(tap, self.outputs))
    }

    /// The input coordinate under this offset of the kernel at this output coordinate, unless it is padding.
    fn under(&self, output: usize, offset: usize) -> Option<usize> {
        (output * self.stride + offset).checked_sub(self.size / 2).filter(|&input| input < self.side)
    }

    /// The input rows that a tap meets in so many images, and the output row that each adds to.
    fn rows_met(&self, tap: usize, images: usize) -> (Vec<usize>, Vec<usize>) {
        let side = self.output_side();
        let meet = |row: usize| {
            let y = self.under(row / side % side, tap / self.size)?;
            let x = self.under(row % side, tap % self.size)?;
            Some(((row / (side * side) * self.side + y) * self.side + x, row))
        };
        (0..images * side * side).filter_map(meet).unzip()
    }

    /// The convolution as one product of whole patches, padding included ("im2col").
    fn by_patches(&self, maps: &[f32], kernel: &[f32], result: &mut [f32]) {
        let (side, line) = (self.output_side(), self.size * self.inputs);
        let mut patches = Vec::with_capacity(ROWS / 4 * self.size * line);
        let mut rows = 0..;
        for result in result.chunks_mut(ROWS / 4 * self.outputs) {
            patches.clear();
            for row in rows.by_ref().take(result.len() / self.outputs) {
                let (image, y, centre) = (row / (side * side), row / side % side, row % side * self.stride);
                let first = centre.saturating_sub(self.size / 2);
                let width = (centre + self.size / 2 + 1).min(self.side) - first;
                for offset in 0..self.size {
                    let start = patches.len();
                    if let Some(y) = self.under(y, offset) {
                        patches.resize(start + (first + self.size / 2 - centre) * self.inputs, 0.0);
                        let position = (image * self.side + y) * self.side + first;
                        patches.extend_from_slice(&maps[position * self.inputs..][..width * self.inputs]);
                    }
                    patches.resize(start + line, 0.0);
                }
            }
            let patches = matrix(&patches, self.size * line);
            multiply(result, Accum::Replace, patches, matrix(kernel, self.outputs));
        }
    }
}

fn matrix(values: &[f32], columns: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

fn multiply(result: &mut [f32], accumulate: Accum, left: MatRef<f32>, right: MatRef<f32>) {
    let result = MatMut::from_row_major_slice_mut(result, left.nrows(), right.ncols());
    matmul(result, accumulate, left, right, 1.0, Par::Seq);
}

fn gather<'a>(source: &[f32], columns: usize, rows: &[usize], scratch: &'a mut Vec<f32>) -> MatRef<'a, f32> {
    scratch.clear();
    scratch.reserve(rows.len() * columns);
    for row in rows {
        scratch.extend_from_slice(&source[row * columns..][..columns]);
    }
    matrix(scratch, columns)
}

/// `result[to] += source[from] × factor`, where `from` and `to` list rows.
fn add_product(
    source: &[f32],
    from: &[usize],
    factor: MatRef<f32>,
    result: &mut [f32],
    to: &[usize],
    [gathered, product]: &mut [Vec<f32>; 2],
) {
    let columns = factor.ncols();
    product.resize(to.len() * columns, 0.0);
    multiply(product, Accum::Replace, gather(source, factor.nrows(), from, gathered), factor);
    for (row, terms) in to.iter().zip(product.chunks(columns)) {
        result[row * columns..][..columns].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }
}
